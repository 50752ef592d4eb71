//! `a and b` becomes `a or b`, and the other way round.

use glasstest_model::Kind;

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let (and, or) = (place.notation.and, place.notation.or);
    Vec::from_iter(match place.expr().kind {
        Kind::And(left, right) => place.swap_token([and, or], [left, right], true),
        Kind::Or(left, right) => place.swap_token([or, and], [left, right], true),
        _ => None,
    })
}
