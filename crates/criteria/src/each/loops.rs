//! `loop`: one visit to each loop began the body zero times, one exactly once, and one twice or more.

use super::{Simple, require};
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules { name: "loop", is_default: true, needs: &[Need::Loops], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for each in &function.loops {
        let most_rounds = each.visits.iter().filter(|it| function.holds(it.happened)).map(|it| it.rounds).max();
        let why = || match most_rounds {
            None => Cause::Follows("statement"),
            Some(0) => Cause::Follows("branch"),
            Some(_) => Cause::worth(4),
        };
        for wanted in &each.visits {
            let requirement = Simple { impossible: wanted.impossible, ..require(each.span, wanted.happened) };
            let times = match wanted.rounds {
                0 => "zero times",
                1 => "exactly once",
                _ => "more than once",
            };
            function.offer(
                visit,
                requirement,
                why,
                [&|| format!("the loop runs {times}"), &|| format!("the loop never ran {times}")],
            );
        }
    }
}
