//! A file's text as the editor has it, and places in it as the editor counts them.

use glasstest_model::{Lines, Span};
use serde::{Deserialize, Serialize};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a column counts.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

/// Both count from 0.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

pub struct Buffer {
    /// With no byte order mark, as sources are everywhere else.
    pub text: String,
    pub lines: Lines,
    encoding: Encoding,
    /// The width of the byte order mark, if the editor keeps one in its text.
    first_column: u32,
}

impl Buffer {
    pub fn new(mut text: String, encoding: Encoding) -> Self {
        let first_column = if text.starts_with(BYTE_ORDER_MARK) { encoding.width(text.remove(0)) } else { 0 };
        Self { lines: Lines::of(&text), text, encoding, first_column }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.lines.line(offset);
        let before = Span::new(self.lines.span(line).start, offset).text(&self.text);
        let width = match before.is_ascii() {
            true => before.len() as u32,
            false => before.chars().map(|it| self.encoding.width(it)).sum(),
        };
        Position { line: line - 1, character: width + if line == 1 { self.first_column } else { 0 } }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    /// A position past the end of its line is at the end.
    pub fn offset(&self, position: Position) -> u32 {
        let line = content(&self.text, &self.lines, position.line.saturating_add(1));
        let mut column = if position.line == 0 { self.first_column } else { 0 };
        let found = line.text(&self.text).char_indices().find(|it| {
            column += self.encoding.width(it.1);
            column > position.character
        });
        found.map_or(line.end, |it| line.start + it.0 as u32)
    }
}

/// A line without its line end.
pub fn content(text: &str, lines: &Lines, line: u32) -> Span {
    let span = lines.span(line);
    Span::new(span.start, span.start + span.text(text).trim_end_matches(['\r', '\n']).len() as u32)
}

/// As much of a span as is on its first line, so that a whole block isn't underlined.
pub fn on_first_line(span: Span, text: &str, lines: &Lines) -> Span {
    Span::new(span.start, span.end.min(content(text, lines, lines.line(span.start)).end).max(span.start))
}
