//! Types as they are declared or evident. They decide where a value may be unboxed, which can throw.

use glasstest_model::{ExprId, Type};
use tree_sitter::Node;

use super::{Lowerer, Value};
use crate::syntax::{self, Syntax};

pub const INT: Type = integer(32);

pub const fn integer(bits: u8) -> Type {
    Type::Integer { bits: Some(bits), signed: true }
}

pub const CHAR: Type = Type::Integer { bits: Some(16), signed: false };

pub fn is_primitive(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Integer { .. } | Type::Float { .. })
}

/// `null` has the type [`Type::Nothing`].
pub fn is_reference(ty: &Type) -> bool {
    !is_primitive(ty) && *ty != Type::Unknown
}

/// The type of arithmetic on these operands.
pub fn promoted(left: &Type, right: &Type) -> Type {
    match (left, right) {
        (Type::Float { bits: left }, Type::Float { bits: right }) => Type::Float { bits: *left.max(right) },
        (float @ Type::Float { .. }, Type::Integer { .. }) | (Type::Integer { .. }, float @ Type::Float { .. }) => {
            float.clone()
        }
        (Type::Integer { bits: left, .. }, Type::Integer { bits: right, .. }) => {
            integer(left.max(right).unwrap_or(0).max(32))
        }
        (Type::Bool, Type::Bool) => Type::Bool,
        _ => Type::Unknown,
    }
}

impl Lowerer<'_> {
    pub(super) fn type_of(&self, node: Option<Node>) -> Type {
        let Some(node) = node else { return Type::Unknown };
        match (node.kind(), self.text(node)) {
            ("array_type", _) => self.with_dimensions(self.type_of(node.field("element")), node),
            ("annotated_type", _) => self.type_of(node.parts().pop()),
            (_, "var") => Type::Unknown,
            (_, "void") => Type::Nothing,
            (_, "boolean") => Type::Bool,
            (_, "byte") => integer(8),
            (_, "short") => integer(16),
            (_, "char") => CHAR,
            (_, "int") => INT,
            (_, "long") => integer(64),
            (_, "float") => Type::Float { bits: 32 },
            (_, "double") => Type::Float { bits: 64 },
            (_, "String" | "java.lang.String") => Type::Text,
            (_, name) => Type::Named(name.into()),
        }
    }

    /// Adds the `[]` that follow a declared name or an element type.
    pub(super) fn with_dimensions(&self, element: Type, holder: Node) -> Type {
        let brackets = holder.fields("dimensions").into_iter().flat_map(|it| it.tokens());
        brackets.filter(|it| it.kind() == "[").fold(element, |ty, _| Type::List(Box::new(ty)))
    }

    /// A type as probes can repeat it: on one line, with no annotations, and with no type arguments.
    pub(super) fn erased(&self, node: Node) -> String {
        let (mut text, mut hidden_until) = (String::new(), 0);
        syntax::walk(node, |it| {
            if it.is_extra() || matches!(it.kind(), "type_arguments" | "annotation" | "marker_annotation") {
                hidden_until = hidden_until.max(it.end_byte());
            } else if it.child_count() == 0 && it.start_byte() >= hidden_until {
                text.push_str(self.text(it));
            }
        });
        text
    }

    /// Uses a value where a primitive is needed.
    pub(super) fn unboxed(&mut self, value: &Value) -> ExprId {
        if !is_primitive(&value.ty) {
            self.function().mark_throwing(value.id);
        }
        value.id
    }

    /// Uses a value where one of type `to` is needed.
    pub(super) fn converted(&mut self, value: &Value, to: &Type) -> ExprId {
        let stays_boxed = is_reference(to) || *to == Type::Unknown && matches!(value.ty, Type::Text | Type::List(_));
        if stays_boxed { value.id } else { self.unboxed(value) }
    }
}
