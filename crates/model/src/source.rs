//! Source text and places in it.

use serde::{Deserialize, Serialize};

/// A decoded source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Relative to the project, with `/`.
    pub path: String,
    /// Without a byte order mark; line ends are as in the file.
    pub text: String,
}

/// A range of bytes in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end }
    }

    pub fn at(offset: u32) -> Self {
        Self::new(offset, offset)
    }

    pub fn len(self) -> u32 {
        self.end.saturating_sub(self.start)
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }

    pub fn encloses(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// The smallest span that holds both.
    pub fn cover(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// The text under the span, or nothing if the span is not in `text`.
    pub fn text(self, text: &str) -> &str {
        text.get(self.start as usize..self.end as usize).unwrap_or("")
    }
}

/// Converts byte offsets to lines, which count from 1 and end at LF, CRLF or a lone CR.
#[derive(Clone, Debug)]
pub struct Lines {
    starts: Vec<u32>,
    length: u32,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
            .map(|at| at as u32 + 1);
        Self { starts: std::iter::once(0).chain(ends).collect(), length: bytes.len() as u32 }
    }

    pub fn line(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    /// The number of lines; a final line end starts no new one.
    pub fn count(&self) -> u32 {
        self.starts.partition_point(|&start| start < self.length) as u32
    }

    /// The line with its line end. Lines past the last are empty.
    pub fn span(&self, line: u32) -> Span {
        let start = |line: u32| self.starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.length);
        Span::new(start(line), start(line.saturating_add(1)))
    }
}

/// Whether it can be part of a name in every language.
pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names, keywords and numbers in a text, in order.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_in_word(it)).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_counts_once() {
        let text = "a\r\nb\rc\nd";
        let lines = Lines::of(text);
        assert_eq!([0, 2, 3, 5, 7].map(|offset| lines.line(offset)), [1, 1, 2, 3, 4]);
        assert_eq!(lines.span(1).text(text), "a\r\n");
        assert_eq!((lines.count(), Lines::of("a\n").count(), Lines::of("").count()), (4, 1, 0));
    }
}
