//! `function`: each function was entered.

use glasstest_model::MODULE_FUNCTION;

use super::{STATEMENT_WORTH, require, statements_behind};
use crate::criterion::{Cause, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules = Rules { name: "function", is_default: true, needs: &[], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let inside = || {
        let from_here = (function.index..function.file.checklist.functions.len()).map(|it| function.file.function(it));
        let enclosed = from_here.take_while(|it| function.span.encloses(it.span));
        enclosed.filter(|it| !it.holds(it.entered)).map(|it| it.statements.len()).sum::<usize>()
    };
    let own = || Cause::Own { worth: STATEMENT_WORTH * inside() as u32 + 1, explains: [function.span; 2] };
    let asks = &|| format!("`{}` is entered", function.qualified_name());
    let describe = &|| {
        let what = match function.name.as_str() {
            MODULE_FUNCTION => "no test loaded this file".to_string(),
            _ => format!("`{}` was never called", function.qualified_name()),
        };
        what + &statements_behind(inside())
    };
    let why = || why_never_made(function).unwrap_or_else(own);
    function.offer(visit, require(function.head, function.entered), why, [asks, describe]);
}

/// A function can't be entered when the code that makes it never ran.
fn why_never_made(function: &FunctionResult) -> Option<Cause> {
    let parent =
        (0..function.index).rev().map(|it| function.file.function(it)).find(|it| it.span.encloses(function.span))?;
    if !parent.holds(parent.entered) {
        return Some(Cause::Follows("function"));
    }
    let earlier = &parent.statements[..parent.statements.partition_point(|it| it.span.start <= function.span.start)];
    let maker = earlier.last().filter(|it| it.span.encloses(function.span))?;
    (!parent.holds(maker.began)).then_some(Cause::Follows("statement"))
}
