//! `a + b` becomes `a - b`, `a * b` becomes `a / b`. The full set tries each of `+ - * / %`.

use glasstest_model::BinaryOperator::{self, *};
use glasstest_model::{ExprId, Kind, Literal};

use crate::place::{Change, Place};

pub fn opposite(operator: BinaryOperator) -> Option<BinaryOperator> {
    match operator {
        Add => Some(Subtract),
        Subtract => Some(Add),
        Multiply => Some(Divide),
        Divide | FloorDivide | Remainder | Power => Some(Multiply),
        _ => None,
    }
}

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Binary { operator, left, right } = place.expr().kind else { return Vec::new() };
    let is_text = |it: ExprId| matches!(place.function[it].kind, Kind::Literal(Literal::Text(_)));
    // Arithmetic on text only fails, and adding 0 is taking it away.
    let adds_nothing =
        matches!((operator, &place.function[right].kind), (Add | Subtract, Kind::Literal(Literal::Integer(0))));
    let Some(opposite) = opposite(operator).filter(|_| !is_text(left) && !is_text(right) && !adds_nothing) else {
        return Vec::new();
    };
    let is_by_zero = |new| {
        place.compiled().is_some()
            && matches!((new, &place.function[right].kind), (Divide | Remainder, Kind::Literal(Literal::Integer(0))))
    };
    let swap = |new| Some(place.swap_operator(new).filter(|_| !is_by_zero(new))?.default_if(new == opposite));
    [Add, Subtract, Multiply, Divide, Remainder].into_iter().filter(|&new| new != operator).filter_map(swap).collect()
}
