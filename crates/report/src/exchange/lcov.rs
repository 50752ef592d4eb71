//! LCOV tracefiles, with the MC/DC records of LCOV 2.2 and later.

use std::collections::{BTreeMap, HashSet};
use std::io::{Result, Write};

use glasstest_criteria::{Criterion, FileResult, Status};

use super::lines::{LineTable, outcomes};
use crate::Report;
use crate::text::printable;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    super::write_each(&report.files_with_code(), "", out, |file, out| {
        let (result, table) = (&file.result, LineTable::of(&file.result));
        if table.0.is_empty() {
            return Ok(());
        }
        writeln!(out, "TN:\nSF:{}", printable(file.path()))?;
        functions(result, out)?;
        branches(result, &table, out)?;
        if let Some(mcdc) = report.criteria.find("mcdc") {
            conditions(result, mcdc, &table, out)?;
        }
        table.0.iter().try_for_each(|line| writeln!(out, "DA:{},{}", line.number, u8::from(line.covered)))?;
        let [lines, _] = LineTable::tally(&table.0);
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.total, lines.covered)
    })
}

fn functions(file: &FileResult, out: &mut Vec<u8>) -> Result<()> {
    let (mut names, mut entered) = (HashSet::new(), 0);
    for function in file.functions().filter(|it| file.shows(it.head)) {
        let mut name = printable(&function.qualified_name()).replace(',', " ");
        if names.contains(&name) {
            name = format!("{name}#{}", function.index);
        }
        let hit = u32::from(function.holds(function.entered));
        writeln!(out, "FN:{},{name}\nFNDA:{hit},{name}", function.line())?;
        entered += hit;
        names.insert(name);
    }
    writeln!(out, "FNF:{}\nFNH:{entered}", names.len())
}

fn branches(file: &FileResult, table: &LineTable, out: &mut Vec<u8>) -> Result<()> {
    // For each line, its decisions' outcomes.
    let mut lines: BTreeMap<usize, Vec<Vec<bool>>> = BTreeMap::new();
    for function in file.functions() {
        for decision in &function.checks.decisions {
            let line = table.index_for(&function, decision.span).unwrap_or(0);
            lines.entry(line).or_default().push(outcomes(&function, decision).map(|it| it.1).collect());
        }
    }
    for (&line, decisions) in &lines {
        for (block, outcomes) in decisions.iter().filter(|it| !it.is_empty()).enumerate() {
            for (branch, &taken) in outcomes.iter().enumerate() {
                let count = ["-", "0", "1"][usize::from(table.0[line].covered || taken) + usize::from(taken)];
                writeln!(out, "BRDA:{},{block},{branch},{count}", table.0[line].number)?;
            }
        }
    }
    let all = || lines.values().flatten().flatten();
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
