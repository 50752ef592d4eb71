//! Follows one inclusion of a source file through the preprocessor's output.
//!
//! Between two directives the source is a *run*, which is compiled whole or not at all. The output's line numbers show
//! which runs were. Within one, the source is expanded step by step and matched against the output; where they differ,
//! the rest of the line is put down to a macro and the next line starts afresh.

use std::ops::Range;

use glasstest_model::{Lines, Span};

use super::macros::{Macros, Piece};
use super::{Origin, Writer};
use crate::lexer::{Lexeme, Lexer};

pub struct Aligner<'t> {
    pieces: Vec<Piece<'t>>,
    /// Each piece's line, as `#line` has the compiler number it.
    lines: Vec<u32>,
    /// Those not yet left, last first.
    runs: Vec<Range<usize>>,
    /// The pieces of the latest step.
    step: Range<usize>,
    /// What that step has still to print, last first.
    expected: Vec<Piece<'t>>,
    /// The line on which the output stopped matching, and the source's part of that line.
    lost: Option<(u32, Span)>,
}

impl<'t> Aligner<'t> {
    pub fn new(text: &'t str) -> Self {
        let (mut pieces, mut lines, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        let (numbering, mut shift, mut start) = (Lines::of(text), 0_u32, 0);
        for token in Lexer::new(text).filter(|it| it.kind != Lexeme::Comment) {
            if token.kind == Lexeme::Directive {
                runs.push(std::mem::replace(&mut start, pieces.len())..pieces.len());
                if let Some(next) = renumbering(token.span.text(text)) {
                    shift = next.wrapping_sub(numbering.line(token.span.end) + 1);
                }
            } else {
                pieces.push(Piece::new(token.span.text(text), token.kind, token.span, Writer::Source));
                lines.push(numbering.line(token.span.start).wrapping_add(shift));
            }
        }
        runs.push(start..pieces.len());
        runs.retain(|run| !run.is_empty());
        runs.reverse();
        Self { pieces, lines, runs, step: 0..0, expected: Vec::new(), lost: None }
    }

    /// Finds the origin of the next token that the preprocessor printed.
    pub fn place(&mut self, text: &str, kind: Lexeme, line: u32, macros: &Macros<'t>) -> Origin {
        if self.lost.is_none_or(|lost| lost.0 != line) {
            self.seek(line);
            match self.next_expected(macros) {
                Some(piece) if matches(&piece, text, kind) => {
                    let step = self.pieces[self.step.start].span.cover(self.pieces[self.step.end - 1].span);
                    return Origin { span: piece.span, invocation: step, writer: piece.writer };
                }
                _ => self.lose(line),
            }
        }
        let span = self.lost.unwrap_or_default().1;
        Origin { span, invocation: span, writer: Writer::ProjectMacro }
    }

    /// Moves on to the run that holds `line`, and after a mismatch to that line itself.
    fn seek(&mut self, line: u32) {
        let has_more = |run: &Range<usize>| self.step.end < run.end || !self.expected.is_empty();
        let holds = |run: &Range<usize>| (self.lines[run.start]..=self.lines[run.end - 1]).contains(&line);
        let Some(index) = self.runs.iter().rposition(|run| holds(run) && has_more(run)) else { return };
        self.runs.truncate(index + 1);
        let run = self.runs[index].clone();
        if self.step.end <= run.start {
            self.step = run.start..run.start;
            self.expected.clear();
        } else if self.lost.is_some() {
            let next = (self.step.end..run.end).find(|&it| self.lines[it] >= line).unwrap_or(run.end);
            self.step = next..next;
        }
        self.lost = None;
    }

    fn next_expected(&mut self, macros: &Macros<'t>) -> Option<Piece<'t>> {
        while self.expected.is_empty() && self.step.end < self.runs.last()?.end {
            let (pieces, taken) = macros.expand_first(&self.pieces[self.step.end..]);
            self.step = self.step.end..self.step.end + taken;
            self.expected.extend(pieces.into_iter().rev());
        }
        self.expected.pop()
    }

    fn lose(&mut self, line: u32) {
        let first = self.step.start;
        let on_line = (first..self.pieces.len()).take_while(|&it| self.lines[it] == self.lines[first]);
        let span = on_line.map(|it| self.pieces[it].span).reduce(Span::cover);
        self.lost = Some((line, span.or(self.pieces.last().map(|it| it.span)).unwrap_or_default()));
        self.step = first..first;
        self.expected.clear();
    }
}

/// Only the compiler knows the text of `__LINE__` and its like, and so of names and strings made from them.
fn matches(expected: &Piece, text: &str, kind: Lexeme) -> bool {
    let is_computed = expected.writer != Writer::Source || expected.text.starts_with("__");
    expected.text == text
        || expected.kind == Lexeme::Quoted && kind == Lexeme::Quoted
        || is_computed && expected.kind != Lexeme::Punctuator && kind != Lexeme::Punctuator
}

/// The number that `#line 7` or `# 7` gives the next line.
fn renumbering(directive: &str) -> Option<u32> {
    directive[1..].split_whitespace().take(2).find(|it| *it != "line")?.parse().ok()
}
