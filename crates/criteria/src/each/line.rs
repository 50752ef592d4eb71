//! `line`: on each line where statements start, one of them began.

use crate::criterion::{Cause, Need, Requirement, Rules, Status, Visit};
use crate::result::{FileResult, FunctionResult};

pub static RULES: Rules =
    Rules { name: "line", is_default: true, needs: &[Need::Statements], of_function, of_file: Some(of_file) };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    of_functions(function.file, std::iter::once(*function), visit);
}

/// A line that several functions share counts once.
fn of_file(file: &FileResult, visit: &mut Visit) {
    of_functions(file, file.functions(), visit);
}

fn of_functions<'a>(file: &FileResult, functions: impl Iterator<Item = FunctionResult<'a>>, visit: &mut Visit) {
    let mut statements = Vec::new();
    for function in functions {
        statements
            .extend(function.statements.iter().map(|it| (file.line(it.span), it.span, (function.index, it.began))));
    }
    statements.sort_unstable();
    let mut facts = Vec::new();
    for on_line in statements.chunk_by(|a, b| a.0 == b.0) {
        facts.clear();
        facts.extend(on_line.iter().map(|it| it.2));
        visit(Requirement {
            span: on_line[0].1,
            status: Status::of(facts.iter().any(|&fact| file.holds(fact)), false),
            count: 1,
            facts: &facts,
            ordinal: 0,
            cause: Cause::Follows("statement"),
            asks: &|| "the line runs".to_string(),
            describe: &|| "this line never ran".to_string(),
        });
    }
}
