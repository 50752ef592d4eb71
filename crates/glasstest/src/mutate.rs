//! `glasstest mutate`.

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use clap::Args;
use glasstest_mutants::Operators;
use glasstest_mutate::{Inventory, Misread, Request, Scope, Shard};
use glasstest_project::Project;
use glasstest_report::{Gate, Report, Selection};
use glasstest_store::{Mutation, Results};

use crate::arguments::{self, Common};
use crate::standards::{self, Standards};
use crate::{COULD_NOT, say};

#[derive(Args)]
pub struct Options {
    /// The source files, folders or lines to mutate [default: the project's own source]
    #[arg(value_name = "PATH[:FROM-TO]")]
    targets: Vec<String>,
    /// Mutate only the code changed since the merge base with this git reference
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    #[arg(long, value_name = "LIST", default_value = "default", help = operators_help())]
    operators: Operators,
    /// Judge only this many of the mutants, to estimate the score; the same ones each time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Judge only the Kth of N even parts, for `merge` to join; `auto` asks Slurm, Kubernetes or the CI service
    #[arg(long, value_name = "K/N|auto", conflicts_with_all = ["list", "show", "rerun"])]
    shard: Option<Shard>,
    /// How many mutants to judge at once [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// The step that builds what COMMAND runs, so that it is run once and not for each mutant
    #[arg(long, value_name = "SHELL-LINE")]
    build: Option<String>,
    /// Reuse no earlier verdict
    #[arg(long)]
    fresh: bool,
    /// Find every test that detects each mutant, and the tests that are redundant
    #[arg(long)]
    matrix: bool,
    /// List the mutants, and run nothing
    #[arg(long)]
    list: bool,
    /// Show one mutant with its latest verdict, and run nothing
    #[arg(long, value_name = "ID", conflicts_with_all = ["list", "rerun", "targets", "since"])]
    show: Option<String>,
    /// Judge one mutant again
    #[arg(long, value_name = "ID", conflicts_with_all = ["list", "targets", "since"])]
    rerun: Option<String>,
    /// Exit with status 1 if the mutation score is lower than this
    #[arg(long, value_name = "PCT", value_parser = Gate::for_mutation)]
    fail_under: Option<Gate>,
    /// The test command [default: the project's usual one]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn operators_help() -> String {
    format!(
        "Which mutants to make, joined by commas: default, all, {}",
        Operators::names().collect::<Vec<_>>().join(", ")
    )
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let id = options.show.as_ref().or(options.rerun.as_ref());
    let fail_under = options.fail_under.into_iter().collect();
    let standards = Standards::new(project, arguments::Standards { since: options.since, fail_under }, |it| {
        it.is_for_mutation() && id.is_none() && options.shard.is_none()
    })?;
    let targets = id.map_or(options.targets, |id| vec![id.split_once("::").map_or(id.as_str(), |it| it.0).to_string()]);
    let (sources, lines) = project.sources_and_lines(&targets)?;
    let limits = lines.into_iter().chain(standards.since.iter().map(|it| it.changes.clone())).collect();
    let operators = if id.is_some() { Operators::ALL } else { options.operators };
    let scope = Scope { operators, limits, ids: id.map(|id| [id.clone()].into()) };
    let take_inventory = || {
        let mut inventory = Inventory::take(project, &sources, &scope);
        if let Some(size) = options.sample {
            let ids = Some(inventory.sample(size.get()));
            inventory = Inventory::take(project, &sources, &Scope { ids, ..scope.clone() });
        }
        inventory.check(id.map(String::as_str), standards.since.is_some()).map(|()| inventory)
    };
    let mut inventory = take_inventory()?;
    let mut store = crate::store_to_write(common)?;

    let mut outcome = None;
    if !options.list && options.show.is_none() {
        store.ensure_writable()?;
        let earlier =
            id.and_then(|_| store.mutation_without_verdicts().ok().flatten()).filter(|_| options.command.is_empty());
        let command = earlier.map_or(options.command, |it| it.run.command.into_iter().map(Into::into).collect());
        let request = Request {
            command: crate::test_command(project, common, command, &sources)?,
            build: options.build,
            store: common.store.clone(),
            jobs: options.jobs,
            fresh: options.fresh || id.is_some(),
            matrix: options.matrix,
            amends: id.is_some(),
            shard: options.shard,
            show_progress: !common.quiet,
            learns: true,
        };
        outcome = Some(match glasstest_mutate::mutate(project, &inventory, &mut store, request.clone()) {
            Err(error) if error.is::<Misread>() => {
                inventory = take_inventory()?;
                glasstest_mutate::mutate(project, &inventory, &mut store, Request { learns: false, ..request })?
            }
            outcome => outcome?,
        });
    }
    let interruption = outcome.as_ref().and_then(|it| it.interruption);
    if let Some(status) = interruption.filter(|_| outcome.as_ref().is_some_and(|it| !it.has_begun)) {
        return Ok(status);
    }

    let is_a_look = options.list || id.is_some();
    let mutation: Mutation = if is_a_look {
        inventory.with_latest_verdicts(project, &store)
    } else {
        store.mutation()?.context("the results are gone")?
    };
    let (no_coverage, equivalent) = (Results::default(), &store.equivalent_mutants(&mutation)?);
    let report = Report::select(
        &no_coverage,
        &Selection { mutation: Some(&mutation), equivalent, ..standards.selection(project) },
    )?;
    if is_a_look {
        let mut out = BufWriter::new(anstream::stdout());
        report.write_mutants(id.is_some(), &mut out)?;
        return Ok(out.flush().map(|()| interruption.unwrap_or(0))?);
    }
    if !common.quiet {
        glasstest_report::summary(&report, &mut BufWriter::new(anstream::stderr())).ok();
        if let Some(reused @ 1..) = outcome.as_ref().map(|it| it.reused) {
            say(&format!(
                "{} reused; --fresh reuses none",
                glasstest_report::counted(reused, "verdict was", "verdicts were")
            ));
        }
    }
    let verdict = standards::conclude(&report);
    let failing = outcome.and_then(|it| it.failing_tests).inspect(|it| say(&format!("error: {it}")));
    Ok(interruption.or(failing.map(|_| COULD_NOT)).unwrap_or(verdict))
}
