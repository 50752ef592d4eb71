//! Decisions, loops and jumps.

use glasstest_model::{Arm, ExprId, Jump, Kind, Loop, LoopHead, Match, Name, Point, PresenceForm, Span};
use ra_ap_syntax::ast::{self, AstNode, HasLoopBody, RangeItem};

use super::Lowerer;
use super::names::Known;
use super::statements::Position;
use crate::site::{Condition, Conditions, Otherwise, Site, Spot, Test};

/// A lowered test, with the conditions that are to be probed where they lead.
struct OpenTest {
    expr: ExprId,
    span: Span,
    is_chain: bool,
    pending: Vec<Condition>,
}

impl Lowerer<'_> {
    /// Lowers `&&` and `||` as a value, or a test that has no place to lead to.
    pub(super) fn logic(&mut self, expr: &ast::Expr) -> ExprId {
        let mut conditions = Vec::new();
        let id = self.operand(expr, None, &mut conditions);
        conditions.into_iter().for_each(|it| self.site(Site::Condition(it)));
        id
    }

    /// Lowers part of a test. `negation` is the span of the `!`s directly around it, and whether their number is odd.
    fn operand(&mut self, expr: &ast::Expr, negation: Option<(Span, bool)>, found: &mut Vec<Condition>) -> ExprId {
        let span = self.span(expr);
        match expr {
            ast::Expr::ParenExpr(it) if let Some(inner) = it.expr() => self.operand(&inner, negation, found),
            ast::Expr::PrefixExpr(it) if let (Some(ast::UnaryOp::Not), Some(inner)) = (it.op_kind(), it.expr()) => {
                let negation = negation.map_or((span, true), |(outer, odd)| (outer, !odd));
                let operand = self.operand(&inner, Some(negation), found);
                self.add_logic(Kind::Not(operand), span)
            }
            ast::Expr::BinExpr(it)
                if let (Some(ast::BinaryOp::LogicOp(operator)), (Some(left), Some(right))) =
                    (it.op_kind(), it.sub_exprs()) =>
            {
                let (left, right) = (self.operand(&left, None, found), self.operand(&right, None, found));
                self.add_logic(
                    if operator == ast::LogicOp::And { Kind::And(left, right) } else { Kind::Or(left, right) },
                    span,
                )
            }
            _ => {
                let mut id = self.expr(expr);
                // A macro's value is one condition, whatever it was lowered to.
                if matches!(self.function()[id].kind, Kind::Not(_) | Kind::And(..) | Kind::Or(..)) {
                    id = self.add(Kind::Opaque(vec![id]), span);
                }
                let (span, negated) = negation.unwrap_or((span, false));
                found.push(Condition { expr: id, span, negated });
                id
            }
        }
    }

    /// One that holds a `let` can't be replaced.
    fn add_logic(&mut self, kind: Kind, span: Span) -> ExprId {
        let can_be_replaced = kind.children().into_iter().all(|it| self.function()[it].can_be_replaced);
        let id = self.add(kind, span);
        self.function().set_replaceable(id, can_be_replaced);
        id
    }

    fn open_test(&mut self, test: Option<ast::Expr>, span: Span) -> OpenTest {
        let mut pending = Vec::new();
        let expr = match test {
            Some(test) => self.operand(&test, None, &mut pending),
            None => self.add(Kind::Constant, span),
        };
        let is_chain = pending.len() > 1;
        if is_chain {
            let text = self.text;
            let is_let = |it: &Condition| it.span.text(text).starts_with("let");
            let (lets, plain) = pending
                .into_iter()
                .partition(|it| is_let(it) && matches!(self.function()[it.expr].kind, Kind::Matches { .. }));
            Vec::into_iter(plain).for_each(|it| self.site(Site::Condition(it)));
            pending = lets;
        }
        OpenTest { expr, span: self.function()[expr].span, is_chain, pending }
    }

    fn close_test(&mut self, test: OpenTest, then: Spot, otherwise: Otherwise) -> ExprId {
        let conditions = match test.pending[..] {
            [] => return test.expr,
            [condition] if !test.is_chain => Conditions::Lone { condition, then },
            _ => Conditions::Chain { span: test.span, lets: test.pending },
        };
        self.site(Site::Test(Box::new(Test { conditions, otherwise })));
        test.expr
    }

    /// Lowers a test and the block that it guards, which sees its bindings.
    fn guarded(
        &mut self,
        test: Option<ast::Expr>,
        block: &ast::BlockExpr,
        position: Position,
    ) -> (OpenTest, ExprId, Spot) {
        let ((test, (body, spot)), drops) =
            self.scoped(|this| (this.open_test(test, this.span(block)), this.statements(block, position)));
        (test, self.dropping(body, drops), spot)
    }

    fn dropping(&mut self, body: ExprId, drops: bool) -> ExprId {
        let span = self.function()[body].span;
        if drops { self.add_throwing(Kind::Block(vec![body]), span, true) } else { body }
    }

    pub(super) fn conditional(&mut self, expr: &ast::IfExpr, position: Position) -> ExprId {
        let span = self.span(expr);
        let Some(block) = expr.then_branch() else { return self.add(Kind::Constant, span) };
        let position = if expr.else_branch().is_some() { position } else { Position::Inner };
        let (test, then, spot) = self.guarded(expr.condition(), &block, position);
        let otherwise = expr.else_branch().map(|branch| match branch {
            ast::ElseBranch::Block(block) => self.statements(&block, position),
            ast::ElseBranch::IfExpr(next) => {
                let (body, span) = (self.conditional(&next, position), self.span(&next));
                (self.finish_statement(body, span, Spot::Braced(span), None), Spot::Braced(span))
            }
        });
        let failed = otherwise.map_or(Otherwise::Past(self.span(&block)), |it| Otherwise::Else(it.1));
        let test = self.close_test(test, spot, failed);
        self.add(Kind::If { test, then, otherwise: otherwise.map(|it| it.0) }, span)
    }

    pub(super) fn match_arms(&mut self, expr: &ast::MatchExpr, position: Position) -> ExprId {
        let (span, value) = (self.span(expr), expr.expr());
        let subject = self.optional(value.clone(), span);
        let (mut arms, mut spots) = (Vec::new(), Vec::new());
        for arm in expr.match_arm_list().iter().flat_map(ast::MatchArmList::arms) {
            if let (true, Some(body)) = (self.is_built(arm.syntax()), arm.expr()) {
                self.note_borrows(arm.pat().as_ref(), value.as_ref());
                let ((arm, spot), drops) = self.scoped(|this| this.arm(&arm, &body, position));
                arms.push(Arm { body: self.dropping(arm.body, drops), ..arm });
                spots.push(spot);
            }
        }
        if arms.is_empty() {
            return self.jump(Jump::Halt, Some(subject), span);
        }
        let id = self.add(Kind::Match(Box::new(Match { subject, arms, exhaustive: true })), span);
        for (index, (spot, guard)) in spots.into_iter().enumerate() {
            self.spot(Point::Arm(id, index as u32), spot);
            if let Some((test, next)) = guard {
                self.close_test(test, spot, next);
            }
        }
        id
    }

    fn arm(&mut self, arm: &ast::MatchArm, body: &ast::Expr, position: Position) -> (Arm, ArmPlaces) {
        let label = arm.pat().map_or(self.span(arm), |pattern| self.span(&pattern));
        let pattern = self.pattern(arm.pat(), Known::default(), label);
        let test = arm.guard().and_then(|guard| guard.condition());
        let next = arm.syntax().next_sibling().map(|it| Otherwise::NextArm(self.shifted(it.text_range()).start));
        let (guard, open) = match (test, next) {
            (None, _) => (None, None),
            (Some(test), _) if !has_let(&test) => (Some(self.logic(&test)), None),
            (test, next) => {
                let test = self.open_test(test, label);
                (Some(test.expr), next.map(|next| (test, next)))
            }
        };
        let (body, spot) = self.body(body, position);
        (Arm { label, pattern, guard, body }, (spot, open))
    }

    pub(super) fn matches(&mut self, value: Option<ast::Expr>, pattern: Option<ast::Pat>, span: Span) -> ExprId {
        self.note_borrows(pattern.as_ref(), value.as_ref());
        let value = self.optional(value, span);
        let pattern = self.pattern(pattern, Known::default(), span);
        self.add(Kind::Matches { value, pattern }, span)
    }

    /// Lowers `operand?`.
    pub(super) fn propagate(&mut self, operand: &ast::Expr, span: Span) -> ExprId {
        let subject = self.expr(operand);
        let residual = self.add(Kind::Subject, span);
        let absent = Some(self.add(Kind::Jump { jump: Jump::Return, value: Some(residual) }, span));
        let presence = self.add(Kind::Presence { form: PresenceForm::Propagate, subject, present: None, absent }, span);
        self.site(Site::Propagate { presence, operand: self.span(operand) });
        presence
    }

    pub(super) fn while_loop(&mut self, expr: &ast::WhileExpr) -> Option<ExprId> {
        let (block, keyword) = (expr.loop_body()?, self.shifted(expr.while_token()?.text_range()));
        Some(self.leavable(self.span(expr), |this| {
            let (test, body, spot) = this.guarded(expr.condition(), &block, Position::Inner);
            let id = this.repeat(expr, LoopHead::While { test: Some(test.expr), step: None }, body, spot);
            this.close_test(test, spot, Otherwise::LoopExit { keyword, body: this.span(&block) });
            id
        }))
    }

    pub(super) fn endless_loop(&mut self, expr: &ast::LoopExpr) -> Option<ExprId> {
        let block = expr.loop_body()?;
        Some(self.leavable(self.span(expr), |this| {
            let (body, spot) = this.statements(&block, Position::Inner);
            this.repeat(expr, LoopHead::While { test: None, step: None }, body, spot)
        }))
    }

    pub(super) fn for_loop(&mut self, expr: &ast::ForExpr) -> Option<ExprId> {
        let (span, block, source) = (self.span(expr), expr.loop_body()?, expr.iterable()?);
        let counts = matches!(&source, ast::Expr::RangeExpr(it) if it.start().is_some_and(|it| self.is_scalar(&it)));
        let iterable = self.expr(&source);
        Some(self.leavable(span, |this| {
            let ((target, (body, spot)), drops) = this.scoped(|this| {
                let target = this.pattern(expr.pat(), Known::default().or_scalar(counts), span);
                (target, this.statements(&block, Position::Inner))
            });
            let body = this.dropping(body, drops);
            let id = this.repeat(expr, LoopHead::Each { iterable, target }, body, spot);
            this.spot(Point::Arm(id, 1), Spot::AfterLoop(span));
            id
        }))
    }

    fn repeat(&mut self, expr: &impl HasLoopBody, head: LoopHead, body: ExprId, start: Spot) -> ExprId {
        let span = self.span(expr);
        let labels = Vec::from_iter(label_name(expr.label().and_then(|label| label.lifetime())));
        let id = self.add(Kind::Loop(Box::new(Loop { labels, head, body, otherwise: None })), span);
        self.spot(Point::Arm(id, 0), start);
        self.spot(Point::Before(id), Spot::Operand(span));
        id
    }

    /// Lowers something that `break` can leave. A macro of unknown effect may do that unseen.
    pub(super) fn leavable(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let frame = self.frame();
        let (outside_loops, macros) = (frame.outside_loops, frame.unknown_macros);
        frame.outside_loops.get_or_insert(frame.bindings.len());
        let id = lower(self);
        self.frame().outside_loops = outside_loops;
        if self.frame().unknown_macros == macros {
            return id;
        }
        let after = self.add(Kind::Label { label: Name::default(), address_taken: true }, Span::at(span.end));
        self.add(Kind::Block(vec![id, after]), span)
    }

    /// Lowers a `break` or a `continue`, which drops the variables whose scopes it leaves.
    pub(super) fn loop_jump(&mut self, jump: Jump, value: Option<ast::Expr>, span: Span) -> ExprId {
        let lowered = value.as_ref().map(|value| self.expr(value));
        let frame = self.frame();
        let drops = frame.bindings.iter().skip(frame.outside_loops.unwrap_or(0)).any(|binding| !binding.inert);
        let dropping = drops.then(|| self.add_throwing(Kind::Block(Vec::from_iter(lowered)), span, true));
        self.jump_with(jump, dropping.or(lowered), value, span)
    }

    pub(super) fn leave_function(&mut self, value: Option<ast::Expr>, span: Span) -> ExprId {
        let lowered = value.as_ref().map(|value| self.expr(value));
        self.jump_with(Jump::Return, lowered, value, span)
    }

    /// A jump whose value, if it has one, is not an expression in the source.
    pub(super) fn jump(&mut self, jump: Jump, value: Option<ExprId>, span: Span) -> ExprId {
        self.jump_with(jump, value, None, span)
    }

    fn jump_with(&mut self, jump: Jump, value: Option<ExprId>, source: Option<ast::Expr>, span: Span) -> ExprId {
        let id = self.add(Kind::Jump { jump, value }, span);
        self.spot(Point::Leave(id), source.map_or(Spot::Operand(span), |it| Spot::AfterValue(self.span(&it))));
        self.spot(Point::Before(id), Spot::Operand(span));
        id
    }
}

/// Where an arm's body begins, and its guard's `let`s with the place that they fail to.
type ArmPlaces = (Spot, Option<(OpenTest, Otherwise)>);

pub fn label_name(lifetime: Option<ast::Lifetime>) -> Option<Name> {
    lifetime.map(|it| it.text().into())
}

fn has_let(test: &ast::Expr) -> bool {
    match test {
        ast::Expr::LetExpr(_) => true,
        ast::Expr::BinExpr(it) => it.lhs().into_iter().chain(it.rhs()).any(|it| has_let(&it)),
        _ => false,
    }
}
