//! Comprehensions and generator expressions. Their code belongs to the function around them.

use glasstest_model::{ExprId, Kind, Span};
use ruff_python_ast::token::parenthesized_range;
use ruff_python_ast::{Comprehension, Expr};

use super::bindings::{self, Bindings};
use super::{Context, Lowerer, span_of};

impl<'s> Lowerer<'s> {
    /// `items` are what each round adds to the result: an element, or a key and a value.
    pub(super) fn comprehension(
        &mut self,
        whole: &'s Expr,
        clauses: &'s [Comprehension],
        items: &[&'s Expr],
    ) -> ExprId {
        let span = span_of(whole);
        let Some(first) = clauses.first() else { return self.opaque(Vec::new(), span) };
        let iterable = self.iterable(&first.iter);
        let bound = clauses.iter().flat_map(|clause| bindings::of_expression(&clause.target).bound).collect();
        self.enter_function(Bindings { bound, ..Bindings::default() });
        let with_parentheses = parenthesized_range((&first.iter).into(), whole.into(), self.tokens);
        let inside = |context: &mut Context| {
            context.comprehension = Some(with_parentheses.map_or(span_of(&first.iter), |range| span_of(&range)));
            context.deferred |= whole.is_generator_expr();
        };
        let rounds = self.within(inside, |this| this.conditionally(|this| this.rounds(clauses, items, span)));
        self.names.leave();
        self.opaque(vec![iterable, rounds], span)
    }

    fn iterable(&mut self, iterable: &'s Expr) -> ExprId {
        let lowered = self.within(|context| context.in_iterable = true, |this| this.expression(iterable));
        self.without_registers(lowered, "it is in a comprehension's iterable")
    }

    /// The rounds of the first clause, whose iterable has been evaluated.
    fn rounds(&mut self, clauses: &'s [Comprehension], items: &[&'s Expr], span: Span) -> ExprId {
        let clause = &clauses[0];
        let mut round = vec![self.target(&clause.target)];
        let mut tests = Vec::new();
        for filter in &clause.ifs {
            match self.context.untouchable {
                Some(_) => round.push(self.undecided(std::iter::once(filter), span_of(filter))),
                None => tests.push(self.test(filter)),
            }
        }
        let (inner, inner_span) = match clauses.get(1) {
            Some(next) => (vec![self.iterable(&next.iter), self.rounds(&clauses[1..], items, span)], span_of(next)),
            None => {
                let item_span = items.iter().map(|&item| span_of(item)).reduce(Span::cover).unwrap_or(span);
                (items.iter().map(|item| self.expression(item)).collect(), item_span)
            }
        };
        let inner = self.opaque(inner, inner_span);
        round.push(tests.into_iter().rfold(inner, |then, test| {
            let span = self.function()[test].span;
            self.add(Kind::If { test, then, otherwise: None }, span)
        }));
        let round = self.sequence(round, span);
        self.maybe(round, true)
    }
}
