//! LCOV tracefiles, with the MC/DC records of LCOV 2.2 and later.

use std::collections::{BTreeMap, HashSet};
use std::io::{Result, Write};

use glasstest_criteria::{Criterion, FileResult, FunctionResult, Status};

use super::lines::{LineTable, outcomes};
use crate::Report;
use crate::text::printable;

/// The files in which genhtml guesses where functions end, unless it is told.
const ENDS_ARE_GUESSED: [&str; 3] = [".c", ".h", ".java"];

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    super::write_each(&report.files_with_code(), "", out, |file, out| {
        let (result, mut table) = (&file.result, LineTable::of(&file.result));
        if table.0.is_empty() {
            return Ok(());
        }
        let decisions = place_decisions(result, &mut table);
        writeln!(out, "TN:\nSF:{}", printable(file.path()))?;
        functions(result, &table, ENDS_ARE_GUESSED.iter().any(|it| file.path().ends_with(it)), out)?;
        branches(&decisions, &table, out)?;
        if let Some(mcdc) = report.criteria.find("mcdc") {
            conditions(result, mcdc, &table, out)?;
        }
        table.0.iter().try_for_each(|line| writeln!(out, "DA:{},{}", line.number, u8::from(line.covered)))?;
        let [lines, _] = LineTable::tally(&table.0);
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.total, lines.covered)
    })
}

/// genhtml wants a function to start on a line that counts. It takes those that start on one line as one, and refuses it
/// unless it was entered exactly when a line within it ran. So an empty function is stretched to a line that ran, and one
/// that shares a line with the code that makes it gets no end, and the name by which genhtml knows Java's lambdas.
fn functions(file: &FileResult, table: &LineTable, with_ends: bool, out: &mut Vec<u8>) -> Result<()> {
    let ran: Vec<u32> = table.0.iter().filter(|it| it.covered).map(|it| it.number).collect();
    let was_entered = |function: &FunctionResult| function.holds(function.entered);
    let mut by_start: BTreeMap<u32, Vec<FunctionResult>> = BTreeMap::new();
    for function in file.functions().filter(|it| file.shows(it.head)) {
        let first = table.0.get(table.0.partition_point(|it| it.number < function.line())).map(|it| it.number);
        // One that comes after every line that counts joins the function before it.
        let first = first.or(by_start.keys().next_back().copied()).unwrap_or(table.0[table.0.len() - 1].number);
        let start = ran.last().filter(|_| with_ends && was_entered(&function)).map_or(first, |&last| last.min(first));
        by_start.entry(start).or_default().push(function);
    }
    let (mut names, mut entered) = (HashSet::new(), 0);
    for (start, functions) in by_start {
        let end = functions.iter().map(|it| file.lines.line(it.span.end.saturating_sub(1))).fold(start, u32::max);
        let (end, suffix) = match ran.get(ran.partition_point(|&it| it < start)) {
            _ if !with_ends => (String::new(), ""),
            Some(&next) if functions.iter().any(was_entered) => (format!("{},", end.max(next)), ""),
            Some(&next) if next <= end => (String::new(), ".lambda$"),
            _ => (format!("{end},"), ""),
        };
        for function in &functions {
            let mut name = printable(&function.qualified_name()).replace(',', " ") + suffix;
            if names.contains(&name) {
                name = format!("{name}#{}", function.index);
            }
            let hit = u32::from(was_entered(function));
            writeln!(out, "FN:{start},{end}{name}\nFNDA:{hit},{name}")?;
            entered += hit;
            names.insert(name);
        }
    }
    writeln!(out, "FNF:{}\nFNH:{entered}", names.len())
}

/// For each line, by its position in the table, whether each outcome of each decision was taken.
type Decisions = BTreeMap<usize, Vec<Vec<bool>>>;

/// genhtml refuses a line with branches unless it ran exactly when one of them was taken. A line can run without its
/// decision, as when that is in a lambda that is never called. Such a decision goes to the nearest line that shows a gap
/// already, or else has branches; where the file has neither, its own line is given as missed.
fn place_decisions(file: &FileResult, table: &mut LineTable) -> Decisions {
    let mut decisions = Decisions::new();
    for function in file.functions() {
        for decision in &function.checks.decisions {
            let taken: Vec<bool> = outcomes(&function, decision).map(|it| it.1).collect();
            if !taken.is_empty() {
                decisions.entry(table.index_for(&function, decision.span).unwrap_or(0)).or_default().push(taken);
            }
        }
    }
    let any_taken = |decisions: &[Vec<bool>]| decisions.iter().flatten().any(|&taken| taken);
    let (mut placed, refused): (Decisions, Decisions) =
        decisions.into_iter().partition(|(line, decisions)| table.0[*line].covered == any_taken(decisions));
    let where_it = |holds: &dyn Fn(usize) -> bool| (0..table.0.len()).filter(|&it| holds(it)).collect::<Vec<_>>();
    let ran = where_it(&|line| table.0[line].covered);
    let has_gap =
        where_it(&|line| !table.0[line].covered || placed.get(&line).is_some_and(|it| it.concat().contains(&false)));
    let has_branches = where_it(&|line| placed.contains_key(&line));
    for (line, decisions) in refused {
        let nearest = |lines: &[usize]| {
            let next = lines.partition_point(|&it| it < line);
            lines[next.saturating_sub(1)..].iter().take(2).copied().min_by_key(|it| it.abs_diff(line))
        };
        let host = if any_taken(&decisions) { nearest(&ran) } else { nearest(&has_gap).or(nearest(&has_branches)) };
        placed.entry(host.unwrap_or(line)).or_default().extend(decisions);
    }
    placed.iter().for_each(|(&line, decisions)| table.0[line].covered = any_taken(decisions));
    placed
}

fn branches(decisions: &Decisions, table: &LineTable, out: &mut Vec<u8>) -> Result<()> {
    for (&line, decisions) in decisions {
        for (block, outcomes) in decisions.iter().enumerate() {
            for (branch, &taken) in outcomes.iter().enumerate() {
                let count = ["-", "0", "1"][usize::from(outcomes.contains(&true)) + usize::from(taken)];
                writeln!(out, "BRDA:{},{block},{branch},{count}", table.0[line].number)?;
            }
        }
    }
    let all = || decisions.values().flatten().flatten();
    writeln!(out, "BRF:{}\nBRH:{}", all().count(), all().filter(|&&taken| taken).count())
}

/// LCOV tells a line's groups apart by their size alone, so all its conditions make one group. It also wants each
/// condition twice, once for each sense; an independence pair shows both.
fn conditions(file: &FileResult, mcdc: Criterion, table: &LineTable, out: &mut Vec<u8>) -> Result<()> {
    let mut lines: BTreeMap<usize, Vec<(String, u8)>> = BTreeMap::new();
    file.requirements(mcdc, &mut |it| {
        if let Some(line) =
            table.index_for(&file.function(it.function()), it.span).filter(|_| it.status != Status::Infeasible)
        {
            lines.entry(line).or_default().push((printable(&file.quote(it.span)), u8::from(it.status == Status::Met)));
        }
    });
    for (&line, group) in &lines {
        for (index, (quoted, shown)) in group.iter().enumerate() {
            for sense in ["t", "f"] {
                // genhtml puts the expression into its page unescaped.
                let expression = super::xml(quoted.trim_matches('`'));
                writeln!(out, "MCDC:{},{},{sense},{shown},{index},{expression}", table.0[line].number, group.len())?;
            }
        }
    }
    let all = || lines.values().flatten();
    writeln!(out, "MCF:{}\nMCH:{}", 2 * all().count(), 2 * all().filter(|it| it.1 == 1).count())
}
