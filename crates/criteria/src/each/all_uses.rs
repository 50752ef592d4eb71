//! `all-uses`: for each def-use pair, the use read the value of that definition. A use in a condition makes two pairs, one
//! for each verdict.

use super::require;
use crate::checklist::Definition;
use crate::criterion::{Cause, Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "all-uses", is_default: false, needs: &[Need::DataFlow], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    for definition in &function.definitions {
        let was_used = definition.uses.iter().any(|it| function.holds(it.paired));
        for used in &definition.uses {
            let why = || match (function.holds(definition.began), function.holds(used.ran)) {
                (true, false) if used.verdict.is_some() => Cause::Follows("condition"),
                (true, true) if was_used => Cause::worth(3),
                (true, true) => Cause::Follows("all-defs"),
                _ => Cause::Follows("statement"),
            };
            let words = |[reaches, makes]: [&str; 2]| {
                let (value, line) = (value_of(function, definition), function.file.line(used.span));
                match used.verdict {
                    Some((test, verdict)) => {
                        format!("{value} {makes} {} {verdict} on line {line}", function.file.quote(test))
                    }
                    None => format!("{value} {reaches} line {line}"),
                }
            };
            let (asks, describe) = (&|| words(["reaches", "makes"]), &|| words(["never reached", "never made"]));
            function.offer(visit, require(used.span, used.paired), why, [asks, describe]);
        }
    }
}

pub(super) fn value_of(function: &FunctionResult, definition: &Definition) -> String {
    match definition.is_parameter {
        true => format!("the value passed as `{}`", definition.variable),
        false => format!("the value of `{}` set on line {}", definition.variable, function.file.line(definition.span)),
    }
}
