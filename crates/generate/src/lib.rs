//! Generates tests. docs/generate.md says how it works. It knows no language and no criterion.
//!
//! [`caller`] and the languages' test writers are of use on their own, to anything that has values to call a function with.

pub mod caller;
mod choose;
mod examples;
pub mod json;
mod ledger;
pub mod paths;
mod prove;
mod safety;
mod search;
pub mod table;
pub mod target;
pub mod writing;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_cover::Progress;
use glasstest_criteria::{Checklist, Criteria, Criterion, Hits};
use glasstest_model::{Calling, Lines, Observation, Plan, Signature, Source, Value};
use glasstest_project::Project;
use glasstest_store::{Proof, Results};
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::vary::Varier;
use glasstest_symbolic::{Program, Subject, guess};

use caller::{Caller, Interrupted, Workshop};
pub use glasstest_symbolic::Solver;
use ledger::{Ledger, Verdicts};
use prove::{Probes, Proofs};
use search::{Search, State};
pub use target::Choice;
use target::Target;

/// How many calls may find nothing new before the search stops: before the proofs, and after them.
const PATIENCE: [u32; 2] = [150, 4000];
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

pub struct Test {
    pub arguments: Vec<Value>,
    pub expected: Observation,
    /// The requirement that it is there for.
    pub covers: String,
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
        let targets = target::prepare(
            project,
            language,
            &program,
            &source.path,
            (&choice.functions, choice.is_named),
            options,
            &mut outcome.left_alone,
        )?;
        let (checklist, plan) = glasstest_criteria::plan(source, "", module, measured, None);
        let mut job = Job {
            program: &program,
            calling,
            checklist,
            plan,
            options,
            results,
            solver,
            keeps_proofs: !includes_a_header(project, &program),
            file: FileOutcome { source: source.clone(), calling, functions: Vec::new(), proofs: Vec::new() },
        };

        // One function that a harness can't call must not stop the rest, so a group that fails is halved.
        let (mut groups, mut failures) = (vec![&targets[..]], Vec::new());
        while let Some(group) = groups.pop().filter(|it| !it.is_empty()) {
            let functions: Vec<_> = group
                .iter()
                .map(|it| (it.signature.clone(), it.precondition.as_ref().map(|it| it.0.clone())))
                .collect();
            let mut caller = match workshop.caller(calling, source, &functions, measured) {
                Ok(caller) => caller,
                Err(error) if error.is::<Interrupted>() || targets.len() == 1 => return Err(error),
                Err(error) => {
                    if group.len() == targets.len() {
                        workshop.caller(calling, source, &[], measured)?;
                    }
                    match group {
                        [only] => {
                            failures.push((only, format!("{error:#}").lines().take(2).collect::<Vec<_>>().join(" ")))
                        }
                        _ => groups.extend([&group[group.len() / 2..], &group[..group.len() / 2]]),
                    }
                    continue;
                }
            };
            let verdicts = Verdicts::of(&caller.checklist);
            for (position, target) in group.iter().enumerate() {
                failures.extend(
                    job.work_on(target, &mut caller, position, &verdicts)?.err().map(|reason| (target, reason)),
                );
                bar.inc(1);
            }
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
        outcome.files.push(job.file);
    }
    Ok(outcome)
}

/// The work on one file.
struct Job<'j> {
    program: &'j Program<'j>,
    calling: &'static dyn Calling,
    /// For the model as it is here. A build may see the file differently.
    checklist: Checklist,
    plan: Plan,
    options: &'j Options,
    results: Option<&'j Results>,
    solver: &'j mut Solver,
    keeps_proofs: bool,
    file: FileOutcome,
}

/// Whether the file takes in text from another of the project's, whose change would not end a stored proof.
fn includes_a_header(project: &Project, program: &Program) -> bool {
    let sources = project.sources(&[]).map(|it| it.by_language.concat()).unwrap_or_default();
    let mut included =
        program.text.lines().filter_map(|it| it.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"));
    let is_the_systems = |rest: &str| {
        let name = rest.trim_start().strip_prefix('<').and_then(|it| it.split_once('>'));
        name.is_some_and(|it| !sources.iter().any(|path| Path::new(path).ends_with(it.0)))
    };
    program.rules.texts == glasstest_model::Texts::Terminated && !included.all(is_the_systems)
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
        let Some(ledger) = Ledger::new(&caller.checklist, head, self.options.criteria, self.results) else {
            return Ok(Err("it is excluded, or is not measured".into()));
        };
        let subject = Subject {
            program,
            signature: &target.signature,
            precondition: target.precondition.as_ref().map(|it| &it.1),
        };
        let varier = Varier::new(Constants::of(program, program.family(id)));
        self.solver.begin_again();
        let mut search = Search {
            subject,
            ledger: &ledger,
            solver: self.solver,
            caller,
            calling: self.calling,
            position,
            verdicts,
            varier,
            state: State::default(),
        };
        search.begin(target.examples.clone())?;
        search.go_on(PATIENCE[0])?;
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
        search.go_on(PATIENCE[1])?;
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
                let needs_the_file = proofs.uses_others || program.rules.texts == glasstest_model::Texts::Terminated;
                self.file.proofs.extend(
                    (certain.contains(&at) && gap.provisos.is_empty() && self.keeps_proofs)
                        .then(|| Proof { id: goal.id.clone(), needs_the_file }),
                );
            }
            infeasible.push(gap);
        }
        let purposes = choose::purposes(&ledger, &chosen);
        let mut tests: Vec<_> = chosen.into_iter().zip(purposes).collect();
        tests.sort_by_key(|it| it.1.map(|it| it.line));
        let test = |(run, purpose): (search::Run, Option<&ledger::Goal>)| Test {
            arguments: run.arguments,
            expected: run.observation,
            covers: purpose.map_or(String::new(), |it| it.asks.clone()),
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
