//! `a += b` becomes `a -= b`, and `a++` becomes `a--`. The full set has `a = b` too.

use glasstest_model::{BinaryOperator, Kind, Span};

use super::{arithmetic, bitwise};
use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Assign { target, operator: Some(operator), value } = place.expr().kind else { return Vec::new() };
    if place.has_fixed_operator(place.id) {
        return Vec::new();
    }
    let token = |operator: Option<BinaryOperator>| place.notation.token(operator?);
    let (Some(old), Some(new)) =
        (token(Some(operator)), token(arithmetic::opposite(operator).or(bitwise::opposite(operator))))
    else {
        return Vec::new();
    };
    let (whole, target) = (place.expr().span, place.span(target));
    if let Some(span) = place.find(&format!("{old}="), Span::new(target.end, place.span(value).start)) {
        return vec![Change::of(span, format!("{new}=")), Change::of(span, "=").default_if(false)];
    }
    let sides = [Span::new(whole.start, target.start), Span::new(target.end, whole.end)];
    // `a+--b` must not become `a+++b`.
    let touches_a_sign = place.text[..whole.start as usize].ends_with(['+', '-']);
    let step = sides.into_iter().find_map(|side| place.find(&old.repeat(2), side)).filter(|_| !touches_a_sign);
    Vec::from_iter(step.map(|span| Change::of(span, new.repeat(2))))
}
