//! What assignments and `case` clauses bind.

use glasstest_model::{Detail, ExprId, Kind, Literal, Shape};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Pattern};
use rustc_hash::FxHashSet;

use super::{Lowerer, bindings, expressions, span_of};

impl<'s> Lowerer<'s> {
    pub(super) fn target(&mut self, target: &'s Expr) -> ExprId {
        match target {
            Expr::Name(name) => self.bind(&name.id, span_of(name)),
            Expr::Starred(starred) => self.target(&starred.value),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let parts: Vec<ExprId> = elts.iter().map(|item| self.target(item)).collect();
                let shapes: Option<Vec<Shape>> = parts.iter().map(|&part| self.shape_of_target(part)).collect();
                let shape = shapes.filter(|_| !elts.iter().any(Expr::is_starred_expr)).map(Shape::Items);
                let pattern = self.add(Kind::Pattern(parts), span_of(target));
                self.function().explain(pattern, shape.map(Detail::Shape))
            }
            _ => self.expression(target),
        }
    }

    /// Python makes all of a pattern's comparisons first, and binds its names only if the whole of it matches.
    pub(super) fn pattern(&mut self, pattern: &'s Pattern) -> ExprId {
        let mut compared = Compared { lowerer: self, values: Vec::new() };
        compared.visit_pattern(pattern);
        let (mut parts, mut seen) = (compared.values, FxHashSet::default());
        for (name, span) in bindings::of_pattern(pattern).bound.into_iter().filter(|it| seen.insert(it.0)) {
            parts.push(self.bind(name, span));
        }
        let (shape, lowered) = (shape_of(pattern), self.add(Kind::Pattern(parts), span_of(pattern)));
        self.function().explain(lowered, shape.map(Detail::Shape))
    }

    fn shape_of_target(&mut self, target: ExprId) -> Option<Shape> {
        let function = self.function();
        match (&function[target].kind, function.detail(target)) {
            (Kind::Bind(variable), _) => Some(Shape::Bind(*variable)),
            (_, Some(Detail::Shape(shape))) => Some(shape.clone()),
            _ => None,
        }
    }
}

/// Only for patterns that bind nothing.
fn shape_of(pattern: &Pattern) -> Option<Shape> {
    match pattern {
        Pattern::MatchAs(it) if it.pattern.is_none() && it.name.is_none() => Some(Shape::Anything),
        Pattern::MatchOr(it) => it.patterns.iter().map(shape_of).collect::<Option<_>>().map(Shape::Either),
        Pattern::MatchSingleton(it) if it.value == ast::Singleton::None => Some(Shape::Equal(Literal::Null)),
        Pattern::MatchValue(it) => match &*it.value {
            Expr::StringLiteral(text) => Some(Shape::Equal(Literal::Text(text.value.to_str().into()))),
            Expr::NumberLiteral(number) => Some(Shape::Equal(Literal::Integer(number.value.as_int()?.as_i64()?))),
            _ => None,
        },
        _ => None,
    }
}

/// Lowers the values, keys and classes in a pattern.
struct Compared<'l, 's> {
    lowerer: &'l mut Lowerer<'s>,
    values: Vec<ExprId>,
}

impl<'s> Visitor<'s> for Compared<'_, 's> {
    fn visit_expr(&mut self, expression: &'s Expr) {
        self.values.push(self.lowerer.untouched("it is in a pattern", |this| this.expression(expression)));
    }

    fn visit_pattern(&mut self, pattern: &'s Pattern) {
        if let Pattern::MatchSingleton(singleton) = pattern {
            let literal = Kind::Literal(expressions::singleton(singleton.value));
            self.values.push(self.lowerer.add(literal, span_of(pattern)));
        }
        visitor::walk_pattern(self, pattern);
    }
}
