//! The table of tests against requirements.

use std::io::{Result, Write};

use glasstest_criteria::Status;
use serde::Serialize;

use crate::attribution::Attribution;
use crate::text::printable;
use crate::{FileReport, Report};

#[derive(Serialize)]
pub struct Row<'r> {
    pub id: String,
    #[serde(skip)]
    pub function: usize,
    pub criterion: &'static str,
    pub line: u32,
    pub requirement: String,
    pub status: &'static str,
    /// The tests that met it, by name.
    pub tests: Vec<&'r str>,
}

/// A file's requirements by criterion. They have their tests only when an attribution is given.
pub fn rows<'r>(report: &Report<'r>, file: &FileReport, attribution: Option<&Attribution>) -> Vec<Row<'r>> {
    let mut rows = Vec::new();
    for criterion in report.criteria.iter() {
        file.result.requirements(criterion, &mut |it| {
            let tests = attribution.filter(|_| it.status == Status::Met).map(|by| by.tests(file.stored, it.facts));
            rows.push(Row {
                id: file.result.id(criterion, &it),
                function: it.function(),
                criterion: criterion.name(),
                line: file.result.line(it.span),
                requirement: (it.asks)(),
                status: it.status.name(),
                tests: tests
                    .into_iter()
                    .flatten()
                    .map(|test| report.results.tests[test as usize].name.as_str())
                    .collect(),
            });
        });
    }
    rows
}

pub fn text(report: &Report, out: &mut dyn Write) -> Result<()> {
    let attribution = Attribution::of(report.results);
    for file in &report.files {
        for row in rows(report, file, Some(&attribution)) {
            let heading = format!("{}:{}: {}: {}  [{}]", file.path(), row.line, row.status, row.requirement, row.id);
            writeln!(out, "{}", printable(&heading))?;
            row.tests.iter().try_for_each(|test| writeln!(out, "    {}", printable(test)))?;
        }
    }
    Ok(())
}

/// A row for each requirement; `by_test`, a row for each test that met it.
pub fn csv(report: &Report, by_test: bool, out: &mut dyn Write) -> anyhow::Result<()> {
    let attribution = by_test.then(|| Attribution::of(report.results));
    let mut table = csv::Writer::from_writer(out);
    let columns = ["id", "path", "line", "criterion", "requirement", "status"];
    table.write_record(columns.into_iter().chain(by_test.then_some("test")))?;
    for file in &report.files {
        for row in rows(report, file, attribution.as_ref()) {
            let cells = [&row.id, file.path(), &row.line.to_string(), row.criterion, &row.requirement, row.status]
                .map(not_a_formula);
            for test in row.tests.iter().copied().chain(row.tests.is_empty().then_some("")) {
                table.write_record(cells.iter().chain(by_test.then(|| not_a_formula(test)).as_ref()))?;
            }
        }
    }
    Ok(table.flush()?)
}

/// A spreadsheet would run a cell that starts like a formula.
pub fn not_a_formula(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}
