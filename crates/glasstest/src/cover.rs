//! `glasstest cover`.

use anyhow::{Result, ensure};
use glasstest_cover::Request;
use glasstest_project::Project;
use glasstest_report::{Gate, Report};
use glasstest_store::Store;

use crate::COULD_NOT;
use crate::arguments::{Common, Cover};
use crate::standards::{self, Standards};

pub fn run(project: &Project, common: &Common, options: Cover) -> Result<i32> {
    let sources = project.sources(&options.paths)?;
    let command = crate::test_command(project, common, options.command, &sources)?;
    let mut store = Store::create(&common.store)?;
    let criteria = glasstest_cover::choose_criteria(project, options.criteria, options.append.then_some(&store))?;
    let standards = Standards::new(project, options.standards, |it| !it.is_for_mutation())?;
    ensure!(
        !standards.gates.iter().any(Gate::is_for_mutation),
        "the gate for `mutation` belongs to `glasstest mutate` or `report`"
    );
    glasstest_report::check_measured(criteria, standards.gates.iter().filter_map(|it| it.criterion))?;
    let request = Request {
        sources,
        command,
        criteria,
        append: options.append,
        traced: options.trace,
        show_progress: !common.quiet,
    };
    let outcome = glasstest_cover::cover(project, &mut store, request)?;

    let report = Report::select(&outcome.results, &standards.selection(project))?;
    if outcome.measured_anything && !common.quiet {
        // The results are saved and the status matters, so a closed standard error is no failure.
        glasstest_report::summary(&report, &mut std::io::BufWriter::new(anstream::stderr())).ok();
    }
    let verdict = standards::conclude(&report);
    Ok(match outcome.status {
        0 if outcome.measured_anything => verdict,
        0 => COULD_NOT,
        failed => failed,
    })
}
