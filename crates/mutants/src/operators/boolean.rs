//! `true` becomes `false`, and the other way round.

use glasstest_model::{Kind, Literal};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Literal(Literal::Bool(value)) = place.expr().kind else { return Vec::new() };
    Vec::from_iter(place.replace(place.notation.booleans[usize::from(!value)]).filter(|_| !place.is_joined_to_text()))
}
