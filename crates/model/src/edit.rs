//! Changes to source text that nest as the syntax does.

use std::cmp::Reverse;

use crate::Span;

/// Text to put around, or in place of, spans of one source text.
///
/// Where edits meet at one offset, those that end there come first, inner before outer, and then those that start
/// there, outer before inner. Of two edits on the same span, the one made first is the outer.
#[derive(Debug, Default)]
pub struct Edits {
    pieces: Vec<Piece>,
}

#[derive(Debug)]
struct Piece {
    at: u32,
    place: Place,
    /// Where the source resumes.
    resume: u32,
    text: String,
}

/// The order of pieces at one offset: a span's length, then the order in which edits were made.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Closing(u32, Reverse<usize>),
    Between(usize),
    Opening(Reverse<u32>, usize),
    Replacing(usize),
}

impl Edits {
    pub fn wrap(&mut self, span: Span, before: impl Into<String>, after: impl Into<String>) {
        if span.is_empty() {
            return self.insert(span.start, before.into() + &after.into());
        }
        let order = self.pieces.len();
        self.push(span.start, Place::Opening(Reverse(span.len()), order), span.start, before.into());
        self.push(span.end, Place::Closing(span.len(), Reverse(order)), span.end, after.into());
    }

    /// Inserts between the edits that end at `at` and those that start there.
    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.push(at, Place::Between(self.pieces.len()), at, text.into());
    }

    /// Replaces a span that no other edit lies inside.
    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.push(span.start, Place::Replacing(self.pieces.len()), span.end, text.into());
    }

    fn push(&mut self, at: u32, place: Place, resume: u32, text: String) {
        if !text.is_empty() || resume > at {
            self.pieces.push(Piece { at, place, resume, text });
        }
    }

    pub fn apply(self, source: &str) -> String {
        self.apply_mapped(source, |_, _| {})
    }

    /// Applies the edits, calling `kept` with each span of `source` that is copied and its offset in the result.
    pub fn apply_mapped(mut self, source: &str, mut kept: impl FnMut(Span, u32)) -> String {
        self.pieces.sort_by(|a, b| (a.at, &a.place).cmp(&(b.at, &b.place)));
        let mut result =
            String::with_capacity(source.len() + self.pieces.iter().map(|it| it.text.len()).sum::<usize>());
        let mut copied = 0;
        let mut copy = |result: &mut String, span: Span| {
            if !span.is_empty() {
                kept(span, result.len() as u32);
                result.push_str(span.text(source));
            }
        };
        for piece in &self.pieces {
            copy(&mut result, Span::new(copied, piece.at));
            result.push_str(&piece.text);
            copied = copied.max(piece.resume);
        }
        copy(&mut result, Span::new(copied, source.len() as u32));
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_nest_whatever_order_they_are_made_in() {
        let mut edits = Edits::default();
        edits.wrap(Span::new(0, 1), "(", ")");
        edits.wrap(Span::new(0, 2), "[", "]");
        edits.wrap(Span::new(0, 2), "{", "}");
        edits.wrap(Span::new(1, 2), "<", ">");
        edits.insert(1, ",");
        edits.replace(Span::new(1, 2), "B");
        assert_eq!(edits.apply("abc"), "[{(a),<B>}]c");
    }
}
