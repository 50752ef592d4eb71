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
    let stored = options.affected.as_ref().and_then(|_| Store::open(&common.store).ok()??.only_command());
    let given = stored
        .filter(|_| options.command.is_empty())
        .map_or(options.command, |it| it.into_iter().map(Into::into).collect());
    let command = crate::test_command(project, common, given, &sources)?;
    let mut store = crate::store_to_write(common)?;
    store.ensure_writable()?;
    let continues = options.append || options.affected.is_some() && options.criteria.is_none();
    let criteria = glasstest_cover::choose_criteria(project, options.criteria, continues.then_some(&store))?;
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
    let outcome = match &options.affected {
        Some(reference) => crate::affected::cover(project, common, &mut store, request, reference)?,
        None => glasstest_cover::cover(project, &mut store, request, None)?,
    };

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
