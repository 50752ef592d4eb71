//! `glasstest cover`.

use anyhow::Result;
use glasstest_cover::Request;
use glasstest_project::Project;
use glasstest_report::Report;
use glasstest_store::Store;

use crate::arguments::{Common, Cover};
use crate::standards::{self, Standards};
use crate::{COULD_NOT, say};

pub fn run(project: &Project, common: &Common, options: Cover) -> Result<i32> {
    let sources = project.sources(&options.paths)?;
    let mut command = options.command;
    if command.is_empty() {
        let usual = project.test_command(&sources)?;
        if !common.quiet {
            say(&format!("running `{}`", shlex::try_join(usual.iter().map(String::as_str))?));
        }
        command = usual.into_iter().map(Into::into).collect();
    }
    let mut store = Store::create(&common.store)?;
    let criteria = glasstest_cover::choose_criteria(project, options.criteria, options.append.then_some(&store))?;
    let standards = Standards::new(project, options.standards)?;
    glasstest_report::check_measured(criteria, standards.gates.iter().map(|it| it.criterion))?;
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
