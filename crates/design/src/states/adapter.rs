//! Takes walks through the real system, by way of the user's adapter program, and shrinks one that fails.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, bail};
use glasstest_model::Launch;
use glasstest_runner::background::Supervisor;
use glasstest_runner::dialogue::{Answer, Dialogue};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::machine::{Machine, Situation, Walk};
use super::reach::Reach;
use crate::Options;
use crate::output::json::object;

/// Shrinking starts the adapter at most this often, and considers at most so many steps.
const MOST_RUNS: usize = 400;
const MOST_STEPS_CONSIDERED: usize = 5_000_000;
/// Each run that hangs takes the whole time limit, and so counts as this many.
const RUNS_IN_A_HANG: usize = 50;

/// What the adapter saw. Whatever it leaves out is not checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Observation {
    error: Option<String>,
    state: Option<String>,
    variables: Option<Map<String, Value>>,
}

pub struct Failure {
    /// Its last step is the one that fails.
    pub walk: Walk,
    pub problem: String,
}

pub struct Adapter<'a> {
    machine: &'a Machine<'a>,
    supervisor: Supervisor,
    launch: Launch,
    limit: Duration,
    runs: usize,
    has_answered: bool,
}

impl<'a> Adapter<'a> {
    pub fn new(machine: &'a Machine, options: &Options) -> Result<Self> {
        let launch = Launch { command: options.adapter.clone(), folder: ".".into(), environment: Default::default() };
        let limit = Duration::from_secs_f64(options.timeout);
        Ok(Self { machine, supervisor: Supervisor::start()?, launch, limit, runs: 0, has_answered: false })
    }

    /// In a process of its own. A walk that the model doesn't allow isn't run.
    pub fn run(&mut self, walk: &[usize], shows_errors: bool) -> Result<Option<Failure>> {
        let Some(situations) = self.machine.replay(walk)? else { return Ok(None) };
        let mut dialogue = Dialogue::start(&self.supervisor, &self.launch, shows_errors)?;
        self.runs += 1;
        for (index, (&transition, situation)) in walk.iter().zip(&situations).enumerate() {
            let (event, state) =
                (json!(self.machine.transitions[transition].event), json!(self.machine.states[situation.state].name));
            let variables = object(self.machine.variables.iter().zip(&situation.values));
            let question = format!(r#"{{"event":{event},"state":{state},"variables":{variables}}}"#);
            let problem = match dialogue.ask(&question, self.limit)? {
                Answer::Line(line) => {
                    self.has_answered = true;
                    let problem = difference(self.machine, situation, &line)?;
                    if problem.is_some() || index + 1 == walk.len() {
                        dialogue.close()?;
                    }
                    problem
                }
                Answer::Ended(Some(status)) => Some(format!("the adapter ended with status {status}")),
                Answer::Ended(None) => Some("the adapter closed its output".into()),
                Answer::TimedOut => {
                    self.runs += RUNS_IN_A_HANG;
                    Some(format!("the adapter gave no answer in {} s", self.limit.as_secs_f64()))
                }
            };
            match problem {
                Some(problem) if !self.has_answered => {
                    bail!(
                        "{problem}, and has answered nothing; it must print a line of JSON for each line of input, and flush it"
                    )
                }
                Some(problem) => return Ok(Some(Failure { walk: walk[..=index].to_vec(), problem })),
                None => {}
            }
        }
        Ok(None)
    }

    /// Tries the shortest way to the failing step, and then leaves out stretches of steps, the longest first.
    pub fn shrink(&mut self, mut failure: Failure, reach: &Reach) -> Result<Failure> {
        let last = *failure.walk.last().expect("a step failed");
        self.runs = 0;
        if let Some(direct) = reach.shortest_to(last).filter(|it| it.len() < failure.walk.len()) {
            failure = self.run(&direct, false)?.unwrap_or(failure);
        }
        let (mut tried, mut considered, mut length) = (HashSet::new(), 0, failure.walk.len() - 1);
        while length > 0 {
            let (steps, mut shorter) = (&failure.walk, None);
            let from = |at: usize| self.machine.transitions[steps[at]].from;
            // In a long walk, stretches that nearly coincide aren't worth a run each.
            let starts = (0..steps.len() - length).step_by(1 + length / 16).filter(|&at| from(at) == from(at + length));
            for start in starts.collect::<Vec<_>>() {
                considered += steps.len();
                if self.runs >= MOST_RUNS || considered > MOST_STEPS_CONSIDERED {
                    return Ok(failure);
                }
                let walk = [&steps[..start], &steps[start + length..]].concat();
                if tried.insert(walk.clone()) {
                    shorter = self.run(&walk, false)?;
                }
                if shorter.is_some() {
                    break;
                }
            }
            length = shorter.as_ref().map_or(length - 1 - length / 8, |it| it.walk.len() - 1);
            failure = shorter.unwrap_or(failure);
        }
        Ok(failure)
    }
}

fn difference(machine: &Machine, expected: &Situation, line: &str) -> Result<Option<String>> {
    let Ok(seen) = serde_json::from_str::<Observation>(line) else {
        let start: String = glasstest_report::printable(line).chars().take(80).collect();
        bail!(
            "the adapter answered `{start}`; an answer is a JSON object with any of `state`, `variables` and `error`, and \
             other output goes to standard error"
        );
    };
    let state = &machine.states[expected.state].name;
    let mut problems = Vec::from_iter(seen.error);
    problems.extend(seen.state.filter(|it| it != state).map(|it| format!("the state is {it}, not {state}")));
    for (name, value) in seen.variables.iter().flatten() {
        let Some(position) = machine.variables.iter().position(|it| it == name) else {
            bail!("the adapter reports `{name}`, which is no variable of the model");
        };
        let wanted: Value = serde_json::from_str(&expected.values[position].json())?;
        let is_same_number = (value.is_f64() || wanted.is_f64()) && value.as_f64() == wanted.as_f64();
        problems.extend((*value != wanted && !is_same_number).then(|| format!("{name} is {value}, not {wanted}")));
    }
    Ok((!problems.is_empty()).then(|| problems.join("; ")))
}
