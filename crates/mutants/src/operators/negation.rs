//! `if a` becomes `if not (a)`. Only in the full set: tests that detect both forced values detect this.

use glasstest_model::{Kind, Span};

use crate::place::{Change, Differs, Place, Role};

pub fn changes(place: &Place) -> Vec<Change> {
    let (expr, not) = (place.expr(), place.notation.not);
    let edits = vec![(Span::at(expr.span.start), format!("{not}(")), (Span::at(expr.span.end), ")".to_string())];
    let applies =
        !matches!(place.role, Role::None | Role::Negated) && !matches!(expr.kind, Kind::Not(_) | Kind::Literal(_));
    Vec::from_iter((applies && expr.can_be_replaced).then_some(Change {
        edits,
        differs: Differs::Always,
        is_default: false,
    }))
}
