//! TypeScript's type annotations.

use glasstest_model::Type;
use oxc_ast::ast::{BindingPattern, TSType, TSTypeAnnotation};

use super::{Lowerer, span_of};

impl Lowerer<'_> {
    pub(super) fn declare_type(&mut self, pattern: &BindingPattern, annotation: Option<&TSTypeAnnotation>) {
        if let (BindingPattern::BindingIdentifier(name), Some(_)) = (pattern, annotation) {
            let declared = declared(annotation, self.text);
            self.change_variable(name, |variable| variable.declared_type = declared);
        }
    }
}

pub fn declared(annotation: Option<&TSTypeAnnotation>, text: &str) -> Type {
    annotation.map_or(Type::Unknown, |annotation| lower(&annotation.type_annotation, text))
}

fn lower(written: &TSType, text: &str) -> Type {
    let named = || Type::Named(span_of(written).text(text).into());
    match written {
        TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_) => Type::Unknown,
        TSType::TSVoidKeyword(_) | TSType::TSUndefinedKeyword(_) | TSType::TSNullKeyword(_) => Type::Nothing,
        TSType::TSBooleanKeyword(_) => Type::Bool,
        TSType::TSTypePredicate(predicate) if !predicate.asserts => Type::Bool,
        TSType::TSNumberKeyword(_) => Type::Float { bits: 64 },
        TSType::TSBigIntKeyword(_) => Type::Integer { bits: None, signed: true },
        TSType::TSStringKeyword(_) => Type::Text,
        TSType::TSArrayType(array) => Type::List(Box::new(lower(&array.element_type, text))),
        TSType::TSParenthesizedType(inner) => lower(&inner.type_annotation, text),
        TSType::TSUnionType(union) => {
            let mut present = union.types.iter().map(|it| lower(it, text)).filter(|it| *it != Type::Nothing);
            match (present.next(), present.next()) {
                (Some(only), None) if union.types.len() > 1 => Type::Optional(Box::new(only)),
                _ => named(),
            }
        }
        _ => named(),
    }
}
