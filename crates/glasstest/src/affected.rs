//! `glasstest affected`, and `cover --affected`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{BufWriter, Write};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use glasstest_affected::{Partial, Selection, Way};
use glasstest_cover::{Outcome, Request};
use glasstest_model::Launch;
use glasstest_project::Project;
use glasstest_report::counted;
use glasstest_store::{Results, Store};
use serde_json::json;

use crate::arguments::Common;
use crate::say;

#[derive(Args)]
pub struct Options {
    /// Besides what has changed since the last `cover`, count what has since the merge base with this git reference
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Run the tests, and exit with their status
    #[arg(long, conflicts_with = "format")]
    run: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// The test command, for when there is no stored coverage of it [default: that of the last `cover`]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Each test's name, and each new test file
    Text,
    /// The shell line that runs them
    Command,
    Json,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let tell = |message: &str| _ = (!common.quiet).then(|| say(message));
    let (base, results) = rayon::join(
        || options.since.as_ref().map(|it| project.merge_base(it)).transpose(),
        || Store::open(&common.store)?.map(|mut it| it.load(true)).transpose().map(Option::flatten),
    );
    let (base, results) = (base?, results?);
    let given: Vec<String> = options.command.iter().map(|it| it.to_string_lossy().into_owned()).collect();
    let is_given = |command: &Vec<String>| given.is_empty() || *command == given;
    let is_other = |it: &&Results| !it.runs.iter().any(|run| is_given(&run.command));
    let other = results.as_ref().filter(is_other).map(|_| "the stored coverage is of another command");
    let selections = match (glasstest_affected::unusable(results.as_ref()).or(other), &results) {
        (None, Some(results)) => {
            let store = common.store.canonicalize()?;
            glasstest_affected::choose(project, results, base.as_deref(), &store)?
                .into_iter()
                .filter(|it| is_given(&it.command))
                .collect()
        }
        (Some(reason), _) if options.format == Format::Text && !options.run => {
            bail!("{reason}, so any test may be affected; run `glasstest cover` first")
        }
        (reason, _) => {
            let command = crate::test_command(project, common, options.command, &project.sources(&[])?)?;
            let command = command.iter().map(|it| it.to_string_lossy().into_owned()).collect();
            vec![Selection::of_all(command, reason.unwrap_or_default())]
        }
    };
    selections.iter().for_each(|it| tell(&describe(it)));

    // Stores from several platforms hold the same command several times.
    let mut seen = BTreeSet::new();
    let commands: Vec<&[String]> =
        selections.iter().filter_map(Selection::command_to_run).filter(|it| seen.insert(*it)).collect();
    if options.run {
        return run_each(project, &commands);
    }
    let mut out = BufWriter::new(std::io::stdout());
    match options.format {
        Format::Text => {
            let names: BTreeSet<&String> = selections.iter().flat_map(|it| it.tests.iter().chain(&it.files)).collect();
            names.iter().try_for_each(|it| writeln!(out, "{}", it.replace('\n', "\\n")))?;
        }
        Format::Command => {
            for command in commands {
                writeln!(out, "{}", shlex::try_join(command.iter().map(String::as_str))?)?;
            }
        }
        Format::Json => writeln!(out, "{}", json!({"runs": selections.iter().map(as_json).collect::<Vec<_>>()}))?,
    }
    Ok(out.flush().map(|()| 0)?)
}

fn as_json(selection: &Selection) -> serde_json::Value {
    json!({
        "tests": selection.tests,
        "files": selection.files,
        "left_out": selection.left_out,
        "all_because": selection.doubt,
        "command": selection.command_to_run(),
    })
}

/// Gives the status of the first that fails.
fn run_each(project: &Project, commands: &[&[String]]) -> Result<i32> {
    let mut status = 0;
    for command in commands {
        let command = command.iter().map(Into::into).collect();
        let launch = Launch { command, folder: project.root.clone(), environment: Default::default() };
        let ending = glasstest_runner::process::run_in_foreground(&launch)?;
        status = if status == 0 { ending.status } else { status };
        if ending.interrupted {
            break;
        }
    }
    Ok(status)
}

fn describe(selection: &Selection) -> String {
    let known = selection.tests.len() + selection.left_out.len();
    let files = match selection.files.len() {
        0 => String::new(),
        count => format!(", and any new ones in {}", counted(count, "changed file", "changed files")),
    };
    let summary = format!("affected: {} of {}{files}", selection.tests.len(), counted(known, "test", "tests"));
    match &selection.doubt {
        Some(doubt) => format!("all the tests are affected: {doubt}"),
        None if selection.way == Way::Whole && !selection.left_out.is_empty() => {
            format!("{summary}; `{}` can't be told to leave the others out", selection.command.join(" "))
        }
        None => summary,
    }
}

/// Measures the tests that are affected by the changes since `reference`, or else all of them.
pub fn cover(
    project: &Project,
    common: &Common,
    store: &mut Store,
    request: Request,
    reference: &str,
) -> Result<Outcome> {
    let tell = |message: &str| _ = (!common.quiet).then(|| say(message));
    let (base, earlier) = (project.merge_base(reference)?, store.load(true).ok().flatten());
    let reason = match Partial::plan(project, earlier, &request, &base, &common.store.canonicalize()?)? {
        Ok(partial) => {
            tell(&describe(&partial.selection));
            let outcome = glasstest_cover::cover(project, store, request.clone(), Some(&partial.rest()))?;
            let Some(doubt) = partial.doubt_after(project, &outcome.results) else { return Ok(outcome) };
            if outcome.results.runs.iter().any(|it| it.interrupted) {
                return Ok(outcome);
            }
            doubt
        }
        Err(reason) => reason,
    };
    tell(&format!("running all the tests: {reason}"));
    glasstest_cover::cover(project, store, request, None)
}
