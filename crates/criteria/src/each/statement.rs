//! `statement`: each statement began. One that throws is covered, and the next is not.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::{Miss, STATEMENT_WORTH, require};
use crate::criterion::{Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "statement", is_default: true, needs: &[Need::Statements], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let behind_gaps = LazyCell::new(|| {
        let outcomes = function.decisions.iter().flat_map(|it| &it.outcomes).map(|it| (it, "branch"));
        let all = outcomes.chain(function.handlers.iter().map(|it| (&it.outcome, "exception")));
        let missed = all.filter(|it| !function.holds(it.0.taken) && !it.0.impossible);
        missed.filter_map(|(outcome, criterion)| Some((outcome.leads_to?, criterion))).collect::<FxHashMap<_, _>>()
    });
    for (index, statement) in function.statements.iter().enumerate() {
        let start = statement.span.start;
        let why = || match index.checked_sub(1) {
            Some(previous) if !function.holds(function.statements[previous].began) => Miss::Follows("statement"),
            _ if !function.holds(function.entered) => Miss::Follows("function"),
            _ => match behind_gaps.get(&start) {
                Some(criterion) => Miss::Follows(criterion),
                None => Miss::Own(STATEMENT_WORTH * function.missed_run(start, u32::MAX)),
            },
        };
        function.offer(visit, require(statement.span, statement.began), why, || {
            let quoted = function.file.quote(statement.span);
            match function.missed_run(start, u32::MAX) {
                0 | 1 => format!("{quoted} never ran"),
                2 => format!("{quoted} and the next statement never ran"),
                count => format!("{quoted} and the next {} statements never ran", count - 1),
            }
        });
    }
}
