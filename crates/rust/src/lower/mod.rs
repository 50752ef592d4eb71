//! Lowers Rust syntax to the model, noting as it goes where probes can be written.

mod control;
mod details;
mod expressions;
mod items;
mod macros;
mod names;
mod statements;
pub mod types;

use glasstest_model::{ExprId, Function, FunctionId, Kind, Lines, Module, Point, Skip, SkipKind, Span};
use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{Edition, SourceFile, SyntaxKind, SyntaxNode, TextRange};
use rustc_hash::FxHashSet;

use crate::cfg::{Cfg, Standing};
use crate::site::{Site, Spot};
use crate::syntax;
use names::Binding;

pub struct Lowered {
    pub module: Module,
    /// Each comes after those inside it.
    pub sites: Vec<(FunctionId, Site)>,
    /// The code that `cfg` leaves out of this build. Another build of the same run may have it.
    pub left_out: Vec<Skip>,
    /// Where each starts.
    pub macro_calls: Vec<u32>,
}

/// With no build at hand.
pub fn lower_alone(text: &str) -> Result<Lowered, Skip> {
    let (file, edition) = syntax::parse(text, None)?;
    Ok(lower(text, &file, edition, &Cfg::default()))
}

pub fn lower(text: &str, file: &SourceFile, edition: Edition, cfg: &Cfg) -> Lowered {
    let root = file.syntax();
    let own_macros = root.descendants().filter_map(ast::MacroRules::cast).filter_map(|it| it.name());
    let mut lowerer = Lowerer {
        text,
        lines: Lines::of(text),
        edition,
        cfg,
        own_macros: own_macros.map(|name| syntax::plain_name(name.text()).to_string()).collect(),
        droppable: text
            .split("Drop for ")
            .skip(1)
            .filter_map(|it| it.split(|it: char| !it.is_alphanumeric()).next())
            .collect(),
        shift: 0,
        scope: Vec::new(),
        class: None,
        frames: Vec::new(),
        lowered: Lowered {
            module: Module::default(),
            sites: Vec::new(),
            left_out: Vec::new(),
            macro_calls: Vec::new(),
        },
    };
    let comments = syntax::tokens(root).filter(|token| token.kind() == SyntaxKind::COMMENT);
    lowerer.lowered.module.comments = comments.map(|token| syntax::span_of(token.text_range())).collect();
    if lowerer.is_built(root) {
        lowerer.items_in(root);
    }
    lowerer.lowered
}

struct Lowerer<'a> {
    text: &'a str,
    lines: Lines,
    edition: Edition,
    cfg: &'a Cfg,
    /// The macros that this file defines, which hide the standard ones.
    own_macros: FxHashSet<String>,
    /// The types to which this file gives a destructor.
    droppable: FxHashSet<&'a str>,
    /// What to add to offsets in the tree being lowered. A macro's arguments are parsed as a tree of their own.
    shift: u32,
    /// The names of the enclosing modules, types and functions.
    scope: Vec<String>,
    /// The `impl` or trait whose items are being lowered: its type's name, and its span.
    class: Option<(String, Span)>,
    /// The functions being lowered, innermost last.
    frames: Vec<Frame>,
    lowered: Lowered,
}

struct Frame {
    id: FunctionId,
    /// Whether it sees the variables of the frame before it.
    captures: bool,
    /// The variables in scope, latest last.
    bindings: Vec<Binding>,
    /// How many of them were in scope at the outermost open loop or labelled block.
    outside_loops: Option<usize>,
    /// How many macros of unknown effect it has called so far.
    unknown_macros: usize,
}

impl Lowerer<'_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("expressions are lowered only within a function")
    }

    fn function(&mut self) -> &mut Function {
        let id = self.frame().id;
        &mut self.lowered.module.functions[id.index()]
    }

    /// Adds a node that always completes.
    fn add(&mut self, kind: Kind, span: Span) -> ExprId {
        self.add_throwing(kind, span, false)
    }

    fn add_throwing(&mut self, kind: Kind, span: Span, may_throw: bool) -> ExprId {
        self.function().add_throwing(kind, span, may_throw)
    }

    fn site(&mut self, site: Site) {
        let function = self.frame().id;
        self.lowered.sites.push((function, site));
    }

    fn spot(&mut self, point: Point, spot: Spot) {
        self.site(Site::At(point, spot));
    }

    fn skip(&mut self, span: Span, kind: SkipKind, reason: String) {
        self.lowered.module.skipped.push(Skip { line: self.lines.line(span.start), kind, reason });
    }

    fn shifted(&self, range: TextRange) -> Span {
        let span = syntax::span_of(range);
        Span::new(span.start + self.shift, span.end + self.shift)
    }

    /// A node's span, without the comments and attributes in front of it.
    fn span(&self, node: &impl AstNode) -> Span {
        let whole = self.shifted(node.syntax().text_range());
        if !self.is_decorated(node.syntax()) {
            return whole;
        }
        let outer = syntax::attributes(node.syntax()).into_iter().filter(|it| it.kind().is_outer());
        let after = outer.map(|it| it.syntax().text_range().end()).max().unwrap_or_default();
        let first = syntax::code_tokens(node.syntax()).find(|token| token.text_range().start() >= after);
        first.map_or(whole, |token| Span::new(self.shifted(token.text_range()).start, whole.end))
    }

    fn is_decorated(&self, node: &SyntaxNode) -> bool {
        self.shifted(node.text_range()).text(self.text).starts_with(['#', '/'])
    }

    /// Whether the node is source in this build. One that is left out is listed.
    fn is_built(&mut self, node: &SyntaxNode) -> bool {
        let can_have_inner = matches!(node.kind(), SyntaxKind::SOURCE_FILE | SyntaxKind::MODULE | SyntaxKind::IMPL);
        if !can_have_inner && !self.is_decorated(node) {
            return true;
        }
        let standing = self.cfg.standing(node);
        let holds_code = !ast::Item::can_cast(node.kind()) && node.kind() != SyntaxKind::SOURCE_FILE
            || node.descendants().any(|it| it.kind() == SyntaxKind::BLOCK_EXPR);
        if let (Standing::LeftOut(cause), true) = (&standing, holds_code) {
            let start = syntax::code_tokens(node).next().map_or(node.text_range(), |token| token.text_range());
            self.lowered.left_out.push(left_out(self.lines.line(self.shifted(start).start), cause));
        }
        standing == Standing::Built
    }
}

pub fn left_out(line: u32, cause: &str) -> Skip {
    Skip { line, kind: SkipKind::CompileTime, reason: format!("{cause} leaves this code out of the build") }
}
