//! `multiple-condition`: each evaluation of each two-way decision happened. `(a && b) || c` has five.

use std::cell::LazyCell;

use super::mcdc::independence_pair;
use super::require;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules {
    name: "multiple-condition",
    is_default: true,
    needs: &[Need::Outcomes, Need::Conditions, Need::Evaluations],
    of_function,
    of_file: None,
};

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for decision in &function.decisions {
        let meets_mcdc = LazyCell::new(|| {
            (0..decision.conditions.len()).all(|it| independence_pair(function, decision, it).is_some())
        });
        for evaluation in &decision.evaluations {
            let why = || if *meets_mcdc { Cause::worth(2) } else { Cause::Follows("mcdc") };
            let asks = &|| function.spell(decision, evaluation);
            let describe = &|| format!("no test had {}", asks());
            function.offer(visit, require(decision.span, evaluation.happened), why, [asks, describe]);
        }
    }
}
