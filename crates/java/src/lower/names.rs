//! What names mean, and which expressions are constant, as far as one file shows.

use glasstest_model::{FunctionId, Kind, Sharing, Type, Variable, VariableId};
use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::types::is_primitive;
use super::{Lowerer, Value};
use crate::syntax::Syntax;

/// Whether something is a constant expression in the language's sense.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constancy {
    Never,
    /// It is, if the names in it that other files declare are.
    Perhaps,
    Certain,
}

#[derive(Clone)]
pub struct Meaning {
    /// None for a field.
    pub local: Option<(FunctionId, VariableId)>,
    pub ty: Type,
    pub constancy: Constancy,
    pub class_depth: u32,
}

#[derive(Default)]
pub struct Scopes<'t> {
    meanings: FxHashMap<&'t str, Vec<Meaning>>,
    /// The names in scope, in the order in which they came.
    order: Vec<&'t str>,
}

impl<'t> Scopes<'t> {
    pub fn bring_in(&mut self, name: &'t str, meaning: Meaning) {
        self.meanings.entry(name).or_default().push(meaning);
        self.order.push(name);
    }

    fn find(&self, name: &str) -> Option<&Meaning> {
        self.meanings.get(name)?.last()
    }
}

/// A declared variable that is not yet in scope.
pub type Binding<'t> = (&'t str, Meaning);

impl<'t> Lowerer<'t> {
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scopes.order.len();
        let result = lower(self);
        for name in self.scopes.order.split_off(mark) {
            self.scopes.meanings.get_mut(name).and_then(Vec::pop);
        }
        result
    }

    pub(super) fn new_variable(&mut self, name: Node, ty: Type, is_parameter: bool) -> (VariableId, Binding<'t>) {
        let local = Variable::local(self.text(name), name.span());
        let variable = self.function().declare(Variable { declared_type: ty.clone(), is_parameter, ..local });
        let local = Some((self.function_id(), variable));
        (variable, (self.text(name), Meaning { local, ty, constancy: Constancy::Never, class_depth: self.class_depth }))
    }

    /// Declares the variable that a parameter, resource, handler or for-each names, and brings it into scope.
    pub(super) fn declare(&mut self, holder: Node, ty: Type, is_parameter: bool) -> VariableId {
        let ty = self.with_dimensions(ty, holder);
        let (variable, (name, meaning)) = self.new_variable(holder.field("name").unwrap_or(holder), ty, is_parameter);
        self.scopes.bring_in(name, meaning);
        variable
    }

    /// The variable of this function that a node names, if it names one.
    pub(super) fn own_variable(&self, node: Node) -> Option<(VariableId, Type)> {
        let meaning = self.scopes.find(self.text(node)).filter(|_| node.kind() == "identifier")?;
        let (function, variable) = meaning.local?;
        (function == self.function_id()).then(|| (variable, meaning.ty.clone()))
    }

    /// The type of a field that the innermost class declares. Using one of those can't throw.
    pub(super) fn own_field(&self, name: &str) -> Option<Type> {
        let meanings = self.scopes.meanings.get(name)?;
        meanings.iter().rfind(|it| it.local.is_none() && it.class_depth == self.class_depth).map(|it| it.ty.clone())
    }

    /// In a nested class, an inherited field may hide what the name means outside.
    pub(super) fn name(&mut self, node: Node) -> Value {
        let name = self.text(node);
        let Some(meaning) = self.scopes.find(name).cloned() else {
            return self.value(Kind::Name(name.into()), node.span(), true, Type::Unknown);
        };
        let kind = match meaning.local {
            Some((function, variable)) if function == self.function_id() => Kind::Read(variable),
            Some((function, variable)) => {
                self.module.functions[function.index()].variables[variable.index()].sharing = Sharing::Read;
                Kind::Captured { function, variable }
            }
            None => Kind::Name(name.into()),
        };
        let is_sure = meaning.class_depth == self.class_depth;
        self.value(kind, node.span(), !is_sure, if is_sure { meaning.ty } else { Type::Unknown })
    }

    /// Whether the variable of a declarator is a constant.
    pub(super) fn constancy_of_variable(&self, declarator: Node, ty: &Type, is_final: bool) -> Constancy {
        let can_be = is_final && (is_primitive(ty) || matches!(ty, Type::Text | Type::Unknown));
        declarator.field("value").filter(|_| can_be).map_or(Constancy::Never, |value| self.constancy(value))
    }

    pub(super) fn constancy(&self, node: Node) -> Constancy {
        match node.kind() {
            "null_literal" | "class_literal" => Constancy::Never,
            "true" | "false" => Constancy::Certain,
            kind if kind.ends_with("_literal") => Constancy::Certain,
            "identifier" => self.scopes.find(self.text(node)).map_or(Constancy::Perhaps, |it| it.constancy),
            "field_access" if node.field("object").is_some_and(|it| self.may_name_a_class(it)) => Constancy::Perhaps,
            "cast_expression" => {
                let ty = self.type_of(node.field("type"));
                let value = node.field("value").filter(|_| is_primitive(&ty) || ty == Type::Text);
                value.map_or(Constancy::Never, |value| self.constancy(value))
            }
            // From the right, so that a long chain of `&&` with a variable at its end is settled at once.
            "parenthesized_expression" | "unary_expression" | "binary_expression" | "ternary_expression" => {
                let least = node.parts().into_iter().rev().try_fold(Constancy::Certain, |least, part| {
                    Some(least.min(self.constancy(part))).filter(|&it| it != Constancy::Never)
                });
                least.unwrap_or(Constancy::Never)
            }
            _ => Constancy::Never,
        }
    }

    fn may_name_a_class(&self, node: Node) -> bool {
        match node.kind() {
            "identifier" => self.scopes.find(self.text(node)).is_none(),
            "field_access" => node.field("object").is_some_and(|it| self.may_name_a_class(it)),
            _ => false,
        }
    }
}
