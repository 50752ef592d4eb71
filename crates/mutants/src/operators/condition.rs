//! A test is forced to be true, and false; an operand in it, to the value that leaves the choice to the others. A loop's
//! test is only forced to be false. The full set forces operands both ways.

use glasstest_model::Kind;

use crate::place::{Change, Differs, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    let values = match place.role {
        _ if matches!(place.expr().kind, Kind::Literal(_) | Kind::Constant) => vec![],
        Role::Test => vec![(true, true), (false, true)],
        Role::LoopTest => vec![(false, true)],
        Role::Operand(neutral) => vec![(neutral, true), (!neutral, false)],
        Role::None | Role::Negated => vec![],
    };
    let force = |(value, is_default): (bool, bool)| {
        let (notation, literal) = (place.notation, place.notation.booleans[usize::from(value)]);
        let mut change = place.replace(literal)?;
        if place.compiled().is_some() {
            let [open, close] = if place.needs_parentheses() { ["(", ")"] } else { ["", ""] };
            let before = format!("{open}{literal} {} (", if value { notation.or } else { notation.and });
            change = Change::around(place.expr().span, [&before, &format!("){close}")]);
            change.shortcut = Some(literal);
        }
        Some(Change { differs: Differs::WhenTestIs(!value), is_default, ..change })
    };
    values.into_iter().filter_map(force).collect()
}
