//! Takes out of the text what a selection leaves out.

use glasstest_model::{Edits, ExprId, Function, Kind, Literal, Span};
use rustc_hash::FxHashMap;

use super::{Rewritten, Selection};
use crate::analysis::Piece;
use crate::body::{Body, PartId};
use crate::program::RoutineId;
use crate::spelling::{first_word, words};

/// A statement with its decorators.
pub fn extent(function: &Function, statement: ExprId) -> Span {
    match function[statement].kind {
        Kind::Statement { body, .. } if function[body].span.end == function[statement].span.end => {
            function[statement].span.cover(function[body].span)
        }
        _ => function[statement].span,
    }
}

pub fn is_handler(function: &Function, label: Span) -> bool {
    function
        .exprs()
        .any(|it| matches!(&it.1.kind, Kind::Try(details) if details.handlers.iter().any(|it| it.label == label)))
}

/// Where a statement stands.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    InBlock,
    /// The only one left of a block that must have one.
    Last,
    /// An `else if`.
    Otherwise,
    Alone,
}

struct Pruner<'p> {
    selection: &'p Selection<'p>,
    routine: RoutineId,
    function: &'p Function,
    text: &'p str,
    parts: FxHashMap<ExprId, PartId>,
    cuts: &'p mut Vec<(Span, String)>,
}

impl Selection<'_> {
    /// Also notes the words of the code that is left.
    pub(super) fn rewrite(&mut self) -> Vec<Rewritten> {
        let program = self.system.analysis.program;
        let mut files = Vec::new();
        for (index, file) in program.files.iter().enumerate() {
            let (text, mut cuts) = (file.source.text.as_str(), Vec::new());
            for routine in program.routines_in(index) {
                let function = program[routine].function;
                if self.is_deleted(routine) {
                    cuts.push((whole_lines(text, with_comments(file, function.span)), String::new()));
                } else if let Some(body) = function.body.filter(|_| self.is_present(routine)) {
                    let parts = self
                        .body(routine)
                        .parts
                        .iter()
                        .enumerate()
                        .filter_map(|it| Some((it.1.expr?, PartId::new(it.0))))
                        .collect();
                    Pruner { selection: self, routine, function, text, parts, cuts: &mut cuts }.prune(
                        body,
                        Position::Alone,
                        None,
                    );
                }
            }
            let is_text = |it: &&glasstest_model::Expr| matches!(it.kind, Kind::Literal(Literal::Text(_)));
            let strings = file.module.functions.iter().flat_map(|it| it.exprs().map(|it| it.1).filter(is_text));
            let silent =
                strings.map(|it| it.span).chain(file.module.comments.iter().copied()).map(|it| (it, " ".to_string()));
            let code = cut(text, cuts.iter().cloned().chain(silent).collect());
            self.words[index].extend(words(&code).map(String::from));
            let is_in_slice = program.routines_in(index).any(|it| self.has(it, Body::HEAD))
                || (0..file.module.links.declarations.len())
                    .any(|it| self.kept.contains(&Piece::Declaration(index, it)));
            files.push(Rewritten { text: cut(text, cuts), is_in_slice });
        }
        files
    }
}

/// A cut that begins inside another is passed over.
fn cut(text: &str, mut cuts: Vec<(Span, String)>) -> String {
    cuts.sort_by_key(|it| (it.0.start, std::cmp::Reverse(it.0.end)));
    let (mut edits, mut done) = (Edits::default(), 0);
    for (span, replacement) in cuts {
        if span.start >= done {
            edits.replace(span, replacement);
            done = span.end;
        }
    }
    edits.apply(text)
}

/// With the comments that stand directly above it.
fn with_comments(file: &crate::File, mut span: Span) -> Span {
    let (text, comments) = (&file.source.text, &file.module.comments);
    for comment in comments[..comments.partition_point(|it| it.start < span.start)].iter().rev() {
        let between = Span::new(comment.end, span.start).text(text);
        if !between.trim().is_empty() || between.matches('\n').count() > 1 || line_start(text, comment.start).is_none()
        {
            break;
        }
        span.start = comment.start;
    }
    span
}

/// None unless only spaces come before the offset on its line.
fn line_start(text: &str, offset: u32) -> Option<u32> {
    let before = text[..offset as usize].trim_end_matches([' ', '\t', '\x0c']);
    (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(before.len() as u32)
}

/// The span's lines, if it has them to itself but for a comment.
fn own_lines(text: &str, span: Span) -> Option<Span> {
    let rest = &text[span.end as usize..];
    let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
    let after = line.trim_start_matches([' ', '\t', ';']);
    let ending = if rest[line.len()..].starts_with("\r\n") { 2 } else { usize::from(line.len() < rest.len()) };
    let is_alone = after.is_empty() || after.starts_with('#') || after.starts_with("//");
    Some(Span::new(line_start(text, span.start).filter(|_| is_alone)?, span.end + (line.len() + ending) as u32))
}

fn whole_lines(text: &str, span: Span) -> Span {
    own_lines(text, span).unwrap_or(span)
}

impl Pruner<'_> {
    /// `around` is the span of the `try` that this is directly in.
    fn is_dropped(&self, expr: ExprId, around: Option<Span>) -> bool {
        let span = self.function[expr].span;
        match self.function[expr].kind {
            Kind::Statement { .. } => self.parts.get(&expr).is_none_or(|&it| !self.selection.has(self.routine, it)),
            Kind::Try(_) => {
                around != Some(span)
                    && first_word(span.text(self.text)) == "try"
                    && !self.selection.keeps_any_in(self.routine, span)
            }
            _ => false,
        }
    }

    fn prune(&mut self, expr: ExprId, position: Position, around: Option<Span>) {
        let (span, layout) = (self.function[expr].span, &self.selection.system.analysis.program.conventions.layout);
        if self.is_dropped(expr, around) {
            return self.remove(extent(self.function, expr), position);
        }
        match &self.function[expr].kind {
            Kind::Statement { .. }
                if !self.selection.closed.contains(&Piece::Part(self.routine, self.parts[&expr])) =>
            {
                let stand_in = self.selection.stand_in(self.routine, self.parts[&expr]).unwrap_or_default();
                let is_arm = self.text[..span.start as usize].trim_end().ends_with("=>");
                self.cuts.push((span, if is_arm { format!("{{ {stand_in} }}") } else { stand_in.to_string() }));
            }
            Kind::Block(parts) => {
                let is_whole_file = self.function.body == Some(expr)
                    && self.selection.system.analysis.program[self.routine].is_top_level();
                let is_emptied = layout.blocks_need_a_statement
                    && !is_whole_file
                    && parts.iter().all(|&it| self.is_dropped(it, around));
                for (index, &part) in parts.iter().enumerate() {
                    self.prune(part, if is_emptied && index == 0 { Position::Last } else { Position::InBlock }, around);
                }
            }
            Kind::If { test, then, otherwise } => {
                [*test, *then].into_iter().for_each(|it| self.prune(it, Position::Alone, None));
                otherwise.iter().for_each(|&it| self.prune(it, Position::Otherwise, None));
            }
            kind => {
                let around = matches!(kind, Kind::Try(_)).then_some(span);
                kind.children().into_iter().for_each(|it| self.prune(it, Position::Alone, around));
            }
        }
    }

    fn remove(&mut self, span: Span, position: Position) {
        let layout = &self.selection.system.analysis.program.conventions.layout;
        let lines = own_lines(self.text, span);
        let can_vanish = match layout.blocks_need_a_statement {
            true => position != Position::Last && lines.is_some(),
            // A label, an attribute or an arrow needs something after it.
            false => {
                position == Position::InBlock && !self.text[..span.start as usize].trim_end().ends_with([':', ']', '>'])
            }
        };
        self.cuts.push(if can_vanish {
            (lines.unwrap_or(span), String::new())
        } else {
            (span, layout.empty_statement.to_string())
        });
    }
}
