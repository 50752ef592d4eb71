//! `return a` gives null instead, or in a compiled language the plainest value of its type. Constants and comparisons are
//! left to their own operators.

use glasstest_model::{ExprId, Jump, Kind};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let is_returned = matches!(place.parent(), Some(Kind::Jump { jump: Jump::Return, .. }));
    let is_nothing = matches!(place.text(), "undefined" | "void 0");
    let has_own_operator = matches!(place.expr().kind, Kind::Literal(_)) || place.function.is_predicate(place.id);
    if !is_returned || is_nothing || has_own_operator {
        return Vec::new();
    }
    let Some(compiled) = place.compiled() else { return Vec::from_iter(place.replace(place.notation.null)) };
    let has_handler = |&it: &ExprId| matches!(&place.function[it].kind, Kind::Try(it) if !it.handlers.is_empty());
    let is_logic = matches!(place.expr().kind, Kind::And(..) | Kind::Or(..) | Kind::Constant);
    // Java refuses a handler for what nothing throws.
    let applies = !is_logic && !place.ancestors.iter().any(has_handler);
    let values = (compiled.blank_values)(&place.function.returns).iter().filter(|it| applies && **it != place.text());
    let give =
        |&value| Some(Change { shortcut: Some(value), ..place.replace((compiled.instead)(value, place.text()))? });
    values.filter_map(give).collect()
}
