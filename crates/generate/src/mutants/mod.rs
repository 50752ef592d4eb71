//! Tests that kill the mutants which survived, and proofs that none can. It knows a mutant only as a span and the text to
//! put there.

mod duel;
mod telling;

use anyhow::Result;
use glasstest_cover::Progress;
use glasstest_criteria::{Checklist, Criteria, Criterion, Hits, quote};
use glasstest_model::{FunctionId, Observation, Signature, Source, Suite, TestCase, Value};
use glasstest_mutants::Mutant;
use glasstest_project::Project;
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::variant::{self, Verdict};
use glasstest_symbolic::vary::Varier;
use glasstest_symbolic::{Program, Solver, Subject};

use crate::caller::{Caller, Interrupted, Reply, Workshop};
use crate::ledger::{Ledger, Verdicts};
use crate::search::{Rank, Run, Search, State};
use crate::target::Target;
use crate::{Choice, Failures, FileOutcome, FunctionOutcome, Options, Test, prove, script};
use duel::{Blow, Duel};

/// Their name among criteria.
pub const CRITERION: &str = "mutants";
/// How the purpose of such a test begins.
pub(crate) const TELLS: &str = "tells ";
/// The inputs that meet these are the first to be tried on a mutant.
const SCOUTED: [&str; 6] = ["statement", "branch", "condition", "exception", "loop", "boundary"];
/// In calls: the patience of that search, and the work on one mutant through one function.
const PATIENCE: u32 = 400;
const EFFORT: u32 = 1200;
/// The most functions that one mutant is approached through.
const MOST_APPROACHES: usize = 4;

pub struct Survivor {
    pub mutant: Mutant,
    /// "`a < b` → `a <= b`".
    pub change: String,
    pub fate: Fate,
}

#[derive(PartialEq)]
pub enum Fate {
    Killed,
    /// With what the proof takes for granted, besides the declared types.
    Equivalent(Vec<String>),
    /// With the reason.
    Unsolved(String),
}

/// The work on one file.
pub(crate) struct Hunt<'h> {
    pub project: &'h Project,
    pub choice: &'h Choice,
    pub program: &'h Program<'h>,
    pub options: &'h Options,
    pub solver: &'h mut Solver,
    pub file: &'h mut FileOutcome,
}

/// The original, running.
struct Field<'f, 'w> {
    caller: &'f mut Caller<'w>,
    group: &'f [Target],
    verdicts: Verdicts,
    /// What the search of each target has found, once it has been needed.
    scouted: Vec<Option<(Ledger, State, Varier)>>,
    /// Where mutants are built.
    workshop: &'f Workshop<'f>,
}

/// One survivor, while it is worked on.
struct Quarry<'q> {
    survivor: &'q Survivor,
    source: Source,
    /// The innermost function that it is in.
    home: Option<FunctionId>,
    /// Built when it is first needed.
    caller: Option<Caller<'q>>,
}

enum Attempt<'a> {
    /// The tests so far, and then the inputs that cover the function.
    Known,
    /// These, and then others at random.
    Further(&'a [Vec<Value>]),
}

/// Why a mutant can't be run.
#[derive(Debug)]
struct Unbuilt(String);

impl std::fmt::Display for Unbuilt {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Unbuilt {}

fn scouted_criteria() -> Criteria {
    SCOUTED.iter().filter_map(|it| Criterion::named(it)).collect()
}

impl Hunt<'_> {
    pub fn run<'t>(mut self, workshop: &Workshop, targets: &'t [Target], progress: &Progress) -> Result<Failures<'t>> {
        let (choice, text) = (self.choice, self.program.text);
        let is_chosen = |mutant: &&Mutant| {
            !choice.is_named || choice.functions.iter().any(|&it| self.program.function(it).span.encloses(mutant.span))
        };
        let survivor = |mutant: &Mutant| Survivor {
            mutant: mutant.clone(),
            change: format!("{} → {}", quote(mutant.span.text(text)), quote(&mutant.replacement)),
            fate: Fate::Unsolved("no function that can be called leads to it".into()),
        };
        let mut survivors: Vec<_> =
            self.options.survivors[&self.file.source.path].iter().filter(is_chosen).map(survivor).collect();
        if survivors.is_empty() {
            return Ok(Vec::new());
        }
        let bar = progress.bar(format!("Aiming at the mutants of {}", self.file.source.path), survivors.len());
        let second = Workshop::open(self.project, &self.options.apart, 1)?;
        let failures = crate::in_groups(workshop, choice, targets, scouted_criteria(), &mut |caller, group| {
            let (verdicts, scouted) = (Verdicts::of(&caller.checklist), group.iter().map(|_| None).collect());
            let mut field = Field { caller, group, verdicts, scouted, workshop: &second };
            for (at, survivor) in survivors.iter_mut().enumerate().filter(|it| matches!(it.1.fate, Fate::Unsolved(_))) {
                bar.set_position(at as u64);
                match self.pursue(&mut field, targets, survivor) {
                    Ok(fate) => fate.into_iter().for_each(|it| survivor.fate = it),
                    Err(error) => survivor.fate = Fate::Unsolved(error.downcast::<Unbuilt>()?.0),
                }
            }
            self.drop_unsteady_tests(&mut field, &mut survivors).map(|()| Vec::new())
        })?;
        self.file.survivors = survivors;
        Ok(failures)
    }

    /// None if this group has nothing to do with it.
    fn pursue(&mut self, field: &mut Field, targets: &[Target], survivor: &Survivor) -> Result<Option<Fate>> {
        let (program, language, mutant) = (self.program, self.choice.code.language, &survivor.mutant);
        let mut source = self.file.source.clone();
        source.text.replace_range(mutant.span.start as usize..mutant.span.end as usize, &mutant.replacement);
        if language.decode(source.text.clone().into()).ok().as_ref() != Some(&source.text) {
            return Ok(Some(Fate::Unsolved("mutants are run only of files that are saved as UTF-8".into())));
        }
        let holders = program.module.functions.iter().enumerate().filter(|it| it.1.span.encloses(mutant.span));
        let home = holders.min_by_key(|it| (it.1.span.len(), it.1.parent.is_none())).map(|it| FunctionId::new(it.0));
        // Code that runs as the file is loaded may matter to anything.
        let is_global = home.is_none_or(|it| program.function(it).name.starts_with('<') && !self.is_inside_another(it));
        let leads_to_it = |it: &Target| home.is_some_and(|home| program.family(it.signature.function).contains(&home));
        let mut approaches: Vec<usize> =
            (0..field.group.len()).filter(|&it| is_global || leads_to_it(&field.group[it])).collect();
        // A test of what is public is the better one, and in some places the only one that can be written.
        let is_own = |at: &usize| Some(field.group[*at].signature.function) == home;
        approaches.sort_by_key(|at| (field.group[*at].signature.is_private, !is_own(at)));
        let own = approaches.iter().copied().find(is_own);
        if !is_global && approaches.len() > MOST_APPROACHES {
            approaches.truncate(MOST_APPROACHES);
            approaches.extend(own.filter(|it| !approaches.contains(it)));
        }
        if approaches.is_empty() {
            return Ok(None);
        }

        let mut quarry = Quarry { survivor, source, home: home.filter(|_| !is_global), caller: None };
        for &position in &approaches {
            if self.attempt(field, position, &mut quarry, Attempt::Known)? {
                return Ok(Some(Fate::Killed));
            }
        }
        let mut candidates = Vec::new();
        if let Some(target) = targets.iter().find(|it| Some(it.signature.function) == home) {
            match self.prove(target, &quarry) {
                Ok(provisos) => return Ok(Some(Fate::Equivalent(provisos))),
                Err(found) => candidates = found,
            }
        }
        approaches.sort_by_key(|it| Some(*it) != own || field.group[*it].signature.is_private);
        for position in approaches {
            let solved = if Some(position) == own { &candidates[..] } else { &[] };
            if self.attempt(field, position, &mut quarry, Attempt::Further(solved))? {
                return Ok(Some(Fate::Killed));
            }
        }
        let reason = if quarry.caller.is_some() { "no test was found that it fails" } else { "no input reached it" };
        Ok(Some(Fate::Unsolved(reason.into())))
    }

    fn is_inside_another(&self, id: FunctionId) -> bool {
        self.program.function(id).parent.is_some_and(|it| Some(it) != self.program.top_level())
    }

    /// What a proof that the mutant is equivalent takes for granted; or else inputs on which it may not be.
    fn prove(&mut self, target: &Target, quarry: &Quarry) -> Result<Vec<String>, Vec<Vec<Value>>> {
        let module = self.choice.code.language.lower(&quarry.source).map_err(|_| Vec::new())?;
        let changed = Program { text: &quarry.source.text, module: &module, ..*self.program };
        let subject = target.subject(self.program);
        let [certain, guessed] = prove::types(subject, &target.declared);
        self.solver.begin_again();
        let uses_others = match variant::decide(subject, &guessed, &changed, self.solver) {
            Verdict::Same { uses_others } => uses_others,
            Verdict::Perhaps(candidates) => return Err(candidates),
        };
        // Can it do without the guesses, and without the precondition?
        let mut holds = |subject: Subject, types| match variant::decide(subject, types, &changed, self.solver) {
            Verdict::Same { uses_others } => Some(uses_others),
            Verdict::Perhaps(_) => None,
        };
        let for_all = match guessed == certain && subject.precondition.is_none() {
            true => Some(uses_others),
            false => holds(Subject { precondition: None, ..subject }, &certain),
        };
        if let Some(uses_others) = for_all {
            self.file.keep_proof(&quarry.survivor.mutant.id, uses_others);
            return Ok(Vec::new());
        }
        let assumed = target.precondition.iter().map(|it| it.0.clone());
        Ok(assumed.chain(prove::provisos(&target.declared, &target.signature)).collect())
    }

    /// Whether a test of the target at this position now kills it.
    fn attempt<'q, 'f: 'q>(
        &mut self,
        field: &mut Field<'f, '_>,
        position: usize,
        quarry: &mut Quarry<'q>,
        attempt: Attempt,
    ) -> Result<bool> {
        let (program, target, calling) = (self.program, &field.group[position], self.file.calling);
        let is_scouted = field.scouted[position].is_some();
        let Some((ledger, state, varier)) = field.scouted[position].take().or_else(|| {
            let ledger = Ledger::new(&field.caller.checklist, (program, target), scouted_criteria(), None)?;
            Some((
                ledger,
                State::default(),
                Varier::new(Constants::of(program, program.family(target.signature.function))),
            ))
        }) else {
            return Ok(false);
        };
        let approach = quarry.home.and_then(|_| approach_to(&field.caller.checklist, &quarry.survivor.mutant));
        let (solver, caller, verdicts) = (&mut *self.solver, &mut *field.caller, &field.verdicts);
        let subject = target.subject(program);
        let mut search =
            Search { subject, ledger: &ledger, solver, caller, calling, position, verdicts, varier, state };
        if !is_scouted {
            search.solver.begin_again();
            search.begin(target.examples.clone())?;
            search.go_on(PATIENCE)?;
        }
        let known = self.file.functions.iter().position(|it| it.signature.function == target.signature.function);
        let tests = known.map_or(&[][..], |at| &self.file.functions[at].tests);
        let (root, source, destination) = (&self.project.root, &self.file.source, self.options.destination.as_deref());
        let framework = calling.frameworks(root)[0];
        let write = |arguments: &[Value], expected: &Observation, listens: bool| {
            let cases = vec![case(&target.signature, arguments, expected, listens)];
            calling.write_tests(&Suite { project: root, source, destination, framework, preface: &[], cases }).ok()
        };
        let build = |source: &Source| {
            let functions = Vec::from_iter(field.group.iter().map(Target::for_a_harness));
            field.workshop.caller(calling, source, &functions, scouted_criteria()).map_err(|error| {
                match error.is::<Interrupted>() {
                    true => error,
                    false => Unbuilt(crate::in_brief(&error)).into(),
                }
            })
        };
        let found = find_blow(&mut search, quarry, (approach.as_deref(), tests), attempt, &write, &build);
        let Search { state, varier, .. } = search;
        field.scouted[position] = Some((ledger, state, varier));
        let Some((run, listens)) = found? else { return Ok(false) };

        let at = known.unwrap_or_else(|| {
            self.file.functions.push(FunctionOutcome::of(&target.signature));
            self.file.functions.len() - 1
        });
        let (tests, mutant) = (&mut self.file.functions[at].tests, &quarry.survivor.mutant);
        let at = tests.iter().position(|it| it.arguments == run.arguments).unwrap_or_else(|| {
            let is_deletion = mutant.operator == "deletion";
            let other = if is_deletion { "its absence".into() } else { quote(&mutant.replacement) };
            let purpose = format!("{TELLS}{} from {other}", quote(mutant.span.text(program.text)));
            tests.push(Test::of(run.arguments, run.observation, purpose));
            tests.len() - 1
        });
        tests[at].kills.push(mutant.id.clone());
        tests[at].listens |= listens;
        Ok(true)
    }

    /// A result that depends on earlier calls, on chance or on the time would make a test that fails.
    fn drop_unsteady_tests(&mut self, field: &mut Field, survivors: &mut [Survivor]) -> Result<()> {
        field.caller.start_afresh();
        for function in &mut self.file.functions {
            let Some(position) = field.group.iter().position(|it| it.signature.function == function.signature.function)
            else {
                continue;
            };
            for test in std::mem::take(&mut function.tests) {
                let again =
                    (!test.kills.is_empty()).then(|| field.caller.call(position, &test.arguments)).transpose()?;
                if again.is_none_or(|it| matches!(it, Reply::Ran(seen, _) if seen == test.expected)) {
                    function.tests.push(test);
                    continue;
                }
                for survivor in survivors.iter_mut().filter(|it| test.kills.contains(&it.mutant.id)) {
                    survivor.fate = Fate::Unsolved("the original's results differ from one run to the next".into());
                }
            }
        }
        Ok(())
    }
}

fn case<'s>(signature: &'s Signature, arguments: &[Value], expected: &Observation, listens: bool) -> TestCase<'s> {
    let (arguments, expected) = (script::as_given(signature, arguments), expected.clone());
    TestCase { signature, name: "it".into(), title: "it".into(), arguments, expected, listens }
}

/// The flags that show that the statement which holds a mutant began.
fn approach_to(file: &Checklist, mutant: &Mutant) -> Option<Vec<u32>> {
    let function = file.functions.iter().rfind(|it| it.span.encloses(mutant.span))?;
    let statement =
        function.statements.iter().filter(|it| it.span.encloses(mutant.span)).min_by_key(|it| it.span.len());
    let flags = &function.facts[statement.map_or(function.entered, |it| it.began).index()];
    Some(flags.iter().map(|it| function.first_flag + it).collect())
}

/// The mutant is built only when some input has come to the change.
fn find_blow<'q>(
    search: &mut Search,
    quarry: &mut Quarry<'q>,
    (approach, tests): (Option<&[u32]>, &[Test]),
    attempt: Attempt,
    write: duel::Write,
    build: &dyn Fn(&Source) -> Result<Caller<'q>>,
) -> Result<Option<Blow>> {
    let mut runs = Vec::new();
    if let Attempt::Further(solved) = attempt {
        for arguments in solved.iter().rev() {
            runs.extend(search.run(arguments)?);
        }
    }
    let mut ways = search.state.ways.clone();
    ways.retain(|it| duel::comes_to(approach, it));
    ways.sort_by_cached_key(Run::cost);
    runs.retain(|it| duel::comes_to(approach, it));
    let Some(first) = runs.first().or(ways.first()) else { return Ok(None) };
    if write(&first.arguments, &first.observation, false).is_none() {
        return Ok(None);
    }
    let mutant = match &mut quarry.caller {
        Some(caller) => caller,
        unbuilt => unbuilt.insert(build(&quarry.source)?),
    };
    let parents = runs.iter().chain(&ways).map(|it| it.arguments.clone()).collect();
    let mut duel = Duel { original: search, mutant, write, approach, parents, ways: Default::default() };
    let (usual, faulty): (Vec<Run>, Vec<Run>) = match attempt {
        Attempt::Known => ways.into_iter().partition(|it| it.rank != Rank::Faulty),
        Attempt::Further(_) => runs
            .into_iter()
            .chain(ways.into_iter().filter(|it| it.rank == Rank::Faulty))
            .partition(|it| it.rank != Rank::Faulty),
    };
    let found = match attempt {
        Attempt::Known => {
            // Their flags weren't kept, so they count as coming to the change.
            let hits = Hits::from_iter(approach.into_iter().flatten());
            let as_run = |it: &Test| Run {
                arguments: it.arguments.clone(),
                observation: it.expected.clone(),
                hits: hits.clone(),
                rank: Rank::Usual,
            };
            if let Some(blow) = duel.try_runs(tests.iter().map(as_run), EFFORT)? {
                return Ok(duel.confirm(&blow.0)?.then_some(blow));
            }
            duel.try_runs(usual, EFFORT / 3)?
        }
        Attempt::Further(_) => match duel.try_runs(usual, EFFORT)? {
            None => duel.vary(EFFORT)?.map_or_else(|| duel.try_runs(faulty, EFFORT / 3), |it| Ok(Some(it)))?,
            found => found,
        },
    };
    let Some(blow) = found.map(|it| duel.shrunk(it)).transpose()? else { return Ok(None) };
    Ok(duel.confirm(&blow.0)?.then_some(blow))
}
