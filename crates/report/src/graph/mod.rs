//! Drawings of flow graphs. Every format is made from a [`Diagram`], which is also the JSON.

mod dot;
mod mermaid;
mod svg;
pub(crate) mod wording;

use std::io::Write;

use anyhow::Result;
use glasstest_flow::view::{self, Role, View};
use glasstest_model::{Lines, Name, Source};
use serde::Serialize;

use crate::picture::Row;

/// A caption lists this many of its steps, and counts the rest.
const STEPS_IN_CAPTION: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphFormat {
    Svg,
    Dot,
    Mermaid,
    Json,
}

/// The graphs of some functions of one file.
#[derive(Serialize)]
pub struct Drawing<'s> {
    version: u32,
    path: &'s str,
    functions: Vec<Diagram>,
    #[serde(skip)]
    text: &'s str,
    #[serde(skip)]
    lines: Lines,
    #[serde(skip)]
    added_lines: u32,
}

#[derive(Serialize)]
struct Diagram {
    name: String,
    scope: String,
    line: u32,
    complexity: usize,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// Ways that are real but no decision of the user's.
    uncounted_edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Node {
    id: usize,
    /// That of its last step.
    kind: Role,
    decision: bool,
    junction: bool,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Edge {
    from: usize,
    to: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    line: u32,
    text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    defines: Vec<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uses: Vec<Name>,
}

impl<'s> Drawing<'s> {
    /// `added_lines` were put before the user's text, to make a file of a fragment.
    pub fn new(source: &'s Source, added_lines: u32) -> Self {
        let (path, text) = (source.path.as_str(), source.text.as_str());
        Self { version: 1, path, functions: Vec::new(), text, lines: Lines::of(text), added_lines }
    }

    pub fn add(&mut self, name: &str, scope: &str, view: View) {
        let nodes = view.nodes.iter().zip(view.degrees()).zip(1..).map(|((node, degree), id)| Node {
            id,
            kind: node.steps.last().map_or(Role::Statement, |it| it.role),
            decision: degree.is_decision(),
            junction: degree.is_junction(),
            steps: self.steps(&node.steps),
        });
        let nodes: Vec<Node> = nodes.collect();
        let edges = |counts: bool| {
            let edges = view.edges.iter().filter(|it| it.counts == counts).map(|it| Edge {
                from: it.from + 1,
                to: it.to + 1,
                label: it.label.map(|label| wording::label(label, self.text)),
                steps: self.steps(&it.steps),
            });
            edges.collect()
        };
        self.functions.push(Diagram {
            name: name.to_string(),
            scope: scope.to_string(),
            line: nodes[0].steps[0].line,
            complexity: view.complexity(),
            edges: edges(true),
            uncounted_edges: edges(false),
            nodes,
        });
    }

    fn steps(&self, steps: &[view::Step]) -> Vec<Step> {
        let step = |it: &view::Step| Step {
            line: self.lines.line(wording::place(it.role, it.span)).saturating_sub(self.added_lines).max(1),
            text: wording::step(it.role, it.span, self.text),
            defines: it.defines.clone(),
            uses: it.uses.clone(),
        };
        steps.iter().map(step).collect()
    }

    pub fn write(&self, format: GraphFormat, out: &mut dyn Write) -> Result<()> {
        match format {
            GraphFormat::Svg => svg::write(&self.functions, out)?,
            GraphFormat::Dot => dot::write(&self.functions, out)?,
            GraphFormat::Mermaid => mermaid::write(&self.functions, out)?,
            GraphFormat::Json => writeln!(out, "{}", serde_json::to_string(self)?)?,
        }
        Ok(out.flush()?)
    }
}

impl Diagram {
    fn title(&self) -> String {
        wording::visible(&if self.scope.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.scope, self.name)
        })
    }

    fn summary(&self) -> String {
        format!("complexity {} (E = {}, N = {})", self.complexity, self.edges.len(), self.nodes.len())
    }

    /// Each edge, and whether it counts.
    fn all_edges(&self) -> impl Iterator<Item = (&Edge, bool)> {
        self.edges.iter().map(|it| (it, true)).chain(self.uncounted_edges.iter().map(|it| (it, false)))
    }
}

impl Node {
    fn is_terminal(&self) -> bool {
        matches!(self.kind, Role::Entry | Role::Exit | Role::Call | Role::Return) && self.steps.len() == 1
    }

    fn caption(&self) -> Vec<Row> {
        caption(&self.steps)
    }

    /// With its number, for formats that have no other place for that.
    fn numbered_caption(&self) -> Vec<Row> {
        let mut rows = self.caption();
        rows[0].text.insert_str(0, &format!("{}: ", self.id));
        rows
    }
}

impl Edge {
    fn caption(&self) -> Vec<Row> {
        self.label.iter().map(|it| Row { text: it.clone(), is_note: true }).chain(caption(&self.steps)).collect()
    }
}

/// The last step is always shown, since it is the one that branches.
fn caption(steps: &[Step]) -> Vec<Row> {
    let (mut rows, left_out) = (Vec::new(), STEPS_IN_CAPTION - 2..steps.len().saturating_sub(1));
    for (index, step) in steps.iter().enumerate() {
        if steps.len() > STEPS_IN_CAPTION && left_out.contains(&index) {
            if index == left_out.start {
                rows.push(Row { text: format!("… {} more", left_out.len()), is_note: true });
            }
            continue;
        }
        rows.push(Row { text: step.text.clone(), is_note: false });
        let lists = [("def", &step.defines), ("use", &step.uses)].into_iter().filter(|it| !it.1.is_empty());
        let lists: Vec<String> = lists.map(|(what, names)| format!("{what} {}", names.join(", "))).collect();
        if !lists.is_empty() {
            rows.push(Row { text: wording::visible(&lists.join(" · ")), is_note: true });
        }
    }
    rows
}
