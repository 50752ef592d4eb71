//! Tells, a stop at a time, which of many paths a run has just gone along. It is the automaton of Aho and Corasick.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{Network, StopId};

pub struct Matcher {
    /// Stops that start or end a path, or follow a choice. The others tell nothing more.
    is_telling: Vec<bool>,
    states: Vec<State>,
}

/// The longest ending of the run so far that begins one of the paths.
#[derive(Default)]
struct State {
    longer: SmallVec<[(StopId, u32); 2]>,
    /// For the next longest such ending.
    shorter: u32,
    /// The paths, by position, that the run has completed on getting here.
    completed: SmallVec<[u32; 2]>,
}

impl Matcher {
    /// The state of a run of which nothing is known.
    pub const START: u32 = 0;

    pub fn of<'p>(network: &Network, paths: impl Iterator<Item = &'p [StopId]> + Clone) -> Self {
        let mut is_telling = vec![false; network.stops.len()];
        let choices = network.stops.iter().filter(|it| it.next.len() > 1).flat_map(|it| &it.next);
        let ends = paths.clone().flat_map(|path| path.first().into_iter().chain(path.last()));
        choices.for_each(|it| is_telling[it.index()] = true);
        ends.for_each(|it| is_telling[it.index()] = true);

        let mut states = vec![State::default()];
        for (path, index) in paths.zip(0..) {
            let mut state = 0;
            for &stop in path.iter().filter(|it| is_telling[it.index()]) {
                state = states[state].longer(stop).unwrap_or_else(|| {
                    let added = states.len() as u32;
                    states[state].longer.push((stop, added));
                    states.push(State::default());
                    added
                }) as usize;
            }
            states[state].completed.push(index);
        }
        let mut matcher = Self { is_telling, states };
        matcher.link_shorter_endings();
        matcher
    }

    fn link_shorter_endings(&mut self) {
        let mut pending: VecDeque<u32> = self.states[0].longer.iter().map(|it| it.1).collect();
        while let Some(state) = pending.pop_front() {
            for (stop, longer) in self.states[state as usize].longer.clone() {
                let shorter = self.extend(self.states[state as usize].shorter, stop);
                let completed = self.states[shorter as usize].completed.clone();
                self.states[longer as usize].shorter = shorter;
                self.states[longer as usize].completed.extend(completed);
                pending.push_back(longer);
            }
        }
    }

    fn extend(&self, mut state: u32, stop: StopId) -> u32 {
        loop {
            match self.states[state as usize].longer(stop) {
                Some(longer) => return longer,
                None if state == Self::START => return state,
                None => state = self.states[state as usize].shorter,
            }
        }
    }

    /// Gives the state after one more stop, and the paths that end with it.
    pub fn advance(&self, state: u32, stop: StopId) -> (u32, &[u32]) {
        if !self.is_telling[stop.index()] {
            return (state, &[]);
        }
        let mut state = self.extend(state, stop);
        let completed = &self.states[state as usize].completed;
        // What no path goes on from needn't be remembered.
        while state != Self::START && self.states[state as usize].longer.is_empty() {
            state = self.states[state as usize].shorter;
        }
        (state, completed)
    }

    /// The paths that a whole run goes along, as often as it does.
    pub fn completed_by<'m>(&'m self, run: &'m [StopId]) -> impl Iterator<Item = usize> {
        let steps = run.iter().scan(Self::START, |state, &stop| {
            let (next, completed) = self.advance(*state, stop);
            *state = next;
            Some(completed)
        });
        steps.flatten().map(|&it| it as usize)
    }
}

impl State {
    fn longer(&self, stop: StopId) -> Option<u32> {
        self.longer.iter().find(|it| it.0 == stop).map(|it| it.1)
    }
}
