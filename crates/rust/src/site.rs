//! Where probes can go in the text. Lowering finds these places, and spelling fills those that the plan uses.

use glasstest_model::{ExprId, Point, Span};

/// A way to run statements next to a span without changing what the span does.
#[derive(Clone, Copy, Debug)]
pub enum Spot {
    /// `probe; span`, among statements.
    Ahead(Span),
    /// `span probe;`, among statements.
    Behind(Span),
    /// `{ probe; (span) }`, where a block may stand.
    Braced(Span),
    /// `({ probe; span })`, inside an expression.
    Operand(Span),
    /// `{ span probe; }`, for a loop.
    AfterLoop(Span),
    /// `(span, { probe; }).0`, for an assignment with no semicolon. A block would drop its temporaries early.
    AfterAssignment(Span),
    /// `(match (span) { value => { probe; value } })`
    AfterValue(Span),
}

#[derive(Debug)]
pub enum Site {
    /// The start of a function. One that `suspends` may resume on another thread, so it keeps no pointer to flags.
    Entry {
        spot: Spot,
        suspends: bool,
    },
    At(Point, Spot),
    /// A boolean condition, probed where it stands.
    Condition(Condition),
    Test(Box<Test>),
    /// The operand of a `?`.
    Propagate {
        presence: ExprId,
        operand: Span,
    },
    /// An `assert!` whose condition may get probes, and the message that it would make without them.
    Assertion {
        condition: Span,
        message: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub expr: ExprId,
    /// With any `!` in front of it, since only the result of that need be a `bool`.
    pub span: Span,
    pub negated: bool,
}

/// The conditions of an `if`, `while` or guard that are probed where they lead: a `let`, which can't be wrapped, or a
/// lone condition, which is cheaper so.
#[derive(Debug)]
pub struct Test {
    pub conditions: Conditions,
    pub otherwise: Otherwise,
}

#[derive(Debug)]
pub enum Conditions {
    Lone {
        condition: Condition,
        then: Spot,
    },
    /// The `let`s among the operands of `&&` in `span`.
    Chain {
        span: Span,
        lets: Vec<Condition>,
    },
}

/// Where control goes when a test fails.
#[derive(Clone, Copy, Debug)]
pub enum Otherwise {
    Else(Spot),
    /// Past this block, which has no `else`.
    Past(Span),
    /// Out of a `while`.
    LoopExit {
        keyword: Span,
        body: Span,
    },
    /// On to the arms that start here.
    NextArm(u32),
}
