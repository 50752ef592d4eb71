//! Finds the comparisons that may be on integers.

use glasstest_model::{BinaryOperator, Distance, ExprId, Kind, Literal, Type, UnaryOperator, Wrapping};

use super::Adder;
use crate::checklist::{Comparison, Side};

impl Adder<'_> {
    pub(super) fn comparisons(&mut self) -> Vec<Comparison> {
        let (mut pending, mut found) = (Vec::from_iter(self.function.body), Vec::new());
        while let Some(expr) = pending.pop() {
            pending.extend(self.function[expr].kind.children().into_iter().rev());
            found.push(expr);
        }
        // Wrappings are listed inner before outer.
        let mut comparisons: Vec<_> = found.into_iter().rev().filter_map(|it| self.comparison(it)).collect();
        comparisons.sort_by_key(|it| it.span);
        comparisons
    }

    fn comparison(&mut self, expr: ExprId) -> Option<Comparison> {
        let (function, span) = (self.function, self.function[expr].span);
        let Kind::Binary { operator, left, right } = function[expr].kind else { return None };
        let beside = match operator {
            BinaryOperator::Less | BinaryOperator::GreaterOrEqual => Distance::OneLess,
            BinaryOperator::LessOrEqual | BinaryOperator::Greater => Distance::OneMore,
            _ => return None,
        };
        let is_strict = matches!(operator, BinaryOperator::Less | BinaryOperator::Greater);
        let is_fixed = |it: &ExprId| matches!(function[*it].kind, Kind::Literal(_) | Kind::Constant);
        if function.without_edges.contains(&expr)
            || [left, right].iter().all(is_fixed)
            || [left, right].iter().any(|&it| self.is_no_integer(it))
            || self.file.exclusions.covers_decision(span)
        {
            return None;
        }
        let (first, mut fact) = self.reserve(Distance::COUNT);
        let mut any_of = |distances: &[Distance]| fact(&Vec::from_iter(distances.iter().map(|&it| it as u32)));
        let comparison = Comparison {
            span,
            operands: [left, right].map(|it| function[it].span),
            sides: [beside, Distance::Equal].map(|it| Side {
                difference: it as i8 - 1,
                result: matches!(it, Distance::Equal) != is_strict,
                happened: any_of(&[it]),
            }),
            on_integers: any_of(&[Distance::OneLess, Distance::Equal, Distance::OneMore, Distance::Further]),
            on_others: any_of(&[Distance::NotIntegers]),
        };
        drop(fact);
        self.placed.plan.wrappings.push((expr, Wrapping::Edge(first)));
        Some(comparison)
    }

    fn is_no_integer(&self, expr: ExprId) -> bool {
        let is_other = |ty: &Type| matches!(ty, Type::Float { .. } | Type::Text | Type::List(_));
        match &self.function[expr].kind {
            Kind::Literal(Literal::Float(_) | Literal::Text(_)) | Kind::List(_) => true,
            Kind::Read(variable) => is_other(&self.function[*variable].declared_type),
            Kind::Cast { to, .. } => is_other(to),
            Kind::Unary { operator: UnaryOperator::Negate, operand } => self.is_no_integer(*operand),
            _ => false,
        }
    }
}
