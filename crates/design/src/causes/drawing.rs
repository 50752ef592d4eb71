//! A cause-effect graph as a network, and as a fishbone for each effect.

use std::fmt::Write;

use anyhow::Result;
use glasstest_report::counted;
use glasstest_report::picture::{self, Edge, Node, PADDING, Picture, ROW_HEIGHT, Row, Sketch};

use super::graph::{Graph, Wire};
use crate::output::drawing::{boxed, note, words};

/// How far a bone leans from the upright, for each unit of its height.
const LEAN: f64 = 0.45;
const TWIG_SPACING: f64 = 1.5 * ROW_HEIGHT;
const GAP: f64 = 28.0;

fn gate(graph: &Graph, node: usize) -> Option<&'static str> {
    let node = &graph.nodes[node];
    (node.inputs.iter().filter(|it| !it.is_mask).count() > 1).then_some(if node.needs_all {
        "all of"
    } else {
        "any of"
    })
}

fn caption(graph: &Graph, node: usize) -> Vec<Row> {
    let own = &graph.nodes[node];
    let rows = [words(&own.name), note(&own.description), note(gate(graph, node).unwrap_or_default())];
    rows.into_iter().filter(|it| !it.text.is_empty()).collect()
}

pub fn network(graph: &Graph) -> Result<Picture> {
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (index, node) in graph.nodes.iter().enumerate() {
        let (caption, line, is_effect) =
            (caption(graph, index), graph.input.line(node.offset), graph.effects.contains(&index));
        nodes.push(Node {
            caption,
            line,
            is_pointed: index >= graph.causes && !is_effect,
            is_bold: is_effect,
            ..Default::default()
        });
        for wire in &node.inputs {
            let caption = Vec::from_iter(wire.is_negated.then(|| note(if wire.is_mask { "masks" } else { "not" })));
            edges.push(Edge { from: wire.from, to: index, caption, is_dashed: wire.is_mask });
        }
    }
    for limit in &graph.limits {
        for (position, &to) in limit.causes.iter().enumerate() {
            let caption =
                Vec::from_iter((limit.kind == "requires").then(|| note(if position == 0 { "if" } else { "then" })));
            edges.push(Edge { from: nodes.len(), to, caption, is_dashed: true });
        }
        nodes.push(Node {
            caption: vec![note(limit.kind)],
            line: graph.input.line(limit.offset),
            is_round: true,
            ..Default::default()
        });
    }
    let summary =
        format!("{}, {}", counted(graph.causes, "cause", "causes"), counted(graph.effects.len(), "effect", "effects"));
    picture::draw(&Sketch { title: graph.input.name.clone(), summary, is_sideways: true, nodes, edges })
}

pub fn fishbones(graph: &Graph) -> Result<Vec<Picture>> {
    graph.effects.clone().map(|effect| fishbone(graph, effect)).collect()
}

/// An input of an effect, with its own inputs as twigs.
struct Bone {
    label: Vec<Row>,
    twigs: Vec<Row>,
}

impl Bone {
    fn of(graph: &Graph, wire: &Wire) -> Self {
        let sense = |wire: &Wire| {
            if wire.is_mask {
                "unless "
            } else if wire.is_negated {
                "not "
            } else {
                ""
            }
        };
        let twig = |wire: &Wire| {
            let description = &graph.nodes[wire.from].description;
            let colon = if description.is_empty() { "" } else { ": " };
            words(&format!("{}{}{colon}{description}", sense(wire), graph.spelled(wire.from)))
        };
        let mut label = caption(graph, wire.from);
        label.iter_mut().take(1).for_each(|it| it.text.insert_str(0, sense(wire)));
        Self { label, twigs: graph.nodes[wire.from].inputs.iter().map(twig).collect() }
    }

    fn height(&self) -> f64 {
        (self.twigs.len().max(1) + 1) as f64 * TWIG_SPACING
    }

    /// How far it reaches to the left of where it meets the spine.
    fn reach(&self) -> f64 {
        self.height() * LEAN + (picture::size(&self.twigs).0 + PADDING).max(self.label_size().0 / 2.0)
    }

    fn label_size(&self) -> (f64, f64) {
        let (width, height) = picture::size(&self.label);
        (width + 2.0 * PADDING, height + PADDING)
    }

    /// `side` is -1 above the spine, and 1 below.
    fn draw(&self, out: &mut String, x: f64, spine: f64, side: f64) -> Result<()> {
        let point = |height: f64| (x - height * LEAN, spine + side * height);
        let ((tip, end), (width, height)) = (point(self.height()), self.label_size());
        write!(out, r#"<g class="edge"><path d="M{tip:.1} {end:.1}L{x:.1} {spine:.1}"/></g>"#)?;
        boxed(out, &self.label, tip - width / 2.0, if side < 0.0 { end - height } else { end })?;
        for (index, twig) in self.twigs.iter().enumerate() {
            let from_spine = if side < 0.0 { self.twigs.len() - index } else { index + 1 };
            let ((right, y), twig) =
                (point(from_spine as f64 * TWIG_SPACING + side * ROW_HEIGHT / 2.0), std::slice::from_ref(twig));
            let length = picture::size(twig).0 + PADDING;
            write!(out, r#"<path class="line" d="M{right:.1} {y:.1}h-{length:.1}"/>"#)?;
            picture::text(out, twig, right - length, y - ROW_HEIGHT)?;
        }
        Ok(writeln!(out)?)
    }
}

fn fishbone(graph: &Graph, effect: usize) -> Result<Picture> {
    let bones: Vec<Bone> = graph.nodes[effect].inputs.iter().map(|it| Bone::of(graph, it)).collect();
    let head = Bone { label: caption(graph, effect), twigs: Vec::new() };
    let (head_width, head_height) = head.label_size();
    let extent = |first: usize| {
        bones.iter().skip(first).step_by(2).map(|it| it.height() + it.label_size().1).fold(head_height / 2.0, f64::max)
    };
    let (spine, mut out, mut x) = (extent(0), String::new(), 0.0);
    for pair in bones.chunks(2) {
        x += pair.iter().map(Bone::reach).fold(0.0, f64::max);
        pair.iter().zip([-1.0, 1.0]).try_for_each(|(bone, side)| bone.draw(&mut out, x, spine, side))?;
        x += GAP + pair.iter().map(|it| it.label_size().0 / 2.0 - it.height() * LEAN).fold(0.0, f64::max);
    }
    write!(out, r#"<g class="edge"><path d="M0 {spine:.1}H{x:.1}"/></g><g class="junction">"#)?;
    boxed(&mut out, &head.label, x, spine - head_height / 2.0)?;
    Ok(Picture { width: x + head_width, height: spine + extent(1), elements: out + "</g>" })
}
