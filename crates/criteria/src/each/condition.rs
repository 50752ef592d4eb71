//! `condition`: each condition was true, and was false.

use super::require;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules {
    name: "condition",
    is_default: true,
    needs: &[Need::Outcomes, Need::Conditions],
    of_function,
    of_file: None,
};

pub(super) fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for decision in &function.decisions {
        for condition in &decision.conditions {
            let why = || match condition.verdicts.iter().any(|&it| function.holds(it)) {
                _ if !function.took_every_outcome(decision) => Cause::Follows("branch"),
                true => Cause::Own { worth: 8, explains: [condition.span; 2] },
                false => Cause::Follows("condition"),
            };
            for value in [true, false] {
                let asks = &|| format!("{} is {value}", function.file.quote(condition.span));
                let describe = &|| format!("{} was never {value}", function.file.quote(condition.span));
                function.offer(
                    visit,
                    require(condition.span, condition.verdicts[usize::from(value)]),
                    why,
                    [asks, describe],
                );
            }
        }
    }
}
