//! `-a`, `~a` and `not a` become `a`. In a test, the last is only in the full set.

use glasstest_model::{Kind, Literal, Span, UnaryOperator};

use crate::place::{Change, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    let token = match place.expr().kind {
        Kind::Unary { operand, .. } if matches!(place.function[operand].kind, Kind::Literal(Literal::Integer(0))) => "",
        Kind::Unary { operator: UnaryOperator::Negate, .. } => "-",
        Kind::Unary { operator: UnaryOperator::Complement, .. } => "~",
        Kind::Not(_) => place.notation.not,
        _ => "",
    };
    let span = place.expr().span;
    let applies = !token.is_empty()
        && place.text().starts_with(token)
        && place.is_replaceable
        && !place.has_fixed_operator(place.id)
        && !is_least_number(place);
    let change = || Change::of(Span::new(span.start, span.start + token.len() as u32), "");
    Vec::from_iter(applies.then(|| change().default_if(place.role == Role::None)))
}

/// Whether it is like `-128`, which in a compiled language may fit its type only with its sign.
fn is_least_number(place: &Place) -> bool {
    matches!(place.expr().kind, Kind::Unary { operand, .. } if place.compiled().is_some()
        && matches!(place.function[operand].kind, Kind::Literal(Literal::Integer(size @ (..0 | 128..))) if size.count_ones() == 1))
}
