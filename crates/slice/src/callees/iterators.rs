//! The values that may be iterators, which going through them uses up.

use fixedbitset::FixedBitSet;
use glasstest_model::ExprId;

use super::{Consequence, Flow, Vertex};
use crate::program::RoutineId;

#[derive(Default)]
pub struct Iterators {
    /// The vertices that make one.
    pub made: Vec<Vertex>,
    /// Those that are none, whatever they are made from, such as `list(it)`.
    pub gathered: Vec<Vertex>,
    found: FixedBitSet,
}

impl Flow<'_> {
    pub(super) fn find_iterators(&mut self) {
        let Iterators { made: pending, gathered, found } = &mut self.iterators;
        found.grow(self.things.len());
        found.extend(gathered.iter().map(|&it| it as usize));
        while let Some(vertex) = pending.pop() {
            if !found.put(vertex as usize) {
                let onward = |it: &Consequence| if let Consequence::Flows(to) = it { Some(*to) } else { None };
                pending.extend(self.consequences[vertex as usize].iter().filter_map(onward));
            }
        }
        gathered.iter().for_each(|&it| found.remove(it as usize));
    }

    pub fn is_iterator(&self, routine: RoutineId, expr: ExprId) -> bool {
        self.vertices[routine.index()][expr.index()].is_some_and(|it| self.iterators.found.contains(it as usize))
    }
}
