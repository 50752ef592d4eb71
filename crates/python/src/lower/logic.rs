//! Tests, `and`, `or`, `not` and conditional expressions.

use glasstest_model::{ExprId, Kind, SkipKind, Span};
use ruff_python_ast::{self as ast, BoolOp, Expr, UnaryOp};

use super::{Lowerer, span_of};
use crate::sites::{Chosen, Operand, Shape};

/// What has been found so far in one decision.
#[derive(Default)]
struct Parts {
    operands: Vec<Operand>,
    conditions: Vec<ExprId>,
}

impl<'s> Lowerer<'s> {
    /// Lowers an expression of which only the truth is used.
    pub(super) fn test(&mut self, expression: &'s Expr) -> ExprId {
        self.operand(expression, None, &mut Parts::default())
    }

    /// Lowers an `and` or `or` whose value is used.
    pub(super) fn choice(&mut self, expression: &'s Expr, logic: &'s ast::ExprBoolOp) -> ExprId {
        let span = span_of(logic);
        if self.context.untouchable.is_some() {
            return self.undecided(logic.values.iter(), span);
        }
        let mut parts = Parts::default();
        let chosen = (!is_boolean(expression)).then_some(Chosen::Always);
        let lowered = self.operand(expression, chosen, &mut parts);
        if chosen.is_some() {
            self.site(Shape::Choice { span, operands: parts.operands, conditions: parts.conditions });
        }
        lowered
    }

    pub(super) fn negation(&mut self, expression: &'s Expr, operand: &'s Expr) -> ExprId {
        if self.context.untouchable.is_none() {
            return self.test(expression);
        }
        let operand = self.expression(operand);
        self.add(Kind::Not(operand), span_of(expression))
    }

    /// Lowers a part of a decision. `chosen` says when its value is that of the whole, if it ever is.
    fn operand(&mut self, expression: &'s Expr, chosen: Option<Chosen>, parts: &mut Parts) -> ExprId {
        let span = span_of(expression);
        let expr = match expression {
            Expr::BoolOp(logic) => {
                let whole = self.operands(logic, chosen, parts);
                return self.allow_replacing(whole);
            }
            Expr::UnaryOp(negation) if negation.op == UnaryOp::Not => {
                let operand = self.operand(&negation.operand, None, parts);
                let negation = self.add(Kind::Not(operand), span);
                self.allow_replacing(negation)
            }
            _ => {
                let expr = self.expression(expression);
                parts.conditions.push(expr);
                if chosen.is_none() {
                    self.site(Shape::Condition { span, expr });
                }
                expr
            }
        };
        parts.operands.extend(chosen.map(|chosen| Operand { span, expr, chosen }));
        expr
    }

    fn operands(&mut self, logic: &'s ast::ExprBoolOp, chosen: Option<Chosen>, parts: &mut Parts) -> ExprId {
        let stopping = Chosen::When(logic.op == BoolOp::Or);
        let early = chosen.filter(|&it| it == Chosen::Always || it == stopping).map(|_| stopping);
        let start = span_of(logic).start;
        let mut left = None;
        for (index, value) in logic.values.iter().enumerate() {
            let is_last = index + 1 == logic.values.len();
            let right = self.operand(value, if is_last { chosen } else { early }, parts);
            let span = Span::new(start, if is_last { span_of(logic).end } else { span_of(value).end });
            left = Some(match (left, logic.op) {
                (None, _) => right,
                (Some(left), BoolOp::And) => self.add(Kind::And(left, right), span),
                (Some(left), BoolOp::Or) => self.add(Kind::Or(left, right), span),
            });
        }
        left.unwrap_or_else(|| self.opaque(Vec::new(), span_of(logic)))
    }

    pub(super) fn conditional(&mut self, conditional: &'s ast::ExprIf) -> ExprId {
        let span = span_of(conditional);
        if self.context.untouchable.is_some() {
            return self.undecided([&*conditional.test, &conditional.body, &conditional.orelse].into_iter(), span);
        }
        let test = self.test(&conditional.test);
        let [then, otherwise] = [&conditional.body, &conditional.orelse].map(|arm| self.expression(arm));
        self.add(Kind::If { test, then, otherwise: Some(otherwise) }, span)
    }

    /// Lowers a decision that can have no probes as code that may or may not run, and lists it.
    pub(super) fn undecided(&mut self, parts: impl Iterator<Item = &'s Expr>, span: Span) -> ExprId {
        let reason = self.context.untouchable.unwrap_or_default();
        self.skip(span, SkipKind::Criterion, format!("this decision is not measured: {reason}"));
        let parts = parts.map(|part| self.expression(part)).collect();
        let parts = self.opaque(parts, span);
        self.maybe(parts, false)
    }
}

/// Whether the value is `True` or `False` whatever the operands are, so that its truth is all there is to keep.
fn is_boolean(expression: &Expr) -> bool {
    use ast::CmpOp::{In, Is, IsNot, NotIn};
    match expression {
        Expr::BoolOp(logic) => logic.values.iter().all(is_boolean),
        Expr::UnaryOp(unary) => unary.op == UnaryOp::Not,
        Expr::Compare(comparison) => comparison.ops.iter().all(|op| matches!(op, Is | IsNot | In | NotIn)),
        _ => false,
    }
}
