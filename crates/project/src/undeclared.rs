//! Pasted statements seldom declare all their variables, and a front end takes the rest for globals or fields.

use glasstest_model::{ExprId, Function, Kind, Name, Span, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

const BUILT_IN: [&str; 5] = ["true", "false", "nullptr", "undefined", "this"];

/// Makes a local of each such name that is assigned to, and a parameter of each other that is used as a value. A name that
/// is only called or only has members, such as `console`, stays as it is; so does a capitalised one, such as `NULL`.
pub fn declare_variables(function: &mut Function) {
    let (mut targets, mut no_values) = (FxHashSet::default(), FxHashSet::default());
    let mut names: Vec<(ExprId, Name)> = Vec::new();
    for (id, expr) in function.exprs() {
        match &expr.kind {
            Kind::Name(name) if name.starts_with(|it: char| it.is_alphabetic() || it == '_') => {
                names.push((id, name.clone()));
            }
            Kind::Assign { target, .. } => targets.extend([*target]),
            Kind::Call { callee: operand, .. } | Kind::Member { object: operand, .. } => no_values.extend([*operand]),
            _ => {}
        }
    }
    let is_input = |(id, name): &&(ExprId, Name)| {
        !no_values.contains(id)
            && !name.starts_with(char::is_uppercase)
            && !name.contains("::")
            && !BUILT_IN.contains(&&**name)
    };
    let mut variables = FxHashMap::default();
    for (id, name) in names.iter().filter(|it| targets.contains(&it.0)) {
        variables.entry(name).or_insert_with(|| function.declare(Variable::local(name, function[*id].span)));
    }
    for (_, name) in names.iter().filter(is_input) {
        variables.entry(name).or_insert_with(|| function.declare(Variable::parameter(name, Span::default())));
    }
    for (id, variable) in names.iter().filter_map(|(id, name)| Some((*id, *variables.get(name)?))) {
        function.replace(id, if targets.contains(&id) { Kind::Bind(variable) } else { Kind::Read(variable) });
    }
}
