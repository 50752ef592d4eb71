//! A function's paths, as text and as JSON.

use std::io::Write;

use anyhow::Result;
use glasstest_criteria::paths::{Listed, Listing, Pair, Wanted};
use glasstest_criteria::quote;
use glasstest_flow::paths::Total;
use glasstest_flow::view::{Role, Step};
use glasstest_model::{Lines, Source, Span};
use glasstest_store::Run;
use serde::Serialize;
use serde_json::Value;

use crate::graph::wording;
use crate::text::{BOLD, DIM, GOOD, POOR};
use crate::{audit, counted};

/// It is also the JSON.
#[derive(Serialize)]
pub struct PathsReport {
    version: u32,
    path: String,
    function: String,
    line: u32,
    complexity: usize,
    /// `basis`, `prime`, `du`, or `for`.
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    criterion: Option<&'static str>,
    /// False if the limit left some out.
    complete: bool,
    total: u128,
    total_is_exact: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    chains: Vec<Chain>,
    pub paths: Vec<PathReport>,
    #[serde(skip)]
    runs: Vec<Run>,
}

#[derive(Serialize)]
pub struct PathReport {
    #[serde(flatten)]
    chain: Option<Chain>,
    nodes: Vec<usize>,
    lines: Vec<u32>,
    decisions: Vec<Turn>,
    /// Each of these is None while it is not known.
    covered: Option<bool>,
    /// What the arguments must satisfy for a call to take the path, whether any can, and some that do.
    pub condition: Option<String>,
    pub feasible: Option<bool>,
    pub args: Option<Vec<Value>>,
    /// For an infeasible path: the parts of its condition that can't all hold, and the guesses that this rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contradiction: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assuming: Vec<String>,
}

/// A def-use pair.
#[derive(Serialize)]
struct Chain {
    variable: String,
    definition: Place,
    #[serde(rename = "use")]
    used: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct Place {
    node: usize,
    line: u32,
}

#[derive(Serialize)]
struct Turn {
    node: usize,
    line: u32,
    text: String,
    outcome: String,
}

struct Describer<'d> {
    listing: &'d Listing<'d>,
    text: &'d str,
    lines: Lines,
    added_lines: u32,
}

impl PathsReport {
    /// `added_lines` were put before the user's text, to make a file of a fragment.
    pub fn of(listing: &Listing, source: &Source, added_lines: u32) -> Self {
        let describer = Describer { listing, text: &source.text, lines: Lines::of(&source.text), added_lines };
        let function = listing.network.frames[0].function;
        let (kind, criterion) = match listing.wanted {
            Wanted::Basis => ("basis", None),
            Wanted::Prime => ("prime", None),
            Wanted::Du => ("du", None),
            Wanted::For(criterion) => ("for", Some(criterion.name())),
        };
        Self {
            version: 1,
            path: source.path.clone(),
            function: function.qualified_name(),
            line: describer.line(function.head),
            complexity: listing.network.view.complexity(),
            kind,
            criterion,
            complete: listing.is_complete,
            total: listing.total.count(),
            total_is_exact: matches!(listing.total, Total::Exactly(_)),
            chains: listing.pairs.iter().filter_map(|it| describer.chain(it)).collect(),
            paths: describer.paths(),
            runs: Vec::new(),
        }
    }

    /// Says for each path whether it is covered, by the results of these runs.
    pub fn mark(&mut self, covered: Vec<Option<bool>>, runs: &[Run]) {
        self.paths.iter_mut().zip(covered).for_each(|(path, covered)| path.covered = covered);
        self.runs = runs.to_vec();
    }

    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "{}", serde_json::to_string(self)?)?;
        Ok(out.flush()?)
    }

    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        for run in &self.runs {
            let command = wording::visible(&audit::command_line(run));
            writeln!(out, "{DIM}From `{command}` {}{DIM:#}", audit::circumstances(run))?;
        }
        let (name, path) = (wording::visible(&self.function), wording::visible(&self.path));
        writeln!(
            out,
            "{BOLD}{name}{BOLD:#} ({path}:{}): complexity {}, {}",
            self.line,
            self.complexity,
            self.summary()
        )?;
        let mut variable = None;
        for (path, number) in self.paths.iter().zip(1..) {
            let own = path.chain.as_ref().map(|it| it.variable.as_str());
            if number == 1 || std::mem::replace(&mut variable, own) != own {
                variable = own;
                writeln!(out)?;
                own.map_or(Ok(()), |it| self.write_chains(it, out))?;
            }
            self.write_path(path, number, out)?;
        }
        if self.paths.iter().any(|it| it.covered.is_none()) && !self.runs.is_empty() {
            let criterion = if self.kind == "prime" { "path".to_string() } else { format!("{}-path", self.kind) };
            let remedy = format!(" Measure with `--criteria {criterion}`.");
            let remedy = if self.criterion.is_some() { "" } else { &remedy };
            writeln!(
                out,
                "\n{DIM}The results don't tell whether a call ran along the paths marked `?`.{remedy}{DIM:#}"
            )?;
        }
        Ok(out.flush()?)
    }

    fn summary(&self) -> String {
        let count = |what: &str| counted(self.paths.len(), what, &format!("{what}s"));
        let paths = match (self.kind, self.criterion) {
            (_, Some(criterion)) => format!("{} for {criterion}", count("path")),
            ("du", _) => count("du-path"),
            (kind, _) => count(&format!("{kind} path")),
        };
        let covered = self.paths.iter().filter(|it| it.covered == Some(true)).count();
        let covered = if self.runs.is_empty() { String::new() } else { format!(", {covered} covered") };
        format!("{paths}{}{covered}", if self.complete { "" } else { " shown" })
    }

    /// Each definition of a variable, with the uses that it reaches.
    fn write_chains(&self, variable: &str, out: &mut dyn Write) -> Result<()> {
        let chains: Vec<&Chain> = self.chains.iter().filter(|it| it.variable == variable).collect();
        for chain in chains.chunk_by(|a, b| a.definition == b.definition) {
            let mut uses: Vec<Place> = chain.iter().map(|it| it.used).collect();
            uses.sort_by_key(|it| it.node);
            uses.dedup();
            let place = |it: &Place| format!("{} (line {})", it.node, it.line);
            let (defined, uses) = (place(&chain[0].definition), uses.iter().map(place).collect::<Vec<_>>().join(", "));
            writeln!(out, "{BOLD}{}{BOLD:#} defined at {defined} is used at {uses}", wording::visible(variable))?;
        }
        Ok(())
    }

    fn write_path(&self, path: &PathReport, number: usize, out: &mut dyn Write) -> Result<()> {
        let (style, mark) = match path.covered {
            _ if self.runs.is_empty() => (DIM, ""),
            Some(true) => (GOOD, "covered  "),
            Some(false) => (POOR, "missed   "),
            None => (DIM, "?        "),
        };
        let width = self.paths.len().to_string().len() + 2;
        let (nodes, lines) = (joined(&path.nodes, "-"), joined(&path.lines, " "));
        let tested = path.chain.as_ref().filter(|it| it.verdict.is_some());
        let tested = tested.map(|it| format!(", used in the condition at {}", it.used.node)).unwrap_or_default();
        writeln!(out, "{number:width$}  {style}{mark}{style:#}{nodes}  {DIM}lines {lines}{tested}{DIM:#}")?;
        let turns: Vec<_> = path.decisions.iter().map(|it| format!("{} {}", quote(&it.text), it.outcome)).collect();
        let details = [
            (!turns.is_empty()).then(|| turns.join(", ")),
            path.condition.as_ref().map(|it| format!("when {}", wording::visible(it))),
            path.contradiction.as_ref().map(|it| {
                let provisos = if path.assuming.is_empty() {
                    String::new()
                } else {
                    format!(", if {}", path.assuming.join(" and "))
                };
                format!("no call can take it{provisos}: {} can't hold", wording::visible(it))
            }),
            path.args.as_ref().map(|it| format!("with the arguments ({})", joined(it, ", "))),
        ];
        let indentation = " ".repeat(width + 2 + mark.len());
        Ok(details.into_iter().flatten().try_for_each(|detail| writeln!(out, "{indentation}{detail}"))?)
    }
}

fn joined(items: &[impl ToString], separator: &str) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(separator)
}

impl Describer<'_> {
    fn line(&self, span: Span) -> u32 {
        self.lines.line(span.start).saturating_sub(self.added_lines).max(1)
    }

    fn step(&self, node: usize) -> &Step {
        &self.listing.network.view.nodes[node].steps[0]
    }

    fn paths(&self) -> Vec<PathReport> {
        let network = &self.listing.network;
        let to_end_of_block = (self.listing.wanted == Wanted::Prime).then(|| network.to_end_of_block());
        let describe = |path: &Listed| {
            // A cycle ends where it began.
            let lengthen = to_end_of_block.as_ref().filter(|_| path.stops.first() != path.stops.last());
            let stops = lengthen.map_or_else(|| path.stops.clone(), |it| it(path.stops.clone()));
            let (nodes, chain) = (network.shown(&stops), self.chain(path));
            let nodes = match &chain {
                Some(chain) if chain.verdict.is_none() => up_to_last(nodes, chain.used.node - 1),
                _ => nodes,
            };
            let is_code =
                |it: &&Step| !matches!(it.role, Role::Entry | Role::Exit | Role::Catch | Role::Fork | Role::Return);
            let code = nodes.iter().map(|&it| self.step(it)).filter(is_code).map(|it| self.line(it.span));
            let passed_in = chain.as_ref().filter(|_| self.step(nodes[0]).role == Role::Entry);
            let mut lines: Vec<u32> = passed_in.map(|it| it.definition.line).into_iter().chain(code).collect();
            lines.dedup();
            let decisions = network.turns(&path.stops).into_iter().filter_map(|it| self.turn(it)).collect();
            let (nodes, (covered, condition, feasible, args, contradiction, assuming)) =
                (nodes.iter().map(|it| it + 1).collect(), Default::default());
            PathReport { chain, nodes, lines, decisions, covered, condition, feasible, args, contradiction, assuming }
        };
        self.listing.paths.iter().map(describe).collect()
    }

    fn chain(&self, path: &Listed) -> Option<Chain> {
        let (network, Pair { variable, defined, used, verdict }) = (&self.listing.network, path.pair.clone()?);
        let (first, last) = (&path.stops[..1], &path.stops[path.stops.len() - 1..]);
        // A use that is on an edge is made by the node before, unless that after holds it.
        let around = network.shown(last);
        let holds_use = |node: &&usize| verdict.is_none() && self.step(**node).span.encloses(used);
        let user = around.iter().rfind(holds_use).or(around.first())?;
        let definition = Place { node: network.shown(first).first()? + 1, line: self.line(defined) };
        Some(Chain { variable, definition, used: Place { node: user + 1, line: self.line(used) }, verdict })
    }

    fn turn(&self, edge: u32) -> Option<Turn> {
        let edge = &self.listing.network.view.edges[edge as usize];
        let (step, outcome) = (self.step(edge.from), wording::label(edge.label?, self.text));
        let text = wording::step(step.role, step.span, self.text);
        Some(Turn { node: edge.from + 1, line: self.line(step.span), text, outcome })
    }
}

fn up_to_last(mut nodes: Vec<usize>, last: usize) -> Vec<usize> {
    nodes.truncate(nodes.iter().rposition(|&it| it == last).map_or(nodes.len(), |it| it + 1));
    nodes
}
