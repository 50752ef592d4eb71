//! A variable is read in place of another: an earlier operand of the same operation, or else a parameter, since those
//! are certain to be in scope. Only in the full set.

use glasstest_model::{Kind, Type, VariableId};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let (Kind::Read(read), function) = (&place.expr().kind, place.function) else { return Vec::new() };
    let is_read_again =
        || function.exprs().any(|(id, it)| id != place.id && matches!(it.kind, Kind::Read(it) if it == *read));
    let could_stand_in = |&other: &VariableId| {
        let types = [&function[other].declared_type, &function[*read].declared_type];
        let fits = match place.compiled() {
            None => types[0] == types[1] || types.contains(&&Type::Unknown),
            Some(_) => {
                types[0] == types[1] && matches!(types[0], Type::Integer { .. } | Type::Float { .. }) && is_read_again()
            }
        };
        other != *read && fits && !matches!(&*function[other].name, "self" | "cls")
    };
    let siblings = place.parent().map(Kind::children).unwrap_or_default().into_iter().take_while(|&it| it != place.id);
    let read_before =
        siblings.filter_map(|it| if let Kind::Read(other) = function[it].kind { Some(other) } else { None });
    let is_in_body = !place.ancestors.iter().any(|&it| matches!(function[it].kind, Kind::WithoutRegisters { .. }));
    let parameters =
        (0..function.variables.len()).map(VariableId::new).filter(|&it| is_in_body && function[it].is_parameter);
    let is_called = matches!(place.parent(), Some(Kind::Call { callee, .. }) if *callee == place.id);
    let other = read_before.chain(parameters).find(could_stand_in).filter(|_| !is_called);
    Vec::from_iter(other.and_then(|it| place.replace(&*function[it].name)).map(|it| it.default_if(false)))
}
