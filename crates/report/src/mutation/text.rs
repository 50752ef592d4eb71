//! Mutants for a terminal.

use std::io::{Result, Write};

use glasstest_mutants::Score;
use unicode_width::UnicodeWidthStr;

use super::{Entry, FileMutants, MutationReport};
use crate::text::{BOLD, DIM, GOOD, POOR, counted, list, percent, printable};

const LINES_OF_A_DIFF: usize = 4;
const LONGEST_LINE: usize = 160;

/// The `most` files that have most survivors, the score, and the `most` useful survivors.
pub fn write(report: &MutationReport, most_files: usize, most_survivors: usize, out: &mut dyn Write) -> Result<()> {
    let mut files: Vec<_> = report.files.iter().filter(|it| it.score.total > 0).collect();
    files.sort_by_key(|it| std::cmp::Reverse(it.score.survived + it.score.unreached));
    let left_out = files.drain(most_files.min(files.len())..).count();
    files.sort_by_key(|it| it.path());
    let more = format!("{left_out} more, with fewer survivors");
    let names = files.iter().map(|it| it.path()).chain(["Total"]).chain((left_out > 0).then_some(more.as_str()));
    let width = names.map(|it| printable(it).width()).max().unwrap_or(0);
    let row = |out: &mut dyn Write, name: &str, score: Score| {
        let (name, tally) = (printable(name), score.tally());
        let (padding, share) =
            (" ".repeat(width - name.width()), percent(tally).map_or("-".to_string(), |it| format!("{it}%")));
        writeln!(
            out,
            "{name}{padding}  {:7}  {:8}  {:8}  {:9}  {share:>5}",
            score.total, tally.covered, score.survived, score.unreached
        )
    };
    writeln!(out, "{BOLD}{:width$}  mutants  detected  survived  unreached  score{BOLD:#}", "File")?;
    files.iter().try_for_each(|file| row(out, file.path(), file.score))?;
    if left_out > 0 {
        writeln!(out, "{DIM}{more}{DIM:#}")?;
    }
    row(out, "Total", report.score)?;
    let Score { killed, runaway, justified, equivalent, pending, .. } = report.score;
    let counts = [
        (killed, "killed"),
        (runaway, "stopped as runaways"),
        (justified, "justified"),
        (equivalent, "proved equivalent"),
        (pending, "not judged yet"),
    ];
    let counts: Vec<_> = counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}")).collect();
    writeln!(out, "{}", counts.join(", "))?;

    let survivors = report.survivors();
    if survivors.len() > most_survivors {
        writeln!(out, "\n{BOLD}The most useful of {} survivors{BOLD:#}", survivors.len())?;
    } else if !survivors.is_empty() {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", counted(survivors.len(), "survivor", "survivors"))?;
    }
    survivors.into_iter().take(most_survivors).try_for_each(|(file, entry)| show(file, entry, out))?;
    let skipped = report.files.iter().flat_map(|file| {
        file.stored.skipped.iter().map(|it| (format!("{}:{}", file.path(), it.line), it.reason.clone()))
    });
    list(out, &format!("Not mutated: {}", skipped.clone().count()), skipped.take(most_files))?;
    if let Some(redundant) = report.redundant_tests() {
        writeln!(
            out,
            "\n{BOLD}The same mutants are detected without {}{BOLD:#}",
            counted(redundant.len(), "test", "tests")
        )?;
        redundant.iter().try_for_each(|test| writeln!(out, "  {}", printable(test)))?;
    }
    Ok(())
}

/// One mutant as a small diff.
pub fn show(file: &FileMutants, entry: &Entry, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "\n  {}:{}: {}", printable(file.path()), entry.mutant.line, printable(&entry.reason()))?;
    let sides = file.diff(entry.mutant);
    let indent = sides
        .iter()
        .flatten()
        .filter(|it| !it.trim().is_empty())
        .map(|it| it.len() - it.trim_start_matches([' ', '\t']).len())
        .min()
        .unwrap_or(0);
    for (lines, (style, sign)) in sides.iter().zip([(POOR, '-'), (GOOD, '+')]) {
        for line in lines.iter().take(LINES_OF_A_DIFF) {
            let line = if line.len() > LONGEST_LINE {
                file.change(entry.mutant)
            } else {
                line.get(indent..).unwrap_or("").to_string()
            };
            writeln!(out, "    {style}{sign} {}{style:#}", printable(&line))?;
        }
        if lines.len() > LINES_OF_A_DIFF {
            writeln!(out, "    {style}{sign} …{style:#}")?;
        }
    }
    writeln!(out, "    {DIM}{}{DIM:#}", printable(&entry.mutant.id))
}

/// A line for each mutant.
pub fn catalogue(report: &MutationReport, out: &mut dyn Write) -> Result<()> {
    for (file, Entry { mutant, .. }) in
        report.files.iter().flat_map(|file| file.mutants.iter().map(move |it| (file, it)))
    {
        let line =
            format!("{}:{}: {}: {}  [{}]", file.path(), mutant.line, mutant.operator, file.change(mutant), mutant.id);
        writeln!(out, "{}", printable(&line))?;
    }
    Ok(())
}
