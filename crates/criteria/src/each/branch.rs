//! `branch`: each outcome of each decision was taken.

use glasstest_model::PresenceForm;
use glasstest_model::graph::Form;

use super::{Simple, require, statements_behind};
use crate::checklist::{Decision, Outcome};
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "branch", is_default: true, needs: &[Need::Outcomes], of_function, of_file: None };

pub(super) fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for decision in &function.decisions {
        let was_made = decision.outcomes.iter().any(|it| function.holds(it.taken));
        for (position, outcome) in decision.outcomes.iter().enumerate() {
            let place = outcome.label.unwrap_or(decision.span);
            let why = || match function.holds(decision.approached) {
                false => Cause::Follows("statement"),
                true if was_made || position == 0 => function.untaken(place, outcome),
                true => Cause::Follows("branch"),
            };
            let words = || wording(function, decision, outcome);
            let asks = &|| format!("{} {}", words().0, words().1);
            let describe = &|| match was_made || !function.holds(decision.approached) {
                true => {
                    format!("{} {}{}", words().0, words().2, statements_behind(function.missed_behind(outcome).len()))
                }
                false => format!("{} was never evaluated to the end", function.file.quote(decision.span)),
            };
            function.offer(
                visit,
                Simple { impossible: outcome.impossible, ..require(place, outcome.taken) },
                why,
                [asks, describe],
            );
        }
    }
}

/// A subject, what it must do, and how to say that it didn't.
fn wording(function: &FunctionResult, decision: &Decision, outcome: &Outcome) -> (String, &'static str, &'static str) {
    use PresenceForm::*;
    let (asked, missed) = match (decision.form, outcome.index) {
        (Form::Test | Form::LoopTest, 0) => ("is false", "was never false"),
        (Form::Test | Form::LoopTest, _) => ("is true", "was never true"),
        (Form::Fallback, 0) => ("stops early", "never stopped before its last operand"),
        (Form::Fallback, _) => ("reaches its last operand", "never reached its last operand"),
        (Form::Each, 0) => ("has an item", "never had an item"),
        (Form::Each, _) => ("is looped over to the end", "was never looped over to the end"),
        (Form::Switch { .. }, _) if outcome.label.is_some() => ("is chosen", "was never chosen"),
        (Form::Switch { .. }, _) => ("matches no arm", "always matched some arm"),
        (Form::Presence(OptionalChain | Coalesce), 0) => ("has a value", "was always null or undefined"),
        (Form::Presence(OptionalChain | Coalesce), _) => ("is null or undefined", "was never null or undefined"),
        (Form::Presence(Propagate), 0) => ("succeeds", "never succeeded"),
        (Form::Presence(Propagate), _) => ("fails", "never failed"),
        (Form::Presence(LetElse), 0) => ("matches the pattern", "never matched the pattern"),
        (Form::Presence(LetElse), _) => ("doesn't match the pattern", "always matched the pattern"),
    };
    (function.file.quote(outcome.label.unwrap_or(decision.span)), asked, missed)
}
