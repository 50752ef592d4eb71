//! Writes a design in each format.

mod json;
mod tables;

use std::io::Write;

use anyhow::Result;
use glasstest_report::{counted, printable};

use crate::options::Format;
use crate::{Design, Options};

/// Of each kind of message. JSON has them all.
const MOST_LISTED: usize = 25;

impl Design {
    pub fn write(&self, options: &Options, out: &mut dyn Write) -> Result<()> {
        if options.statistics {
            self.measures.iter().try_for_each(|it| writeln!(out, "{}: {}", it.kind, it.total))?;
            writeln!(out, "tests: {}", self.suite.tests.len())?;
            return Ok(out.flush()?);
        }
        match options.format {
            Format::Tsv => tables::tsv(&self.suite.table(), out)?,
            Format::Csv => tables::csv(&self.suite.table(), out)?,
            Format::Markdown => tables::markdown(&self.suite.table(), out)?,
            Format::Json => json::write(self, options.measure.is_some(), out)?,
        }
        Ok(out.flush()?)
    }

    /// For standard error: the findings, and what the existing tests miss.
    pub fn notices(&self) -> Vec<String> {
        let mut lines = shortened(self.findings.iter().map(|it| format!("warning: {}: {}", it.place, it.message)));
        for measure in self.measures.iter().filter(|it| !it.missing.is_empty()) {
            let (missing, total) = (measure.missing.len(), measure.total);
            let list = shortened(measure.missing.iter().cloned()).join("\n  ");
            lines.push(format!("the tests miss {missing} of {total} {}:\n  {list}", measure.kind));
        }
        lines
    }

    pub fn summary(&self, options: &Options) -> String {
        let totals = crate::suite::listed(self.measures.iter().map(|it| format!("{} {}", it.total, it.kind)));
        let tests = counted(self.suite.tests.len(), "test", "tests");
        let seed = options.randomize.map(|it| format!("; repeat it with --randomize {it}")).unwrap_or_default();
        format!("{tests}{} for {totals}{seed}", if options.measure.is_some() { " to add" } else { "" })
    }
}

fn shortened(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = lines.len().saturating_sub(MOST_LISTED);
    let rest = (more > 0).then(|| format!("and {more} more, which --format json lists"));
    lines.take(MOST_LISTED).map(|it| printable(&it)).chain(rest).collect()
}
