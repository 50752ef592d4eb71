//! The places in a file's text where probes can go. Lowering finds them, and spelling fills them in.

use glasstest_model::{ExprId, Point, Span};
use rustc_hash::FxHashSet;

/// What spelling needs to know about a file.
#[derive(Debug, Default)]
pub struct Layout {
    /// Parallel to the module's functions.
    pub functions: Vec<FunctionLayout>,
    /// Whether the file exports through `exports` or `module`.
    pub is_commonjs: bool,
    /// Whether it has `import` or `export`. Any other file can be run as a script, which yields its last value.
    pub is_es_module: bool,
}

#[derive(Debug, Default)]
pub struct FunctionLayout {
    /// Inner before outer.
    pub sites: Vec<Site>,
    /// Verdicts that are spelled in the arm that they lead to, and not at their condition.
    pub moved: FxHashSet<Point>,
}

#[derive(Debug)]
pub struct Site {
    pub shape: Shape,
    /// Whether the function's own variables are out of reach, as they are in a default parameter.
    pub stateless: bool,
    /// Whether it can run before the first line of the file has: in an import cycle, or hoisted by a mocking library.
    pub early: bool,
}

#[derive(Debug)]
pub enum Shape {
    /// The start of a function's block, or of the file.
    Entry { at: u32, points: Vec<Point> },
    /// An arrow function's expression.
    ArrowBody { span: Span, points: Vec<Point> },
    /// Between the statements of a list. It is at the end of the earlier one, so that the next line keeps its columns.
    Gap { at: u32, points: Vec<Point> },
    /// A statement that is in no list. It also needs braces if `before_else` has probes, which add an `else`.
    Lone { span: Span, before: Vec<Point>, after: Vec<Point>, before_else: Option<Point> },
    /// An `if` without an `else`.
    MissingElse { span: Span, point: Point },
    /// A `switch` without a `default`; `at` is just inside its brace.
    MissingDefault { at: u32, point: Point },
    /// A statement or field that relies on automatic semicolon insertion, which a probe could defeat.
    MissingSemicolon(Span),
    /// An expression with a point just before it.
    Prefix { span: Span, point: Point },
    /// An expression with a point just after it.
    Suffix { span: Span, point: Point },
    /// An operand of a decision. Unless it `keeps_value`, a boolean can stand in for it.
    Condition { expr: ExprId, keeps_value: bool },
    /// The left operand of `??`.
    Coalesce { presence: ExprId, subject: Span },
    /// A chain with `?.`. `whole` is the smallest expression around it that is used as a plain value, if there is one.
    Chain { whole: Option<Span>, links: Vec<Link> },
    /// `||=`, `&&=` or `??=`. `name` is the one that an anonymous function on its right is given.
    LogicalAssignment { span: Span, value: Span, name: Option<Span>, assigns: Point, keeps: Point },
}

/// One `?.` of a chain.
#[derive(Debug)]
pub struct Link {
    pub presence: ExprId,
    pub place: LinkPlace,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkPlace {
    /// The object of `?.name` or `?.[key]`.
    Object(Span),
    /// The first argument of `?.(…)`. The callee is left alone, because it gives the call its `this`.
    FirstArgument(Span),
    /// The inside of `?.()`.
    NoArguments(u32),
}
