//! `branch`: each outcome of each decision was taken.

use glasstest_model::PresenceForm;
use glasstest_model::graph::Form;

use super::{Miss, STATEMENT_WORTH, Simple, require, statements_behind};
use crate::checklist::{Decision, Outcome};
use crate::criterion::{Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "branch", is_default: true, needs: &[Need::Outcomes], of_function, of_file: None };

pub(super) fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for decision in &function.decisions {
        let was_made = decision.outcomes.iter().any(|it| function.holds(it.taken));
        for (position, outcome) in decision.outcomes.iter().enumerate() {
            let why = || match function.holds(decision.approached) {
                false => Miss::Follows("statement"),
                true if was_made || position == 0 => {
                    Miss::Own(STATEMENT_WORTH * (1 + function.missed_behind(outcome)) - 1)
                }
                true => Miss::Follows("branch"),
            };
            let requirement = Simple {
                impossible: outcome.impossible,
                ..require(outcome.label.unwrap_or(decision.span), outcome.taken)
            };
            function.offer(visit, requirement, why, || match was_made || !function.holds(decision.approached) {
                true => never_taken(function, decision, outcome) + &statements_behind(function.missed_behind(outcome)),
                false => format!("{} was never evaluated to the end", function.file.quote(decision.span)),
            });
        }
    }
}

fn never_taken(function: &FunctionResult, decision: &Decision, outcome: &Outcome) -> String {
    let subject = function.file.quote(decision.span);
    let first = outcome.index == 0;
    match (decision.form, outcome.label) {
        (Form::Test | Form::LoopTest, _) => format!("{subject} was never {}", !first),
        (Form::Fallback, _) if first => format!("{subject} never stopped before its last operand"),
        (Form::Fallback, _) => format!("{subject} never reached its last operand"),
        (Form::Each, _) if first => format!("{subject} never had an item"),
        (Form::Each, _) => format!("the loop over {subject} never ran to the end"),
        (Form::Switch { .. }, Some(label)) => format!("{} was never chosen", function.file.quote(label)),
        (Form::Switch { .. }, None) => format!("{subject} always matched some arm"),
        (Form::Presence(PresenceForm::OptionalChain | PresenceForm::Coalesce), _) => {
            format!("{subject} was {} null or undefined", if first { "always" } else { "never" })
        }
        (Form::Presence(PresenceForm::Propagate), _) => {
            format!("{subject} never {}", if first { "succeeded" } else { "failed" })
        }
        (Form::Presence(PresenceForm::LetElse), _) => {
            format!("{subject} {} matched the pattern", if first { "never" } else { "always" })
        }
    }
}
