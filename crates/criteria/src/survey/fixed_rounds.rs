//! The round counts that constants decide.

use glasstest_model::graph::{self, AccessKind};
use glasstest_model::{
    BinaryOperator, ExprId, Function, Graph, Kind, Literal, LoopHead, Point, Sharing, Type, UnaryOperator, VariableId,
};

/// How many rounds a visit makes if no jump ends it.
pub fn fixed_rounds(function: &Function, graph: &Graph, details: &graph::Loop) -> Option<u128> {
    Reader { function, graph }.fixed_rounds(details).map(|rounds| rounds.max(0) as u128)
}

struct Reader<'f> {
    function: &'f Function,
    graph: &'f Graph,
}

impl Reader<'_> {
    fn fixed_rounds(&self, details: &graph::Loop) -> Option<i128> {
        let Kind::Loop(syntax) = &self.function[details.expr].kind else { return None };
        Some(match syntax.head {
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
        })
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
        let (distance, pace) = match operator {
            BinaryOperator::Less => (bound - first, stride),
            BinaryOperator::LessOrEqual => (bound - first + 1, stride),
            BinaryOperator::Greater => (first - bound, -stride),
            BinaryOperator::GreaterOrEqual => (first - bound + 1, -stride),
            _ => return None,
        };
        let rounds = if distance <= 0 { 0 } else { (distance + pace - 1) / Some(pace).filter(|it| *it > 0)? };
        // Within these values the counter doesn't wrap round, and is compared as it reads.
        let safe = match self.function[counter].declared_type {
            Type::Integer { bits: Some(bits @ ..=64), signed: true } => -(1 << (bits - 1))..1 << (bits - 1),
            Type::Integer { bits: Some(bits @ ..=64), signed: false } if bound >= 0 => 0..1 << bits,
            Type::Unknown => i32::MIN.into()..i32::MAX.into(),
            Type::Float { .. } => -(1 << 24)..1 << 24,
            _ if bound >= 0 => 0..i8::MAX.into(),
            _ => return None,
        };
        (stands_alone && [first, first + rounds * stride].iter().all(|it| safe.contains(it))).then_some(rounds)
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
