//! Finds what the chosen criteria ask about a function, without saying how it will be observed.

mod data_flow;
mod decisions;
mod fixed_rounds;
mod loops;
mod paths;

use std::collections::BTreeMap;

use glasstest_model::graph::{self, HolderId, HolderKind, NodeId, NodeKind};
use glasstest_model::{Function, Graph, Kind, Lines, Point, Skip, SkipKind, Span};
use smallvec::{SmallVec, smallvec};

use crate::checklist::*;
use crate::criterion::{Criteria, Need};
use crate::event::{Event, Questions};
use crate::exclusions::Exclusions;
pub use fixed_rounds::fixed_rounds;

pub struct File<'a> {
    pub lines: &'a Lines,
    pub exclusions: &'a Exclusions,
    pub criteria: Criteria,
    /// The least and the most, by the loop's line.
    pub declared_rounds: BTreeMap<u32, [u32; 2]>,
}

pub fn function(
    file: &File,
    function: &Function,
    graph: &Graph,
    skipped: &mut Vec<Skip>,
) -> (FunctionChecks, Questions) {
    let mut survey = Survey { file, function, graph, questions: Questions::default(), skipped };
    let mut checks = FunctionChecks {
        name: function.name.clone(),
        scope: function.scope.clone(),
        span: function.span,
        head: function.head,
        class: function.class,
        body_hash: 0,
        complexity: graph.complexity(),
        first_flag: 0,
        flags: 0,
        facts: Vec::new(),
        entered: survey.questions.reached(Graph::ENTRY),
        statements: survey.when(Need::Statements, Survey::statements),
        instructions: survey.when(Need::Instructions, Survey::instructions),
        decisions: survey.when(Need::Outcomes, Survey::decisions),
        loops: survey.when(Need::Loops, Survey::loops),
        handlers: survey.when(Need::Exceptions, Survey::handlers),
        throws: survey.when(Need::Exceptions, Survey::throws),
        definitions: survey.when(Need::DataFlow, Survey::definitions),
        comparisons: Vec::new(),
        bounded_loops: Vec::new(),
        outline: Default::default(),
        prime_paths: Vec::new(),
        du_paths: Vec::new(),
        basis: Basis::default(),
    };
    survey.paths(&mut checks);
    (checks, survey.questions)
}

struct Survey<'a> {
    file: &'a File<'a>,
    function: &'a Function,
    graph: &'a Graph,
    questions: Questions,
    skipped: &'a mut Vec<Skip>,
}

impl Survey<'_> {
    fn when<T>(&mut self, need: Need, list: impl FnOnce(&mut Self) -> Vec<T>) -> Vec<T> {
        if self.file.criteria.need(need) { list(self) } else { Vec::new() }
    }

    fn counts(&self, span: Span) -> bool {
        !self.file.exclusions.covers(span.start)
    }

    fn skip(&mut self, span: Span, reason: String) {
        self.skipped.push(Skip { line: self.file.lines.line(span.start), kind: SkipKind::Criterion, reason });
    }

    /// Explains a holder's lack of registers, preferring the function's own reason.
    fn why_no_registers<'s>(&'s self, reason: &'s str) -> &'s str {
        self.function.without_registers.as_deref().unwrap_or(reason)
    }

    fn began(&mut self, holder: HolderId) -> Fact {
        self.questions.any_of(beginnings(self.graph, holder).into_iter().map(Event::Reached))
    }

    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        for &(expr, node) in &self.graph.statements {
            let span = self.function[expr].span;
            if self.counts(span) {
                statements.push(Statement { span, began: self.questions.reached(node) });
            }
        }
        statements.sort_by_key(|it| it.span.start);
        statements
    }

    fn instructions(&mut self) -> Vec<Instructions> {
        let mut instructions = Vec::new();
        for (index, holder) in self.graph.holders.iter().enumerate() {
            if holder.instructions > 0 && self.counts(holder.span) {
                // A clause is part of the statement around it.
                let owner = holder.parent.filter(|_| holder.kind == HolderKind::Clause).unwrap_or(HolderId::new(index));
                instructions.push(Instructions {
                    span: holder.span,
                    count: holder.instructions,
                    began: self.began(owner),
                });
            }
        }
        instructions
    }

    fn handlers(&mut self) -> Vec<Handler> {
        let mut handlers = Vec::new();
        for (handler, holder) in &self.graph.handlers {
            if let Some(outcome) = self.outcome(0, handler) {
                handlers.push(Handler { approached: self.began(*holder), outcome });
            }
        }
        handlers
    }

    fn throws(&mut self) -> Vec<Statement> {
        let mut throws = Vec::new();
        for &(expr, holder) in &self.graph.throws {
            let span = self.function[expr].span;
            if self.counts(span) {
                throws.push(Statement { span, began: self.began(holder) });
            }
        }
        throws
    }

    /// None if it leads to excluded code.
    fn outcome(&mut self, index: usize, outcome: &graph::Outcome) -> Option<Outcome> {
        let leads_to = self.first_statement_only_after(outcome);
        if self.is_excluded(outcome, leads_to) {
            return None;
        }
        Some(Outcome {
            index: index as u32,
            label: outcome.label,
            body: outcome.body,
            leads_to,
            taken: self.questions.reached(outcome.node),
            impossible: self.graph[outcome.node].predecessors.is_empty(),
        })
    }

    fn is_excluded(&self, outcome: &graph::Outcome, leads_to: Option<u32>) -> bool {
        let mut starts = outcome.label.iter().chain(&outcome.body).map(|span| span.start).chain(leads_to);
        starts.any(|start| self.file.exclusions.covers(start))
    }

    fn first_statement_only_after(&self, outcome: &graph::Outcome) -> Option<u32> {
        let mut node = &self.graph[outcome.node];
        loop {
            if let (NodeKind::Statement, Some(Point::Before(expr))) = (node.kind, node.point)
                && matches!(self.function[expr].kind, Kind::Statement { .. })
            {
                return Some(node.span.start);
            }
            let [edge] = node.edges.as_slice() else { return None };
            node = &self.graph[edge.to];
            if node.predecessors.len() != 1 {
                return None;
            }
        }
    }
}

/// The nodes whose being reached means that a holder began. Nothing can be placed before a decision's first condition,
/// so that one goes by the code around it, or else by its own verdicts.
fn beginnings(graph: &Graph, holder: HolderId) -> SmallVec<[NodeId; 2]> {
    let holder = &graph[holder];
    match (holder.kind, holder.parent) {
        (HolderKind::Condition { leads: true, .. }, Some(parent)) => beginnings(graph, parent),
        (HolderKind::Condition { first: true, verdicts, .. }, _) => verdicts.into(),
        _ => smallvec![holder.node],
    }
}
