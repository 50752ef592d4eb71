//! Tests, `&&`, `||`, `!`, `??` and `?:`.

use glasstest_model::{ExprId, Kind, Point, PresenceForm};
use oxc_ast::ast::*;

use super::{Lowerer, span_of};
use crate::sites::Shape;

impl Lowerer<'_> {
    /// Lowers an expression of which only the truth is used.
    pub(super) fn test(&mut self, expression: &Expression) -> ExprId {
        self.operand(expression, false)
    }

    /// Lowers a part of a decision.
    pub(super) fn operand(&mut self, expression: &Expression, keeps_value: bool) -> ExprId {
        let expression = expression.get_inner_expression();
        let kind = match expression {
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                Kind::Not(self.test(&it.argument))
            }
            Expression::LogicalExpression(it) if it.operator != LogicalOperator::Coalesce => {
                self.effects += 1;
                let (left, right) = (self.operand(&it.left, keeps_value), self.operand(&it.right, keeps_value));
                if it.operator == LogicalOperator::And { Kind::And(left, right) } else { Kind::Or(left, right) }
            }
            _ => {
                let expr = self.expression(expression);
                let keeps_value = keeps_value && !self.function().is_predicate(expr);
                self.site(Shape::Condition { expr, keeps_value });
                return expr;
            }
        };
        let expr = self.add(kind, span_of(expression));
        self.function().set_replaceable(expr, true);
        expr
    }

    /// Takes the verdict that alone gives a test this result, if one does, for the caller to place in the arm.
    pub(super) fn move_verdict(&mut self, test: ExprId, result: bool) -> Option<Point> {
        let point = self.function().sole_way_to(test, result)?;
        self.layout.functions[self.context.function.index()].moved.insert(point);
        Some(point)
    }

    pub(super) fn conditional(&mut self, conditional: &ConditionalExpression) -> ExprId {
        self.effects += 1;
        let test = self.test(&conditional.test);
        let [then, otherwise] =
            [(true, &conditional.consequent), (false, &conditional.alternate)].map(|(result, arm)| {
                let expr = self.expression(arm);
                if let Some(point) = self.move_verdict(test, result) {
                    self.site(Shape::Prefix { span: span_of(arm), point });
                }
                expr
            });
        self.add(Kind::If { test, then, otherwise: Some(otherwise) }, span_of(conditional))
    }

    pub(super) fn coalesce(&mut self, logic: &LogicalExpression) -> ExprId {
        self.effects += 1;
        let (subject, absent) = (self.expression(&logic.left), Some(self.expression(&logic.right)));
        let kind = Kind::Presence { form: PresenceForm::Coalesce, subject, present: None, absent };
        let presence = self.add(kind, span_of(logic));
        self.site(Shape::Coalesce { presence, subject: span_of(&logic.left) });
        presence
    }

    /// Lowers an expression that is not always evaluated where it stands: the value of a `case`, or a part of JSX.
    pub(super) fn lazy(&mut self, expression: &Expression) -> ExprId {
        let (effects, expr) = (self.effects, self.expression(expression));
        if self.effects == effects { expr } else { self.maybe(expr) }
    }
}
