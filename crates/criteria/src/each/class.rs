//! `class`: one function of each class was entered. A class with no function asks nothing.

use crate::criterion::{Cause, Requirement, Rules, Status, Visit};
use crate::result::{FileResult, FunctionResult};

pub static RULES: Rules = Rules { name: "class", is_default: true, needs: &[], of_function, of_file: Some(of_file) };

fn of_function(_: &FunctionResult, _: &mut Visit) {}

fn of_file(file: &FileResult, visit: &mut Visit) {
    let mut members = vec![Vec::new(); file.checklist.classes.len()];
    for function in file.functions() {
        if let Some(facts) = function.class.and_then(|class| members.get_mut(class.index())) {
            facts.push((function.index, function.entered));
        }
    }
    for (class, facts) in file.checklist.classes.iter().zip(members).filter(|it| !it.1.is_empty()) {
        visit(Requirement {
            span: class.span,
            status: Status::of(facts.iter().any(|&fact| file.holds(fact)), false),
            count: 1,
            facts: &facts,
            ordinal: 0,
            cause: Cause::Follows("function"),
            asks: &|| format!("a function of `{}` is entered", class.name),
            describe: &|| format!("no function of `{}` was called", class.name),
        });
    }
}
