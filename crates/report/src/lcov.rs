//! LCOV tracefiles. Probes raise flags and count nothing, so every count is 0 or 1.

use std::collections::HashSet;
use std::io::{Result, Write};

use glasstest_criteria::LineState;

use crate::{FileReport, Report};

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    for file in report.files.iter().filter(|file| file.result.functions().next().is_some()) {
        writeln!(out, "TN:\nSF:{}", file.path().replace(['\r', '\n'], " "))?;
        functions(file, out)?;
        branches(file, out)?;
        let states = file.result.line_states(report.criteria);
        for (line, &state) in &states {
            writeln!(out, "DA:{line},{}", u8::from(state != LineState::Missed))?;
        }
        writeln!(out, "LF:{}\nLH:{}", states.len(), states.values().filter(|&&it| it != LineState::Missed).count())?;
        writeln!(out, "end_of_record")?;
    }
    Ok(())
}

fn functions(file: &FileReport, out: &mut dyn Write) -> Result<()> {
    let (mut names, mut entered) = (HashSet::new(), 0);
    for function in file.result.functions() {
        let mut name = function.qualified_name().replace([',', '\r', '\n'], " ");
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

fn branches(file: &FileReport, out: &mut dyn Write) -> Result<()> {
    let decisions =
        file.result.functions().flat_map(|function| function.checks.decisions.iter().map(move |it| (function, it)));
    let (mut found, mut hit) = (0, 0);
    for (block, (function, decision)) in decisions.enumerate() {
        let line = file.result.line(decision.span);
        let was_made = decision.outcomes.iter().any(|it| function.holds(it.taken));
        for outcome in decision.outcomes.iter().filter(|it| !it.impossible) {
            let taken = u32::from(function.holds(outcome.taken));
            let count = if was_made { taken.to_string() } else { "-".to_string() };
            writeln!(out, "BRDA:{line},{block},{},{count}", outcome.index)?;
            (found, hit) = (found + 1, hit + taken);
        }
    }
    writeln!(out, "BRF:{found}\nBRH:{hit}")
}
