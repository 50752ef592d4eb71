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
    let applies = !token.is_empty() && span.text(place.text).starts_with(token) && place.expr().can_be_replaced;
    let change = || Change::of(Span::new(span.start, span.start + token.len() as u32), "");
    Vec::from_iter(applies.then(|| change().default_if(place.role == Role::None)))
}
