//! JaCoCo XML. A folder is a package, and functions outside any class belong to one named after their file.

use std::collections::BTreeMap;
use std::io::{Result, Write};
use std::ops::AddAssign;

use glasstest_criteria::{FunctionResult, Tally};
use rayon::prelude::*;

use super::lines::LineTable;
use super::{by_folder, folder_and_name, milliseconds_since_1970, named, sum, xml};
use crate::{FileReport, Report, audit};

/// In the order of [`Counters`].
const KINDS: [&str; 6] = ["INSTRUCTION", "BRANCH", "LINE", "COMPLEXITY", "METHOD", "CLASS"];

#[derive(Clone, Copy, Default)]
struct Counters([Tally; 6]);

impl AddAssign for Counters {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

impl Counters {
    fn of(function: &FunctionResult) -> Self {
        let coverage = function.coverage(named(&["instruction", "branch", "line", "function"]));
        let get = |name| coverage.get(name).unwrap_or_default();
        let covered = function.complexity.saturating_sub(function.missed_complexity());
        let complexity = Tally { covered, total: function.complexity, ..Tally::default() };
        Self([get("instruction"), get("branch"), get("line"), complexity, get("function"), Tally::default()])
    }

    fn write(&self, out: &mut dyn Write) -> Result<()> {
        let mut counted = KINDS.iter().zip(self.0).filter(|it| it.1.feasible() > 0);
        counted.try_for_each(|(kind, it)| {
            writeln!(out, r#"<counter type="{kind}" missed="{}" covered="{}"/>"#, it.missed(), it.covered)
        })
    }
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">"#)?;
    writeln!(out, r#"<report name="{}">"#, xml(&report.project.file_name().unwrap_or_default().to_string_lossy()))?;
    for run in &report.results.runs {
        let time = milliseconds_since_1970(run);
        writeln!(out, r#"<sessioninfo id="{}" start="{time}" dump="{time}"/>"#, xml(&audit::command_line(run)))?;
    }
    let mut of_report = Counters::default();
    let packages = by_folder(report, |file| package_of(file));
    let rendered = packages.par_iter().map(|(name, files)| files.par_iter().map(|file| render(name, file)).collect());
    for ((name, _), files) in packages.iter().zip(rendered.collect::<Result<Vec<Vec<_>>>>()?) {
        writeln!(out, r#"<package name="{}">"#, xml(name))?;
        let mut of_package = Counters::default();
        for (text, counters) in files {
            out.write_all(&text)?;
            of_package += counters;
        }
        of_package.write(out)?;
        writeln!(out, "</package>")?;
        of_report += of_package;
    }
    of_report.write(out)?;
    writeln!(out, "</report>")
}

/// Readers look for a package under their source folders, which for Java is where its build tools put them.
fn package_of<'r>(file: &FileReport<'r>) -> &'r str {
    let in_source_root = file.path().split_once("src/main/java/").map_or(file.path(), |it| it.1);
    folder_and_name(in_source_root).0
}

/// A file's classes, then its lines.
fn render(package: &str, file: &FileReport) -> Result<(Vec<u8>, Counters)> {
    let (result, name, mut out) = (&file.result, folder_and_name(file.path()).1, Vec::new());
    let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    result.functions().for_each(|function| classes.entry(function.class).or_default().push(function));
    let mut of_file = Counters::default();
    for (class, methods) in classes {
        let class = class.and_then(|it| result.checklist.classes.get(it.index()));
        let own_name = class.map_or(name.rsplit_once('.').map_or(name, |it| it.0), |it| &it.name).replace('.', "$");
        let qualified = if package.is_empty() { own_name } else { format!("{package}/{own_name}") };
        writeln!(out, r#"<class name="{}" sourcefilename="{}">"#, xml(&qualified), xml(name))?;
        let mut of_class = Counters::default();
        for method in &methods {
            writeln!(out, r#"<method name="{}" desc="()V" line="{}">"#, xml(&method.name), method.line())?;
            let counters = Counters::of(method);
            counters.write(&mut out)?;
            writeln!(out, "</method>")?;
            of_class += counters;
        }
        if class.is_some() {
            of_class.0[5] =
                Tally { covered: methods.iter().any(|it| it.holds(it.entered)).into(), total: 1, ..Tally::default() };
        }
        of_class.write(&mut out)?;
        writeln!(out, "</class>")?;
        of_file += of_class;
    }

    let mut table = LineTable::of(result);
    let mut instructions: BTreeMap<u32, Vec<Tally>> = BTreeMap::new();
    table.add_up(result, "instruction", |line, tally| instructions.entry(line.number).or_default().push(tally));
    writeln!(out, r#"<sourcefile name="{}">"#, xml(name))?;
    for line in &table.0 {
        // Readers tell a line's state from its instructions, and one such as `break` has none.
        let on_line = sum(instructions.remove(&line.number).into_iter().flatten());
        let (missed, ran) =
            if line.covered { (on_line.missed(), on_line.covered.max(1)) } else { (on_line.total.max(1), 0) };
        let (number, branches) = (line.number, line.branches);
        writeln!(
            out,
            r#"<line nr="{number}" mi="{missed}" ci="{ran}" mb="{}" cb="{}"/>"#,
            branches.missed(),
            branches.covered
        )?;
    }
    // Functions can share a line.
    of_file.0[2] = LineTable::tally(&table.0)[0];
    of_file.write(&mut out)?;
    writeln!(out, "</sourcefile>")?;
    Ok((out, of_file))
}
