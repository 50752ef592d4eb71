//! Short walks. Each heads for the nearest open goal until it can reach none. Ties are broken at random, and of several
//! attempts the shortest is kept.

use std::collections::{HashMap, HashSet, VecDeque};

use anyhow::Result;
use fastrand::Rng;

use super::machine::{Machine, Walk};
use super::reach::{Goal, Move, Reach};

const MOST_ATTEMPTS: usize = 400;
/// How many moves the attempts may look at in all. The first is always finished.
const BUDGET: f64 = 1e6;

pub struct Planner<'p> {
    pub machine: &'p Machine<'p>,
    pub reach: &'p Reach,
    pub random: Rng,
    pub work: usize,
}

/// What a step meets, after the step before it.
pub fn goals_of(machine: &Machine, before: Option<usize>, transition: usize) -> impl Iterator<Item = Goal> + use<> {
    let (from, to) = (machine.transitions[transition].from, machine.transitions[transition].to);
    [Goal::State(from), Goal::State(to), Goal::Transition(transition)]
        .into_iter()
        .chain(before.map(|it| Goal::Pair(it, transition)))
}

impl Planner<'_> {
    pub fn plan(&mut self, goals: &HashSet<Goal>, effort: f64) -> Vec<Walk> {
        // Starting again costs about as much as a step.
        let cost = |walks: &Vec<Walk>| (walks.iter().map(|it| it.len() + 1).sum::<usize>(), walks.len());
        let mut best = self.attempt(goals.clone());
        for _ in 0..(MOST_ATTEMPTS as f64 * effort) as usize {
            if self.work as f64 > BUDGET * effort {
                break;
            }
            best = std::cmp::min_by_key(best, self.attempt(goals.clone()), cost);
        }
        best
    }

    fn attempt(&mut self, mut open: HashSet<Goal>) -> Vec<Walk> {
        let has_pairs = open.iter().any(|it| matches!(it, Goal::Pair(..)));
        let (mut walks, mut walk, mut here) = (Vec::new(), Walk::new(), 0);
        loop {
            let way = (!open.is_empty()).then(|| self.way(here, walk.last().copied(), &open, has_pairs)).flatten();
            match way {
                Some(way) => {
                    for step in way {
                        goals_of(self.machine, walk.last().copied(), step.transition)
                            .for_each(|it| _ = open.remove(&it));
                        walk.push(step.transition);
                        here = step.to;
                    }
                }
                None if walk.is_empty() => return walks,
                None => {
                    walks.push(std::mem::take(&mut walk));
                    here = 0;
                }
            }
        }
    }

    fn exits(&mut self, situation: usize) -> Vec<Move> {
        let mut moves = self.reach.moves[situation].clone();
        self.random.shuffle(&mut moves);
        self.work += moves.len();
        moves
    }

    /// The fewest moves that meet an open goal.
    fn way(&mut self, start: usize, last: Option<usize>, open: &HashSet<Goal>, has_pairs: bool) -> Option<Vec<Move>> {
        let machine = self.machine;
        let meets =
            |before: Option<usize>, it: &Move| goals_of(machine, before, it.transition).any(|it| open.contains(&it));
        if let Some(step) = self.exits(start).into_iter().find(|it| meets(last, it)) {
            return Some(vec![step]);
        }
        let (mut origins, mut pending) = (HashMap::from([(start, None)]), VecDeque::from([start]));
        while let Some(here) = pending.pop_front() {
            for step in self.exits(here) {
                let then = has_pairs
                    .then(|| self.exits(step.to).into_iter().find(|it| meets(Some(step.transition), it)))
                    .flatten();
                if then.is_some() || meets(None, &step) {
                    let back = std::iter::successors(Some((here, step)), |it| origins[&it.0]).map(|it| it.1);
                    let mut way: Vec<Move> = then.into_iter().chain(back).collect();
                    way.reverse();
                    return Some(way);
                }
                origins.entry(step.to).or_insert_with(|| {
                    pending.push_back(step.to);
                    Some((here, step))
                });
            }
        }
        None
    }

    /// Walks of this many steps in all, taken at random. One ends only where nothing can be taken.
    pub fn wander(&mut self, steps: usize) -> Result<Vec<Walk>> {
        let (exits, mut walks, mut here) = (self.machine.exits(), vec![Walk::new()], self.machine.start.clone());
        let mut left = if self.reach.moves[0].is_empty() { 0 } else { steps };
        while left > 0 {
            let mut options = exits[here.state].clone();
            self.random.shuffle(&mut options);
            let taken = options
                .into_iter()
                .find_map(|it| self.machine.after(&here, it).map(|next| Some((it, next?))).transpose());
            match taken.transpose()? {
                Some((transition, next)) => {
                    walks.last_mut().expect("there is always one").push(transition);
                    (here, left) = (next, left - 1);
                }
                None => {
                    walks.push(Walk::new());
                    here = self.machine.start.clone();
                }
            }
        }
        walks.retain(|it| !it.is_empty());
        Ok(walks)
    }
}
