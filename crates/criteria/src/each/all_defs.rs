//! `all-defs`: for each definition that has def-use pairs, one of them was exercised.

use super::all_uses::value_of;
use super::if_missed;
use crate::criterion::{Cause, Need, Requirement, Rules, Status, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "all-defs", is_default: false, needs: &[Need::DataFlow], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for definition in &function.definitions {
        let facts: Vec<_> = definition.uses.iter().map(|it| (function.index, it.paired)).collect();
        let status = Status::of(facts.iter().any(|&fact| function.file.holds(fact)), false);
        let cause = if_missed(status, || {
            let both_ends_ran =
                function.holds(definition.began) && definition.uses.iter().any(|it| function.holds(it.ran));
            if both_ends_ran { Cause::worth(5) } else { Cause::Follows("statement") }
        });
        let describe = &|| format!("{} was never used", value_of(function, definition));
        let asks = &|| format!("{} is used", value_of(function, definition));
        visit(Requirement {
            span: definition.span,
            status,
            count: 1,
            facts: &facts,
            ordinal: 0,
            cause,
            asks,
            describe,
        });
    }
}
