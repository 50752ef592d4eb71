//! `du-path`: for each simple path from a definition to a use, with no other definition between, one call ran along it. A
//! value that passes an `if` on its way to a use has two.

use super::path::{Causes, turns};
use super::require;
use crate::checklist::{DuPath, Fact};
use crate::criterion::{Need, Rules, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "du-path", is_default: false, needs: &[Need::DuPaths], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let causes = Causes::new(function, RULES.name);
    for path in &function.du_paths {
        let words = |verb: &str| {
            let [from, to] = [path.defined, path.used].map(|it| function.file.line(it));
            let way = turns(function, &path.route);
            format!("the value of `{}` from line {from} {verb} line {to}{way}", path.variable)
        };
        let (asks, describe) = (&|| words("reaches"), &|| words("never reached"));
        function.offer(visit, require(path.used, deciding_fact(function, path)), || causes.next(), [asks, describe]);
    }
}

/// The fact that holds exactly when the path is met.
pub(crate) fn deciding_fact(function: &FunctionResult, path: &DuPath) -> Fact {
    path.paired.filter(|&it| !function.holds(it)).unwrap_or(path.route.toured)
}
