//! `glasstest cover`.

use anyhow::Result;
use glasstest_cover::Request;
use glasstest_project::Project;
use glasstest_report::Report;
use glasstest_store::Store;

use crate::arguments::{Common, Cover};
use crate::{COULD_NOT, say, warn_about};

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
    let request = Request {
        sources,
        command,
        criteria: options.criteria,
        append: options.append,
        traced: options.trace,
        show_progress: !common.quiet,
    };
    let outcome = glasstest_cover::cover(project, &mut store, request)?;

    let report = Report::select(&outcome.results, &[], None, &|source| project.has_changed(source))?;
    if outcome.measured_anything && !common.quiet {
        // The results are saved and the status matters, so a closed standard error is no failure.
        glasstest_report::summary(&report, &mut std::io::BufWriter::new(anstream::stderr())).ok();
    }
    warn_about(&report);
    Ok(if outcome.status == 0 && !outcome.measured_anything { COULD_NOT } else { outcome.status })
}
