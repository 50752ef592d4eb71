//! `glasstest generate`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use glasstest_criteria::Criteria;
use glasstest_generate::caller::Interrupted;
use glasstest_generate::{Choice, Outcome, Solver, json, mutants, table, writing};
use glasstest_mutants::{Mutant, Verdict};
use glasstest_project::Project;
use glasstest_store::Store;

use crate::arguments::Common;
use crate::graph::functions_named;
use crate::say;

const WITHOUT_Z3: &str = "Z3 was not found, so few gaps can be proved infeasible and hard conditions may stay unsolved; \
    install it with `sudo apt install z3` or `pip install z3-solver`";

#[derive(Args)]
pub struct Options {
    /// The files or functions to write tests of
    #[arg(value_name = "FILE[::FUNCTION]", required = true)]
    targets: Vec<String>,
    /// What the tests must meet, joined by commas; `mutants` are those that survived `mutate` [default: as for `cover`]
    #[arg(long, value_name = "LIST")]
    criteria: Option<Aims>,
    /// A precondition on the parameters, in the source's language
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// Write to this new file, instead of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "source")]
    format: Format,
    /// pytest, unittest, node:test, mocha, jest or vitest [default: the project's own]
    #[arg(long, value_name = "NAME")]
    framework: Option<String>,
    /// Write the tests that this completed table describes
    #[arg(long, value_name = "CSV", conflicts_with_all = ["format", "criteria", "assume", "fresh"])]
    table: Option<PathBuf>,
    /// Aim at every requirement, even those that the stored results meet
    #[arg(long)]
    fresh: bool,
    /// Also call functions that can write files, start processes or reach the network
    #[arg(long)]
    allow_effects: bool,
}

#[derive(Clone, Copy)]
struct Aims {
    criteria: Criteria,
    mutants: bool,
}

impl std::str::FromStr for Aims {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let is_for_mutants = |it: &&str| [mutants::CRITERION, "mutation"].contains(&&*it.trim().to_ascii_lowercase());
        let (mutants, others): (Vec<&str>, Vec<&str>) = list.split(',').partition(is_for_mutants);
        let criteria = if others.is_empty() { std::iter::empty().collect() } else { others.join(",").parse()? };
        Ok(Self { criteria, mutants: !mutants.is_empty() })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Tests
    Source,
    Json,
    /// A table of inputs, with the expected results left blank
    Csv,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    attempt(project, common, options).map(|()| 0).or_else(|error| error.downcast().map(|Interrupted(status)| status))
}

fn attempt(project: &Project, common: &Common, options: Options) -> Result<()> {
    if let Some(existing) = options.output.as_ref().filter(|it| it.symlink_metadata().is_ok()) {
        bail!("{} exists already, and is never overwritten; name a new file", existing.display());
    }
    let choices = choose(project, &options.targets)?;
    let is_one_file = choices.len() == 1 || options.format == Format::Json;
    ensure!(
        is_one_file || options.output.is_none() && options.format == Format::Source && options.table.is_none(),
        "each source file needs a file of its own; name one at a time"
    );
    let results = if options.fresh {
        None
    } else {
        Store::open(&common.store)?.map(|mut it| it.load(false)).transpose()?.flatten()
    };
    let destination =
        options.output.as_deref().map(|it| project.relative(it).map_or(project.root.join(it), PathBuf::from));
    let aims_at_mutants = options.criteria.is_some_and(|it| it.mutants);
    let request = glasstest_generate::Options {
        criteria: glasstest_cover::choose_criteria(project, options.criteria.map(|it| it.criteria), None)?,
        assume: options.assume.clone(),
        allows_effects: options.allow_effects,
        apart: vec![project.root.join(&common.store)],
        shows_progress: !common.quiet,
        survivors: if aims_at_mutants { survivors(project, common, &choices)? } else { BTreeMap::new() },
        destination: destination.clone(),
    };
    let source = |file, preface| {
        writing::source(&project.root, file, destination.as_deref(), options.framework.as_deref(), preface)
    };
    if let Some(path) = &options.table {
        let rows = table::read(&path.display().to_string(), &glasstest_design::read_verbatim(path)?)?;
        let (file, warnings) = table::tests(project, &choices[0], &request, rows)?;
        warnings.iter().for_each(|it| say(&format!("warning: {it}")));
        return write(options.output.as_deref(), &source(&file, &writing::AS_SPECIFIED)?);
    }

    let (mut solver, is_named) = (glasstest_generate::solver(project)?, choices.iter().all(|it| it.is_named));
    warn_without_z3(&solver);
    let outcome = glasstest_generate::generate(project, &choices, &request, results.as_ref(), &mut solver)?;
    for file in outcome.files.iter().filter(|it| !it.proofs.is_empty()) {
        match &file.headers {
            Some(headers) => crate::store_to_write(common)?.add_proofs(&file.source, headers, &file.proofs)?,
            None => say(&format!(
                "the proofs for {} are not kept: a header that it includes was not found",
                file.source.path
            )),
        }
    }
    if !common.quiet {
        write!(std::io::stderr(), "{}", writing::summary(&outcome)).ok();
    }
    writing::findings(&outcome).iter().for_each(|it| say(it));
    let with_tests = outcome.files.iter().filter(|it| it.functions.iter().any(|it| !it.tests.is_empty()));
    let text = match options.format {
        Format::Json => format!("{:#}\n", json::report(&outcome)),
        Format::Csv => table::write(&outcome)?,
        Format::Source => {
            with_tests.map(|it| source(it, &writing::AS_OBSERVED)).collect::<Result<Vec<_>>>()?.join("\n")
        }
    };
    if !text.is_empty() {
        return write(options.output.as_deref(), &text);
    }
    ensure!(
        !is_named || has_tried_any(&outcome) || aims_at_mutants && outcome.left_alone.is_empty(),
        "no function could be called"
    );
    if !common.quiet {
        say("there are no tests to write");
    }
    Ok(())
}

/// For each file, the mutants that no test detected, apart from those that are justified or proved equivalent.
fn survivors(project: &Project, common: &Common, choices: &[Choice]) -> Result<BTreeMap<String, Vec<Mutant>>> {
    let missing = || format!("there are no mutants in {}; run `glasstest mutate` first", common.store.display());
    let mut store = Store::open(&common.store)?.with_context(missing)?;
    let (mutation, equivalent) = store.mutation_with_proofs()?;
    let mutation = mutation.with_context(missing)?;
    let is_open = |it: &&Mutant| {
        let verdict = mutation.judgements.get(&it.id).map(|it| it.verdict);
        matches!(verdict, Some(Verdict::Unnoticed | Verdict::NeverDiffered | Verdict::Unreached))
            && equivalent.binary_search(&it.id).is_err()
            && !project.settings.justify.iter().any(|known| known.id == it.id)
    };
    let of_file = |Choice { code, .. }: &Choice| {
        let path = &code.source.path;
        let file = mutation.files.iter().find(|it| it.source.path == *path);
        let file =
            file.with_context(|| format!("{path} was not in the latest mutation run; run `glasstest mutate {path}`"))?;
        ensure!(file.source == code.source, "{path} has changed since it was mutated; run `glasstest mutate {path}`");
        Ok((path.clone(), file.mutants.iter().filter(is_open).cloned().collect()))
    };
    choices.iter().map(of_file).collect()
}

pub fn warn_without_z3(solver: &Solver) {
    if !solver.has_z3() {
        say(&format!("warning: {WITHOUT_Z3}"));
    }
}

fn has_tried_any(outcome: &Outcome) -> bool {
    outcome.files.iter().any(|it| !it.functions.is_empty())
}

/// One choice for each file, in the order in which they are first named.
pub fn choose(project: &Project, targets: &[String]) -> Result<Vec<Choice>> {
    let mut choices: Vec<Choice> = Vec::new();
    for target in targets {
        let (file, function) = target.split_once("::").map_or((&**target, None), |it| (it.0, Some(it.1)));
        let path = project.relative(Path::new(file))?;
        let at = match choices.iter().position(|it| it.code.source.path == path) {
            Some(at) => at,
            None => {
                ensure!(project.root.join(&path).is_file(), "{file} is not a file; name a source file");
                let code = project.read_code(&path, None)?;
                ensure!(
                    !project.has_changed(&code.source),
                    "{file} is only a fragment, which can't be run; name a whole source file"
                );
                choices.push(Choice { code, functions: Vec::new(), is_named: true });
                choices.len() - 1
            }
        };
        let choice = &mut choices[at];
        choice.is_named &= function.is_some();
        let named =
            function.map_or_else(|| Ok(choice.code.functions.clone()), |name| functions_named(&choice.code, name))?;
        choice.functions = choice
            .code
            .functions
            .iter()
            .copied()
            .filter(|it| named.contains(it) || choice.functions.contains(it))
            .collect();
    }
    Ok(choices)
}

fn write(output: Option<&Path>, text: &str) -> Result<()> {
    let Some(path) = output else { return Ok(std::io::stdout().write_all(text.as_bytes())?) };
    let made = path
        .parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(path)));
    made.with_context(|| format!("can't write {}", path.display()))
}
