//! The search for one function's inputs. Every budget counts work, not time, so the result is the same under any load.

use std::collections::{BTreeMap, BinaryHeap};

use anyhow::Result;
use glasstest_criteria::Hits;
use glasstest_model::{Calling, Ending, Observation, Value};
use glasstest_symbolic::trail::{self, Forecast, Trail, Turn};
use glasstest_symbolic::vary::{self, Varier};
use glasstest_symbolic::{Solver, Subject, shrink};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::caller::{Caller, Reply};
use crate::ledger::{Ledger, Verdicts};

/// Work is counted in calls. A process that has to start again costs as much as many.
pub const COST_OF_A_CRASH: u32 = 120;
pub const COST_OF_A_HANG: u32 = 1500;
const COST_OF_A_LONG_RUN: u32 = 20;
const MOST_HANGS: u32 = 4;
/// The most turns that are solved for, in all and at one place.
const MOST_TURNS: u32 = 400;
const MOST_TURNS_AT_A_PLACE: u32 = 24;
/// The most ways through the function that are kept to choose tests from.
const MOST_WAYS: usize = 400;

/// How good a test an input makes, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Usual,
    /// It overflows, or runs for long.
    Strained,
    /// It runs into a fault, such as a bad index.
    Faulty,
}

#[derive(Clone)]
pub struct Run {
    pub arguments: Vec<Value>,
    pub observation: Observation,
    pub hits: Hits,
    pub rank: Rank,
}

impl Run {
    /// Less is better.
    pub fn cost(&self) -> (Rank, u64) {
        (self.rank, shrink::size(&self.arguments))
    }
}

pub struct Search<'s, 'w> {
    pub subject: Subject<'s>,
    pub ledger: &'s Ledger,
    pub solver: &'s mut Solver,
    pub caller: &'s mut Caller<'w>,
    pub calling: &'s dyn Calling,
    /// The function's position in the caller.
    pub position: usize,
    pub verdicts: &'s Verdicts,
    pub varier: Varier,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// The best run for each set of the function's own flags.
    pub ways: Vec<Run>,
    way_of: FxHashMap<Vec<u32>, usize>,
    /// The flags that runs of each rank, or a better one, have raised.
    raised: [Hits; 3],
    /// The inputs that found something new, to make others from.
    parents: Vec<Vec<Value>>,
    /// Those of them that have not been followed through the model.
    unfollowed: Vec<Run>,
    trails: Vec<Trail>,
    /// Steps to turn at: the place that has been tried least, then the earliest trail and step.
    turns: BinaryHeap<std::cmp::Reverse<(u32, usize, usize)>>,
    attempts: FxHashMap<Turn, u32>,
    /// The turn that the latest solution was meant to avoid.
    avoided: Option<Turn>,
    /// The most times that one run has taken each turn.
    records: FxHashMap<Turn, usize>,
    tried: FxHashSet<String>,
    /// The smallest input for each thing that went wrong, by its description without numbers.
    pub crashes: BTreeMap<String, (Vec<Value>, String)>,
    /// The latest exception that ended a script.
    pub last_refusal: Option<String>,
    /// Flags that no input can raise.
    pub impossible: Hits,
    pub is_complete: bool,
    hangs: u32,
    turns_solved: u32,
    pub work: u32,
    work_at_last_find: u32,
}

impl State {
    pub fn raised(&self) -> &Hits {
        &self.raised[Rank::Faulty as usize]
    }

    pub fn raised_usually(&self) -> &Hits {
        &self.raised[Rank::Usual as usize]
    }
}

impl Search<'_, '_> {
    pub fn cost_of_a_call(&self) -> u32 {
        self.subject.signature.script.map_or(1, |_| self.subject.program.rules.input.cost_of_a_run)
    }

    /// Calls the function, unless the model or an earlier hang says not to.
    pub fn run(&mut self, arguments: &[Value]) -> Result<Option<Run>> {
        let forecast = trail::forecast(self.subject, arguments);
        self.state.work += if forecast == Forecast::RunsLong { COST_OF_A_LONG_RUN } else { self.cost_of_a_call() };
        if forecast == Forecast::BreaksThePrecondition || forecast == Forecast::RunsLong && self.state.hangs > 0 {
            return Ok(None);
        }
        let (cost, problem) = match self.caller.call(self.position, arguments)? {
            Reply::Rejected => return Ok(None),
            Reply::Crashed(cause) => (COST_OF_A_CRASH, cause),
            Reply::OverBudget => {
                self.state.hangs += 1;
                (COST_OF_A_HANG, format!("it doesn't end within {} s and 2 GB", self.caller.budget().as_secs_f64()))
            }
            Reply::Ran(observation, hits) => {
                let mut rank = if forecast == Forecast::Fine { Rank::Usual } else { Rank::Strained };
                let uncaught = self.caller.errors.as_ref().and_then(|it| self.calling.uncaught(it));
                let raised = match &observation.ending {
                    Ending::Raised { kind, message } => Some((kind.clone(), message.clone())),
                    Ending::Returned(_) => uncaught.clone(),
                };
                if let Some((kind, message)) = raised.filter(|_| !self.ledger.has_thrown(&hits)) {
                    let problem =
                        format!("{}: {message}", kind.trim_start_matches('*')).trim_end_matches(": ").to_string();
                    // An input that a script can't read makes a poor test, but shows no fault.
                    if uncaught.is_some() {
                        rank = Rank::Faulty;
                        self.state.last_refusal = Some(problem.clone());
                    }
                    if self.calling.is_fault(&kind, &message) {
                        rank = Rank::Faulty;
                        self.note_crash(arguments, problem);
                    }
                }
                return Ok(Some(Run { arguments: arguments.into(), observation, hits, rank }));
            }
        };
        self.state.work += cost;
        self.note_crash(arguments, problem);
        Ok(None)
    }

    fn note_crash(&mut self, arguments: &[Value], problem: String) {
        let kind: String = problem
            .split(['\'', '"', '`'])
            .next()
            .unwrap_or("")
            .chars()
            .filter(|it| it.is_alphabetic())
            .take(40)
            .collect();
        if self.state.crashes.get(&kind).is_none_or(|it| shrink::size(arguments) < shrink::size(&it.0)) {
            self.state.crashes.insert(kind, (arguments.into(), problem));
        }
    }

    /// Tries an input, and keeps it if it is of use. `is_solved` ones are followed through the model even if not.
    pub fn attempt(&mut self, arguments: Vec<Value>, is_solved: bool) -> Result<()> {
        if self.state.hangs >= MOST_HANGS || !self.state.tried.insert(Value::List(arguments.clone()).to_wire()) {
            self.state.work += 1;
            return Ok(());
        }
        let Some(run) = self.run(&arguments)? else { return Ok(()) };
        let state = &mut self.state;
        let is_new = !run.hits.is_subset(&state.raised[run.rank as usize]);
        if is_new {
            state.raised[run.rank as usize..].iter_mut().for_each(|it| *it |= &run.hits);
            state.parents.push(arguments);
            state.work_at_last_find = state.work;
        }
        state.unfollowed.extend((is_new || is_solved).then(|| run.clone()));
        let way: Vec<u32> = (&run.hits & &self.ledger.own).iter().collect();
        match state.way_of.get(&way) {
            Some(&known) if run.cost() < state.ways[known].cost() => state.ways[known] = run,
            None if is_new || state.ways.len() < MOST_WAYS => {
                state.way_of.insert(way, state.ways.len());
                state.ways.push(run);
            }
            _ => {}
        }
        if is_new {
            self.take_stock();
        }
        Ok(())
    }

    /// Notes whether every goal is met by a usual input, or can't be met.
    pub fn take_stock(&mut self) {
        let mut settled = self.ledger.met(self.state.raised_usually());
        self.ledger.needing(&self.state.impossible).into_iter().for_each(|at| settled[at] = true);
        self.state.is_complete = settled.iter().zip(&self.ledger.goals).all(|it| *it.0 || it.1.is_ruled_out);
    }

    pub fn begin(&mut self, examples: Vec<Vec<Value>>) -> Result<()> {
        self.take_stock();
        let simplest = self.subject.signature.parameters.iter().map(|it| vary::simplest(&it.domain)).collect();
        let is_script = self.subject.signature.script.is_some();
        let mut all = [vec![simplest], examples].concat();
        // A script's examples are guesses at what it reads, and it needs only one that is right.
        all.rotate_left(is_script.into());
        for mut arguments in all {
            vary::tidy(&self.subject.signature.parameters, &mut arguments);
            if !self.state.is_complete && (!is_script || self.state.raised_usually().is_empty()) {
                self.attempt(arguments, true)?;
            }
        }
        Ok(())
    }

    /// Solves and varies until nothing is left, or `patience` calls have found nothing new.
    pub fn go_on(&mut self, patience: u32) -> Result<()> {
        let (parameters, most) = (&self.subject.signature.parameters, self.state.work + 6 * patience);
        self.state.work_at_last_find = self.state.work;
        while !self.state.is_complete && self.state.hangs < MOST_HANGS && !parameters.is_empty() {
            if let Some(arguments) = self.next_solved() {
                self.attempt(arguments, true)?;
                continue;
            }
            if self.state.work >= most.min(self.state.work_at_last_find + patience) {
                break;
            }
            // The latest finds are the nearest to what is left.
            let parents = &self.state.parents
                [if self.varier.one_in(2) { self.state.parents.len().saturating_sub(3) } else { 0 }..];
            let arguments = match self.varier.pick(parents) {
                Some(parent) if !self.varier.one_in(10) => self.varier.changed_arguments(parameters, parent),
                _ => self.varier.fresh_arguments(parameters),
            };
            self.attempt(arguments, false)?;
        }
        Ok(())
    }

    /// An input that turns off the way of one that has been tried.
    fn next_solved(&mut self) -> Option<Vec<Value>> {
        while self.state.turns_solved < MOST_TURNS * 3 / self.cost_of_a_call().max(3) {
            std::mem::take(&mut self.state.unfollowed).into_iter().for_each(|run| self.follow(run));
            let state = &mut self.state;
            let std::cmp::Reverse((queued_at, trail, step)) = state.turns.pop()?;
            let (_, turn) = state.trails[trail].turns().find(|it| it.0 == step)?;
            let (attempts, wanted) = (state.attempts.entry(turn).or_default(), (turn.0, turn.1, !turn.2));
            let priority = *attempts + if state.records.contains_key(&wanted) { 3 } else { 0 };
            if priority > queued_at {
                state
                    .turns
                    .extend((*attempts < MOST_TURNS_AT_A_PLACE).then_some(std::cmp::Reverse((priority, trail, step))));
                continue;
            }
            *attempts += 1;
            state.turns_solved += 1;
            let found = state.trails[trail].leave_at(self.subject, step, self.solver, priority < 8);
            if found.is_some() {
                state.avoided = Some(turn);
                return found;
            }
        }
        None
    }

    /// Queues the steps of a run that found something, or that took some turn more often than any before.
    fn follow(&mut self, run: Run) {
        let trail = Trail::follow(self.subject, &run.arguments, &|span| self.verdicts.at(span, &run.hits));
        let (state, mut counts) = (&mut self.state, FxHashMap::<Turn, usize>::default());
        trail.turns().for_each(|it| *counts.entry(it.1).or_default() += 1);
        let mut is_new = state.parents.contains(&run.arguments);
        for (turn, count) in counts {
            let record = state.records.entry(turn).or_default();
            is_new |= count.min(12) > *record;
            *record = count.max(*record);
        }
        // A solution can fall short, as when a text has grown and its new characters had no symbols. It is solved again.
        let again = state.avoided.take().filter(|it| !state.records.contains_key(&(it.0, it.1, !it.2)));
        if is_new || again.is_some() {
            let (position, turns) = (state.trails.len(), trail.turns().filter(|it| is_new || Some(it.1) == again));
            state.turns.extend(turns.map(|it| std::cmp::Reverse((0, position, it.0))));
            state.trails.push(trail);
        }
    }
}
