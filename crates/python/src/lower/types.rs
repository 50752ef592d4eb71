//! Annotations. They are read for their types, and are otherwise left exactly as written.

use glasstest_model::{SkipKind, Span, Type};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Operator};

use super::{Lowerer, span_of};

impl Lowerer<'_> {
    /// The type that an annotation declares. Any lambda in it is listed, since programs can see an annotation's text.
    pub(super) fn annotation(&mut self, annotation: Option<&Expr>) -> Type {
        let Some(annotation) = annotation else { return Type::Unknown };
        let mut lambdas = Lambdas(Vec::new());
        lambdas.visit_expr(annotation);
        for span in lambdas.0 {
            self.skip(span, SkipKind::CompileTime, "a lambda in an annotation is not measured".to_string());
        }
        declared(annotation, self.text)
    }
}

struct Lambdas(Vec<Span>);

impl Visitor<'_> for Lambdas {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Lambda(lambda) => self.0.push(span_of(lambda)),
            _ => visitor::walk_expr(self, expression),
        }
    }
}

fn declared(annotation: &Expr, text: &str) -> Type {
    let inner = |argument: &Expr| Box::new(declared(argument, text));
    let named = || Type::Named(span_of(annotation).text(text).into());
    match annotation {
        Expr::NoneLiteral(_) => Type::Nothing,
        Expr::StringLiteral(quoted) => {
            let text = quoted.value.to_str();
            ruff_python_parser::parse_expression(text).map_or(Type::Unknown, |parsed| declared(parsed.expr(), text))
        }
        Expr::BinOp(union) if union.op == Operator::BitOr => match (&*union.left, &*union.right) {
            (other, Expr::NoneLiteral(_)) | (Expr::NoneLiteral(_), other) => Type::Optional(inner(other)),
            _ => named(),
        },
        Expr::Subscript(generic) => match (last_name(&generic.value), &*generic.slice) {
            (Some("list" | "List"), item) => Type::List(inner(item)),
            (Some("Optional"), value) => Type::Optional(inner(value)),
            (Some("Annotated"), Expr::Tuple(parts)) => parts.elts.first().map_or_else(named, |it| *inner(it)),
            (Some("Final" | "ClassVar"), value) => *inner(value),
            _ => named(),
        },
        _ => match last_name(annotation) {
            Some("bool") => Type::Bool,
            Some("int") => Type::Integer { bits: None, signed: true },
            Some("float") => Type::Float { bits: 64 },
            Some("str") => Type::Text,
            Some("list" | "List") => Type::List(Box::default()),
            Some("Any" | "Final") => Type::Unknown,
            _ => named(),
        },
    }
}

/// `c` for both `c` and `a.b.c`.
pub fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        _ => None,
    }
}
