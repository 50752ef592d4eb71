//! A file's or function's source, as it was measured, with every gap under its line.

use std::io::{Result, Write};

use glasstest_criteria::{Gap, LineState};
use glasstest_model::Span;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, FAIR, GOOD, POOR, printable};
use crate::{FileReport, Report};

pub fn write(report: &Report, file: &FileReport, out: &mut dyn Write) -> Result<()> {
    let (lines, text) = (&file.result.lines, &file.stored.checklist.source.text);
    let (states, gaps) = (file.result.line_states(report.criteria), file.result.gaps(report.criteria));
    let digits = lines.count().to_string().len();
    let whole = [Span::new(0, text.len() as u32)];
    writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}✓ covered  ~ partial  ✗ missed{DIM:#}", printable(file.path()))?;
    for part in file.parts.as_deref().unwrap_or(&whole).iter().filter(|part| !part.is_empty()) {
        for number in lines.line(part.start)..=lines.line(part.end - 1) {
            let (style, mark) = match states.get(&number) {
                Some(LineState::Covered) => (GOOD, '✓'),
                Some(LineState::Partial) => (FAIR, '~'),
                Some(LineState::Missed) => (POOR, '✗'),
                None => (DIM, ' '),
            };
            let line = lines.span(number);
            writeln!(
                out,
                "{DIM}{number:>digits$}{DIM:#} {style}{mark}{style:#} {}",
                shown(line.text(text).trim_end())
            )?;
            let here = gaps[gaps.partition_point(|it| it.line < number)..].iter().take_while(|it| it.line == number);
            for gap in here {
                writeln!(
                    out,
                    "{:digits$}   {POOR}{}{POOR:#} {}",
                    "",
                    pointer(gap, line, text),
                    printable(&gap.message)
                )?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Carets under the part of the line that a gap is about.
fn pointer(gap: &Gap, line: Span, text: &str) -> String {
    let indent = shown(Span::new(line.start, gap.span.start).text(text)).width();
    let length = shown(Span::new(gap.span.start, gap.span.end.min(line.end)).text(text).trim_end()).width();
    " ".repeat(indent) + &"^".repeat(length.max(1))
}

fn shown(code: &str) -> String {
    printable(code).replace('\t', "    ")
}
