//! `a < b` becomes `a <= b`, which is off by one; and `a >= b`, where `condition` doesn't force it already. The full set
//! tries every comparison.

use glasstest_model::BinaryOperator::*;
use glasstest_model::Kind;

use crate::place::{Change, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Binary { operator, .. } = place.expr().kind else { return Vec::new() };
    let (off_by_one, negated) = match operator {
        Less => (Some(LessOrEqual), GreaterOrEqual),
        LessOrEqual => (Some(Less), Greater),
        Greater => (Some(GreaterOrEqual), LessOrEqual),
        GreaterOrEqual => (Some(Greater), Less),
        Equal => (None, NotEqual),
        NotEqual => (None, Equal),
        Identical => (None, NotIdentical),
        NotIdentical => (None, Identical),
        In => (None, NotIn),
        NotIn => (None, In),
        _ => return Vec::new(),
    };
    let all = if off_by_one.is_some() {
        &[Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual][..]
    } else {
        &[negated]
    };
    let swap = |&new| {
        Some(
            place.swap_operator(new)?.default_if(Some(new) == off_by_one || new == negated && place.role == Role::None),
        )
    };
    all.iter().filter(|&&new| new != operator).filter_map(swap).collect()
}
