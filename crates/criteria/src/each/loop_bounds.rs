//! `loop-bounds`: where a loop's range of counts is known or declared, a visit ran the least, one the greatest, and one a
//! count between.

use super::{Simple, require};
use crate::checklist::BoundedLoop;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "loop-bounds", is_default: false, needs: &[Need::LoopBounds], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for &BoundedLoop { span, least, most, visits, ended } in &function.bounded_loops {
        let why = || if function.holds(ended) { Cause::worth(4) } else { Cause::Follows("statement") };
        let counts = [
            format!("its least count, {least}"),
            format!("a count between {least} and {most}"),
            format!("its greatest count, {most}"),
        ];
        for ((happened, count), impossible) in visits.into_iter().zip(counts).zip([false, most - least < 2, false]) {
            let words: [&dyn Fn() -> String; 2] =
                [&|| format!("the loop runs {count}"), &|| format!("the loop never ran {count}")];
            function.offer(visit, Simple { impossible, ..require(span, happened) }, why, words);
        }
    }
}
