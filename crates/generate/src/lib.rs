//! Generates tests. docs/generate.md says how it works. It knows no language and no criterion.
//!
//! [`caller`] and the languages' test writers are of use on their own, to anything that has values to call a function with.

pub mod caller;
mod choose;
mod examples;
mod job;
pub mod json;
mod ledger;
pub mod mutants;
mod outcome;
pub mod paths;
mod prove;
mod safety;
mod script;
mod search;
pub mod table;
pub mod target;
pub mod writing;

use std::path::PathBuf;

use anyhow::{Context, Result};
use glasstest_cover::Progress;
use glasstest_criteria::{Criteria, Criterion};
use glasstest_model::Lines;
use glasstest_project::Project;
use glasstest_store::Results;

use caller::{Caller, Interrupted, Workshop};
pub use glasstest_symbolic::Solver;
use job::Job;
use ledger::Verdicts;
pub use outcome::{FileOutcome, FunctionOutcome, Gap, LeftAlone, Outcome, Test};
pub use target::Choice;
use target::Target;

/// The search is guided by these, whatever it aims at.
const GUIDES: [&str; 3] = ["branch", "condition", "exception"];

#[derive(Clone, Default)]
pub struct Options {
    pub criteria: Criteria,
    pub assume: Vec<String>,
    pub allows_effects: bool,
    /// What is not to be copied with the project.
    pub apart: Vec<PathBuf>,
    pub shows_progress: bool,
    /// The mutants to aim at, by their file's path.
    pub survivors: std::collections::BTreeMap<String, Vec<glasstest_mutants::Mutant>>,
    /// Where the tests will be saved, relative to the project, if that is known.
    pub destination: Option<PathBuf>,
}

/// The solver that the settings name, or else Z3 if it is on the `PATH`.
pub fn solver(project: &Project) -> Result<Solver> {
    match &project.settings.z3 {
        Some(program) => Solver::with_z3(program).context("glasstest.toml, under z3"),
        None => {
            let mut programs = glasstest_runner::installation::z3().into_iter().chain(["z3".into()]);
            Ok(programs.find_map(|it| Solver::with_z3(&it).ok()).unwrap_or_default())
        }
    }
}

/// With `results`, it aims only at what those miss.
pub fn generate(
    project: &Project,
    choices: &[Choice],
    options: &Options,
    results: Option<&Results>,
    solver: &mut Solver,
) -> Result<Outcome> {
    let (workshop, progress, mut outcome) =
        (Workshop::open(project, &options.apart, 0)?, Progress::new(options.shows_progress), Outcome::default());
    let guides = GUIDES.iter().filter_map(|it| Criterion::named(it));
    let wanted: Criteria = options.criteria.iter().chain(guides).collect();
    // Flags that mean what the stored ones do can be set beside those.
    let measured =
        results.map(|it| it.criteria).filter(|stored| wanted.iter().all(|it| stored.contains(it))).unwrap_or(wanted);
    for choice in choices {
        let (source, module) = (&choice.code.source, &choice.code.module);
        let language = choice.code.language;
        let (calling, bar) =
            (language.calling(), progress.bar(format!("Generating tests for {}", source.path), choice.functions.len()));
        let signatures = calling.signatures(source, module);
        let program = target::program(&choice.code, &signatures);
        let (targets, left_alone) = target::prepare(project, choice, &program, options)?;
        outcome.left_alone.extend(left_alone);
        let (checklist, plan) = glasstest_criteria::plan(source, "", module, measured, None);
        let mut job =
            Job { program: &program, checklist, plan, options, results, solver, file: FileOutcome::of(choice) };
        let mut failures = Vec::new();
        if options.criteria.iter().next().is_some() {
            failures = in_groups(&workshop, choice, &targets, measured, &mut |caller, group| {
                let (verdicts, mut failures) = (Verdicts::of(&caller.checklist), Vec::new());
                for (position, target) in group.iter().enumerate() {
                    failures.extend(job.work_on(target, caller, position, &verdicts)?.err().map(|it| (target, it)));
                    bar.inc(1);
                }
                Ok(failures)
            })?;
        }
        bar.finish_and_clear();
        let mut file = job.file;
        if options.survivors.contains_key(&source.path) {
            let hunt = mutants::Hunt { project, choice, program: &program, options, solver, file: &mut file };
            let more = hunt.run(&workshop, &targets, &progress)?;
            let is_new = |it: &(&Target, String)| !failures.iter().any(|known| std::ptr::eq(known.0, it.0));
            failures.extend(Vec::from_iter(more.into_iter().filter(is_new)));
        }
        for FunctionOutcome { signature, tests, crashes, .. } in &mut file.functions {
            let inputs = tests.iter_mut().map(|it| &mut it.arguments).chain(crashes.iter_mut().map(|it| &mut it.0));
            inputs.for_each(|it| *it = script::as_given(signature, it));
        }
        for (target, reason) in failures {
            let function = program.function(target.signature.function);
            let line = Lines::of(&source.text).line(function.head.start);
            outcome.left_alone.push(LeftAlone {
                path: source.path.clone(),
                function: function.qualified_name(),
                line,
                reason,
            });
        }
        outcome.files.push(file);
    }
    Ok(outcome)
}

/// Targets that are left alone after all, each with the reason.
type Failures<'t> = Vec<(&'t Target, String)>;

/// Does the `work` with a caller for each group of targets. One function that a harness can't call must not stop the rest,
/// so a group that fails is halved.
fn in_groups<'t>(
    workshop: &Workshop,
    choice: &Choice,
    targets: &'t [Target],
    criteria: Criteria,
    work: &mut dyn FnMut(&mut Caller, &'t [Target]) -> Result<Failures<'t>>,
) -> Result<Failures<'t>> {
    let (calling, source) = (choice.code.language.calling(), &choice.code.source);
    let (mut groups, mut failures) = (Vec::from_iter(target::groups(targets).map(|it| (it, true))), Vec::new());
    groups.reverse();
    while let Some((group, is_whole)) = groups.pop() {
        match workshop.caller(calling, source, &Vec::from_iter(group.iter().map(Target::for_a_harness)), criteria) {
            Ok(mut caller) => failures.extend(work(&mut caller, group)?),
            Err(error) if error.is::<Interrupted>() || targets.len() == 1 => return Err(error),
            Err(error) => {
                if is_whole && group[0].signature.script.is_none() {
                    workshop.caller(calling, source, &[], criteria)?;
                }
                match group {
                    [only] => failures.push((only, in_brief(&error))),
                    _ => groups.extend([(&group[group.len() / 2..], false), (&group[..group.len() / 2], false)]),
                }
            }
        }
    }
    Ok(failures)
}

fn in_brief(error: &anyhow::Error) -> String {
    format!("{error:#}").lines().take(2).collect::<Vec<_>>().join(" ")
}
