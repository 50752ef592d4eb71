//! Lowers oxc's syntax tree to the model, noting on the way where each point lies in the text.

mod assignments;
mod chains;
mod classes;
mod control;
mod expressions;
mod functions;
mod jsx;
mod links;
mod logic;
mod names;
mod statements;
mod types;

use glasstest_model::{ExprId, Function, FunctionId, Kind, MODULE_FUNCTION, Module, Semantics, Span};
use oxc_ast::ast::{Program, Statement};
use oxc_semantic::Scoping;
use oxc_span::GetSpan;

use crate::sites::{Layout, Shape, Site};
use names::Names;

/// Jest and Vitest move these calls above everything else in the file.
const HOISTED_CALLS: [&str; 4] = ["jest.mock", "jest.unstable_mockModule", "vi.mock", "vi.hoisted"];

pub fn program(program: &Program, scoping: &Scoping) -> (Module, Layout) {
    let text = program.source_text;
    let is_es_module = program.body.iter().any(Statement::is_module_declaration);
    let mut globals = scoping.root_unresolved_references().keys();
    let is_commonjs = !is_es_module && globals.any(|name| matches!(name.as_str(), "module" | "exports"));
    // A file that asks whether it is a module may also run as a script, whose top-level names are global.
    let may_be_script = ["typeof exports", "typeof module"].iter().any(|it| text.contains(it));
    let hoists_calls = HOISTED_CALLS.iter().any(|call| text.contains(call));
    let mut lowerer = Lowerer {
        text,
        scoping,
        module: Module {
            semantics: Semantics { logic_yields_operand: true, truth_may_throw: false, loops_have_else: false },
            comments: program.comments.iter().map(|comment| span_of(&comment.span)).collect(),
            links: links::of(program),
            top_level_is_private: is_es_module || (is_commonjs || text.contains("require(")) && !may_be_script,
            ..Module::default()
        },
        layout: Layout { functions: Vec::new(), is_commonjs, is_es_module },
        names: Names::default(),
        context: Context { early: hoists_calls, ..Context::of(FunctionId(0), String::new()) },
        effects: 0,
    };
    lowerer.top_level(program);
    let Lowerer { mut module, mut layout, .. } = lowerer;
    let has_statement = |function: &Function| function.exprs().any(|it| matches!(it.1.kind, Kind::Statement { .. }));
    if matches!(module.functions.as_slice(), [top_level] if !has_statement(top_level)) {
        module.functions.clear();
        layout.functions.clear();
    }
    (module, layout)
}

struct Lowerer<'s> {
    text: &'s str,
    scoping: &'s Scoping,
    module: Module,
    layout: Layout,
    names: Names,
    context: Context,
    /// A running count of decisions and of writes to variables: the things whose order the model must get right.
    effects: u32,
}

/// What surrounds the code being lowered.
#[derive(Clone)]
struct Context {
    function: FunctionId,
    /// The scope of the functions that are declared here.
    scope: String,
    /// As in [`Site`].
    stateless: bool,
    early: bool,
    /// In a field's initialiser, which runs at another time than the function that holds its class.
    deferred: bool,
    /// Where the innermost function declaration starts. It can be called before anything outside it is initialised.
    hoisted_from: u32,
    /// In the constructor of a derived class.
    this_may_throw: bool,
    /// The function whose parameters `arguments` stands for, outside strict mode.
    aliased_by_arguments: Option<FunctionId>,
    in_for_of: bool,
    in_namespace: bool,
    /// Why functions here can't have probes, if they can't.
    unmeasurable: Option<&'static str>,
}

impl Context {
    fn of(function: FunctionId, scope: String) -> Self {
        Self {
            function,
            scope,
            stateless: false,
            early: false,
            deferred: false,
            hoisted_from: 0,
            this_may_throw: false,
            aliased_by_arguments: None,
            in_for_of: false,
            in_namespace: false,
            unmeasurable: None,
        }
    }
}

fn span_of(node: &impl GetSpan) -> Span {
    let span = node.span();
    Span::new(span.start, span.end)
}

impl Lowerer<'_> {
    fn top_level(&mut self, program: &Program) {
        let whole = Span::new(0, self.text.len() as u32);
        let start = program.body.first().map_or(whole.end, statements::start_of);
        let id = self.reserve_function();
        *self.function() = Function::new(MODULE_FUNCTION, "", whole, Span::at(start));
        self.names.enter(program.scope_id(), id);
        let body = self.function_block(start, &program.directives, &program.body);
        self.function().body = Some(body);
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

    fn maybe(&mut self, body: ExprId) -> ExprId {
        let span = self.function()[body].span;
        self.effects += 1;
        self.add(Kind::Maybe { body, repeats: false }, span)
    }

    fn site(&mut self, shape: Shape) {
        let Context { function, stateless, early, .. } = self.context;
        self.layout.functions[function.index()].sites.push(Site { shape, stateless, early });
    }

    /// Runs `lower` in a changed context.
    fn within<T>(&mut self, change: impl FnOnce(&mut Context), lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context.clone();
        change(&mut self.context);
        let lowered = lower(self);
        self.context = outer;
        lowered
    }

    /// Lowers code that may not run with its function, and can't see that function's registers.
    fn apart(&mut self, reason: &'static str, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let body = self.within(|context| context.stateless = true, lower);
        let span = self.function()[body].span;
        let body = self.add(Kind::WithoutRegisters { body, reason }, span);
        self.maybe(body)
    }

    /// The offset just after the next `token` outside comments.
    fn after_token(&self, from: u32, token: char) -> u32 {
        let comments = &self.module.comments;
        let in_comment =
            |at: u32| comments.get(comments.partition_point(|it| it.end <= at)).is_some_and(|it| it.contains(at));
        let rest = Span::new(from, self.text.len() as u32).text(self.text);
        rest.match_indices(token).map(|it| from + it.0 as u32).find(|&at| !in_comment(at)).map_or(from, |at| at + 1)
    }

    /// Notes a statement or field that should end in a semicolon.
    fn terminate(&mut self, span: Span) {
        if !span.text(self.text).ends_with(';') {
            self.site(Shape::MissingSemicolon(span));
        }
    }
}
