//! Cobertura XML. A folder is a package, a file is a class, and a function is a method.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use glasstest_criteria::Tally;
use rayon::prelude::*;

use super::lines::{Line, LineTable};
use super::{by_folder, folder_and_name, milliseconds_since_1970, xml};
use crate::{FileReport, Report};

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let with_lines = |(folder, files): (_, Vec<_>)| -> (_, Vec<(&FileReport, LineTable)>) {
        (folder, files.into_par_iter().map(|file: &FileReport| (file, LineTable::of(&file.result))).collect())
    };
    let packages: Vec<_> =
        by_folder(report, |file| folder_and_name(file.path()).0).into_par_iter().map(with_lines).collect();
    let figures = |files: &mut dyn Iterator<Item = &(&FileReport, LineTable)>| {
        let files: Vec<_> = files.collect();
        let complexity = files.iter().flat_map(|it| it.0.result.functions()).map(|it| it.complexity).sum();
        (LineTable::tally(files.iter().flat_map(|it| &it.1.0)), complexity)
    };

    let ([lines, branches], complexity) = figures(&mut packages.iter().flat_map(|it| &it.1));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<coverage {} lines-covered="{}" lines-valid="{}" branches-covered="{}" branches-valid="{}" version="glasstest {}" timestamp="{}">"#,
        rates([lines, branches], complexity),
        lines.covered,
        lines.total,
        branches.covered,
        branches.feasible(),
        env!("CARGO_PKG_VERSION"),
        report.results.runs.last().map_or(0, milliseconds_since_1970),
    )?;
    writeln!(out, "<sources><source>{}</source></sources>\n<packages>", xml(&report.project.to_string_lossy()))?;
    super::write_each(&packages, "", out, |(folder, files), out| {
        let name = if folder.is_empty() { ".".to_string() } else { folder.replace('/', ".") };
        let (tallies, complexity) = figures(&mut files.iter());
        writeln!(out, r#"<package name="{}" {}><classes>"#, xml(&name), rates(tallies, complexity))?;
        super::write_each(files, "", out, |(file, table), out| class(file, table, out))?;
        writeln!(out, "</classes></package>")
    })?;
    writeln!(out, "</packages>\n</coverage>")
}

fn class(file: &FileReport, table: &LineTable, out: &mut Vec<u8>) -> Result<()> {
    let rates_of_file = rates(LineTable::tally(&table.0), file.result.functions().map(|it| it.complexity).sum());
    let (name, path) = (xml(folder_and_name(file.path()).1), xml(file.path()));
    writeln!(out, r#"<class name="{name}" filename="{path}" {rates_of_file}><methods>"#)?;
    let mut by_function: BTreeMap<usize, Vec<&Line>> = BTreeMap::new();
    table.0.iter().for_each(|line| by_function.entry(line.function).or_default().push(line));
    for (index, own) in by_function {
        let function = file.result.function(index);
        let rates = rates(LineTable::tally(own.iter().copied()), function.complexity);
        writeln!(out, r#"<method name="{}" signature="" {rates}>"#, xml(&function.qualified_name()))?;
        lines(own.into_iter(), out)?;
        writeln!(out, "</method>")?;
    }
    writeln!(out, "</methods>")?;
    lines(table.0.iter(), out)?;
    writeln!(out, "</class>")
}

fn lines<'l>(lines: impl Iterator<Item = &'l Line>, out: &mut Vec<u8>) -> Result<()> {
    writeln!(out, "<lines>")?;
    for line in lines {
        write!(out, r#"<line number="{}" hits="{}""#, line.number, u8::from(line.covered))?;
        match (line.branches.covered, line.branches.feasible()) {
            (_, 0) => writeln!(out, r#" branch="false"/>"#)?,
            (taken, all) => {
                writeln!(out, r#" branch="true" condition-coverage="{}% ({taken}/{all})"/>"#, 100 * taken / all)?
            }
        }
    }
    writeln!(out, "</lines>")
}

fn rates(tallies: [Tally; 2], complexity: u32) -> String {
    let [lines, branches] = tallies.map(|it| it.percent().unwrap_or(100.0) / 100.0);
    format!(r#"line-rate="{lines:.4}" branch-rate="{branches:.4}" complexity="{complexity}""#)
}
