//! `statement`: each statement began. One that throws is covered, and the next is not.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::{STATEMENT_WORTH, extent, require};
use crate::criterion::{Cause, Need, Rules, Visit};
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
        let run = || function.missed_run(start, u32::MAX);
        let why = || match index.checked_sub(1) {
            Some(previous) if !function.holds(function.statements[previous].began) => Cause::Follows("statement"),
            _ if !function.holds(function.entered) => Cause::Follows("function"),
            _ => match behind_gaps.get(&start) {
                Some(criterion) => Cause::Follows(criterion),
                None => Cause::Own { worth: STATEMENT_WORTH * run().len() as u32, explains: [extent(run()); 2] },
            },
        };
        let quoted = || function.file.quote(statement.span);
        let describe = &|| match run().len() {
            0 | 1 => format!("{} never ran", quoted()),
            2 => format!("{} and the next statement never ran", quoted()),
            count => format!("{} and the next {} statements never ran", quoted(), count - 1),
        };
        function.offer(visit, require(statement.span, statement.began), why, [&|| quoted() + " runs", describe]);
    }
}
