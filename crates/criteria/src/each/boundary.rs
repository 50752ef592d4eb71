//! `boundary`: the operands of each `<`, `<=`, `>` and `>=` on integers met on each side of its edge. For `a < b` that
//! is `a == b - 1` and `a == b`.

use super::require;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "boundary", is_default: false, needs: &[Need::Comparisons], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    // Where the source gives no types, only a run can show that a comparison is on something else.
    for comparison in
        function.comparisons.iter().filter(|it| function.holds(it.on_integers) || !function.holds(it.on_others))
    {
        for side in &comparison.sides {
            let why = || {
                let mut conditions = function.decisions.iter().flat_map(|it| &it.conditions);
                let verdict =
                    conditions.find(|it| it.span == comparison.span).map(|it| it.verdicts[usize::from(side.result)]);
                let came_near = function.holds(verdict.unwrap_or(comparison.on_integers));
                if came_near { Cause::worth(5) } else { Cause::Follows("condition") }
            };
            let words = |verb: &str| {
                let [left, right] = comparison.operands.map(|it| function.file.quote(it));
                let relation = ["one less than", "equal to", "one more than"][(side.difference + 1) as usize];
                format!("{left} {verb} {relation} {right}")
            };
            function.offer(
                visit,
                require(comparison.span, side.happened),
                why,
                [&|| words("is"), &|| words("was never")],
            );
        }
    }
}
