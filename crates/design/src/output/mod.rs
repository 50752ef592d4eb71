//! Writes a design in each format.

pub mod calls;
pub mod drawing;
pub mod json;
mod tables;

use std::io::Write;

use anyhow::{Result, bail};
use glasstest_report::{counted, picture, printable};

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
        match options.format() {
            Format::Source => bail!("tests are written from `Design::calls`"),
            Format::Tsv => tables::tsv(&self.suite.table(), out)?,
            Format::Csv => tables::csv(&self.suite.table(), out)?,
            Format::Markdown => tables::markdown(&self.suite.table(), out)?,
            Format::Svg if self.pictures.is_empty() => picture::write(&[drawing::table(&self.suite.table())?], out)?,
            Format::Svg => picture::write(&self.pictures, out)?,
            Format::Json => json::write(self, options.measure.is_some(), out)?,
        }
        Ok(out.flush()?)
    }

    /// For standard error: the findings, what the existing tests miss, and any failure.
    pub fn notices(&self) -> Vec<String> {
        let mut lines = shortened(self.findings.iter().map(|it| format!("warning: {}: {}", it.place, it.message)));
        for measure in self.measures.iter().filter(|it| !it.missing.is_empty()) {
            let (missing, total) = (measure.missing.len(), measure.total);
            let list = shortened(measure.missing.iter().cloned()).join("\n  ");
            lines.push(format!("the tests miss {missing} of {total} {}:\n  {list}", measure.kind));
        }
        lines.extend(self.failure.iter().map(|it| printable(&format!("failed: {}: {}", it.place, it.message))));
        lines
    }

    /// A failure speaks for itself.
    pub fn summary(&self, options: &Options) -> Option<String> {
        let totals =
            crate::suite::listed(self.measures.iter().map(|it| counted(it.total, &singular(it.kind), it.kind)));
        let extent = self.extent.clone().unwrap_or_else(|| counted(self.suite.tests.len(), "test", "tests"));
        let added = if options.measure.is_some() { " to add" } else { "" };
        let passed = if options.adapter.is_empty() { "" } else { ": all passed" };
        let seed = options.randomize.map(|it| format!("; repeat it with --randomize {it}")).unwrap_or_default();
        self.failure.is_none().then(|| format!("{extent}{added} for {totals}{passed}{seed}"))
    }
}

fn singular(kind: &str) -> String {
    let endings = [("ies", "y"), ("sses", "ss"), ("s", "")];
    endings.iter().find_map(|(plural, one)| Some(format!("{}{one}", kind.strip_suffix(plural)?))).unwrap_or_default()
}

fn shortened(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = lines.len().saturating_sub(MOST_LISTED);
    let rest = (more > 0).then(|| format!("and {more} more, which --format json lists"));
    lines.take(MOST_LISTED).map(|it| printable(&it)).chain(rest).collect()
}
