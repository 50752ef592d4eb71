//! Where each point of a function lies in the text. Lowering notes these, so that spelling needs no syntax tree.

use glasstest_model::{ExprId, Point, Span};

/// Parallel to the module's functions. Sites are listed after those inside them.
pub type Layout = Vec<Vec<Site>>;

pub struct Site {
    pub shape: Shape,
    /// The innermost comprehension that runs it, named by its first iterable with any parentheses.
    pub comprehension: Option<Span>,
}

pub enum Shape {
    /// A statement, decorators included. A compound one has the indentation of its line.
    Statement { span: Span, indentation: Option<Span>, before: Vec<Point>, after: Vec<Point> },
    /// A clause that a compound statement lacks, to be added after it: `else:`, `case _:`. It is reached from the line
    /// whose `indentation` it takes.
    MissingClause { statement: Span, indentation: Span, head: &'static str, point: Point },
    /// Points that come just before an expression.
    Prefix { span: Span, points: Vec<Point> },
    /// A point that comes just after an expression.
    Suffix { span: Span, point: Point },
    /// A condition of which only the truth is used.
    Condition { span: Span, expr: ExprId },
    /// An `and` or `or` whose value is used, and the operands that can be that value. `conditions` are all that it has.
    Choice { span: Span, operands: Vec<Operand>, conditions: Vec<ExprId> },
}

pub struct Operand {
    pub span: Span,
    pub expr: ExprId,
    pub chosen: Chosen,
}

/// When an operand is the value of the `and` or `or` around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chosen {
    When(bool),
    /// It is the last, and its truth is never asked for.
    Always,
}

impl Shape {
    pub fn points(&self) -> Vec<Point> {
        let verdicts = |expr: ExprId| [false, true].map(|value| Point::Condition(expr, value));
        match self {
            Shape::Statement { before, after, .. } => [before.as_slice(), after].concat(),
            Shape::MissingClause { point, .. } | Shape::Suffix { point, .. } => vec![*point],
            Shape::Prefix { points, .. } => points.clone(),
            Shape::Condition { expr, .. } => verdicts(*expr).into(),
            Shape::Choice { conditions, .. } => conditions.iter().copied().flat_map(verdicts).collect(),
        }
    }
}
