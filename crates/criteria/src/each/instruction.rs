//! `instruction`: for each variable read, write, operator and call, the statement, condition or arm that holds it began.
//! `a += 1` is three. A call is one, with the name or member that it calls.

use super::{Simple, require};
use crate::criterion::{Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "instruction", is_default: true, needs: &[Need::Instructions], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for group in &function.instructions {
        function.offer_to_run(visit, Simple { count: group.count, ..require(group.span, group.began) });
    }
}
