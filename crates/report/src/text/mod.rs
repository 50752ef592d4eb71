//! Reports for a terminal.

mod annotated;
mod table;

use std::collections::BTreeMap;
use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use glasstest_criteria::{Coverage, Tally};
use glasstest_model::{SkipKind, TestOutcome};
use glasstest_store::Run;
use rayon::prelude::*;

use crate::Report;

const GAPS_SHOWN: usize = 10;
/// So that one poor file doesn't fill the list while others have gaps too.
const GAPS_PREFERRED_PER_FILE: usize = 4;
const FILES_IN_SUMMARY: usize = 20;
const SKIPS_IN_SUMMARY: usize = 3;
const WIDTH: usize = 100;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const FAIR: Style = AnsiColor::Yellow.on_default();
const POOR: Style = AnsiColor::Red.on_default();

/// What `cover` prints when it ends.
pub fn summary(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out)?;
    overview(report, FILES_IN_SUMMARY, out)?;
    skipped(report, SKIPS_IN_SUMMARY, out)?;
    writeln!(out, "\n{DIM}`glasstest report FILE` shows every gap in a file.{DIM:#}")
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    for run in &report.results.runs {
        writeln!(out, "{DIM}{}{DIM:#}", printable(&describe(run)))?;
    }
    writeln!(out)?;
    if report.is_close_up {
        report.files.iter().try_for_each(|file| annotated::write(report, file, out))?;
        totals(&report.coverage, out)?;
    } else {
        overview(report, usize::MAX, out)?;
    }
    skipped(report, usize::MAX, out)
}

/// What a reader must know to trust the figures.
pub fn notices(report: &Report) -> Vec<String> {
    let runs = &report.results.runs;
    let mut notices: Vec<String> = runs.iter().flat_map(|run| &run.warnings).map(|it| printable(it)).collect();
    if runs.iter().any(|run| run.interrupted) {
        notices.push("the run was interrupted; the results are what it had recorded by then".to_string());
    }
    let changed: Vec<&str> = report.files.iter().filter(|it| it.has_changed).map(|it| it.path()).collect();
    if let Some(first) = changed.first() {
        let others =
            if changed.len() > 1 { format!(" and {} more have", changed.len() - 1) } else { " has".to_string() };
        notices.push(format!(
            "{}{others} changed since the run; the results are for the source as it was. Run `glasstest cover` again",
            printable(first)
        ));
    }
    notices
}

fn describe(run: &Run) -> String {
    let command = shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_else(|_| run.command.join(" "));
    let ending = match run.status {
        _ if run.interrupted => ", interrupted".to_string(),
        0 => String::new(),
        status => format!(", failed with status {status}"),
    };
    format!("From `{command}` at {}{ending}", run.started)
}

fn overview(report: &Report, most_files: usize, out: &mut dyn Write) -> Result<()> {
    table::write(report, most_files, out)?;
    writeln!(out)?;
    totals(&report.coverage, out)?;
    tests(report, out)?;
    best_gaps(report, out)
}

fn totals(coverage: &Coverage, out: &mut dyn Write) -> Result<()> {
    let mut column = 0;
    for (criterion, tally) in &coverage.0 {
        let infeasible =
            if tally.infeasible > 0 { format!(" (+{} infeasible)", tally.infeasible) } else { String::new() };
        let figure = format!("{} {}/{}{infeasible}", criterion.name(), tally.covered, tally.feasible());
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

fn tests(report: &Report, out: &mut dyn Write) -> Result<()> {
    let tests = &report.results.tests;
    let kinds = [(TestOutcome::Failed, "failed"), (TestOutcome::Skipped, "skipped")];
    let counts = kinds.map(|(outcome, name)| (tests.iter().filter(|it| it.outcome == outcome).count(), name));
    let details: String =
        counts.iter().filter(|it| it.0 > 0).map(|(count, name)| format!(", {count} {name}")).collect();
    writeln!(out, "{}{details}", counted(tests.len(), "test", "tests"))
}

fn best_gaps(report: &Report, out: &mut dyn Write) -> Result<()> {
    let of_files: Vec<_> =
        report.files.par_iter().map(|file| file.result.best_gaps(report.criteria, GAPS_SHOWN)).collect();
    let total: usize = of_files.iter().map(|it| it.1).sum();
    let mut gaps: Vec<_> = Vec::new();
    for (file, (best, _)) in report.files.iter().zip(of_files) {
        gaps.extend(
            best.into_iter().enumerate().map(|(rank, gap)| (rank >= GAPS_PREFERRED_PER_FILE, file.path(), gap)),
        );
    }
    gaps.sort_by_key(|it| (it.0, std::cmp::Reverse(it.2.worth)));
    gaps.truncate(GAPS_SHOWN);
    gaps.sort_by_key(|it| std::cmp::Reverse(it.2.worth));
    match total {
        0 => return writeln!(out, "\n{GOOD}No gaps.{GOOD:#}"),
        1..=GAPS_SHOWN => writeln!(out, "\n{BOLD}Gaps{BOLD:#}")?,
        _ => writeln!(out, "\n{BOLD}The most useful of {total} gaps{BOLD:#}")?,
    }
    for (_, path, gap) in gaps {
        writeln!(out, "  {DIM}{}:{}:{DIM:#} {}", printable(path), gap.line, printable(&gap.message))?;
    }
    Ok(())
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
    if !skips.is_empty() {
        writeln!(out, "\n{BOLD}Skipped: {}{BOLD:#}", counts.into_iter().map(name).collect::<Vec<_>>().join(", "))?;
    }
    for (path, skip) in skips.iter().take(most) {
        writeln!(out, "  {DIM}{}:{}:{DIM:#} {}", printable(path), skip.line, printable(&skip.reason))?;
    }
    if skips.len() > most {
        writeln!(out, "  {DIM}`glasstest report` lists them all.{DIM:#}")?;
    }
    Ok(())
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// Rounded down, so that 100% means that nothing is missed.
fn percent(tally: Tally) -> Option<u64> {
    (u64::from(tally.covered) * 100).checked_div(tally.feasible().into())
}

/// The user's text with nothing in it that a terminal would act on.
fn printable(text: &str) -> String {
    text.chars().map(|it| if it.is_control() && it != '\t' { char::REPLACEMENT_CHARACTER } else { it }).collect()
}
