//! The table of files.

use std::io::{Result, Write};

use glasstest_criteria::{Coverage, Criterion};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, FAIR, GOOD, POOR, percent, printable};
use crate::{FileReport, Report};

/// The criteria that get a column when they were measured. Others stand in when too few of them were.
const PREFERRED: [&str; 4] = ["line", "branch", "mcdc", "all-uses"];
const FEWEST_COLUMNS: usize = 3;

/// When there are more than `most` files, shows those that miss most.
pub fn write(report: &Report, most: usize, out: &mut dyn Write) -> Result<()> {
    let mut columns: Vec<Criterion> = PREFERRED.iter().filter_map(|name| report.criteria.find(name)).collect();
    let others = report.criteria.iter().filter(|it| !PREFERRED.contains(&it.name()));
    columns.extend(others.take(FEWEST_COLUMNS.saturating_sub(columns.len())));
    let tally = |coverage: &Coverage, column: &Criterion| coverage.get(column.name()).unwrap_or_default();

    let mut files: Vec<&FileReport> = report.files.iter().filter(|it| it.result.functions().next().is_some()).collect();
    let left_out = files.len().saturating_sub(most);
    files.sort_by_key(|file| {
        std::cmp::Reverse(columns.iter().map(|it| tally(&file.coverage, it).missed()).sum::<u32>())
    });
    files.truncate(most);
    files.sort_by_key(|file| file.path());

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
