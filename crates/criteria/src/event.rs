//! The happenings that checklists ask about, in terms of a function's graph.

use glasstest_model::graph::{Condition, Next, NodeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::checklist::Fact;
use crate::probes::PathProbes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Reached(NodeId),
    /// A decision was evaluated in the way that has this position in [`evaluations`].
    Evaluation {
        decision: usize,
        index: usize,
    },
    /// A visit to a loop began the body so many times; 2 stands for twice or more.
    Rounds {
        of: usize,
        rounds: u32,
    },
    /// A use that more than one write can reach read this definition. Both are positions in the graph's accesses.
    Read {
        at: usize,
        definition: usize,
        verdict: Option<bool>,
    },
    /// A call ran along the stretch with this number. The probes for [`Questions::paths`] answer it, and the next.
    Toured(u32),
    /// This column of the calls' vectors varies independently of the earlier ones.
    Independent(u32),
}

/// For each fact of a function, the events that make it hold.
#[derive(Default)]
pub struct Questions {
    pub facts: Vec<SmallVec<[Event; 1]>>,
    pub paths: PathProbes,
    known: FxHashMap<SmallVec<[Event; 1]>, Fact>,
}

impl Questions {
    pub fn any_of(&mut self, events: impl IntoIterator<Item = Event>) -> Fact {
        *self.known.entry(events.into_iter().collect()).or_insert_with_key(|events| {
            self.facts.push(events.clone());
            Fact::new(self.facts.len() - 1)
        })
    }

    pub fn reached(&mut self, node: NodeId) -> Fact {
        self.any_of([Event::Reached(node)])
    }

    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.facts.iter().flatten().copied()
    }
}

/// The conditions that were evaluated, with their values.
pub type Verdicts = Vec<(usize, bool)>;
/// One way through a decision, and its result.
pub type Way = (Verdicts, bool);

/// For each condition, in how many ways the decision can go on from it. Conditions only lead to later ones.
pub fn ways_from(conditions: &[Condition]) -> Vec<u32> {
    let mut ways = vec![0_u32; conditions.len()];
    for (index, condition) in conditions.iter().enumerate().rev() {
        ways[index] = ways_after(condition.next[0], &ways).saturating_add(ways_after(condition.next[1], &ways));
    }
    ways
}

pub fn ways_after(next: Next, ways_from: &[u32]) -> u32 {
    match next {
        Next::Condition(index) => ways_from[index],
        Next::Result(_) => 1,
    }
}

/// For each condition, whether there is just one way to get to it.
pub fn reached_in_one_way(conditions: &[Condition]) -> Vec<bool> {
    let mut ways = vec![0_u32; conditions.len()];
    for (index, condition) in conditions.iter().enumerate() {
        let here = if index == 0 { 1 } else { ways[index] };
        ways[index] = here;
        for next in condition.next {
            if let Next::Condition(next) = next {
                ways[next] = ways[next].saturating_add(here);
            }
        }
    }
    ways.into_iter().map(|ways| ways == 1).collect()
}

/// Every way through a decision, true before false at each condition.
pub fn evaluations(conditions: &[Condition]) -> Vec<Way> {
    let mut ways = Vec::new();
    let mut pending = vec![(Vec::new(), Next::Condition(0))];
    while let Some((values, next)) = pending.pop() {
        match next {
            Next::Result(result) => ways.push((values, result)),
            Next::Condition(index) => pending.extend([false, true].map(|value| {
                ([values.as_slice(), &[(index, value)]].concat(), conditions[index].next[usize::from(value)])
            })),
        }
    }
    ways
}
