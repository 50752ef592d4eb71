//! `condition-decision`: the requirements of `branch` and of `condition` together.

use super::{branch, condition};
use crate::criterion::{Cause, Need, Requirement, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules {
    name: "condition-decision",
    is_default: true,
    needs: &[Need::Outcomes, Need::Conditions],
    of_function,
    of_file: None,
};

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let mut twin_of = |criterion, it: Requirement| visit(Requirement { cause: Cause::Follows(criterion), ..it });
    branch::of_function(function, &mut |requirement| twin_of("branch", requirement));
    condition::of_function(function, &mut |requirement| twin_of("condition", requirement));
}
