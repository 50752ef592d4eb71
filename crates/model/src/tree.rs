//! The tree that front ends lower code to. Statements and expressions share it, as they do in Rust.
//!
//! Children run in the order in which they are listed, unless a kind says otherwise. Parentheses and type-only wrappers
//! get no node.

use crate::{FunctionId, Span, Type, VariableId, index_type};

index_type!(
    /// A node of one [`crate::Function`]'s tree.
    ExprId
);

pub type Name = Box<str>;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
    /// Whether the node's own operation, its children apart, can fail to complete at once: by throwing, exiting,
    /// crashing, blocking or suspending. Probes are left out on the strength of a "no", so it must be certain. Running
    /// out of memory or stack and signals from outside don't count.
    pub may_throw: bool,
    /// Whether its span is a whole expression or simple statement, around which the front end can spell a
    /// [`crate::Wrapping`].
    pub can_be_replaced: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Literal),
    /// A value fixed at compile time that the front end doesn't work out. As a whole test it is no decision.
    Constant,
    /// Reads a variable of this function.
    Read(VariableId),
    /// Writes a variable of this function: an assignment's target, or a name in a [`Kind::Pattern`].
    Bind(VariableId),
    /// Leaves a variable without a value: a declaration with no initialiser, or `del`.
    Unset(VariableId),
    /// A variable of an enclosing function.
    Captured {
        function: FunctionId,
        variable: VariableId,
    },
    /// Any other name: a global, a field, a function, `this`.
    Name(Name),
    /// The value already computed by the enclosing [`Kind::Presence`] or [`BinaryOperator::Chain`].
    Subject,
    Member {
        object: ExprId,
        name: Name,
    },
    Index {
        object: ExprId,
        index: ExprId,
    },
    Unary {
        operator: UnaryOperator,
        operand: ExprId,
    },
    Binary {
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    },
    Cast {
        value: ExprId,
        to: Type,
    },
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    /// Asks for the truth of its operand without branching on it here, as `assert` does.
    Truth(ExprId),
    Call {
        callee: ExprId,
        arguments: Vec<ExprId>,
    },
    /// A list, tuple or array with exactly these items.
    List(Vec<ExprId>),
    /// The integers from `start` up to `end`, in steps of one.
    Range {
        start: ExprId,
        end: ExprId,
        inclusive: bool,
    },
    /// Makes a closure, or names a function declared here.
    Function(FunctionId),
    /// Takes a value apart. Its parts are targets, nested patterns and the values it compares with.
    Pattern(Vec<ExprId>),
    /// Tests a value against a pattern and binds its names: `if let`, `instanceof T name`.
    Matches {
        value: ExprId,
        pattern: ExprId,
    },
    /// Evaluates `value`, then writes `target`. With an operator (`a += 1`, `a++`) the target is read first.
    Assign {
        target: ExprId,
        operator: Option<BinaryOperator>,
        value: ExprId,
    },
    /// Anything else. It evaluates its children; a [`Kind::Bind`] among them is a write.
    Opaque(Vec<ExprId>),

    /// One executable statement, or the head of a compound one with all that it holds. `followable` says that the front
    /// end can spell [`crate::Point::After`]; it should for every simple statement that can write a variable.
    Statement {
        body: ExprId,
        followable: bool,
    },
    /// Code that has a [`crate::Point::Before`] but is no statement: the step of a `for`, the binding of a `with`.
    Clause(ExprId),
    Block(Vec<ExprId>),
    /// An `if` statement or expression, `?:`, or a comprehension's filter. An `else if` is a statement in `otherwise`.
    If {
        test: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Loop(Box<Loop>),
    /// A choice among arms that don't fall through.
    Match(Box<Match>),
    /// A jump to one of the [`Kind::Case`] marks in a body.
    Switch(Box<Switch>),
    /// Where the case with this index in the innermost [`Switch`] starts.
    Case(u32),
    /// Evaluates `subject`, then `present` if it holds a value and `absent` if not.
    Presence {
        form: PresenceForm,
        subject: ExprId,
        present: Option<ExprId>,
        absent: Option<ExprId>,
    },
    Try(Box<Try>),
    /// Something other than a loop that `break label` can leave.
    Labelled {
        label: Name,
        body: ExprId,
    },
    /// The target of a `goto`. `address_taken` says that a computed one can reach it too.
    Label {
        label: Name,
        address_taken: bool,
    },
    /// Evaluates `value`, then jumps.
    Jump {
        jump: Jump,
        value: Option<ExprId>,
    },
    /// Code that runs or not, or any number of times if it `repeats`, in a way that is no decision: a default value, an
    /// assertion's message, the inside of a comprehension.
    Maybe {
        body: ExprId,
        repeats: bool,
    },
    /// Code whose probes may keep no state, such as a class body or a default parameter.
    WithoutRegisters {
        body: ExprId,
        reason: &'static str,
    },
}

impl Kind {
    /// Whether a node of this kind [may throw](Expr::may_throw) in some language.
    pub fn may_throw(&self) -> bool {
        matches!(
            self,
            Kind::Captured { .. }
                | Kind::Name(_)
                | Kind::Member { .. }
                | Kind::Index { .. }
                | Kind::Unary { .. }
                | Kind::Binary { .. }
                | Kind::Cast { .. }
                | Kind::Truth(_)
                | Kind::Call { .. }
                | Kind::Range { .. }
                | Kind::Pattern(_)
                | Kind::Assign { operator: Some(_), .. }
                | Kind::Opaque(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Box<str>),
    /// Bytes, a huge integer, a regular expression; `truthy` is its value as a test.
    Other {
        truthy: bool,
    },
}

impl Literal {
    pub fn is_truthy(&self) -> bool {
        match self {
            Literal::Null => false,
            Literal::Bool(value) | Literal::Other { truthy: value } => *value,
            Literal::Integer(value) => *value != 0,
            Literal::Float(value) => *value != 0.0 && !value.is_nan(),
            Literal::Text(text) => !text.is_empty(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Plus,
    Complement,
    Dereference,
    AddressOf,
    Await,
    Yield,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    /// `is`, `===`.
    Identical,
    NotIdentical,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    InstanceOf,
    /// Joins the links of `a < b < c`, which is one condition: `a < b` on the left, `Subject < c` on the right.
    Chain,
    Other,
}

impl BinaryOperator {
    pub fn is_comparison(self) -> bool {
        use BinaryOperator::*;
        self.always_gives_boolean()
            || matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Chain)
    }

    pub fn is_ordering(self) -> bool {
        use BinaryOperator::*;
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// Whether the result is a plain boolean, even in languages where operators can be overloaded.
    pub fn always_gives_boolean(self) -> bool {
        use BinaryOperator::*;
        matches!(self, Identical | NotIdentical | In | NotIn | InstanceOf)
    }
}

/// A loop. The initialiser of a `for` precedes it in a [`Kind::Block`], inside the same [`Kind::Statement`].
#[derive(Clone, Debug)]
pub struct Loop {
    pub labels: Vec<Name>,
    pub head: LoopHead,
    pub body: ExprId,
    /// Runs when the loop ends other than by a jump.
    pub otherwise: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub enum LoopHead {
    /// With no `test` it loops for ever. `step` is a [`Kind::Clause`].
    While {
        test: Option<ExprId>,
        step: Option<ExprId>,
    },
    DoWhile {
        test: ExprId,
    },
    Each {
        iterable: ExprId,
        target: ExprId,
    },
}

#[derive(Clone, Debug)]
pub struct Match {
    pub subject: ExprId,
    pub arms: Vec<Arm>,
    /// Whether some arm always matches.
    pub exhaustive: bool,
}

#[derive(Clone, Debug)]
pub struct Arm {
    /// The label as the user would quote it: `case 1, 2`, `Some(x)`.
    pub label: Span,
    pub pattern: ExprId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub subject: ExprId,
    /// Labels with no statement between them are one case.
    pub cases: Vec<Case>,
    pub body: ExprId,
    /// Whether some case always matches.
    pub exhaustive: bool,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub label: Span,
    /// Empty for a lone `default`.
    pub values: Vec<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum PresenceForm {
    /// `a?.b.c`: `present` is the rest of the chain.
    OptionalChain,
    /// `a ?? b`: `absent` is `b`.
    Coalesce,
    /// `a?`: `absent` is a return.
    Propagate,
    /// `let pattern = a else { … }`: `present` is the pattern.
    LetElse,
}

#[derive(Clone, Debug)]
pub struct Try {
    pub body: ExprId,
    pub handlers: Vec<Handler>,
    /// Runs after a body that threw nothing, outside the handlers' reach.
    pub otherwise: Option<ExprId>,
    /// Also stands for the clean-up of a `with` or a resource, as a [`Kind::Opaque`].
    pub finally: Option<ExprId>,
    /// Whether an exception can end here with no handler of the user's, as under `with suppress(…)`.
    pub swallows: bool,
}

#[derive(Clone, Debug)]
pub struct Handler {
    /// The head as the user would quote it: `except KeyError`.
    pub label: Span,
    /// Binds the exception.
    pub pattern: Option<ExprId>,
    pub body: ExprId,
    pub catches_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Jump {
    /// With no label, leaves the innermost [`Loop`] or [`Switch`].
    Break(Option<Name>),
    Continue(Option<Name>),
    Return,
    /// An explicit `throw`, `raise` or `panic!`.
    Throw,
    Goto(Name),
    /// Never comes back, and is no `throw`: a call that can't return, a computed `goto`.
    Halt,
}

impl Kind {
    /// The nodes directly inside this one.
    pub fn children(&self) -> Vec<ExprId> {
        use Kind::*;
        let listed = |children: &[Option<ExprId>]| children.iter().flatten().copied().collect::<Vec<_>>();
        match *self {
            Literal(_) | Constant | Read(_) | Bind(_) | Unset(_) | Captured { .. } | Name(_) | Subject => Vec::new(),
            Function(_) | Case(_) | Label { .. } => Vec::new(),
            Member { object: only, .. } | Unary { operand: only, .. } | Cast { value: only, .. } => vec![only],
            Not(only) | Truth(only) | Clause(only) => vec![only],
            Statement { body, .. } | Labelled { body, .. } | Maybe { body, .. } | WithoutRegisters { body, .. } => {
                vec![body]
            }
            Index { object: left, index: right } | Binary { left, right, .. } | And(left, right) | Or(left, right) => {
                vec![left, right]
            }
            Range { start, end, .. } => vec![start, end],
            Matches { value, pattern: target } | Assign { value, target, .. } => vec![value, target],
            Call { callee, ref arguments } => [&[callee], &arguments[..]].concat(),
            List(ref items) | Pattern(ref items) | Opaque(ref items) | Block(ref items) => items.clone(),
            If { test, then, otherwise } => listed(&[Some(test), Some(then), otherwise]),
            Presence { subject, present, absent, .. } => listed(&[Some(subject), present, absent]),
            Jump { value, .. } => listed(&[value]),
            Loop(ref it) => match it.head {
                LoopHead::While { test, step } => listed(&[test, Some(it.body), step, it.otherwise]),
                LoopHead::DoWhile { test } => listed(&[Some(it.body), Some(test), it.otherwise]),
                LoopHead::Each { iterable, target } => {
                    listed(&[Some(iterable), Some(target), Some(it.body), it.otherwise])
                }
            },
            Match(ref it) => {
                let arms = it.arms.iter().flat_map(|arm| listed(&[Some(arm.pattern), arm.guard, Some(arm.body)]));
                std::iter::once(it.subject).chain(arms).collect()
            }
            Switch(ref it) => {
                let values = it.cases.iter().flat_map(|case| case.values.iter().copied());
                std::iter::once(it.subject).chain(values).chain([it.body]).collect()
            }
            Try(ref it) => {
                let handlers = it.handlers.iter().flat_map(|handler| listed(&[handler.pattern, Some(handler.body)]));
                std::iter::once(it.body).chain(handlers).chain(listed(&[it.otherwise, it.finally])).collect()
            }
        }
    }
}
