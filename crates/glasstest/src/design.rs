//! `glasstest design`.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
pub use glasstest_design::Options;
use glasstest_design::{Call, Design};
use glasstest_generate::table::{self, Row};
use glasstest_generate::writing;
use glasstest_project::Project;

use crate::arguments::Common;
use crate::say;

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let design = Design::of(&options)?;
    match options.tested_function() {
        Some(target) => write_tests(project, common, &design, target)?,
        None => design.write(&options, &mut BufWriter::new(std::io::stdout()))?,
    }
    design.notices().iter().for_each(|it| say(it));
    if let Some(summary) = design.summary(&options).filter(|_| !common.quiet) {
        say(&summary);
    }
    Ok(i32::from(design.has_failed(&options)))
}

fn write_tests(project: &Project, common: &Common, design: &Design, target: &str) -> Result<()> {
    let choice = crate::generate::choose(project, &[target.into()])?.remove(0);
    ensure!(choice.functions.len() == 1, "{target} names several functions; name one, with its class");
    let row = |(Call { arguments, expected, covers }, number)| Row {
        place: format!("test {number}"),
        function: None,
        covers,
        arguments,
        expected,
    };
    let rows: Vec<Row> = design.calls(&choice.parameter_names())?.into_iter().zip(1..).map(row).collect();
    let preface: &[&str] =
        if rows.iter().all(|it| it.expected.is_some()) { &writing::AS_SPECIFIED } else { &writing::AS_OBSERVED };
    let request = glasstest_generate::Options { apart: vec![project.root.join(&common.store)], ..Default::default() };
    let (file, warnings) = table::tests(project, &choice, &request, rows)?;
    warnings.iter().for_each(|it| say(&format!("warning: {it}")));
    Ok(std::io::stdout().write_all(writing::source(&project.root, &file, None, None, preface)?.as_bytes())?)
}
