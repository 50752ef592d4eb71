//! Where a compiled language can have no switch, although the node is a whole expression.

use glasstest_model::{ExprId, Function, Jump, Kind, UnaryOperator};

use crate::place::Role;

/// The numbers in a longer list are data, and too many to be worth a mutant each.
const LONGEST_LIST: usize = 16;

/// Whether nothing in `child` may be changed, because it must be a constant.
pub fn is_frozen(child: ExprId, parent: &Kind) -> bool {
    match parent {
        Kind::Switch(it) => child != it.subject && child != it.body,
        Kind::Pattern(_) => true,
        Kind::List(items) | Kind::Opaque(items) => items.len() > LONGEST_LIST,
        _ => false,
    }
}

/// `ancestors` come outermost first.
pub fn allows_switch(function: &Function, id: ExprId, ancestors: &[ExprId], role: Role) -> bool {
    let parent = ancestors.last().map(|&it| &function[it].kind);
    let is_returned = matches!(parent, Some(Kind::Jump { jump: Jump::Return, .. }));
    match function[id].kind {
        // `while (true)` must stay endless, and `&0` a constant's address.
        Kind::Literal(_) => {
            role == Role::None && !matches!(parent, Some(Kind::Unary { operator: UnaryOperator::AddressOf, .. }))
        }
        // A switch would make a value of what may be used as a place.
        Kind::Read(_) => role != Role::None || is_returned || matches!(parent, Some(Kind::Binary { .. })),
        Kind::Name(_)
        | Kind::Captured { .. }
        | Kind::Member { .. }
        | Kind::Index { .. }
        | Kind::Opaque(_)
        | Kind::Unary { operator: UnaryOperator::Dereference | UnaryOperator::AddressOf, .. } => {
            role != Role::None || is_returned
        }
        _ => true,
    }
}
