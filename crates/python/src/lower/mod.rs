//! Parses a file and lowers it to the model, noting on the way where each point lies in the text.

mod bindings;
mod comprehensions;
mod control;
mod expressions;
mod functions;
mod logic;
mod names;
mod patterns;
mod statements;
mod types;

use glasstest_model::{
    ClassId, ExprId, Function, FunctionId, Kind, Lines, MODULE_FUNCTION, Module, Point, Semantics, Skip, SkipKind, Span,
};
use ruff_python_ast::Stmt;
use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::Ranged;

use crate::sites::{Layout, Shape, Site};
use names::Names;

/// The function that holds the top-level code. It comes first.
pub const TOP_LEVEL: FunctionId = FunctionId(0);

pub fn file(text: &str) -> Result<(Module, Layout), Skip> {
    let lines = Lines::of(text);
    let unparsable = |offset: u32, problem: &dyn std::fmt::Display| {
        Skip::file(lines.line(offset).min(lines.count().max(1)), format!("it doesn't parse: {problem}"))
    };
    if let Some(offset) = text.find('\0') {
        return Err(unparsable(offset as u32, &"it holds a null byte"));
    }
    let parsed =
        ruff_python_parser::parse_module(text).map_err(|it| unparsable(it.location.start().into(), &it.error))?;
    let comments = parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment);
    let mut lowerer = Lowerer {
        text,
        lines: &lines,
        tokens: parsed.tokens(),
        module: Module {
            semantics: Semantics { logic_yields_operand: true, truth_may_throw: true, loops_have_else: true },
            comments: comments.map(span_of).collect(),
            unknown_names: Some(Vec::new()),
            ..Module::default()
        },
        layout: Vec::new(),
        names: Names::of(parsed.suite()),
        context: Context::of(TOP_LEVEL, String::new()),
        imports_numba: text.contains("import numba") || text.contains("from numba"),
    };
    lowerer.top_level(parsed.suite());
    lowerer.settle_unknown_names();
    let Lowerer { mut module, mut layout, .. } = lowerer;
    if !module.functions[TOP_LEVEL.index()].exprs().any(|it| matches!(it.1.kind, Kind::Statement { .. })) {
        module.functions.clear();
        layout.clear();
    }
    Ok((module, layout))
}

struct Lowerer<'s> {
    text: &'s str,
    lines: &'s Lines,
    tokens: &'s Tokens,
    module: Module,
    layout: Layout,
    names: Names<'s>,
    context: Context,
    imports_numba: bool,
}

/// What surrounds the code being lowered.
#[derive(Clone)]
struct Context {
    function: FunctionId,
    /// The scope of the functions that are defined here.
    scope: String,
    /// The class whose body this is.
    class: Option<ClassId>,
    /// As in [`Site`].
    comprehension: Option<Span>,
    /// In a generator expression, which runs at another time than the function that holds it.
    deferred: bool,
    /// In a comprehension's iterable, where Python allows no `:=`, even inside a lambda.
    in_iterable: bool,
    /// Why expressions here can't have probes, if they can't.
    untouchable: Option<&'static str>,
    /// Why functions here can't have probes, if they can't.
    unmeasurable: Option<&'static str>,
}

impl Context {
    fn of(function: FunctionId, scope: String) -> Self {
        Self {
            function,
            scope,
            class: None,
            comprehension: None,
            deferred: false,
            in_iterable: false,
            untouchable: None,
            unmeasurable: None,
        }
    }
}

/// A lowered block. The points that open it are known only once the construct around it has been added.
#[derive(Clone, Copy)]
struct Suite {
    block: ExprId,
    /// The site of the statement that carries those points, and whether they go after it.
    opening: Option<(usize, bool)>,
}

fn span_of(node: &impl Ranged) -> Span {
    Span::new(node.start().into(), node.end().into())
}

impl<'s> Lowerer<'s> {
    fn top_level(&mut self, body: &'s [Stmt]) {
        let whole = Span::new(0, self.text.len() as u32);
        let start = body.first().map_or(whole.end, |first| first.start().into());
        self.add_function(Function::new(MODULE_FUNCTION, "", whole, Span::at(start)));
        self.enter_function(bindings::of_block(body));
        let suite = self.body(body);
        self.open(suite, Point::Entry);
        self.function().body = Some(suite.block);
    }

    fn add_function(&mut self, function: Function) -> FunctionId {
        self.module.functions.push(function);
        self.layout.push(Vec::new());
        FunctionId::new(self.layout.len() - 1)
    }

    fn function(&mut self) -> &mut Function {
        &mut self.module.functions[self.context.function.index()]
    }

    fn add(&mut self, kind: Kind, span: Span) -> ExprId {
        self.function().add(kind, span)
    }

    fn add_throwing(&mut self, kind: Kind, span: Span, may_throw: bool) -> ExprId {
        self.function().add_throwing(kind, span, may_throw)
    }

    /// An operation that the model has no kind for, and that may throw.
    fn opaque(&mut self, operands: Vec<ExprId>, span: Span) -> ExprId {
        self.add(Kind::Opaque(operands), span)
    }

    /// The parts of one statement or expression, one after another.
    fn sequence(&mut self, parts: Vec<ExprId>, span: Span) -> ExprId {
        match parts[..] {
            [only] => only,
            _ => self.add_throwing(Kind::Opaque(parts), span, false),
        }
    }

    fn maybe(&mut self, body: ExprId, repeats: bool) -> ExprId {
        let span = self.function()[body].span;
        self.add(Kind::Maybe { body, repeats }, span)
    }

    /// Marks code where a function's registers, which are locals, can't be assigned. The top level keeps its elsewhere.
    fn without_registers(&mut self, body: ExprId, reason: &'static str) -> ExprId {
        if self.context.function == TOP_LEVEL {
            return body;
        }
        let span = self.function()[body].span;
        self.add(Kind::WithoutRegisters { body, reason }, span)
    }

    /// Gives the site's position.
    fn site(&mut self, shape: Shape) -> usize {
        let sites = &mut self.layout[self.context.function.index()];
        sites.push(Site { shape, comprehension: self.context.comprehension });
        sites.len() - 1
    }

    /// Puts a point at the start of a block, ahead of those that are there.
    fn open(&mut self, suite: Suite, point: Point) {
        let Some((site, follows)) = suite.opening else { return };
        if let Shape::Statement { before, after, .. } = &mut self.layout[self.context.function.index()][site].shape {
            if follows { after } else { before }.insert(0, point);
        }
    }

    /// What stands before `offset` on its line.
    fn indentation(&self, offset: u32) -> Span {
        Span::new(self.lines.span(self.lines.line(offset)).start, offset)
    }

    fn skip(&mut self, span: Span, kind: SkipKind, reason: String) {
        self.module.skipped.push(Skip { line: self.lines.line(span.start), kind, reason });
    }

    /// Runs `lower` in a changed context.
    fn within<T>(&mut self, change: impl FnOnce(&mut Context), lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.clone();
        change(&mut self.context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }

    fn untouched<T>(&mut self, reason: &'static str, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|context| context.untouchable = Some(reason), lower)
    }
}
