//! `a & b` becomes `a | b`, `a << b` becomes `a >> b`. The full set tries `^` too.

use glasstest_model::BinaryOperator::{self, *};
use glasstest_model::Kind;

use crate::place::{Change, Place};

pub fn opposite(operator: BinaryOperator) -> Option<BinaryOperator> {
    match operator {
        BitAnd => Some(BitOr),
        BitOr | BitXor => Some(BitAnd),
        ShiftLeft => Some(ShiftRight),
        ShiftRight | ShiftRightUnsigned => Some(ShiftLeft),
        _ => None,
    }
}

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Binary { operator, .. } = place.expr().kind else { return Vec::new() };
    let third = match operator {
        BitAnd | BitOr => Some(BitXor),
        BitXor => Some(BitOr),
        _ => None,
    };
    let swap = |new: Option<BinaryOperator>, is_default| Some(place.swap_operator(new?)?.default_if(is_default));
    [swap(opposite(operator), true), swap(third, false)].into_iter().flatten().collect()
}
