//! The table of files.

use std::io::{Result, Write};

use glasstest_criteria::{Coverage, Criteria, Criterion, Tally};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, FAIR, GOOD, POOR, percent, printable};
use crate::{FileReport, Report};

/// The criteria that get a column when they were measured. Others stand in when too few of them were.
const PREFERRED: [&str; 4] = ["line", "branch", "mcdc", "all-uses"];
const FEWEST_COLUMNS: usize = 3;

pub fn columns(criteria: Criteria) -> Vec<Criterion> {
    let mut columns: Vec<Criterion> = PREFERRED.iter().filter_map(|name| criteria.find(name)).collect();
    let others = criteria.iter().filter(|it| !PREFERRED.contains(&it.name()));
    columns.extend(others.take(FEWEST_COLUMNS.saturating_sub(columns.len())));
    columns
}

fn tally(coverage: &Coverage, column: &Criterion) -> Tally {
    coverage.get(column.name()).unwrap_or_default()
}

/// The `most` files that miss most, by path, and how many that leaves out.
pub fn worst_files<'r>(report: &'r Report, columns: &[Criterion], most: usize) -> (Vec<&'r FileReport<'r>>, usize) {
    let mut files = report.files_with_code();
    let left_out = files.len().saturating_sub(most);
    files.sort_by_cached_key(|file| {
        std::cmp::Reverse(columns.iter().map(|it| tally(&file.coverage, it).missed()).sum::<u32>())
    });
    files.truncate(most);
    files.sort_by_key(|file| file.path());
    (files, left_out)
}

pub fn write(report: &Report, most_files: usize, out: &mut dyn Write) -> Result<()> {
    let columns = columns(report.criteria);
    let (files, left_out) = worst_files(report, &columns, most_files);
    let more = format!("{left_out} more, which miss less");
    let names = files.iter().map(|file| file.path()).chain(["Total"]).chain((left_out > 0).then_some(more.as_str()));
    let name_width = names.map(|name| printable(name).width()).max().unwrap_or(0);
    let digits = |column: &Criterion| tally(&report.coverage, column).feasible().to_string().len();
    let width = |column: &Criterion| (2 * digits(column) + 6).max(column.name().len());
    let row = |out: &mut dyn Write, name: &str, coverage: &Coverage| {
        write!(out, "{name}{}", " ".repeat(name_width.saturating_sub(name.width())))?;
        for column in &columns {
            let tally = tally(coverage, column);
            let (style, share) = match percent(tally) {
                None => (DIM, "-".to_string()),
                Some(share) => {
                    ([POOR, FAIR, GOOD][usize::from(share >= 60) + usize::from(share >= 90)], format!("{share}%"))
                }
            };
            let counts = format!("{}/{}", tally.covered, tally.feasible());
            write!(out, "   {DIM}{counts:>0$}{DIM:#} {style}{share:>4}{style:#}", width(column) - 5)?;
        }
        writeln!(out)
    };

    let headings: String = columns.iter().map(|it| format!("   {:>1$}", it.name(), width(it))).collect();
    writeln!(out, "{BOLD}{:name_width$}{headings}{BOLD:#}", "File")?;
    files.iter().try_for_each(|file| row(out, &printable(file.path()), &file.coverage))?;
    if left_out > 0 {
        writeln!(out, "{DIM}{more}{DIM:#}")?;
    }
    row(out, "Total", &report.coverage)
}
