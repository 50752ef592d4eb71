//! Finds the lines of an earlier text in a buffer. Line ends don't count, as editors change them unasked.

use std::time::{Duration, Instant};

use glasstest_model::{Lines, Span};
use similar::{Algorithm, DiffOp};

use crate::buffer::{Buffer, content};

/// Past this, the comparison of two very different texts settles for fewer matching lines.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Alignment<'a> {
    pub earlier: Lines,
    buffer: &'a Buffer,
    /// For each earlier line, which run of unchanged lines it is in, and its number now.
    places: Vec<Option<(usize, u32)>>,
    pub is_same: bool,
}

impl<'a> Alignment<'a> {
    pub fn new(text: &str, buffer: &'a Buffer) -> Self {
        let earlier = Lines::of(text);
        let (old, new) = (contents(text, &earlier), contents(&buffer.text, &buffer.lines));
        let mut places = vec![None; old.len()];
        let deadline = Some(Instant::now() + PATIENCE);
        let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
        for (run, step) in steps.into_iter().enumerate() {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                (0..len).for_each(|it| places[old_index + it] = Some((run, (new_index + it) as u32 + 1)));
            }
        }
        Self { earlier, buffer, places, is_same: old == new }
    }

    /// Where a span is now. None if any of its lines has changed, or others have come between them.
    pub fn carry(&self, span: Span) -> Option<Span> {
        let carry_from = |line: u32, offset: u32| {
            let (run, now) = (*self.places.get(line as usize - 1)?)?;
            let now = content(&self.buffer.text, &self.buffer.lines, now);
            Some((run, (now.start + offset - self.earlier.span(line).start).min(now.end)))
        };
        let start = carry_from(self.earlier.line(span.start), span.start)?;
        let end = carry_from(self.earlier.line(span.end.saturating_sub(1).max(span.start)), span.end)?;
        (start.0 == end.0).then_some(Span::new(start.1, end.1))
    }
}

fn contents<'t>(text: &'t str, lines: &Lines) -> Vec<&'t str> {
    (1..=lines.count()).map(|line| content(text, lines, line).text(text)).collect()
}
