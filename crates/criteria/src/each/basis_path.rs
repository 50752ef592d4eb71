//! `basis-path`: the calls that reached the exit took as many linearly independent paths as the function's complexity.
//!
//! The first unit is met by any such call. Each other is an outcome, and is met when the calls vary how often they take it
//! independently of all earlier ones. Two `if`s in a row that were only both true or both false meet two of three.

use glasstest_flow::paths::Rank;
use smallvec::SmallVec;

use super::if_missed;
use super::path::{Causes, turn};
use crate::checklist::Fact;
use crate::criterion::{Need, Requirement, Rules, Status, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "basis-path", is_default: false, needs: &[Need::Basis], of_function, of_file: None };

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let (causes, span) = (Causes::new(function, RULES.name), span_of_walks(function));
    let (leading, mut columns): (Vec<usize>, _) = (span.leading().collect(), 0..);
    for (index, unit) in function.basis.units.iter().enumerate() {
        let column = if unit.is_apart { None } else { columns.next() };
        let mut facts: SmallVec<[(usize, Fact); 2]> = unit.shown_by.iter().map(|&it| (function.index, it)).collect();
        let is_met = match column.filter(|_| facts.is_empty()) {
            None => facts.iter().all(|&it| function.file.holds(it)),
            Some(column) => {
                let taking = function.basis.walks.iter().filter(|it| it.1[column] > 0);
                facts.extend(taking.map(|it| (function.index, it.0)));
                leading.contains(&column)
            }
        };
        if facts.is_empty() {
            facts.push((function.index, function.entered));
        }
        let outcome = || unit.edge.map_or_else(|| function.file.quote(unit.span), |it| turn(function, it));
        let asks = &|| match index {
            0 => "a call reaches the exit".to_string(),
            _ => format!("{} varies independently of the decisions before it", outcome()),
        };
        let describe = &|| match index {
            0 => format!("no call of `{}` reached its exit", function.name),
            _ => format!("{} never varied independently of the decisions before it", outcome()),
        };
        let status = Status::of(is_met, false);
        let cause = if_missed(status, || causes.next());
        visit(Requirement { span: unit.span, status, count: 1, facts: &facts, ordinal: 0, cause, asks, describe });
    }
}

/// The span of the vectors of the walks that calls ran along.
pub(crate) fn span_of_walks(function: &FunctionResult) -> Rank {
    let mut span = Rank::default();
    function.basis.walks.iter().filter(|it| function.holds(it.0)).for_each(|it| _ = span.add(&it.1));
    span
}
