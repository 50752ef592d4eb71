//! `all-defs`: for each definition that has def-use pairs, one of them was exercised.

use super::Miss;
use super::all_uses::value_of;
use crate::criterion::{Need, Requirement, Rules, Status, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "all-defs", is_default: false, needs: &[Need::DataFlow], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for definition in &function.definitions {
        let facts: Vec<_> = definition.uses.iter().map(|it| (function.index, it.paired)).collect();
        let status = Status::of(facts.iter().any(|&fact| function.file.holds(fact)), false);
        let (explained_by, worth) = function.explain(status, || {
            let both_ends_ran =
                function.holds(definition.began) && definition.uses.iter().any(|it| function.holds(it.ran));
            if both_ends_ran { Miss::Own(5) } else { Miss::Follows("statement") }
        });
        let describe = &|| format!("{} was never used", value_of(function, definition));
        visit(Requirement { span: definition.span, status, count: 1, facts: &facts, explained_by, worth, describe });
    }
}
