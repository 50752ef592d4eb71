//! `min(a, b)` becomes `max(a, b)`, and so on for the pairs that the language lists.

use glasstest_model::{Kind, Span};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Call { callee, .. } = place.expr().kind else { return Vec::new() };
    let (Kind::Name(name) | Kind::Member { name, .. }) = &place.function[callee].kind else { return Vec::new() };
    let pairs = place.notation.opposite_calls.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    let (callee, mut opposites) = (place.span(callee), pairs.filter(|it| it.0 == &**name));
    let opposite = opposites.next().filter(|_| callee.text(place.text).ends_with(&**name));
    Vec::from_iter(opposite.map(|it| Change::of(Span::new(callee.end - name.len() as u32, callee.end), it.1)))
}
