//! `exception`: each handler ran, and each explicit `throw`, `raise` or `panic!`.

use super::{Miss, STATEMENT_WORTH, require, statements_behind};
use crate::criterion::{Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "exception", is_default: true, needs: &[Need::Exceptions], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for handler in &function.handlers {
        let (label, behind) = (handler.outcome.label.unwrap_or_default(), || function.missed_behind(&handler.outcome));
        let why = || match function.holds(handler.approached) {
            true => Miss::Own(STATEMENT_WORTH * (1 + behind()) - 1),
            false => Miss::Follows("statement"),
        };
        let describe =
            || format!("{} never caught anything{}", function.file.quote(label), statements_behind(behind()));
        function.offer(visit, require(label, handler.outcome.taken), why, describe);
    }
    for throw in &function.throws {
        let describe = || format!("{} never ran", function.file.quote(throw.span));
        function.offer(visit, require(throw.span, throw.began), || Miss::Follows("statement"), describe);
    }
}
