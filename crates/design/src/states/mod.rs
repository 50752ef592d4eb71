//! State models: walks that cover their states, transitions or pairs of transitions.

mod adapter;
pub mod graphwalker;
mod machine;
mod reach;
mod walks;

use std::collections::HashSet;

use anyhow::{Result, ensure};
use fastrand::Rng;
use glasstest_report::counted;
use glasstest_report::picture::{self, Edge, MOST_NODES, Node, Picture, Sketch};

use crate::datum::Datum;
use crate::input::Input;
use crate::options::Cover;
use crate::output::drawing::{note, words};
use crate::sheet::{Sheet, loosely};
use crate::suite::{Finding, Measure, Suite, Test};
use crate::{Design, Options};
use adapter::Adapter;
pub use machine::Machine;
use machine::Walk;
use reach::{Goal, Reach};
use walks::{Planner, goals_of};

pub fn design(machine: &Machine, options: &Options) -> Result<Design> {
    let allowed =
        ["--cover states", "--cover transitions", "--cover pairs", "--show graph", "--random-steps", "an adapter"];
    options.allow(&allowed, "a state model")?;
    let cover = options.cover.unwrap_or(Cover::Transitions);
    let reach = Reach::explore(machine, cover)?;
    let mut findings = reach.findings(machine);
    let met = match &options.measure {
        Some(path) => Some(met_by(machine, &Input::read(path)?, &mut findings)?),
        None => None,
    };
    let kinds = ["states", "transitions", "pairs"];
    let rank = |goal: &Goal| match goal {
        Goal::State(_) => 0,
        Goal::Transition(_) => 1,
        Goal::Pair(..) => 2,
    };
    let highest = [Cover::States, Cover::Transitions].iter().position(|it| *it == cover).unwrap_or(2);
    let is_open = |goal: &&Goal| met.as_ref().is_none_or(|it| !it.contains(goal));
    let measure = |(own, kind)| {
        let goals = || reach.reached.iter().filter(move |it| rank(it) == own);
        let missing = goals().filter(|it| met.is_some() && is_open(it)).map(|it| describe(machine, *it));
        Measure { kind, total: goals().count(), missing: missing.collect() }
    };
    let measures = kinds.into_iter().enumerate().take(highest + 1).map(measure).collect();

    let mut planner =
        Planner { machine, reach: &reach, random: Rng::with_seed(options.randomize.unwrap_or(0)), work: 0 };
    let open = reach.reached.iter().filter(|it| rank(it) <= highest).filter(is_open).copied().collect();
    let mut walks = planner.plan(&open, options.effort);
    walks.extend(planner.wander(options.random_steps.unwrap_or(0) as usize)?);
    let mut design = Design { measures, findings, ..Default::default() };
    let steps = counted(walks.iter().map(Vec::len).sum(), "step", "steps");
    design.extent = Some(format!("{} of {steps}", counted(walks.len(), "walk", "walks")));
    if !options.adapter.is_empty()
        && let Some((walk, failure)) = drive(machine, &reach, &walks, options)?
    {
        (walks, design.failure) = (vec![walk], Some(failure));
    }
    design.suite = suite(machine, &walks)?;
    design.pictures = options.picture().map(|_| draw(machine, &reach)).into_iter().collect::<Result<_>>()?;
    Ok(design)
}

fn describe(machine: &Machine, goal: Goal) -> String {
    match goal {
        Goal::State(state) => machine.states[state].name.clone(),
        Goal::Transition(transition) => machine.describe(transition),
        Goal::Pair(first, second) => format!("{}, then {}", machine.describe(first), machine.describe(second)),
    }
}

/// The first walk that fails, shrunk.
fn drive(machine: &Machine, reach: &Reach, walks: &[Walk], options: &Options) -> Result<Option<(Walk, Finding)>> {
    let mut adapter = Adapter::new(machine, options)?;
    let Some(first) = walks.iter().find_map(|walk| adapter.run(walk, true).transpose()).transpose()? else {
        return Ok(None);
    };
    let found_at = first.walk.len();
    let failure = adapter.shrink(first, reach)?;
    let (steps, last) = (failure.walk.len(), failure.walk[failure.walk.len() - 1]);
    let shrunk = if steps < found_at { format!(" (shrunk from {found_at} steps)") } else { String::new() };
    let message = format!("step {steps}, {}: {}{shrunk}", machine.describe(last), failure.problem);
    Ok(Some((failure.walk, Finding::new("failure", machine.input, machine.transitions[last].offset, message))))
}

/// What the walks in a table meet. It has a column `event`, and may have `walk`, and `to` to tell rival transitions apart.
fn met_by(machine: &Machine, table: &Input, findings: &mut Vec<Finding>) -> Result<HashSet<Goal>> {
    let (sheet, exits, mut met) = (Sheet::read(table)?, machine.exits(), HashSet::new());
    let names = ["event", "walk", "to"].map(String::from);
    sheet.records(table, &names[..1])?;
    let rows = sheet.records(table, &names)?.rows;
    let text = |row: &[Option<crate::sheet::Cell>], column: usize| {
        row[column].as_ref().map(|it| loosely(&it.text)).unwrap_or_default()
    };
    let (mut walk, mut here, mut last) = (String::new(), Some(machine.start.clone()), None);
    for row in &rows {
        if !text(row, 1).is_empty() && text(row, 1) != walk {
            (walk, here, last) = (text(row, 1), Some(machine.start.clone()), None);
        }
        let (Some(before), Some(event)) = (here.take(), &row[0]) else { continue };
        let fits = |it: &&usize| {
            let transition = &machine.transitions[**it];
            loosely(&transition.event) == text(row, 0)
                && [String::new(), loosely(&machine.states[transition.to].name)].contains(&text(row, 2))
        };
        for &transition in exits[before.state].iter().filter(fits) {
            here = machine.after(&before, transition)?;
            if here.is_some() {
                met.extend(goals_of(machine, last.replace(transition), transition));
                break;
            }
        }
        if here.is_none() {
            let state = &machine.states[before.state].name;
            let message = format!(
                "the model has no such step `{}` from {state}, so the rest of this walk is ignored",
                event.text
            );
            findings.push(Finding::new("unused-row", table, event.offset, message));
        }
    }
    Ok(met)
}

/// A row for each step.
fn suite(machine: &Machine, walks: &[Walk]) -> Result<Suite> {
    let (mut tests, name) = (Vec::new(), |state: usize| Datum::text(&machine.states[state].name));
    for (walk, number) in walks.iter().zip(1..) {
        let situations = machine.replay(walk)?.expect("the walks come from the model");
        for ((&transition, after), step) in walk.iter().zip(situations).zip(1..) {
            let transition = &machine.transitions[transition];
            let arguments =
                vec![Datum::count(number), Datum::count(step), name(transition.from), Datum::text(&transition.event)];
            tests.push(Test {
                arguments,
                expected: [vec![name(after.state)], after.values].concat(),
                ..Default::default()
            });
        }
    }
    let parameters = ["walk", "step", "from", "event"].map(String::from).to_vec();
    let own = |it: &String| if it == "to" || parameters.contains(it) { format!("variable {it}") } else { it.clone() };
    let results = std::iter::once("to".to_string()).chain(machine.variables.iter().map(own)).collect();
    Ok(Suite { parameters, results, tests, pict_prefix: None })
}

fn draw(machine: &Machine, reach: &Reach) -> Result<Picture> {
    let (states, transitions) = (machine.states.len(), machine.transitions.len());
    ensure!(
        states + transitions <= MOST_NODES,
        "a picture holds {MOST_NODES} states and transitions; try another --format"
    );
    let nodes = machine.states.iter().enumerate().map(|(index, state)| {
        let is_lost = !reach.reached.contains(&Goal::State(index));
        let caption = std::iter::once(words(&state.name)).chain(is_lost.then(|| note("not reached"))).collect();
        Node {
            caption,
            line: machine.input.line(state.offset),
            is_round: true,
            is_bold: index == machine.start.state,
            ..Default::default()
        }
    });
    let edges = machine.transitions.iter().enumerate().map(|(index, it)| Edge {
        from: it.from,
        to: it.to,
        caption: std::iter::once(words(&it.event)).chain(it.remarks.iter().map(|it| note(it))).collect(),
        is_dashed: !reach.reached.contains(&Goal::Transition(index)),
    });
    let summary =
        format!("{}, {}", counted(states, "state", "states"), counted(transitions, "transition", "transitions"));
    picture::draw(&Sketch {
        title: machine.input.name.clone(),
        summary,
        is_sideways: true,
        nodes: nodes.collect(),
        edges: edges.collect(),
    })
}
