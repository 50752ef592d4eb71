//! Reports for a terminal.

mod annotated;
mod table;

use std::collections::BTreeMap;
use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use glasstest_criteria::{Coverage, Tally};
use glasstest_model::SkipKind;

use crate::{Report, audit, mutation};
pub use table::{columns, worst_files};

const GAPS_SHOWN: usize = 10;
const FILES_IN_SUMMARY: usize = 20;
const SKIPS_IN_SUMMARY: usize = 3;
const WIDTH: usize = 100;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
const FAIR: Style = AnsiColor::Yellow.on_default();
pub const POOR: Style = AnsiColor::Red.on_default();

/// What `cover` or `mutate` prints when it ends.
pub fn summary(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out)?;
    if let Some(mutants) = &report.mutation {
        mutation::text::write(mutants, FILES_IN_SUMMARY, GAPS_SHOWN, out)?;
        return writeln!(out, "\n{DIM}`glasstest report FILE` shows every survivor in a file.{DIM:#}");
    }
    overview(report, FILES_IN_SUMMARY, out)?;
    skipped(report, SKIPS_IN_SUMMARY, out)?;
    writeln!(out, "\n{DIM}`glasstest report FILE` shows every gap in a file.{DIM:#}")
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let origin = |out: &mut dyn Write, run| {
        writeln!(out, "{DIM}From `{}` {}{DIM:#}", printable(&audit::command_line(run)), audit::circumstances(run))
    };
    if !report.results.runs.is_empty() {
        report.results.runs.iter().try_for_each(|run| origin(out, run))?;
        writeln!(out)?;
        if report.is_close_up {
            report.files.iter().try_for_each(|file| annotated::write(report, file, out))?;
            totals(&report.coverage, out)?;
        } else {
            overview(report, usize::MAX, out)?;
        }
        skipped(report, usize::MAX, out)?;
    }
    if let Some(mutants) = &report.mutation {
        writeln!(out)?;
        origin(out, &mutants.results.run)?;
        writeln!(out)?;
        mutation::text::write(mutants, usize::MAX, if report.is_close_up { usize::MAX } else { GAPS_SHOWN }, out)?;
    }
    list(out, "Excluded", report.excluded().iter().map(|it| (it.place(), it.marker.to_string())))?;
    let justifications =
        report.justifications.iter().map(|it| (it.id.to_string(), format!("{} ({})", it.reason, it.state.name())));
    list(out, "Justifications", justifications)?;
    report.mcdc_variant().iter().try_for_each(|variant| writeln!(out, "\n{DIM}mcdc is {variant}.{DIM:#}"))
}

fn overview(report: &Report, most_files: usize, out: &mut dyn Write) -> Result<()> {
    if let Some(reference) = report.since {
        writeln!(out, "{BOLD}Code changed since {}{BOLD:#}", printable(reference))?;
    }
    table::write(report, most_files, out)?;
    writeln!(out)?;
    totals(&report.coverage, out)?;
    writeln!(out, "{}", report.test_outcomes())?;
    let (gaps, total) = report.best_gaps(GAPS_SHOWN);
    if total == 0 && report.coverage.0.iter().any(|it| it.1.total > 0) {
        writeln!(out, "\n{GOOD}No gaps.{GOOD:#}")?;
    }
    let title = if total > GAPS_SHOWN { format!("The most useful of {total} gaps") } else { "Gaps".to_string() };
    list(out, &title, gaps.into_iter().map(|(path, gap)| (format!("{path}:{}", gap.line), gap.message)))
}

/// A title over places, each with what there is to say of it. Nothing, if there are none.
pub fn list(out: &mut dyn Write, title: &str, entries: impl Iterator<Item = (String, String)>) -> Result<()> {
    for (index, (place, message)) in entries.enumerate() {
        if index == 0 {
            writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
        }
        writeln!(out, "  {DIM}{}:{DIM:#} {}", printable(&place), printable(&message))?;
    }
    Ok(())
}

fn totals(coverage: &Coverage, out: &mut dyn Write) -> Result<()> {
    let mut column = 0;
    for (criterion, tally) in &coverage.0 {
        let apart = [(tally.infeasible, "infeasible apart"), (tally.justified, "justified")];
        let apart: String =
            apart.iter().filter(|it| it.0 > 0).map(|(count, what)| format!(" ({count} {what})")).collect();
        let figure = format!("{} {}/{}{apart}", criterion.name(), tally.covered, tally.feasible());
        let gap = match column {
            0 => "",
            _ if column + figure.len() > WIDTH => "\n",
            _ => " · ",
        };
        column = if gap == "\n" { 0 } else { column } + figure.len() + 3;
        write!(out, "{gap}{figure}")?;
    }
    writeln!(out)
}

fn skipped(report: &Report, most: usize, out: &mut dyn Write) -> Result<()> {
    let mut skips: Vec<_> =
        report.files.iter().flat_map(|file| file.skipped().map(|skip| (file.path(), skip))).collect();
    skips.sort_by_key(|it| it.1.kind);
    let mut counts = BTreeMap::new();
    skips.iter().for_each(|it| *counts.entry(it.1.kind).or_insert(0) += 1);
    let name = |(kind, count)| match kind {
        SkipKind::File => counted(count, "file", "files"),
        SkipKind::Function => counted(count, "function", "functions"),
        SkipKind::Criterion => counted(count, "place for some criteria", "places for some criteria"),
        SkipKind::CompileTime => counted(count, "piece of compile-time code", "pieces of compile-time code"),
    };
    let title = format!("Skipped: {}", counts.into_iter().map(name).collect::<Vec<_>>().join(", "));
    list(
        out,
        &title,
        skips.iter().take(most).map(|(path, skip)| (format!("{path}:{}", skip.line), skip.reason.clone())),
    )?;
    if skips.len() > most {
        writeln!(out, "  {DIM}`glasstest report` lists them all.{DIM:#}")?;
    }
    Ok(())
}

pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// Rounded down, so that 100% means that nothing is missed.
pub fn percent(tally: Tally) -> Option<u64> {
    (u64::from(tally.covered) * 100).checked_div(tally.feasible().into())
}

/// The user's text with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.chars().map(|it| if it.is_control() && it != '\t' { char::REPLACEMENT_CHARACTER } else { it }).collect()
}
