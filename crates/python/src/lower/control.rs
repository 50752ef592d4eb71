//! Compound statements: `if`, loops, `with`, `try` and `match`.

use glasstest_model::{Arm, ExprId, Handler, Kind, Loop, LoopHead, Match, Point, Span, Try};
use ruff_python_ast::{self as ast, ElifElseClause, ExceptHandler, Expr, Stmt};

use super::{Lowerer, Suite, span_of};
use crate::sites::Shape;

/// A probe runs only once the arm has begun, so it can't be placed in what picks the arm or binds its names.
const IN_A_HEAD: &str = "it is in the head of a clause";

impl<'s> Lowerer<'s> {
    pub(super) fn if_statement(
        &mut self,
        test: &'s Expr,
        body: &'s [Stmt],
        clauses: &'s [ElifElseClause],
        span: Span,
    ) -> ExprId {
        let (test, then) = (self.test(test), self.suite(body).block);
        let otherwise = self.otherwise(clauses);
        self.add(Kind::If { test, then, otherwise }, span)
    }

    /// Lowers the `elif` and `else` clauses of an `if`.
    pub(super) fn otherwise(&mut self, clauses: &'s [ElifElseClause]) -> Option<ExprId> {
        let (clause, rest) = clauses.split_first()?;
        let Some(test) = &clause.test else { return Some(self.suite(&clause.body).block) };
        let span = span_of(clause).cover(span_of(clauses.last()?));
        let body = self.if_statement(test, &clause.body, rest, span);
        let statement = self.add(Kind::Statement { body, followable: false }, span);
        self.site(Shape::Prefix { span: span_of(test), points: vec![Point::Before(statement)] });
        Some(statement)
    }

    fn optional_suite(&mut self, statements: &'s [Stmt]) -> Option<Suite> {
        (!statements.is_empty()).then(|| self.suite(statements))
    }

    pub(super) fn while_loop(&mut self, statement: &'s ast::StmtWhile) -> ExprId {
        let head = LoopHead::While { test: Some(self.test(&statement.test)), step: None };
        let (body, otherwise) = (self.suite(&statement.body), self.optional_suite(&statement.orelse));
        self.repeat(head, body, otherwise, span_of(statement))
    }

    pub(super) fn for_loop(&mut self, statement: &'s ast::StmtFor) -> ExprId {
        let (span, iterable) = (span_of(statement), self.expression(&statement.iter));
        let (target, body) = self.conditionally(|this| {
            (this.untouched(IN_A_HEAD, |this| this.target(&statement.target)), this.suite(&statement.body))
        });
        let otherwise = self.optional_suite(&statement.orelse);
        let id = self.repeat(LoopHead::Each { iterable, target }, body, otherwise, span);
        match otherwise {
            Some(otherwise) => self.open(otherwise, Point::Arm(id, 1)),
            None => self.missing_clause(span, span.start, "else", Point::Arm(id, 1)),
        }
        id
    }

    fn repeat(&mut self, head: LoopHead, body: Suite, otherwise: Option<Suite>, span: Span) -> ExprId {
        let details = Loop { labels: Vec::new(), head, body: body.block, otherwise: otherwise.map(|it| it.block) };
        let id = self.add(Kind::Loop(Box::new(details)), span);
        self.open(body, Point::Arm(id, 0));
        id
    }

    fn missing_clause(&mut self, statement: Span, aligned_with: u32, head: &'static str, point: Point) {
        self.site(Shape::MissingClause { statement, indentation: self.indentation(aligned_with), head, point });
    }

    /// Each item guards the items after it and the body, like a `try` whose `finally` is the item's `__exit__`.
    pub(super) fn with_statement(&mut self, statement: &'s ast::StmtWith) -> ExprId {
        let mut entered = Vec::new();
        let mut binding = None;
        let body = self.conditionally(|this| {
            for item in &statement.items {
                let (span, manager) = (span_of(&item.context_expr), this.expression(&item.context_expr));
                this.site(Shape::Prefix { span, points: Vec::from_iter(binding.map(Point::Before)) });
                binding = item.optional_vars.as_deref().map(|target| {
                    let lowered = this.untouched(IN_A_HEAD, |this| this.target(target));
                    this.add(Kind::Clause(lowered), span_of(target))
                });
                entered.push((item, this.opaque(vec![manager], span), binding));
            }
            this.suite(&statement.body)
        });
        if let Some(binding) = binding {
            self.open(body, Point::Before(binding));
        }
        let end = span_of(statement).end;
        entered.into_iter().rfold(body.block, |inside, (item, enter, binding)| {
            let span = Span::new(span_of(item).start, end);
            let body = self.sequence(binding.into_iter().chain([inside]).collect(), span);
            let finally = Some(self.opaque(Vec::new(), Span::at(end)));
            let is_file = matches!(&item.context_expr, Expr::Call(call) if self.names.is_builtin(&call.func, "open"));
            let details = Try { body, handlers: Vec::new(), otherwise: None, finally, swallows: !is_file };
            let guarded = self.add(Kind::Try(Box::new(details)), span);
            self.sequence(vec![enter, guarded], span)
        })
    }

    pub(super) fn try_statement(&mut self, statement: &'s ast::StmtTry) -> ExprId {
        let body = self.suite(&statement.body).block;
        let handler = |handler| self.conditionally(|this| this.handler(handler, statement.is_star));
        let (handlers, suites): (Vec<_>, Vec<_>) = statement.handlers.iter().map(handler).unzip();
        let [otherwise, finally] =
            [&statement.orelse, &statement.finalbody].map(|block| self.optional_suite(block).map(|it| it.block));
        let details = Try { body, handlers, otherwise, finally, swallows: false };
        let id = self.add(Kind::Try(Box::new(details)), span_of(statement));
        suites.into_iter().zip(0..).for_each(|(suite, index)| self.open(suite, Point::Arm(id, index)));
        id
    }

    fn handler(&mut self, handler: &'s ExceptHandler, is_star: bool) -> (Handler, Suite) {
        let ExceptHandler::ExceptHandler(handler) = handler;
        let (span, caught) = (span_of(handler), handler.type_.as_deref());
        let head_end = handler.name.as_ref().map(span_of).or(caught.map(span_of));
        let label = self.label(span.start, head_end.map_or(span.start + "except".len() as u32, |it| it.end));
        let mut parts = Vec::from_iter(caught.map(|caught| self.untouched(IN_A_HEAD, |this| this.expression(caught))));
        parts.iter().for_each(|&caught| self.take_as_types(caught));
        parts.extend(handler.name.as_ref().map(|name| self.bind(name, span_of(name))));
        let pattern = (!parts.is_empty()).then(|| self.add(Kind::Pattern(parts), label));

        let suite = self.suite(&handler.body);
        let mut body = vec![suite.block];
        body.extend(handler.name.as_ref().map(|name| self.unbind(name, Span::at(span.end))));
        // What is left of an exception group is raised again.
        body.extend(is_star.then(|| self.opaque(Vec::new(), Span::at(span.end))));
        let block_span = self.function()[suite.block].span;
        let catches_all = caught.is_none_or(|caught| self.names.is_builtin(caught, "BaseException"));
        (Handler { label, pattern, body: self.sequence(body, block_span), catches_all }, suite)
    }

    /// The classes that a handler names are no reads, just as in other languages.
    fn take_as_types(&mut self, caught: ExprId) {
        match self.function()[caught].kind.clone() {
            Kind::Name(_) => self.function().replace(caught, Kind::Constant),
            Kind::List(members) => members.into_iter().for_each(|it| self.take_as_types(it)),
            _ => {}
        }
    }

    /// From a clause's keyword to `end`, with any parentheses that close there.
    fn label(&self, start: u32, end: u32) -> Span {
        let rest = &self.text[end as usize..];
        Span::new(start, end + (rest.len() - rest.trim_start_matches(')').len()) as u32)
    }

    pub(super) fn match_statement(&mut self, statement: &'s ast::StmtMatch) -> ExprId {
        let (span, subject) = (span_of(statement), self.expression(&statement.subject));
        let arm = |case| self.conditionally(|this| this.case(case));
        let (arms, suites): (Vec<_>, Vec<_>) = statement.cases.iter().map(arm).unzip();
        let exhaustive = statement.cases.iter().any(|case| case.guard.is_none() && case.pattern.is_irrefutable());
        let id = self.add(Kind::Match(Box::new(Match { subject, arms, exhaustive })), span);
        suites.into_iter().zip(0..).for_each(|(suite, index)| self.open(suite, Point::Arm(id, index)));
        if let Some(last) = statement.cases.last().filter(|_| !exhaustive) {
            self.missing_clause(span, span_of(last).start, "case _", Point::Arm(id, statement.cases.len() as u32));
        }
        id
    }

    fn case(&mut self, case: &'s ast::MatchCase) -> (Arm, Suite) {
        let label = self.label(span_of(case).start, span_of(&case.pattern).end);
        let (pattern, guard) = (self.pattern(&case.pattern), case.guard.as_deref().map(|guard| self.test(guard)));
        let suite = self.suite(&case.body);
        (Arm { label, pattern, guard, body: suite.block }, suite)
    }
}
