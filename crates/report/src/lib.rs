//! Text, HTML and exchange formats. They present the criteria's figures, and never work one out themselves.

pub mod annotations;
mod attribution;
mod audit;
mod baseline;
mod by_test;
mod exchange;
mod findings;
mod gates;
mod graph;
mod html;
mod json;
mod markdown;
mod mutation;
mod paths;
pub mod picture;
mod selection;
mod slices;
mod suspects;
mod text;

use std::io::Write;

use anyhow::{Result, bail};

pub use audit::notices;
pub use by_test::not_a_formula;
pub use exchange::sarif::uri as uri_path;
pub use findings::Findings;
pub use gates::Gate;
pub use graph::{Drawing, GraphFormat};
pub use html::Slicing;
pub use paths::{PathReport, PathsReport};
pub use selection::{FileReport, Report, Selection, Since, Target, check_measured, is_named, nearest};
pub use slices::SliceReport;
pub use suspects::{SuspectReport, spectrum};
pub use text::{counted, printable, summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Html,
    Markdown,
    Csv,
    Lcov,
    Cobertura,
    Jacoco,
    Sonar,
    Istanbul,
    Stryker,
    Sarif,
}

impl Format {
    pub const ALL: &[(&str, Format)] = &[
        ("text", Format::Text),
        ("json", Format::Json),
        ("html", Format::Html),
        ("markdown", Format::Markdown),
        ("csv", Format::Csv),
        ("lcov", Format::Lcov),
        ("cobertura", Format::Cobertura),
        ("jacoco", Format::Jacoco),
        ("sonar", Format::Sonar),
        ("istanbul", Format::Istanbul),
        ("stryker", Format::Stryker),
        ("sarif", Format::Sarif),
    ];
}

impl Report<'_> {
    /// Refuses a format that can't be written from these results, before any file is touched.
    pub fn check_format(&self, format: Format, by_test: bool) -> Result<()> {
        use Format::*;
        if by_test && matches!(format, Lcov | Cobertura | Jacoco | Sonar | Istanbul | Stryker | Sarif) {
            bail!("--by-test needs the format text, markdown, csv or json");
        }
        if format == Stryker && self.mutation.is_none() {
            bail!("this format lists mutants, and none were judged; run `glasstest mutate` first");
        }
        if self.results.runs.is_empty() && !matches!(format, Text | Json | Html | Markdown | Stryker | Sarif) {
            bail!("this format needs coverage, and none was measured; run `glasstest cover` first");
        }
        if matches!(format, Lcov | Cobertura | Jacoco | Sonar | Istanbul)
            && self.results.criteria.find("line").is_none()
        {
            bail!("this format lists lines, which were not measured; add `line` to the criteria of `glasstest cover`");
        }
        Ok(())
    }

    /// Text has terminal styles in it, for the stream to keep or strip.
    pub fn write(&self, format: Format, by_test: bool, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text if by_test => by_test::text(self, out)?,
            Format::Text => text::write(self, out)?,
            Format::Json => json::write(self, by_test, out)?,
            Format::Html => bail!("HTML goes to files, not to a stream"),
            Format::Markdown => markdown::write(self, by_test, out)?,
            Format::Csv => by_test::csv(self, by_test, out)?,
            Format::Lcov => exchange::lcov::write(self, out)?,
            Format::Cobertura => exchange::cobertura::write(self, out)?,
            Format::Jacoco => exchange::jacoco::write(self, out)?,
            Format::Sonar => exchange::sonar::write(self, out)?,
            Format::Istanbul => exchange::istanbul::write(self, out)?,
            Format::Stryker => {
                self.mutation.iter().try_for_each(|it| mutation::stryker::write(it, self.project, out))?
            }
            Format::Sarif => exchange::sarif::write(self, out)?,
        }
        Ok(out.flush()?)
    }

    /// Every mutant, whatever its verdict: as a line, or `in_full` as a diff with the reason.
    pub fn write_mutants(&self, in_full: bool, out: &mut dyn Write) -> std::io::Result<()> {
        self.mutation.iter().try_for_each(|report| match in_full {
            true => report
                .files
                .iter()
                .try_for_each(|file| file.mutants.iter().try_for_each(|it| mutation::text::show(file, it, out))),
            false => mutation::text::catalogue(report, out),
        })
    }

    /// Each missed gate and each loss against the baseline, with what would mend it.
    pub fn failures(&self) -> Vec<String> {
        let gates = self.gates.iter().filter(|it| !it.passed()).map(|it| it.describe());
        gates
            .chain(self.losses.iter().flat_map(|it| it.describe()))
            .map(|it| it.split("\n  ").map(text::printable).collect::<Vec<_>>().join("\n  "))
            .collect()
    }
}
