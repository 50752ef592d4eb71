//! `if a` becomes `if not (a)`. Only in the full set: tests that detect both forced values detect this.

use glasstest_model::Kind;

use crate::place::{Change, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    let applies = !matches!(place.role, Role::None | Role::Negated)
        && !matches!(place.expr().kind, Kind::Not(_) | Kind::Literal(_))
        && place.is_replaceable;
    let change = || Change::around(place.expr().span, [&format!("{}(", place.notation.not), ")"]).default_if(false);
    Vec::from_iter(applies.then(change))
}
