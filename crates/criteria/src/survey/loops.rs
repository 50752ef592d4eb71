//! The round counts of loops, and those that constant bounds rule out.

use glasstest_model::graph::{self, AccessKind};
use glasstest_model::{BinaryOperator, ExprId, Kind, Literal, LoopHead, Point, Sharing, UnaryOperator, VariableId};

use super::Survey;
use crate::checklist::{Loop, Visit};
use crate::event::Event;

impl Survey<'_> {
    pub(super) fn loops(&mut self) -> Vec<Loop> {
        let mut loops = Vec::new();
        for (index, details) in self.graph.loops.iter().enumerate() {
            let span = self.function[details.expr].span;
            if self.file.exclusions.covers_decision(span) {
                continue;
            }
            if let Some(reason) = details.without_registers {
                let reason = format!("this loop's rounds are not counted: {}", self.why_no_registers(reason));
                self.skip(span, reason);
                continue;
            }
            let fixed = self.fixed_rounds(details).map(|rounds| rounds.min(2));
            let visit = |rounds: u32| Visit {
                rounds,
                happened: self.questions.any_of([Event::Rounds { of: index, rounds }]),
                impossible: match fixed {
                    Some(fixed) => rounds > fixed || rounds < fixed && (rounds == 0 || details.jumps_out.is_empty()),
                    None => rounds < 2 && details.ends.is_empty() && details.jumps_out.is_empty(),
                },
            };
            loops.push(Loop { span, visits: (u32::from(details.body_must_run)..=2).map(visit).collect() });
        }
        loops
    }

    /// How many rounds a visit makes if no jump ends it, where constants decide that. Past two, any number may be given.
    fn fixed_rounds(&self, details: &graph::Loop) -> Option<u32> {
        let Kind::Loop(syntax) = &self.function[details.expr].kind else { return None };
        let rounds = match syntax.head {
            LoopHead::Each { iterable, .. } => match self.function[iterable].kind {
                Kind::List(ref items) => items.len() as i128,
                Kind::Range { start, end, inclusive } => {
                    self.integer(end)? - self.integer(start)? + i128::from(inclusive)
                }
                _ => return None,
            },
            LoopHead::DoWhile { test } | LoopHead::While { test: Some(test), .. } if self.is_false(test) => {
                i128::from(details.body_must_run)
            }
            LoopHead::While { test: Some(test), step: Some(step) } => self.counted_rounds(details, test, step)?,
            _ => return None,
        };
        Some(rounds.clamp(0, 2) as u32)
    }

    /// The rounds of `for (i = 0; i < 3; i++)` and the like, when nothing else in the loop writes `i`.
    fn counted_rounds(&self, details: &graph::Loop, test: ExprId, step: ExprId) -> Option<i128> {
        let Kind::Binary { operator, left, right } = self.function[test].kind else { return None };
        let Kind::Read(counter) = self.function[left].kind else { return None };
        let Kind::Clause(step) = self.function[step].kind else { return None };
        let stride = match self.assignment_to(counter, step)? {
            (Some(BinaryOperator::Add), amount) => amount,
            (Some(BinaryOperator::Subtract), amount) => -amount,
            _ => return None,
        };
        let Point::Before(statement) = details.start else { return None };
        let Kind::Statement { body, .. } = self.function[statement].kind else { return None };
        let Kind::Block(parts) = &self.function[body].kind else { return None };
        let &[initialiser, _] = parts.as_slice() else { return None };
        let (None, first) = self.assignment_to(counter, initialiser)? else { return None };

        let writes = self.graph.accesses.iter().filter(|it| it.variable == counter && it.kind != AccessKind::Use);
        let stands_alone = writes.filter(|it| details.nodes.contains(&it.node.0)).count() == 1
            && !matches!(self.function[counter].sharing, Sharing::Written(_));
        let bound = self.integer(right)?;
        let holds = |value: i128| match operator {
            BinaryOperator::Less => Some(value < bound),
            BinaryOperator::LessOrEqual => Some(value <= bound),
            BinaryOperator::Greater => Some(value > bound),
            BinaryOperator::GreaterOrEqual => Some(value >= bound),
            _ => None,
        };
        // Within these values no counter's type wraps round.
        let small = [first, first + stride].iter().all(|value| (0..=i128::from(i8::MAX)).contains(value)) && bound >= 0;
        if !stands_alone || !small {
            return None;
        }
        Some(if holds(first)? { 1 + i128::from(holds(first + stride)?) } else { 0 })
    }

    fn assignment_to(&self, variable: VariableId, expr: ExprId) -> Option<(Option<BinaryOperator>, i128)> {
        match self.function[expr].kind {
            Kind::Block(ref items) if items.len() == 1 => self.assignment_to(variable, items[0]),
            Kind::Assign { target, operator, value } => {
                matches!(self.function[target].kind, Kind::Bind(it) if it == variable)
                    .then_some((operator, self.integer(value)?))
            }
            _ => None,
        }
    }

    fn integer(&self, expr: ExprId) -> Option<i128> {
        match self.function[expr].kind {
            Kind::Literal(Literal::Integer(value)) => Some(value.into()),
            Kind::Unary { operator: UnaryOperator::Negate, operand } => Some(-self.integer(operand)?),
            _ => None,
        }
    }

    fn is_false(&self, test: ExprId) -> bool {
        matches!(&self.function[test].kind, Kind::Literal(literal) if !literal.is_truthy())
    }
}
