//! For the paths that `glasstest paths` lists: each one's condition, and an input that takes it or the reason that none can.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use glasstest_criteria::paths::Listing;
use glasstest_criteria::{Criteria, Criterion, FileResult};
use glasstest_flow::paths::{Network, StopId};
use glasstest_model::{Domain, Function, FunctionId, Kind, Numbers, Point, Signature, Span, Value};
use glasstest_project::Project;
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::trail::{self, Forecast};
use glasstest_symbolic::vary::Varier;
use glasstest_symbolic::{Subject, guess, path};
use rustc_hash::FxHashSet;

use crate::caller::{Interrupted, Reply, Workshop};
use crate::{Choice, Options, json, prove, target};

/// Later paths get no answer.
const MOST_PATHS: usize = 200;
/// The inputs that are tried at random for the paths that the solver's don't take.
const MOST_GUESSES: usize = 1500;

#[derive(Default)]
pub struct Answer {
    pub condition: Option<String>,
    pub feasible: Option<bool>,
    pub arguments: Option<Vec<serde_json::Value>>,
    pub contradiction: Option<String>,
    pub provisos: Vec<String>,
}

/// Each condition's verdict, and each outcome of a decision without conditions.
type Outcomes = BTreeSet<(u32, u32, u32)>;

/// The first chosen function is called only if `apart` is given, which is what a copy of the project leaves out. The note says why it
/// couldn't be.
pub fn solve(
    project: &Project,
    choice: &Choice,
    listing: &Listing,
    apart: Option<PathBuf>,
) -> Result<(Vec<Answer>, Option<String>)> {
    let (code, id) = (&choice.code, choice.functions[0]);
    let (calling, network, function) = (code.language.calling(), &listing.network, &code.module.functions[id.index()]);
    let signatures = calling.signatures(&code.source, &code.module);
    let program = target::program(code, &signatures);
    let can_run = apart.is_some() && !project.has_changed(&code.source);
    let criteria: Criteria = ["branch", "condition"].into_iter().filter_map(Criterion::named).collect();
    let options = Options { criteria, apart: Vec::from_iter(apart), ..Options::default() };
    let (mut targets, mut left_alone) =
        if can_run { target::prepare(project, choice, &program, &options)? } else { Default::default() };
    let target = targets.pop().filter(|it| it.signature.script.is_none());
    let declared =
        signatures.iter().find(|it| it.function == id).cloned().unwrap_or_else(|| bare_signature(id, function));
    let signature = target.as_ref().map(|it| it.signature.clone()).unwrap_or_else(|| {
        let mut signature = declared.clone();
        guess::complete(&program, &mut signature, &[]).map_or(declared.clone(), |()| signature)
    });
    let subject = Subject { program: &program, signature: &signature, precondition: None };

    let ([certain, guessed], mut solver) = (prove::types(subject, &declared), crate::solver(project)?);
    let (repeated, swallows) = (repeated_parts(function), swallows(function));
    let watched: FxHashSet<Point> = network
        .ids()
        .filter_map(|it| turn_at(network, it))
        .filter(|it| !is_unordered(function, &repeated, *it))
        .collect();
    let (mut answers, mut wanted) = (Vec::new(), Vec::new());
    for (at, stops) in listing.paths.iter().map(|it| &it.stops).take(MOST_PATHS).enumerate() {
        let points: Vec<Point> = stops.iter().filter_map(|&it| turn_at(network, it)).collect();
        let is_plain = starts_at_the_entry(network, stops) && points.iter().all(|it| watched.contains(it)) && !swallows;
        solver.begin_again();
        let Some(found) =
            is_plain.then(|| path::condition(subject, &guessed, &points, &watched, &mut solver)).flatten()
        else {
            answers.push(Answer::default());
            continue;
        };
        let is_certain = |solver| {
            guessed == certain
                || path::condition(subject, &certain, &points, &watched, solver)
                    .is_some_and(|it| it.contradiction.is_some())
        };
        let provisos = if found.contradiction.is_none() || is_certain(&mut solver) {
            Vec::new()
        } else {
            prove::provisos(&declared, &signature)
        };
        wanted.extend(
            found
                .contradiction
                .is_none()
                .then(|| (at, found.candidate, outcomes_along(network, stops), stops.last().copied() == network.exit)),
        );
        answers.push(Answer {
            condition: Some(found.text),
            feasible: found.contradiction.as_ref().map(|_| false),
            arguments: None,
            contradiction: found.contradiction,
            provisos,
        });
    }

    let Some(target) = target.filter(|_| !wanted.is_empty()) else {
        let reason = left_alone
            .pop()
            .filter(|_| !wanted.is_empty())
            .map(|it| it.reason.replace("; --allow-effects runs it all the same", ""));
        return Ok((answers, reason.map(|it| format!("no arguments are given, because {it}"))));
    };
    let mut confirm = || -> Result<()> {
        let workshop = Workshop::open(project, &options.apart, 0)?;
        let mut caller = workshop.caller(calling, &code.source, &[target.for_a_harness()], criteria)?;
        let mut varier = Varier::new(Constants::of(&program, program.family(id)));
        // A set of outcomes shows a path only if it can't go round a loop. Otherwise the order must come from the model.
        let has_loops = !network.frames[0].graph.loops.is_empty();
        let guesses = (0..if has_loops { 0 } else { MOST_GUESSES })
            .map(|_| (None, varier.fresh_arguments(&signature.parameters)));
        let solved: Vec<(Option<usize>, Vec<Value>)> =
            wanted.iter().filter_map(|it| Some((Some(it.0), it.1.clone()?))).collect();
        let mut failures = 0;
        for (meant_for, arguments) in solved.into_iter().chain(guesses) {
            if wanted.iter().all(|it| answers[it.0].feasible.is_some()) || failures > 3 {
                break;
            }
            let reply = (trail::forecast(subject, &arguments) != Forecast::RunsLong)
                .then(|| caller.call(0, &arguments))
                .transpose()?;
            failures += u32::from(matches!(reply, Some(Reply::OverBudget | Reply::Crashed(_))));
            let Some(Reply::Ran(_, hits)) = reply else { continue };
            let taken = outcomes_taken(&FileResult::new(&caller.checklist, &hits), function.head);
            for (at, _, outcomes, is_whole) in wanted.iter().filter(|it| !has_loops || meant_for == Some(it.0)) {
                if answers[*at].feasible.is_none() && (*outcomes == taken || !is_whole && outcomes.is_subset(&taken)) {
                    let spelled = json::arguments(&arguments, program.rules.numbers == Numbers::Doubles);
                    (answers[*at].feasible, answers[*at].arguments) = (Some(true), spelled.as_array().cloned());
                }
            }
        }
        Ok(())
    };
    match confirm() {
        Err(error) if error.is::<Interrupted>() => Err(error),
        outcome => Ok((
            answers,
            outcome
                .err()
                .map(|it| format!("no arguments are given: {}", format!("{it:#}").lines().next().unwrap_or(""))),
        )),
    }
}

/// For a function that can't be called by name.
fn bare_signature(id: FunctionId, function: &Function) -> Signature {
    let mut signature = Signature::of(id, function);
    for variable in function.variables.iter().filter(|it| it.is_parameter) {
        signature.add(function, &variable.name, "", Domain::of(&variable.declared_type, &|_| None));
    }
    signature
}

fn turn_at(network: &Network, stop: StopId) -> Option<Point> {
    network[stop].point.filter(|it| matches!(it, Point::Condition(..) | Point::Arm(..)))
}

/// Whether there is just one way from the entry to the path's first stop, with no decision on it.
fn starts_at_the_entry(network: &Network, stops: &[StopId]) -> bool {
    let mut stop = stops[0];
    while let [before] = network[stop].previous[..] {
        if turn_at(network, before).is_some() || before == stops[0] {
            return false;
        }
        stop = before;
    }
    stop == Network::ENTRY
}

/// Whether a path's stops don't say what runs before the point: it is in a handler's head, or in a comprehension.
fn is_unordered(function: &Function, repeated: &[Span], point: Point) -> bool {
    let (Point::Condition(expr, _) | Point::Arm(expr, _)) = point else { return false };
    matches!(function[expr].kind, Kind::Try(_)) || repeated.iter().any(|it| it.encloses(function[expr].span))
}

fn repeated_parts(function: &Function) -> Vec<Span> {
    function.exprs().filter(|it| matches!(it.1.kind, Kind::Maybe { repeats: true, .. })).map(|it| it.1.span).collect()
}

fn swallows(function: &Function) -> bool {
    function.exprs().any(|it| matches!(&it.1.kind, Kind::Try(it) if it.swallows))
}

fn key(span: Span, outcome: u32) -> (u32, u32, u32) {
    (span.start, span.end, outcome)
}

fn outcomes_along(network: &Network, stops: &[StopId]) -> Outcomes {
    let (nodes, mut outcomes): (FxHashSet<_>, _) =
        (stops.iter().map(|&it| network[it].node).collect(), Outcomes::new());
    for decision in &network.frames[0].graph.decisions {
        let verdicts = decision
            .conditions
            .iter()
            .flat_map(|it| (0..).zip(it.verdicts).map(|(value, node)| (key(it.span, value), node)));
        let arms = (0..)
            .zip(&decision.outcomes)
            .filter(|_| decision.conditions.is_empty())
            .map(|(at, it)| (key(decision.span, at), it.node));
        outcomes.extend(verdicts.chain(arms).filter(|it| nodes.contains(&it.1)).map(|it| it.0));
    }
    outcomes
}

fn outcomes_taken(result: &FileResult, head: Span) -> Outcomes {
    let (Some(function), mut outcomes) = (result.functions().rfind(|it| it.head == head), Outcomes::new()) else {
        return [key(head, 0)].into();
    };
    for decision in &function.decisions {
        let verdicts = decision
            .conditions
            .iter()
            .flat_map(|it| (0..).zip(it.verdicts).map(|(value, fact)| (key(it.span, value), fact)));
        let arms = decision
            .outcomes
            .iter()
            .filter(|_| decision.conditions.is_empty())
            .map(|it| (key(decision.span, it.index), it.taken));
        outcomes.extend(verdicts.chain(arms).filter(|it| function.holds(it.1)).map(|it| it.0));
    }
    outcomes
}
