//! A call, a throw, or an assignment to a field or an element is deleted. The full set also deletes other assignments that
//! declare nothing, and jumps.

use glasstest_model::{ExprId, Jump, Kind, UnaryOperator};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Statement { body, .. } = place.expr().kind else { return Vec::new() };
    let delete = |is_default| {
        let mut change = place.replace(place.notation.empty_statement)?;
        if let Some(compiled) = place.compiled() {
            change = Change { shortcut: Some(""), ..Change::around(place.expr().span, compiled.never) };
        }
        Some(change.default_if(is_default))
    };
    Vec::from_iter(is_in_default_set(place, body).and_then(delete))
}

/// Whether the statement ends an `if` that has no `else`. A compiler counts on other jumps to leave what follows them.
fn ends_a_guard(place: &Place) -> bool {
    let mut around = place.ancestors.iter().rev().map(|&it| &place.function[it].kind);
    matches!(around.find(|it| !matches!(it, Kind::Block(_))), Some(&Kind::If { test, otherwise: None, .. })
        if place.function[test].can_be_replaced)
}

/// None if it is not to be deleted.
fn is_in_default_set(place: &Place, expr: ExprId) -> Option<bool> {
    match &place.function[expr].kind {
        Kind::Jump { .. } if place.compiled().is_some() && !ends_a_guard(place) => None,
        Kind::Call { .. } | Kind::Jump { jump: Jump::Throw, .. } => Some(true),
        Kind::Jump { .. } => Some(false),
        Kind::Unary { operator: UnaryOperator::Await, operand: inner }
        | Kind::Presence { present: Some(inner), .. } => is_in_default_set(place, *inner),
        Kind::Block(parts) => is_in_default_set(place, *parts.last()?),
        Kind::Assign { .. } if place.function.required_assignments.contains(&expr) => None,
        Kind::Assign { target, .. } => match place.function[*target].kind {
            Kind::Member { .. } | Kind::Index { .. } => Some(true),
            Kind::Name(_) | Kind::Unary { operator: UnaryOperator::Dereference, .. } => place.compiled().map(|_| true),
            // Without its first assignment a name can mean another variable, which no switch can show.
            Kind::Bind(variable) => (place.function[variable].span.end <= place.expr().span.start).then_some(false),
            _ => None,
        },
        _ => None,
    }
}
