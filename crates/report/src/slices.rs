//! Slices, as text and JSON.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use glasstest_model::{Lines, Source};
use serde_json::json;

use crate::text::{BOLD, DIM, counted, printable};

pub struct SliceReport<'r> {
    /// What kind of slice it is, and of what.
    pub title: String,
    /// The path and line that it is for.
    pub criterion: (&'r str, u32),
    /// By path.
    pub files: Vec<(&'r Source, BTreeSet<u32>)>,
}

impl SliceReport<'_> {
    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        let total = counted(self.files.iter().map(|it| it.1.len()).sum(), "line", "lines");
        writeln!(out, "{}: {total} in {}", printable(&self.title), counted(self.files.len(), "file", "files"))?;
        for (source, numbers) in &self.files {
            let (lines, digits) = (Lines::of(&source.text), numbers.last().map_or(0, |it| it.to_string().len()));
            writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&source.path))?;
            for &number in numbers {
                let mark = if self.criterion == (&source.path, number) { '▶' } else { ' ' };
                let code = printable(&lines.span(number).text(&source.text).trim_end().replace('\t', "    "));
                writeln!(out, "{mark} {DIM}{number:>digits$}{DIM:#}  {code}")?;
            }
        }
        Ok(out.flush()?)
    }

    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        let files: Vec<_> =
            self.files.iter().map(|(source, lines)| json!({"path": source.path, "lines": lines})).collect();
        writeln!(out, "{}", json!({"files": files}))?;
        Ok(out.flush()?)
    }
}
