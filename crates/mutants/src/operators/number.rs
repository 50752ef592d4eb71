//! A number grows by one. The full set also makes it one less, and 0.

use glasstest_model::{Kind, Literal};

use crate::numeral::{self, LARGEST};
use crate::place::{Change, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    if place.compiled().is_some() {
        return of_the_same_type(place);
    }
    let (value, spell): (f64, fn(f64) -> String) = match place.expr().kind {
        Kind::Literal(Literal::Integer(value)) => (value as f64, |it| format!("{it}")),
        Kind::Literal(Literal::Float(value)) => (value, |it| format!("{it:?}")),
        _ => return Vec::new(),
    };
    // In `1..toString()` the first dot is the number's.
    let is_followed_by_dot = place.text[place.expr().span.end as usize..].starts_with('.');
    let others = [(value + 1.0, true), (value - 1.0, false), (0.0, false)].into_iter();
    let others = others.filter(|it| it.0 >= 0.0 && it.0 != value && value < LARGEST && !is_followed_by_dot);
    others.filter_map(|(other, is_default)| Some(place.replace(spell(other))?.default_if(is_default))).collect()
}

/// Where the number itself must stay a constant, the switch goes around what holds it.
fn of_the_same_type(place: &Place) -> Vec<Change> {
    let is_number = matches!(place.expr().kind, Kind::Literal(_)) && place.role == Role::None;
    let others = if is_number && !place.is_joined_to_text() { numeral::neighbours(place.text()) } else { Vec::new() };
    others.into_iter().enumerate().map(|(at, it)| Change::of(place.expr().span, it).default_if(at == 0)).collect()
}
