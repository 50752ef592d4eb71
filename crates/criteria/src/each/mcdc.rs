//! `mcdc`: for each condition, two evaluations have opposite results, and it is the only condition evaluated in both that
//! differs. In `(a && b) || c`, `TT-` and `F-F` show that `a` decides: unique-cause MC/DC with short-circuiting.

use super::if_missed;
use crate::checklist::{Decision, Evaluation};
use crate::criterion::{Cause, Need, Requirement, Rules, Status, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules {
    name: "mcdc",
    is_default: true,
    needs: &[Need::Outcomes, Need::Conditions, Need::Evaluations],
    of_function,
    of_file: None,
};

/// For audits, which ask which variant of MC/DC was used.
pub const VARIANT: &str = "unique-cause MC/DC with short-circuiting";

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for decision in function.decisions.iter().filter(|it| !it.evaluations.is_empty()) {
        for (index, condition) in decision.conditions.iter().enumerate() {
            let pair = independence_pair(function, decision, index);
            let status = Status::of(pair.is_some(), decision.outcomes.iter().any(|it| it.impossible));
            let cause = if_missed(status, || {
                let took_both_values = condition.verdicts.iter().all(|&it| function.holds(it));
                if took_both_values && function.took_every_outcome(decision) {
                    Cause::worth(6)
                } else {
                    Cause::Follows("condition")
                }
            });
            let facts = pair.map_or(condition.verdicts, |pair| pair.map(|it| decision.evaluations[it].happened));
            let describe = &|| {
                let advice = completing_evaluation(function, decision, index)
                    .map(|it| format!(": try {}", function.spell(decision, &decision.evaluations[it])));
                let quoted = function.file.quote(condition.span);
                format!("no two tests show that {quoted} alone decides this{}", advice.unwrap_or_default())
            };
            let facts = &facts.map(|fact| (function.index, fact));
            let asks = &|| format!("{} alone decides", function.file.quote(condition.span));
            visit(Requirement { span: condition.span, status, count: 1, facts, ordinal: 0, cause, asks, describe });
        }
    }
}

/// Two evaluations that happened and show that the condition decides: one where it is true, one where it is false.
pub fn independence_pair(function: &FunctionResult, decision: &Decision, condition: usize) -> Option<[usize; 2]> {
    let happened = |it: &Evaluation| function.holds(it.happened);
    find_pair(decision, condition, happened, happened).map(|(a, b)| [a.min(b), a.max(b)])
}

/// An evaluation that would make such a pair with one that has happened.
pub fn completing_evaluation(function: &FunctionResult, decision: &Decision, condition: usize) -> Option<usize> {
    let happened = |it: &Evaluation| function.holds(it.happened);
    find_pair(decision, condition, happened, |it| !happened(it)).map(|pair| pair.1)
}

fn find_pair(
    decision: &Decision,
    condition: usize,
    is_first: impl Fn(&Evaluation) -> bool,
    is_second: impl Fn(&Evaluation) -> bool,
) -> Option<(usize, usize)> {
    let value = |it: &Evaluation| it.values.as_bytes()[condition];
    let evaluating = || decision.evaluations.iter().enumerate().filter(|it| value(it.1) != b'-');
    evaluating().filter(|it| is_first(it.1)).find_map(|(first, a)| {
        let mut opposites = evaluating().filter(|(_, b)| b.result != a.result && value(b) != value(a));
        opposites.find(|(_, b)| is_second(b) && differ_only_in(condition, a, b)).map(|(second, _)| (first, second))
    })
}

/// Whether two evaluations agree on every other condition that both evaluate.
pub(crate) fn differ_only_in(condition: usize, a: &Evaluation, b: &Evaluation) -> bool {
    let mut values = a.values.bytes().zip(b.values.bytes()).enumerate();
    values.all(|(index, (a, b))| a == b || a == b'-' || b == b'-' || index == condition)
}
