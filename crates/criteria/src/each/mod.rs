//! One file for each criterion: what it requires, when that is met, and how a miss is put in words.

pub mod all_defs;
pub mod all_uses;
pub mod branch;
pub mod class;
pub mod condition;
pub mod condition_decision;
pub mod exception;
pub mod function;
pub mod instruction;
pub mod line;
pub mod loops;
pub mod mcdc;
pub mod multiple_condition;
pub mod statement;

use glasstest_model::Span;

use crate::checklist::{Decision, Evaluation, Fact, Outcome};
use crate::criterion::{Requirement, Status, Visit};
use crate::result::FunctionResult;

/// What a statement that never ran is worth closing. Other gaps are weighed against it.
const STATEMENT_WORTH: u32 = 10;

/// Why a requirement was missed, worked out only if it was.
enum Miss {
    /// A gap in the criterion of this name explains it.
    Follows(&'static str),
    /// It is a gap of its own, worth this much.
    Own(u32),
}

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
    fn offer(&self, visit: &mut Visit, it: Simple, why: impl FnOnce() -> Miss, describe: impl Fn() -> String) {
        let status = Status::of(self.holds(it.fact), it.impossible);
        let (explained_by, worth) = self.explain(status, why);
        let facts = &[(self.index, it.fact)];
        visit(Requirement { span: it.span, status, count: it.count, facts, explained_by, worth, describe: &describe });
    }

    fn explain(&self, status: Status, why: impl FnOnce() -> Miss) -> (Option<&'static str>, u32) {
        match (status == Status::Missed).then(why) {
            Some(Miss::Follows(criterion)) => (Some(criterion), 1),
            Some(Miss::Own(worth)) => (None, worth),
            None => (None, 0),
        }
    }

    /// How many statements in a row never ran, from the one that starts at `start` and not past `end`.
    fn missed_run(&self, start: u32, end: u32) -> u32 {
        let from = self.statements.partition_point(|it| it.span.start < start);
        self.statements[from..].iter().take_while(|it| it.span.start < end && !self.holds(it.began)).count() as u32
    }

    /// How many statements never ran for want of this outcome.
    fn missed_behind(&self, outcome: &Outcome) -> u32 {
        let end = |start: u32| outcome.body.filter(|body| body.contains(start)).map_or(u32::MAX, |body| body.end);
        outcome.leads_to.map_or(0, |start| self.missed_run(start, end(start)))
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

/// ", so 3 statements never ran", or nothing.
fn statements_behind(count: u32) -> String {
    match count {
        0 => String::new(),
        1 => ", so 1 statement never ran".to_string(),
        _ => format!(", so {count} statements never ran"),
    }
}
