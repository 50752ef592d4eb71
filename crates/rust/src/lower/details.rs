//! What literals and patterns mean.

use glasstest_model::{Detail, Literal, Shape, Type, VariableId};
use ra_ap_syntax::ast::{self, AstNode, HasName, LiteralKind, Pat, RangeItem};

use super::types;

pub fn of_literal(literal: &ast::Literal) -> Option<Detail> {
    match literal.kind() {
        LiteralKind::IntNumber(it) => types::primitive(it.suffix()?).map(Detail::Typed),
        LiteralKind::FloatNumber(it) => types::primitive(it.suffix()?).map(Detail::Typed),
        LiteralKind::Byte(_) => types::primitive("u8").map(Detail::Typed),
        LiteralKind::Char(_) => {
            Some(Detail::Fixed(Literal::Integer(number(literal)?), Type::Integer { bits: Some(32), signed: false }))
        }
        _ => None,
    }
}

fn number(literal: &ast::Literal) -> Option<i64> {
    match literal.kind() {
        LiteralKind::IntNumber(it) => it.value().ok()?.try_into().ok(),
        LiteralKind::Byte(it) => it.value().ok().map(i64::from),
        LiteralKind::Char(it) => it.value().ok().map(|it| u32::from(it).into()),
        _ => None,
    }
}

fn literal_of(pattern: Option<Pat>) -> Option<Literal> {
    let Pat::LiteralPat(pattern) = pattern? else { return None };
    let literal = pattern.literal()?;
    match literal.kind() {
        LiteralKind::Bool(value) => Some(Literal::Bool(value)),
        LiteralKind::String(it) => Some(Literal::Text(it.value().ok()?.into())),
        _ => Some(Literal::Integer(number(&literal)? * if pattern.minus_token().is_some() { -1 } else { 1 })),
    }
}

/// `variable` gives the one that a name in the pattern binds.
pub fn of_pattern(pattern: &Pat, variable: &dyn Fn(&str) -> Option<VariableId>) -> Option<Shape> {
    let all = |parts: ast::AstChildren<Pat>| parts.map(|it| of_pattern(&it, variable)).collect::<Option<Vec<_>>>();
    let bound =
        |end: Option<Pat>| if let Literal::Integer(it) = literal_of(end)? { Some(i128::from(it)) } else { None };
    match pattern {
        Pat::WildcardPat(_) => Some(Shape::Anything),
        Pat::ParenPat(it) => of_pattern(&it.pat()?, variable),
        Pat::RefPat(it) => of_pattern(&it.pat()?, variable),
        Pat::LiteralPat(_) => literal_of(Some(pattern.clone())).map(Shape::Equal),
        Pat::IdentPat(it) if it.ref_token().is_none() && it.pat().is_none() => match it.name()?.text().to_string() {
            name if name == "None" => Some(Shape::Equal(Literal::Null)),
            name if name.starts_with(char::is_uppercase) => None,
            name => variable(&name).map(Shape::Bind),
        },
        Pat::RangePat(it) => {
            let past_the_end = i128::from(it.op_kind() == Some(ast::RangeOp::Exclusive));
            Some(Shape::Between(bound(it.start())?, bound(it.end())? - past_the_end))
        }
        // Which alternative bound a name would have to be known.
        Pat::OrPat(it) if !it.syntax().descendants().any(|it| ast::IdentPat::can_cast(it.kind())) => {
            all(it.pats()).map(Shape::Either)
        }
        Pat::TuplePat(it) => all(it.fields()).map(Shape::Items),
        Pat::TupleStructPat(it) if it.path()?.syntax().text() == "Some" => {
            all(it.fields())?.pop().map(|inner| Shape::Present(Box::new(inner)))
        }
        _ => None,
    }
}
