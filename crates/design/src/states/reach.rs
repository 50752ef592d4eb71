//! The situations that a machine can get into, and the moves between them.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::machine::{Machine, Situation, Walk};
use crate::options::Cover;
use crate::suite::Finding;

/// Guards can count without end.
pub const MOST_SITUATIONS: usize = 100_000;
const MOST_MOVES: usize = 500_000;
/// Once every goal is found, exploring goes on this far, to find ways between them.
const ENOUGH_SITUATIONS: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Goal {
    State(usize),
    Transition(usize),
    /// One straight after the other.
    Pair(usize, usize),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub transition: usize,
    pub to: usize,
}

pub struct Reach {
    /// Out of each situation. The first is the start.
    pub moves: Vec<Vec<Move>>,
    /// Each state and transition that was reached, and the pairs if they were asked for.
    pub reached: BTreeSet<Goal>,
    /// Whether these are all the situations.
    pub is_complete: bool,
    /// Two transitions that one event can set off at once.
    pub rivals: BTreeSet<(usize, usize)>,
    /// For each situation, the one that it was first reached from, and how.
    origins: Vec<(usize, usize)>,
}

impl Reach {
    pub fn explore(machine: &Machine, cover: Cover) -> Result<Self> {
        let (exits, matters) = (machine.exits(), variables_that_matter(machine));
        let key = |it: &Situation| (it.state, matters.iter().map(|&name| it.values[name].clone()).collect::<Vec<_>>());
        let (mut situations, mut numbers) = (vec![machine.start.clone()], HashMap::from([(key(&machine.start), 0)]));
        let reached = BTreeSet::from([Goal::State(machine.start.state)]);
        let mut reach =
            Self { moves: Vec::new(), reached, is_complete: true, rivals: BTreeSet::new(), origins: vec![(0, 0)] };
        let (everything, mut count) = (machine.states.len() + machine.transitions.len(), 0);
        while let Some(here) = situations.get(reach.moves.len()).cloned() {
            let is_enough = cover != Cover::Pairs
                && reach.reached.len() == everything
                && situations.len() > ENOUGH_SITUATIONS + 2 * everything;
            if is_enough || situations.len() > MOST_SITUATIONS || count > MOST_MOVES {
                reach.is_complete = false;
                break;
            }
            let (mut moves, mut by_event) = (Vec::new(), HashMap::new());
            for &transition in &exits[here.state] {
                let Some(next) = machine.after(&here, transition)? else { continue };
                reach.reached.extend([Goal::Transition(transition), Goal::State(next.state)]);
                reach.rivals.extend(
                    by_event.insert(&machine.transitions[transition].event, transition).map(|it| (it, transition)),
                );
                let to = *numbers.entry(key(&next)).or_insert_with(|| {
                    situations.push(next);
                    reach.origins.push((reach.moves.len(), transition));
                    situations.len() - 1
                });
                moves.push(Move { transition, to });
            }
            count += moves.len();
            reach.moves.push(moves);
        }
        reach.moves.resize(situations.len(), Vec::new());
        if cover == Cover::Pairs {
            for first in reach.moves.iter().flatten() {
                reach
                    .reached
                    .extend(reach.moves[first.to].iter().map(|it| Goal::Pair(first.transition, it.transition)));
            }
        }
        Ok(reach)
    }

    /// Of the walks that end with the transition.
    pub fn shortest_to(&self, transition: usize) -> Option<Walk> {
        let (mut at, mut walk) =
            (self.moves.iter().position(|moves| moves.iter().any(|it| it.transition == transition))?, vec![transition]);
        while at != 0 {
            walk.push(self.origins[at].1);
            at = self.origins[at].0;
        }
        walk.reverse();
        Some(walk)
    }

    pub fn findings(&self, machine: &Machine) -> Vec<Finding> {
        let (input, mut findings) = (machine.input, Vec::new());
        // What no chain of transitions leads to is out of reach whatever the guards are.
        let (exits, mut is_connected, mut pending) =
            (machine.exits(), vec![false; machine.states.len()], vec![machine.start.state]);
        while let Some(state) = pending.pop() {
            if !std::mem::replace(&mut is_connected[state], true) {
                pending.extend(exits[state].iter().map(|&it| machine.transitions[it].to));
            }
        }
        let undecided = |what: String| {
            ("undecided", format!("{what} in the first {} situations, and may be impossible", self.moves.len()))
        };
        for (index, state) in machine.states.iter().enumerate().filter(|it| !self.reached.contains(&Goal::State(it.0)))
        {
            let (kind, message) = match self.is_complete || !is_connected[index] {
                true => ("unreachable", format!("the state `{}` can't be reached", state.name)),
                false => undecided(format!("the state `{}` was not reached", state.name)),
            };
            findings.push(Finding::new(kind, input, state.offset, message));
        }
        for (index, transition) in machine.transitions.iter().enumerate() {
            if self.reached.contains(&Goal::State(transition.from)) && !self.reached.contains(&Goal::Transition(index))
            {
                let (kind, message) = match self.is_complete {
                    true => {
                        ("unreachable", format!("{} can't be taken: its guard is never true", machine.describe(index)))
                    }
                    false => undecided(format!("{} was not taken", machine.describe(index))),
                };
                findings.push(Finding::new(kind, input, transition.offset, message));
            }
        }
        for &(first, second) in &self.rivals {
            let (line, offset) = (input.line(machine.transitions[first].offset), machine.transitions[second].offset);
            let message = format!(
                "{} can be taken at the same time as the transition on line {line}; give them guards that exclude each other",
                machine.describe(second)
            );
            findings.push(Finding::new("ambiguous", input, offset, message));
        }
        findings
    }
}

/// Those that a guard depends on. The rest, such as a running total, make no difference to where a walk can go.
fn variables_that_matter(machine: &Machine) -> BTreeSet<usize> {
    let mut matter: BTreeSet<usize> =
        machine.transitions.iter().flat_map(|it| &it.guard).flat_map(|it| it.names()).collect();
    loop {
        let actions = machine.transitions.iter().flat_map(|it| &it.actions).filter(|it| matter.contains(&it.name));
        let sources: Vec<usize> = actions.flat_map(|it| it.value.names()).filter(|it| !matter.contains(it)).collect();
        if sources.is_empty() {
            return matter;
        }
        matter.extend(sources);
    }
}
