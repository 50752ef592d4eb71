//! Where a function's probe points lie in its source. Lowering finds them and spelling fills them.

use glasstest_model::{ExprId, Point, Span};

/// Within a function they are listed inner before outer.
#[derive(Debug)]
pub enum Site {
    /// Just inside the brace that opens the function's body.
    Entry(u32),
    /// A constructor's leading `this(…)` or `super(…)`, before which nothing may stand.
    LeadingCall {
        span: Span,
        statement: ExprId,
    },
    /// The end of an enum's constants, before which nothing may stand either.
    EnumConstants {
        end: u32,
        needs_semicolon: bool,
        statement: ExprId,
    },
    /// A lambda's body that is an expression. It has its number in the file if only types tell whether it is void.
    LambdaBody {
        span: Span,
        statement: ExprId,
        doubtful: Option<usize>,
    },
    /// A statement, with its labels.
    Statement {
        span: Span,
        before: Point,
        after: Point,
    },
    /// A `return` or `yield` statement with a value.
    Leaving {
        span: Span,
        jump: ExprId,
    },
    /// A `<`, `<=`, `>` or `>=`, with its operator.
    Ordering {
        span: Span,
        id: ExprId,
        operator: Span,
    },
    /// The value of a `throw`.
    Thrown {
        span: Span,
        jump: ExprId,
    },
    /// The body of a loop or arm. `test` is one whose being true leads here alone.
    Body {
        span: Span,
        test: Option<ExprId>,
        point: Point,
    },
    /// The expression and semicolon after `->` in a switch expression.
    Yielded {
        span: Span,
        points: [Point; 2],
    },
    /// Just after a case's colon or a handler's brace.
    Start {
        at: u32,
        point: Point,
    },
    /// Just inside the brace of a switch that may match nothing.
    NoMatch {
        at: u32,
        arrows: bool,
        point: Point,
    },
    /// The subject of a switch expression.
    Subject {
        span: Span,
        point: Point,
    },
    /// An `if` statement.
    Arms {
        test: ExprId,
        then: Span,
        otherwise: Option<Span>,
        undecided: Undecided,
    },
    /// The updates of a `for`.
    Step {
        span: Span,
        point: Point,
    },
    /// An assignment in the head of a `for`, where only a statement's expression may stand.
    Discarded(ExprId),
    /// The value of a field or resource.
    Initialiser {
        span: Span,
        point: Point,
        declared_type: String,
        is_bare_array: bool,
        block: Option<InitialiserBlock>,
    },
    Condition {
        span: Span,
        id: ExprId,
        form: ConditionForm,
    },
    /// Part of a test, outside which its pattern variables are out of scope.
    Settle {
        span: Span,
        undecided: Undecided,
    },
    /// Where a test's record patterns lead when they fail.
    Failed {
        span: Span,
        place: FailurePlace,
        undecided: Undecided,
    },
    /// A case's guard, which may not assign to a local variable.
    Guard,
    /// Before part of a test that has undecided conditions.
    Reset {
        span: Span,
        undecided: Undecided,
    },
}

/// A place for a block before a field. An interface can have none.
#[derive(Clone, Copy, Debug)]
pub struct InitialiserBlock {
    pub at: u32,
    pub is_static: bool,
}

/// No expression can run when a pattern fails to match and still keep its variables in scope for when it does.
#[derive(Debug)]
pub enum ConditionForm {
    Plain,
    /// A pattern that matches exactly when its operand has this type, which is therefore tested beforehand.
    TypeTest {
        operand: Span,
        is_variable: bool,
        erased_type: String,
    },
    /// A record pattern with parts that may not match. It is [`Undecided`].
    Deconstruction,
}

#[derive(Clone, Copy, Debug)]
pub enum FailurePlace {
    BeforeBody,
    AfterLoop,
    /// Of an arm of `?:`.
    BeforeValue,
    /// Of a whole `?:`, whose arm is a constant and must stay one, as that can decide the type.
    AfterValue,
}

/// Record patterns whose failure is recorded where it leads: where the test around them is not `matched_when`.
#[derive(Clone, Debug, Default)]
pub struct Undecided {
    pub matched_when: bool,
    pub conditions: Vec<ExprId>,
}
