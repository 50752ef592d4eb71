//! Lowers libclang's functions to the model. Spans in the model are in the source; [`Site`]s are in the preprocessed text.

mod expressions;
mod statements;

use std::hash::{Hash, Hasher};
use std::ops::Range;

use glasstest_model::{
    Declaration, ExprId, Function, Kind, Lines, Module, Owner, Point, Skip, SkipKind, Source, Span, Variable,
    VariableId,
};
use rustc_hash::{FxHashMap, FxHasher};

use crate::lexer::{Lexeme, Lexer};
use crate::preprocessed::{Origin, Preprocessed, Writer};
use crate::syntax::{Node, Syntax};
use statements::Breakable;

pub const UNREADABLE: &str = "libclang can't read it";

/// One inclusion of a measured file.
pub struct Lowered {
    pub module: Module,
    /// Parallel to the module's functions.
    pub layouts: Vec<Layout>,
    /// The first error outside any function.
    pub stray_error: Option<Skip>,
}

pub struct Layout {
    pub body: Span,
    /// The inner before the outer.
    pub sites: Vec<(Span, Site)>,
    /// Whether `longjmp` can come back into the function.
    pub returns_twice: bool,
}

/// What a span of the preprocessed text is, as a place for probes.
#[derive(Clone, Copy)]
pub enum Site {
    /// A statement in a block, which this point precedes.
    Preceded(Point),
    /// A statement in a block, which this point follows.
    Followed(Point),
    /// The body of an `if` or a loop, which needs braces to take probes.
    Body,
    /// The body of a `switch`, with the point for "no case matched" if it has no `default`.
    SwitchBody(Option<Point>),
    /// The step of a `for`.
    Step(ExprId),
    Condition(ExprId),
    /// A condition whose value is used as well: the `a` of `a ?: b`.
    KeptCondition(ExprId),
    /// The value of this `return`.
    Returned(ExprId),
    /// A `<`, `<=`, `>` or `>=`, with its operator and the integer type that its operands are converted to.
    Ordering {
        id: ExprId,
        operator: Span,
        token: &'static str,
        ty: &'static str,
    },
}

/// Gives one [`Lowered`] for each of the unit's inclusions. `is_parallel` says that OpenMP or OpenACC is on.
pub fn lower(unit: &Preprocessed, syntax: &Syntax, sources: &[Source], is_parallel: bool) -> Vec<Lowered> {
    let begin = |&source: &usize| {
        let comments = Lexer::new(&sources[source].text).filter(|it| it.kind == Lexeme::Comment).map(|it| it.span);
        Lowered {
            module: Module { comments: comments.collect(), ..Module::default() },
            layouts: Vec::new(),
            stray_error: None,
        }
    };
    let mut lowered: Vec<Lowered> = unit.inclusions.iter().map(begin).collect();
    let mut names = Names::default();
    for node in &syntax.functions {
        let Some((body, (inclusion, closing))) = node.children.last().zip(unit.tokens[node.tokens.end - 1].origin)
        else {
            continue;
        };
        let source = unit.inclusions[inclusion];
        let (text, module) = (&sources[source].text, &mut lowered[inclusion].module);
        let mut lowerer = Lowerer::new(unit, node, inclusion, closing);
        lowerer.definition(node, body);
        if let Some(span) = lowerer.unlowered_decision(node) {
            let reason = "a decision in a parameter's type is not counted".to_string();
            module.skipped.push(Skip { line: Lines::of(text).line(span.start), kind: SkipKind::Criterion, reason });
        }
        module.links.declarations.append(&mut lowerer.static_variables);
        module.links.overlapping_fields.append(&mut lowerer.union_members);
        let (mut function, layout) = lowerer.finish(body);
        function.unmeasured = obstacle(unit, syntax, node, is_parallel).map(|reason| (SkipKind::Function, reason));
        if closing.writer == Writer::Source && function.head.text(text) != function.name {
            names.settle(source, &mut function, text);
        }
        module.functions.push(function);
        lowered[inclusion].layouts.push(layout);
    }
    for global in &syntax.globals {
        let mut origins = global.tokens.clone().filter_map(|it| unit.tokens[it].origin);
        let Some((inclusion, first)) = origins.next() else { continue };
        let span = origins
            .rfind(|it| it.0 == inclusion)
            .map_or(first.invocation, |it| first.invocation.cover(it.1.invocation));
        let (name, owner) =
            (unit.word(global.tokens.start).into(), if global.is_static { Owner::File } else { Owner::Program });
        lowered[inclusion].module.links.declarations.push(Declaration { name, span, class: None, owner });
    }
    for (token, message) in
        syntax.errors.iter().filter(|it| !syntax.functions.iter().any(|node| node.tokens.contains(&it.0)))
    {
        let Some((inclusion, origin)) = unit.tokens.get(*token).or(unit.tokens.last()).and_then(|it| it.origin) else {
            continue;
        };
        let line = Lines::of(&sources[unit.inclusions[inclusion]].text).line(origin.span.start);
        lowered[inclusion].stray_error.get_or_insert_with(|| Skip::file(line, message));
    }
    // An error outside a function can make libclang pass over the whole of it.
    for body in unit.bodies().filter(|body| !syntax.functions.iter().any(|it| it.tokens.contains(body))) {
        let Some((inclusion, origin)) = unit.tokens[body].origin else { continue };
        if let Lowered { module, stray_error: Some(error), .. } = &mut lowered[inclusion] {
            let line = Lines::of(&sources[unit.inclusions[inclusion]].text).line(origin.span.start);
            let reason = format!("this function is not measured: {UNREADABLE} ({})", error.reason);
            module.skipped.push(Skip { line, kind: SkipKind::Function, reason });
        }
    }
    lowered
}

/// Why a function can take no probes, if it can't.
fn obstacle(unit: &Preprocessed, syntax: &Syntax, function: &Node, is_parallel: bool) -> Option<String> {
    let extent = unit.extent(function.tokens.start, function.tokens.end);
    if let Some((_, message)) = syntax.errors.iter().find(|it| function.tokens.contains(&it.0)) {
        Some(format!("{UNREADABLE} ({message})"))
    } else if (function.tokens.start..function.name).any(|it| matches!(unit.word(it), "naked" | "__naked__")) {
        Some("a naked function can hold only assembly".to_string())
    } else if is_parallel && unit.parallel_pragmas.iter().any(|&it| extent.contains(it)) {
        Some("a probe would come between an OpenMP or OpenACC pragma and its statement".to_string())
    } else {
        None
    }
}

/// Names the functions whose names a macro makes, as in a file that is included several times as a template.
///
/// Functions with one name, place and shape are merged later. So the first takes the name as the source spells it, and
/// each with the same shape as an earlier one takes that one's name.
#[derive(Default)]
struct Names(FxHashMap<(usize, Span), Vec<(u64, String)>>);

impl Names {
    fn settle(&mut self, source: usize, function: &mut Function, text: &str) {
        let mut hasher = FxHasher::default();
        function
            .exprs()
            .for_each(|(_, it)| (std::mem::discriminant(&it.kind), it.span, it.may_throw).hash(&mut hasher));
        let (shape, known) = (hasher.finish(), self.0.entry((source, function.span)).or_default());
        let spelled = function.head.text(text);
        if known.is_empty() && !spelled.contains(['\n', '\r']) {
            function.name = spelled.to_string();
        }
        match known.iter().find(|it| it.0 == shape) {
            Some((_, name)) => function.name = name.clone(),
            None => known.push((shape, function.name.clone())),
        }
    }
}

struct Lowerer<'u> {
    unit: &'u Preprocessed,
    function: Function,
    /// The function's tokens, and the origin of each.
    tokens: Range<usize>,
    origins: Vec<Origin>,
    sites: Vec<(Span, Site)>,
    /// By the token that declares them.
    variables: FxHashMap<usize, VariableId>,
    static_variables: Vec<Declaration>,
    union_members: Vec<glasstest_model::Name>,
    breakables: Vec<Breakable>,
    /// The latest macro invocation that has been counted as a statement.
    counted_invocation: Option<Span>,
    /// Where the statement ends that gives the innermost `({ … })` its value.
    value_end: Option<usize>,
}

impl<'u> Lowerer<'u> {
    fn new(unit: &'u Preprocessed, node: &Node, inclusion: usize, closing: Origin) -> Self {
        // What another file brings into the function counts as a macro, written where the function's own text left off.
        let own = |token: usize| unit.tokens[token].origin.filter(|it| it.0 == inclusion).map(|it| it.1);
        let mut latest = node.tokens.clone().find_map(own).unwrap_or(closing);
        let origin = |token| {
            latest = own(token).unwrap_or(Origin { writer: Writer::ProjectMacro, ..latest });
            latest
        };
        let mut lowerer = Self {
            unit,
            function: Function::new(unit.word(node.name), "", Span::default(), Span::default()),
            tokens: node.tokens.clone(),
            origins: node.tokens.clone().map(origin).collect(),
            sites: Vec::new(),
            variables: FxHashMap::default(),
            static_variables: Vec::new(),
            union_members: Vec::new(),
            breakables: Vec::new(),
            counted_invocation: None,
            value_end: None,
        };
        (lowerer.function.span, lowerer.function.head) = (lowerer.span(&node.tokens), lowerer.origin(node.name).span);
        lowerer
    }

    fn definition(&mut self, node: &Node, body: &Node) {
        self.function.returns = node.ty.clone();
        for parameter in node.children.iter().filter(|it| it.kind == clang_sys::CXCursor_ParmDecl) {
            self.declare(parameter, Variable::parameter);
        }
        self.function.body = Some(self.statement(body));
    }

    /// The bounds of an array parameter are worked out before the body begins, where no probe can go.
    fn unlowered_decision(&self, node: &Node) -> Option<Span> {
        let parameters = node.children.iter().filter(|it| it.kind == clang_sys::CXCursor_ParmDecl);
        let mut tokens =
            parameters.flat_map(|it| &it.children).filter(|it| !it.is_constant).flat_map(|it| it.tokens.clone());
        tokens.find(|&it| matches!(self.unit.word(it), "?" | "&&" | "||")).map(|it| self.origin(it).span)
    }

    fn finish(self, body: &Node) -> (Function, Layout) {
        let returns_twice =
            self.tokens.map(|it| self.unit.word(it)).any(|it| it.ends_with("setjmp") || it == "getcontext");
        (
            self.function,
            Layout { body: self.unit.extent(body.tokens.start, body.tokens.end), sites: self.sites, returns_twice },
        )
    }

    fn declare(&mut self, node: &Node, make: fn(&str, Span) -> Variable) -> VariableId {
        let variable = make(self.unit.word(node.name), self.origin(node.name).span);
        let id = self.function.declare(Variable { declared_type: node.ty.clone(), ..variable });
        self.variables.insert(node.name, id);
        id
    }

    fn origin(&self, token: usize) -> Origin {
        self.origins[token.saturating_sub(self.tokens.start).min(self.origins.len() - 1)]
    }

    /// Decisions that a system header's macro makes are none of the project's.
    fn is_from_system(&self, token: usize) -> bool {
        self.origin(token).writer == Writer::SystemMacro
    }

    /// The least of the source that holds the tokens and cuts no invocation in two.
    fn span(&self, tokens: &Range<usize>) -> Span {
        let (first, last) = (self.origin(tokens.start), self.origin(tokens.end.saturating_sub(1)));
        match first.invocation == last.invocation {
            true => tokens.clone().map(|it| self.origin(it).span).fold(first.span, Span::cover),
            false => first.invocation.cover(last.invocation),
        }
    }

    /// Whether the tokens are all that some stretch of the source expands to.
    fn is_whole(&self, tokens: &Range<usize>) -> bool {
        let parts = |token: usize| self.origin(token.saturating_sub(1)).invocation != self.origin(token).invocation;
        parts(tokens.start) && parts(tokens.end)
    }

    fn site(&mut self, tokens: &Range<usize>, site: Site) {
        self.sites.push((self.unit.extent(tokens.start, tokens.end), site));
    }

    /// Adds a node that can neither crash nor call anything.
    fn add(&mut self, kind: Kind, tokens: &Range<usize>) -> ExprId {
        self.function.add_throwing(kind, self.span(tokens), false)
    }

    fn add_throwing(&mut self, kind: Kind, tokens: &Range<usize>, may_throw: bool) -> ExprId {
        self.function.add_throwing(kind, self.span(tokens), may_throw)
    }

    fn maybe(&mut self, body: ExprId) -> ExprId {
        self.function.add(Kind::Maybe { body, repeats: false }, self.function[body].span)
    }
}

/// Inclusions that lower alike are one unit, whatever flags and macros they came by.
pub fn fingerprint(module: &Module) -> u64 {
    use std::fmt::Write;
    use xxhash_rust::xxh3::Xxh3;

    struct Hasher(Xxh3);
    impl Write for Hasher {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.update(text.as_bytes());
            Ok(())
        }
    }
    let mut hasher = Hasher(Xxh3::new());
    write!(hasher, "{:?} {:?}", module.functions, module.skipped).ok();
    hasher.0.digest()
}
