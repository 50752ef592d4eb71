//! What assignments and `case` clauses bind.

use glasstest_model::{ExprId, Kind};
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
                let parts = elts.iter().map(|item| self.target(item)).collect();
                self.add(Kind::Pattern(parts), span_of(target))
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
        self.add(Kind::Pattern(parts), span_of(pattern))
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
