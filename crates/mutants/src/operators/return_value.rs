//! `return a` gives null instead. Constants and comparisons are left to their own operators.

use glasstest_model::{Jump, Kind};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let is_returned = matches!(place.parent(), Some(Kind::Jump { jump: Jump::Return, .. }));
    let is_nothing = matches!(place.expr().span.text(place.text), "undefined" | "void 0");
    let has_own_operator = matches!(place.expr().kind, Kind::Literal(_)) || place.function.is_predicate(place.id);
    Vec::from_iter(
        (is_returned && !is_nothing && !has_own_operator).then(|| place.replace(place.notation.null)).flatten(),
    )
}
