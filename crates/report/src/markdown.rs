//! GitHub-flavoured Markdown, for a pull request or an audit.

use std::io::{Result, Write};

use glasstest_criteria::Tally;

use crate::attribution::Attribution;
use crate::text::{columns, percent, printable, worst_files};
use crate::{Report, audit, by_test};

const GAPS_SHOWN: usize = 10;
/// Keeps the report within the size of a comment on a pull request.
const FILES_SHOWN: usize = 100;

pub fn write(report: &Report, by_test: bool, out: &mut dyn Write) -> Result<()> {
    let scope = report.since.map(|reference| format!(" of the changes since {}", code(reference)));
    writeln!(out, "## Coverage{}\n", scope.unwrap_or_default())?;
    for notice in audit::notices(report) {
        writeln!(out, "> **Warning:** {}\n", code(&notice))?;
    }
    for gate in &report.gates {
        let verdict = if gate.passed() { "✅" } else { "❌" };
        writeln!(
            out,
            "{verdict} {}\n",
            code(gate.describe().lines().next().unwrap_or_default().trim_end_matches(". Start with"))
        )?;
    }
    let of_criteria = report.coverage.0.iter().map(|(criterion, tally)| (criterion.name(), *tally));
    let totals = of_criteria.chain(report.mutation.iter().map(|it| ("mutation", it.score.tally())));
    let totals = totals
        .map(|(name, it)| vec![name.to_string(), figure(it), it.infeasible.to_string(), it.justified.to_string()]);
    table(out, &["Criterion", "Covered", "Infeasible", "Justified"], totals)?;

    let lost =
        report.losses.iter().flat_map(|it| it.causes()).map(|it| vec![place(&it.path, it.line), code(&it.message)]);
    section(out, "Lost since the baseline", true, &["Place", "Gap"], lost.collect())?;
    let (gaps, total) = report.best_gaps(GAPS_SHOWN);
    let gaps = gaps.iter().map(|(path, gap)| vec![place(path, gap.line), code(&gap.message)]).collect();
    section(out, &format!("The most useful gaps, of {total}"), true, &["Place", "Gap"], gaps)?;
    let survivors = report.mutation.as_ref().map(|it| it.survivors()).unwrap_or_default();
    let rows = survivors
        .iter()
        .take(GAPS_SHOWN)
        .map(|(file, it)| vec![place(file.path(), it.mutant.line), code(&file.change(it.mutant)), code(&it.reason())]);
    section(
        out,
        &format!("The most useful survivors, of {}", survivors.len()),
        true,
        &["Place", "Mutant", "Why"],
        rows.collect(),
    )?;
    files(report, out)?;
    audit_trail(report, out)?;
    if by_test {
        requirements(report, out)?;
    }
    Ok(())
}

fn files(report: &Report, out: &mut dyn Write) -> Result<()> {
    let columns = columns(report.criteria);
    let (files, left_out) = worst_files(report, &columns, FILES_SHOWN);
    let rows = files.iter().map(|file| {
        let figures = columns.iter().map(|it| figure(file.coverage.get(it.name()).unwrap_or_default()));
        std::iter::once(code(file.path())).chain(figures).collect()
    });
    let title = if left_out > 0 { format!("Files, without {left_out} that miss less") } else { "Files".to_string() };
    let headings: Vec<_> = std::iter::once("File").chain(columns.iter().map(|it| it.name())).collect();
    section(out, &title, false, &headings, rows.collect())
}

fn audit_trail(report: &Report, out: &mut dyn Write) -> Result<()> {
    let skipped = report
        .files
        .iter()
        .flat_map(|file| file.skipped().map(|it| vec![place(file.path(), it.line), code(&it.reason)]));
    section(out, "Skipped", false, &["Place", "Reason"], skipped.collect())?;
    let excluded = report.excluded().iter().map(|it| vec![code(&it.place()), code(it.marker)]).collect();
    section(out, "Excluded", false, &["Place", "By"], excluded)?;
    let justified =
        report.justifications.iter().map(|it| vec![code(it.id), code(it.reason), it.state.name().to_string()]);
    section(out, "Justifications", false, &["Gap", "Reason", "State"], justified.collect())?;
    for run in report.results.runs.iter().chain(report.mutation.iter().map(|it| &it.results.run)) {
        writeln!(out, "- From {} {}", code(&audit::command_line(run)), audit::circumstances(run))?;
    }
    writeln!(out, "- {}", report.test_outcomes())?;
    report.mcdc_variant().iter().try_for_each(|variant| writeln!(out, "- mcdc is {variant}"))
}

fn requirements(report: &Report, out: &mut dyn Write) -> Result<()> {
    let attribution = Attribution::of(report.results);
    for file in report.files_with_code() {
        writeln!(out, "\n### {}\n", code(file.path()))?;
        let rows = by_test::rows(report, file, Some(&attribution)).into_iter().map(|row| {
            let tests = row.tests.iter().map(|it| code(it)).collect::<Vec<_>>().join("<br>");
            vec![
                row.line.to_string(),
                row.criterion.to_string(),
                code(&row.requirement),
                row.status.to_string(),
                tests,
                code(&row.id),
            ]
        });
        table(out, &["Line", "Criterion", "Requirement", "Status", "Tests", "Id"], rows)?;
    }
    Ok(())
}

/// A table that the reader can fold away. Nothing, if it has no rows.
fn section(out: &mut dyn Write, title: &str, open: bool, headings: &[&str], rows: Vec<Vec<String>>) -> Result<()> {
    if !rows.is_empty() {
        writeln!(out, "<details{}><summary>{title}</summary>\n", if open { " open" } else { "" })?;
        table(out, headings, rows.into_iter())?;
        writeln!(out, "</details>\n")?;
    }
    Ok(())
}

fn table(out: &mut dyn Write, headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    writeln!(out, "| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()))?;
    for row in rows {
        writeln!(out, "| {} |", row.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))?;
    }
    writeln!(out)
}

fn figure(tally: Tally) -> String {
    percent(tally).map_or("-".to_string(), |share| format!("{share}% ({}/{})", tally.covered, tally.feasible()))
}

fn place(path: &str, line: u32) -> String {
    code(&format!("{path}:{line}"))
}

/// Only inside a code span is text safe from becoming a link, a mention or markup.
fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(1 + text.split(|it| it != '`').map(str::len).max().unwrap_or(0));
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
