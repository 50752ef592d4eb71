//! Stand-ins for the many functions that one call may go to.
//!
//! The calls of a common name and the methods of that name both grow with the project, so joining each call to each method
//! would grow with its square. Instead the calls go to one *dispatcher*, which has the effects of all the methods and passes
//! its inputs and outputs straight through. Dispatchers are numbered after the routines, and have no body.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::body::{Body, Invocation, Manner};
use crate::methods::SLOTS;
use crate::place::{Place, Root};
use crate::program::RoutineId;

/// A call with more targets than this has a dispatcher.
pub const MOST_TARGETS: usize = 4;

/// Calls that are known to have the same ones share them.
pub type Targets = Arc<[RoutineId]>;

pub struct Dispatchers {
    routines: usize,
    /// Each with whether it is for callbacks.
    targets: Vec<(Targets, bool)>,
}

impl Dispatchers {
    /// Makes each invocation with many targets one of their dispatcher.
    pub fn put_into(bodies: &mut [Body]) -> Self {
        let mut dispatchers = Self { routines: bodies.len(), targets: Vec::new() };
        // Each list is kept with its address, so that no other can come to have that.
        let mut by_address = FxHashMap::<(*const RoutineId, bool), (Targets, Targets)>::default();
        let mut by_members = FxHashMap::<(Targets, bool), Targets>::default();
        let invocations = bodies.iter_mut().flat_map(|it| &mut it.invocations);
        for Invocation { targets, manner, slots, .. } in invocations.filter(|it| it.targets.len() > MOST_TARGETS) {
            let calls_back = *manner == Manner::Callback && slots.len() == SLOTS;
            let (_, dispatcher) = by_address.entry((targets.as_ptr(), calls_back)).or_insert_with(|| {
                let dispatcher = by_members.entry((targets.clone(), calls_back)).or_insert_with(|| {
                    dispatchers.targets.push((targets.clone(), calls_back));
                    [RoutineId::new(dispatchers.end() - 1)].into()
                });
                (targets.clone(), dispatcher.clone())
            });
            *targets = dispatcher.clone();
        }
        dispatchers
    }

    /// The number of routines and dispatchers together.
    pub fn end(&self) -> usize {
        self.routines + self.targets.len()
    }

    /// None for a routine.
    pub fn targets(&self, id: RoutineId) -> Option<&[RoutineId]> {
        Some(&self.targets[id.index().checked_sub(self.routines)?].0)
    }

    /// A callback is given one value in every slot, so its dispatcher takes that in the first alone.
    pub fn slot(&self, id: RoutineId, slot: u32) -> u32 {
        if id.index().checked_sub(self.routines).is_some_and(|it| self.targets[it].1) { 0 } else { slot }
    }

    /// The name that the caller with this id has for a place of one of its targets.
    pub fn place(&self, id: RoutineId, mut place: Place) -> Place {
        if let Root::Argument(slot) = &mut place.root {
            *slot = self.slot(id, *slot);
        }
        place
    }

    pub fn all(&self) -> impl Iterator<Item = (RoutineId, &[RoutineId])> {
        (self.routines..).zip(&self.targets).map(|(id, it)| (RoutineId::new(id), &*it.0))
    }
}
