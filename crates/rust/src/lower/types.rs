//! Types, as far as the source spells them.

use glasstest_model::Type;
use ra_ap_syntax::ast::{self, AstNode, HasGenericArgs};

use crate::syntax;

pub fn declared(annotation: Option<ast::Type>) -> Type {
    let Some(annotation) = annotation else { return Type::Unknown };
    let boxed = |inner| Box::new(declared(inner));
    let known = match &annotation {
        ast::Type::InferType(_) => Some(Type::Unknown),
        ast::Type::ParenType(it) => Some(declared(it.ty())),
        ast::Type::TupleType(it) => it.fields().next().is_none().then_some(Type::Nothing),
        ast::Type::ArrayType(it) => Some(Type::List(boxed(it.ty()))),
        ast::Type::SliceType(it) => Some(Type::List(boxed(it.ty()))),
        ast::Type::PtrType(it) => Some(Type::Pointer(boxed(it.ty()))),
        ast::Type::RefType(it) => Some(Type::Pointer(boxed(it.ty()))),
        ast::Type::PathType(it) => it.path().and_then(|path| standard(&path.as_single_segment()?)),
        _ => None,
    };
    known.unwrap_or_else(|| Type::Named(annotation.syntax().to_string().into()))
}

fn standard(segment: &ast::PathSegment) -> Option<Type> {
    let argument = || match segment.generic_arg_list()?.generic_args().next()? {
        ast::GenericArg::TypeArg(it) => Some(Box::new(declared(it.ty()))),
        _ => None,
    };
    match segment.name_ref()?.text() {
        "Vec" => argument().map(Type::List),
        "Option" => argument().map(Type::Optional),
        name => primitive(name),
    }
}

pub fn primitive(name: &str) -> Option<Type> {
    let integer = |bits: &str, signed| match bits {
        "size" => Some(Type::Integer { bits: Some(usize::BITS as u8), signed }),
        "8" | "16" | "32" | "64" | "128" => Some(Type::Integer { bits: bits.parse().ok(), signed }),
        _ => None,
    };
    match name {
        "bool" => Some(Type::Bool),
        "f32" => Some(Type::Float { bits: 32 }),
        "f64" => Some(Type::Float { bits: 64 }),
        "str" | "String" => Some(Type::Text),
        name => name.strip_prefix('i').map_or_else(|| integer(name.strip_prefix('u')?, false), |it| integer(it, true)),
    }
}

pub fn is_scalar(declared: &Type) -> bool {
    matches!(declared, Type::Bool | Type::Integer { .. } | Type::Float { .. })
        || matches!(declared, Type::Named(name) if **name == *"char")
}

/// The name of the type that an `impl` is for, without its path and arguments.
pub fn class_name(implemented: ast::Type) -> String {
    let name = match &implemented {
        ast::Type::PathType(it) => it.path().as_ref().and_then(syntax::last_name),
        ast::Type::RefType(it) => it.ty().map(class_name),
        _ => None,
    };
    name.unwrap_or_else(|| implemented.syntax().to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}
