//! The table that takes places in the text with probes back to the original.

use std::fmt::Write;

use glasstest_model::{Lines, Span};

const ANCHOR: &str = " # at ";

/// Ends a line of probes that is to count as standing at `offset`, so that a tracer sees no line that didn't run.
pub fn anchor(offset: u32) -> String {
    format!("{ANCHOR}{offset} ")
}

fn anchor_in(inserted: &str) -> Option<u32> {
    inserted.split_once(ANCHOR)?.1.trim_end().parse().ok()
}

/// Has a row for each line of `instrumented`: its original line and, if it was changed, three numbers for each stretch
/// that was kept: its column, its original column and its length. Columns count bytes, as in Python's syntax trees.
/// `kept` holds each span of `original` that was copied, with its offset in `instrumented`.
pub fn table(original: &str, instrumented: &str, kept: &[(Span, u32)]) -> String {
    let (old_lines, new_lines) = (Lines::of(original), Lines::of(instrumented));
    let mut table = String::new();
    // The first piece that doesn't end before the line begins.
    let mut next = 0;
    for line in (1..=new_lines.count()).map(|line| new_lines.span(line)) {
        while kept.get(next).is_some_and(|(span, offset)| offset + span.len() <= line.start) {
            next += 1;
        }
        let on_line = kept[next..].iter().take_while(|piece| piece.1 < line.end).map(|&(span, offset)| {
            let start = offset.max(line.start);
            [start - line.start, span.start + start - offset, (offset + span.len()).min(line.end) - start]
        });
        let mut stretches: Vec<[u32; 3]> = on_line.collect();
        let inserted = Span::new(line.start, stretches.first().map_or(line.end, |first| line.start + first[0]));
        if let Some(anchor) = anchor_in(inserted.text(instrumented)) {
            stretches = vec![[0, anchor, 0]];
        } else if !inserted.is_empty() {
            stretches.insert(0, [0, kept[..next].last().map_or(0, |previous| previous.0.end), 0]);
        }
        let old_line = old_lines.line(stretches[0][1]);
        let old_start = old_lines.span(old_line).start;
        write!(table, "{old_line}").ok();
        if stretches != [[0, old_start, line.len()]] {
            for [column, offset, length] in stretches {
                write!(table, " {column} {} {length}", offset - old_start).ok();
            }
        }
        table.push('\n');
    }
    table
}
