//! Generates tests. docs/generate.md says how it works. It knows no language and no criterion.
//!
//! [`caller`] and the languages' test writers are of use on their own, to anything that has values to call a function with.

pub mod caller;
mod choose;
mod examples;
pub mod json;
mod ledger;
pub mod mutants;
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
use glasstest_criteria::{Checklist, Criteria, Criterion, Hits};
use glasstest_model::{Calling, Lines, Observation, Plan, Signature, Source, Value};
use glasstest_project::Project;
use glasstest_store::{Proof, Results};
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::vary::Varier;
use glasstest_symbolic::{Program, guess};

use caller::{Caller, Interrupted, Workshop};
pub use glasstest_symbolic::Solver;
use ledger::{Ledger, Verdicts};
use prove::{Probes, Proofs};
use search::{Search, State};
pub use target::Choice;
use target::Target;

/// How many calls may find nothing new before the search stops: before the proofs, and after them.
const PATIENCE: [u32; 2] = [150, 4000];
const PATIENCE_WITH_A_SCRIPT: [u32; 2] = [150, 1500];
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

#[derive(Default)]
pub struct Outcome {
    pub files: Vec<FileOutcome>,
    pub left_alone: Vec<LeftAlone>,
}

pub struct LeftAlone {
    pub path: String,
    pub function: String,
    pub line: u32,
    pub reason: String,
}

pub struct FileOutcome {
    pub source: Source,
    pub calling: &'static dyn Calling,
    pub functions: Vec<FunctionOutcome>,
    /// Those that hold for every caller, and so belong in the store.
    pub proofs: Vec<Proof>,
    /// The project's files that it includes. None if one is missing, so that no proof can be relied on.
    pub headers: Option<Vec<String>>,
    pub survivors: Vec<mutants::Survivor>,
}

impl FileOutcome {
    fn of(choice: &Choice) -> Self {
        let (code, (functions, proofs, survivors)) = (&choice.code, Default::default());
        let headers = code.module.links.included.iter().cloned().collect();
        Self { source: code.source.clone(), calling: code.language.calling(), functions, proofs, headers, survivors }
    }

    /// Notes a proof that holds for every caller.
    fn keep_proof(&mut self, id: &str, uses_others: bool) {
        // In C, macros and types come from anywhere above.
        let needs_the_file = uses_others || self.calling.evaluation().texts == glasstest_model::Texts::Terminated;
        self.proofs.push(Proof { id: id.into(), needs_the_file });
    }
}

pub struct FunctionOutcome {
    pub signature: Signature,
    pub tests: Vec<Test>,
    /// How many requirements the tests meet that were missed, and how many were met already.
    pub newly_met: usize,
    pub met_already: usize,
    pub infeasible: Vec<Gap>,
    pub unsolved: Vec<Gap>,
    /// Each input, and what went wrong with it.
    pub crashes: Vec<(Vec<Value>, String)>,
}

impl FunctionOutcome {
    fn of(signature: &Signature) -> Self {
        let (tests, infeasible, unsolved, crashes) = Default::default();
        Self { signature: signature.clone(), tests, newly_met: 0, met_already: 0, infeasible, unsolved, crashes }
    }
}

pub struct Test {
    pub arguments: Vec<Value>,
    pub expected: Observation,
    /// The requirement that it is there for.
    pub covers: String,
    /// The ids of the mutants that it has been seen to tell from the original.
    pub kills: Vec<String>,
    /// Whether it asserts what is printed even if that is nothing.
    pub listens: bool,
}

impl Test {
    fn of(arguments: Vec<Value>, expected: Observation, covers: String) -> Self {
        Self { arguments, expected, covers, kills: Vec::new(), listens: false }
    }
}

pub struct Gap {
    pub id: String,
    pub criterion: Criterion,
    pub line: u32,
    pub asks: String,
    /// What its proof takes for granted, besides the declared types.
    pub provisos: Vec<String>,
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

/// The work on one file.
struct Job<'j> {
    program: &'j Program<'j>,
    /// For the model as it is here. A build may see the file differently.
    checklist: Checklist,
    plan: Plan,
    options: &'j Options,
    results: Option<&'j Results>,
    solver: &'j mut Solver,
    file: FileOutcome,
}

impl Job<'_> {
    /// The inner error says why the function is left alone after all.
    fn work_on(
        &mut self,
        target: &Target,
        caller: &mut Caller,
        position: usize,
        verdicts: &Verdicts,
    ) -> Result<Result<(), String>> {
        let (program, id) = (self.program, target.signature.function);
        let head = program.function(id).head;
        let Some(ledger) = Ledger::new(&caller.checklist, (program, target), self.options.criteria, self.results)
        else {
            return Ok(Err("it is excluded, or is not measured".into()));
        };
        let patience = if target.signature.script.is_some() { PATIENCE_WITH_A_SCRIPT } else { PATIENCE };
        let varier = Varier::new(Constants::of(program, program.family(id)));
        self.solver.begin_again();
        let mut search = Search {
            subject: target.subject(program),
            ledger: &ledger,
            solver: self.solver,
            caller,
            calling: self.file.calling,
            position,
            verdicts,
            varier,
            state: State::default(),
        };
        search.begin(target.examples.clone())?;
        search.go_on(patience[0])?;
        let has_ended_well =
            |it: &search::Run| it.observation.ending == glasstest_model::Ending::Returned(Value::Integer(0));
        if let Some(problem) =
            search.state.last_refusal.as_ref().filter(|_| !search.state.ways.iter().any(has_ended_well))
        {
            return Ok(Err(format!("it failed with every input that was tried: {problem}")));
        }
        let (built, mut proofs) = (ledger.function(), Proofs::default());
        let is_as_built = |it: &&glasstest_criteria::checklist::FunctionChecks| {
            it.head == head && it.facts == built.facts && it.decisions == built.decisions
        };
        if let Some(planned) = self.checklist.functions.iter().rfind(is_as_built) {
            proofs = prove::prove(
                &mut search,
                &target.declared,
                Probes(&self.plan.functions[id.index()], planned.first_flag),
            )?;
        }
        search.go_on(patience[1])?;
        if !search.state.ways.is_empty() && search.state.raised().is_empty() {
            return Ok(Err(format!("{:#}", search.caller.failure())));
        }
        // A real run outweighs any proof.
        if !proofs.if_guessed.is_disjoint(search.state.raised()) {
            proofs = Proofs::default();
        }
        if search.state.ways.is_empty() && search.state.crashes.is_empty() && !search.state.is_complete {
            let allowed = target.precondition.as_ref().map_or("could be made".into(), |it| format!("meets {}", it.0));
            return Ok(Err(format!("no input that was tried {allowed}")));
        }
        let Some(chosen) = choose::choose(&mut search)? else {
            return Ok(Err("its results differ from one run to the next".into()));
        };
        let mut crashes: Vec<_> = std::mem::take(&mut search.state.crashes).into_values().collect();
        let is_declared = !target.declared.parameters.iter().any(|it| guess::is_open(&it.domain));
        // With a wrong guess at a type, these are no fault of the function's.
        crashes.retain(|it| is_declared || !["TypeError", "AttributeError"].iter().any(|kind| it.1.starts_with(kind)));

        let met = ledger.met(&chosen.iter().fold(Hits::new(), |all, it| all | &it.hits));
        let (certain, if_guessed) = (ledger.needing(&proofs.certain), ledger.needing(&proofs.if_guessed));
        let (mut infeasible, mut unsolved) = (Vec::new(), Vec::new());
        for (at, goal) in ledger.goals.iter().enumerate().filter(|it| !met[it.0]) {
            let mut gap = Gap {
                id: goal.id.clone(),
                criterion: goal.criterion,
                line: goal.line,
                asks: goal.asks.clone(),
                provisos: Vec::new(),
            };
            if !goal.is_ruled_out && !if_guessed.contains(&at) {
                unsolved.push(gap);
                continue;
            }
            if !goal.is_ruled_out {
                gap.provisos.extend(target.precondition.iter().map(|it| it.0.clone()));
                if !certain.contains(&at) {
                    gap.provisos.extend(prove::provisos(&target.declared, &target.signature));
                }
                if certain.contains(&at) && gap.provisos.is_empty() {
                    self.file.keep_proof(&goal.id, proofs.uses_others);
                }
            }
            infeasible.push(gap);
        }
        let purposes = choose::purposes(&ledger, &chosen);
        let mut tests: Vec<_> = chosen.into_iter().zip(purposes).collect();
        tests.sort_by_key(|it| it.1.map(|it| it.line));
        let test = |(run, purpose): (search::Run, Option<&ledger::Goal>)| {
            Test::of(run.arguments, run.observation, purpose.map_or(String::new(), |it| it.asks.clone()))
        };
        let met_already = ledger.met(&Hits::new()).iter().filter(|it| **it).count();
        let newly_met = met.iter().filter(|it| **it).count() - met_already;
        self.file.functions.push(FunctionOutcome {
            signature: target.signature.clone(),
            tests: tests.into_iter().map(test).collect(),
            newly_met,
            met_already,
            infeasible,
            unsolved,
            crashes,
        });
        Ok(Ok(()))
    }
}
