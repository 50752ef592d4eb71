//! Files, classes, functions and variables.

use std::ops::Index;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Detail, Expr, ExprId, Kind, Lines, Links, Span, index_type};

index_type!(
    /// A position in [`Module::functions`].
    FunctionId
);
index_type!(
    /// A position in [`Module::classes`].
    ClassId
);
index_type!(
    /// A position in [`Function::variables`].
    VariableId
);

/// The name of the function that holds a file's top-level code.
pub const MODULE_FUNCTION: &str = "<module>";

/// One lowered source file.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub semantics: Semantics,
    /// In any order. Top-level code with no statement needs no function.
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    /// Every comment, with its delimiters. Exclusion markers are read from them.
    pub comments: Vec<Span>,
    /// Code excluded by something other than a comment, such as an annotation.
    pub exclusions: Vec<Exclusion>,
    /// What the front end left out, apart from functions that are [`Function::unmeasured`].
    pub skipped: Vec<Skip>,
    pub links: Links,
    /// The lines where conditional compilation, as far as the file alone tells, begins to leave statements out.
    pub left_out: Vec<u32>,
    /// Whether no other file can read its top-level variables, apart from those that are [shared](Sharing).
    pub top_level_is_private: bool,
    /// Where a function reads a name that nothing defines. None if names can come from where the file doesn't show.
    pub unknown_names: Option<Vec<(FunctionId, Span)>>,
    /// The structs that its functions take or return, where the front end alone can see their fields.
    pub records: Vec<Record>,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// As a [`Type::Named`] has it.
    pub name: Box<str>,
    /// Each with its length, if it is an array.
    pub fields: Vec<(String, Type, Option<usize>)>,
}

impl Module {
    /// The functions that the front end found and couldn't read.
    pub fn unread(&self, lines: &Lines) -> Vec<Skip> {
        let named = self.functions.iter().filter(|it| it.body.is_none()).filter_map(|it| {
            let reason = format!("`{}`: {}", it.name, it.unmeasured.as_ref()?.1);
            Some(Skip { line: lines.line(it.head.start), kind: SkipKind::Function, reason })
        });
        named.chain(self.skipped.iter().filter(|it| it.kind == SkipKind::Function).cloned()).collect()
    }
}

/// The ways in which languages differ that the core must know.
#[derive(Clone, Copy, Debug, Default)]
pub struct Semantics {
    /// `a or b` yields an operand, and never asks for the truth of the last one.
    pub logic_yields_operand: bool,
    /// Asking for a value's truth can run the user's code.
    pub truth_may_throw: bool,
    /// A for-each has a place that only "done" reaches. Otherwise that probe stands after the loop.
    pub loops_have_else: bool,
}

/// A class, or a type with methods.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Class {
    /// Qualified by what encloses it in the file.
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    pub span: Span,
    /// The marker or annotation that asked for it.
    pub marker: String,
}

/// Something that is not measured, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skip {
    pub line: u32,
    pub kind: SkipKind,
    pub reason: String,
}

impl Skip {
    pub fn file(line: u32, reason: impl Into<String>) -> Self {
        Self { line, kind: SkipKind::File, reason: reason.into() }
    }

    pub fn is_of_file(&self) -> bool {
        self.kind == SkipKind::File
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipKind {
    File,
    Function,
    Criterion,
    CompileTime,
}

/// Any body of code: function, method, constructor, lambda, accessor or a file's top level.
#[derive(Clone, Debug)]
pub struct Function {
    /// The bare name. Anonymous functions get one in angle brackets.
    pub name: String,
    /// The enclosing classes and functions, joined by `.`; empty at the top level.
    pub scope: String,
    /// All of it, decorators and attributes included.
    pub span: Span,
    /// The name, or the first token of an anonymous function. It gives the function's line.
    pub head: Span,
    pub parent: Option<FunctionId>,
    /// The class of which this is a member.
    pub class: Option<ClassId>,
    /// Parameters in order, and locals.
    pub variables: Vec<Variable>,
    /// False if some parameter takes several arguments, or a part of one.
    pub has_plain_parameters: bool,
    pub returns: Type,
    /// None until the front end has lowered it.
    pub body: Option<ExprId>,
    /// Why probes may keep no state in this function, if they may not.
    pub without_registers: Option<String>,
    /// Why it gets no probes at all, if it gets none. It is then listed, not counted.
    pub unmeasured: Option<(SkipKind, String)>,
    /// The comparisons that are known not to be on integers, or are none of the project's, and so take no [`crate::Wrapping::Edge`].
    pub without_edges: Vec<ExprId>,
    /// The operations whose types allow no other operator, such as a sum of strings.
    pub fixed_operators: Vec<ExprId>,
    /// The assignments that the compiler insists on, such as one to a final field.
    pub required_assignments: Vec<ExprId>,
    exprs: Vec<Expr>,
    details: FxHashMap<ExprId, Detail>,
}

impl Function {
    pub fn new(name: impl Into<String>, scope: impl Into<String>, span: Span, head: Span) -> Self {
        Self {
            name: name.into(),
            scope: scope.into(),
            span,
            head,
            parent: None,
            class: None,
            variables: Vec::new(),
            has_plain_parameters: true,
            returns: Type::Unknown,
            body: None,
            without_registers: None,
            unmeasured: None,
            without_edges: Vec::new(),
            fixed_operators: Vec::new(),
            required_assignments: Vec::new(),
            exprs: Vec::new(),
            details: FxHashMap::default(),
        }
    }

    /// Its entry in the list of what is skipped, if it is not measured.
    pub fn skip(&self, lines: &Lines) -> Option<Skip> {
        let (kind, reason) = self.unmeasured.as_ref()?;
        Some(Skip {
            line: lines.line(self.head.start),
            kind: *kind,
            reason: format!("`{}` is not measured: {reason}", self.name),
        })
    }

    pub fn qualified_name(&self) -> String {
        qualified_name(&self.scope, &self.name)
    }

    /// Adds a node to the tree, assuming that it [may throw](Kind::may_throw) if nodes of its kind can.
    pub fn add(&mut self, kind: Kind, span: Span) -> ExprId {
        let may_throw = kind.may_throw();
        self.add_throwing(kind, span, may_throw)
    }

    /// Adds a node for which the front end knows better whether it [may throw](Expr::may_throw).
    pub fn add_throwing(&mut self, kind: Kind, span: Span, may_throw: bool) -> ExprId {
        self.exprs.push(Expr { kind, span, may_throw, can_be_replaced: false });
        ExprId::new(self.exprs.len() - 1)
    }

    /// Notes that a node [may throw](Expr::may_throw) after all, as when its context converts its value.
    pub fn mark_throwing(&mut self, expr: ExprId) {
        self.exprs[expr.index()].may_throw = true;
    }

    /// Gives a node another meaning.
    pub fn replace(&mut self, expr: ExprId, kind: Kind) {
        self.exprs[expr.index()].kind = kind;
    }

    /// Says whether a node [can be replaced](Expr::can_be_replaced).
    pub fn set_replaceable(&mut self, expr: ExprId, can_be_replaced: bool) {
        self.exprs[expr.index()].can_be_replaced = can_be_replaced;
    }

    /// Says more of what a node means, and gives the node back.
    pub fn explain(&mut self, expr: ExprId, detail: impl Into<Option<Detail>>) -> ExprId {
        self.details.extend(detail.into().map(|detail| (expr, detail)));
        expr
    }

    pub fn detail(&self, expr: ExprId) -> Option<&Detail> {
        self.details.get(&expr)
    }

    pub fn declare(&mut self, variable: Variable) -> VariableId {
        self.variables.push(variable);
        VariableId::new(self.variables.len() - 1)
    }

    pub fn exprs(&self) -> impl ExactSizeIterator<Item = (ExprId, &Expr)> {
        self.exprs.iter().enumerate().map(|(index, expr)| (ExprId::new(index), expr))
    }

    /// Whether the expression is a comparison or a negation: the last operands of `and` and `or` that count as
    /// conditions even where their truth is not asked for.
    pub fn is_predicate(&self, expr: ExprId) -> bool {
        match &self[expr].kind {
            Kind::Not(_) => true,
            Kind::Binary { operator, .. } => operator.is_comparison(),
            _ => false,
        }
    }
}

pub fn qualified_name(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_string() } else { format!("{scope}.{name}") }
}

impl Index<ExprId> for Function {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}

impl Index<VariableId> for Function {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.index()]
    }
}

/// A parameter or a local; in top-level code, a top-level name. Each declaration that shadows another is its own.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Box<str>,
    /// Its name where it is declared or first bound.
    pub span: Span,
    pub declared_type: Type,
    /// Parameters are defined at the entry.
    pub is_parameter: bool,
    pub sharing: Sharing,
    /// Whether giving it a value can be the whole point, as with a guard, a resource or a `volatile`.
    pub is_kept: bool,
}

impl Variable {
    pub fn local(name: &str, span: Span) -> Self {
        let (declared_type, sharing) = (Type::Unknown, Sharing::Private);
        Self { name: name.into(), span, declared_type, is_parameter: false, sharing, is_kept: false }
    }

    pub fn parameter(name: &str, span: Span) -> Self {
        Self { is_parameter: true, ..Self::local(name, span) }
    }
}

/// What code outside the function can do to one of its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Private,
    /// A closure or an importer can read it.
    Read,
    /// Other code can write it, for this reason: "a closure assigns it", "its address is taken".
    Written(&'static str),
}

/// A type, as far as it is declared or evident.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    #[default]
    Unknown,
    Nothing,
    Bool,
    /// With no `bits`, it is unbounded.
    Integer {
        bits: Option<u8>,
        signed: bool,
    },
    Float {
        bits: u8,
    },
    Text,
    List(Box<Type>),
    Optional(Box<Type>),
    Pointer(Box<Type>),
    /// Any other type, as the source spells it.
    Named(Box<str>),
}
