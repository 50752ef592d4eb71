//! `exception`: each handler ran, and each explicit `throw`, `raise` or `panic!`.

use super::{require, statements_behind};
use crate::checklist::Handler;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "exception", is_default: true, needs: &[Need::Exceptions], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for Handler { approached, outcome } in &function.handlers {
        let label = outcome.label.unwrap_or_default();
        let why =
            || if function.holds(*approached) { function.untaken(label, outcome) } else { Cause::Follows("statement") };
        let asks = &|| function.file.quote(label) + " catches something";
        let describe = &|| {
            function.file.quote(label)
                + " never caught anything"
                + &statements_behind(function.missed_behind(outcome).len())
        };
        function.offer(visit, require(label, outcome.taken), why, [asks, describe]);
    }
    function.throws.iter().for_each(|throw| function.offer_to_run(visit, require(throw.span, throw.began)));
}
