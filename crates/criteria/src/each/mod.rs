//! One file for each criterion: what it requires, when that is met, and how a miss is put in words.

pub mod all_defs;
pub mod all_uses;
pub mod basis_path;
pub mod boundary;
pub mod branch;
pub mod class;
pub mod condition;
pub mod condition_decision;
pub mod du_path;
pub mod exception;
pub mod function;
pub mod instruction;
pub mod line;
pub mod loop_bounds;
pub mod loops;
pub mod mcdc;
pub mod multiple_condition;
pub mod path;
pub mod statement;

use glasstest_model::Span;

use crate::checklist::{Decision, Evaluation, Fact, Outcome, Statement};
use crate::criterion::{Cause, Requirement, Status, Visit};
use crate::result::FunctionResult;

/// What a statement that never ran is worth closing. Other gaps are weighed against it.
const STATEMENT_WORTH: u32 = 10;

/// The usual kind of requirement, which one fact meets.
struct Simple {
    span: Span,
    fact: Fact,
    count: u32,
    impossible: bool,
}

fn require(span: Span, fact: Fact) -> Simple {
    Simple { span, fact, count: 1, impossible: false }
}

impl FunctionResult<'_> {
    /// `words` say what is asked, and that it was missed.
    fn offer(&self, visit: &mut Visit, it: Simple, why: impl FnOnce() -> Cause, words: [&dyn Fn() -> String; 2]) {
        let status = Status::of(self.holds(it.fact), it.impossible);
        let (facts, [asks, describe]) = (&[(self.index, it.fact)], words);
        visit(Requirement {
            span: it.span,
            status,
            count: it.count,
            facts,
            ordinal: 0,
            cause: if_missed(status, why),
            asks,
            describe,
        });
    }

    /// For code that is missed only when a statement is.
    fn offer_to_run(&self, visit: &mut Visit, it: Simple) {
        let span = it.span;
        let words: [&dyn Fn() -> String; 2] =
            [&|| self.file.quote(span) + " runs", &|| self.file.quote(span) + " never ran"];
        self.offer(visit, it, || Cause::Follows("statement"), words);
    }

    /// The statements in a row that never ran, from the one that starts at `start` and not past `end`.
    fn missed_run(&self, start: u32, end: u32) -> &[Statement] {
        let from = &self.checks.statements[self.statements.partition_point(|it| it.span.start < start)..];
        &from[..from.iter().take_while(|it| it.span.start < end && !self.holds(it.began)).count()]
    }

    /// The statements that never ran for want of this outcome.
    fn missed_behind(&self, outcome: &Outcome) -> &[Statement] {
        let end = |start: u32| outcome.body.filter(|body| body.contains(start)).map_or(u32::MAX, |body| body.end);
        outcome.leads_to.map_or(&[], |start| self.missed_run(start, end(start)))
    }

    /// The gap of an outcome or handler that was never taken, though the choice at `place` was made.
    fn untaken(&self, place: Span, outcome: &Outcome) -> Cause {
        let behind = self.missed_behind(outcome);
        Cause::Own { worth: STATEMENT_WORTH * (1 + behind.len() as u32) - 1, explains: [place, extent(behind)] }
    }

    fn took_every_outcome(&self, decision: &Decision) -> bool {
        decision.outcomes.iter().all(|it| it.impossible || self.holds(it.taken))
    }

    /// An evaluation as "`a` true, `b` false".
    fn spell(&self, decision: &Decision, evaluation: &Evaluation) -> String {
        let evaluated = decision.conditions.iter().zip(evaluation.values.chars()).filter(|it| it.1 != '-');
        evaluated
            .map(|(it, value)| format!("{} {}", self.file.quote(it.span), value == 'T'))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

fn if_missed(status: Status, why: impl FnOnce() -> Cause) -> Cause {
    if status == Status::Missed { why() } else { Cause::worth(0) }
}

fn extent(statements: &[Statement]) -> Span {
    statements.iter().map(|it| it.span).reduce(Span::cover).unwrap_or_default()
}

/// ", so 3 statements never ran", or nothing.
fn statements_behind(count: usize) -> String {
    match count {
        0 => String::new(),
        1 => ", so 1 statement never ran".to_string(),
        _ => format!(", so {count} statements never ran"),
    }
}
