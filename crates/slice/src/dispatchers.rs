//! Stand-ins for the many functions that one call may go to.
//!
//! The calls of a common name and the methods of that name both grow with the project, so joining each call to each method
//! would grow with its square. Instead the calls go to one *dispatcher*, which has the effects of all the methods and passes
//! its inputs and outputs straight through. Dispatchers are numbered after the routines, and have no body.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::program::RoutineId;

/// A call with more targets than this has a dispatcher.
pub const MOST_TARGETS: usize = 4;

/// Calls that are known to have the same ones share them.
pub type Targets = Arc<[RoutineId]>;

pub struct Dispatchers {
    routines: usize,
    targets: Vec<Targets>,
}

impl Dispatchers {
    /// Makes each invocation with many targets one of their dispatcher.
    pub fn put_into(bodies: &mut [Body]) -> Self {
        let mut dispatchers = Self { routines: bodies.len(), targets: Vec::new() };
        // Each list is kept with its address, so that no other can come to have that.
        let mut by_address = FxHashMap::<*const RoutineId, (Targets, Targets)>::default();
        let mut by_members = FxHashMap::<Targets, Targets>::default();
        let invocations = bodies.iter_mut().flat_map(|it| &mut it.invocations);
        for targets in invocations.map(|it| &mut it.targets).filter(|it| it.len() > MOST_TARGETS) {
            let (_, dispatcher) = by_address.entry(targets.as_ptr()).or_insert_with(|| {
                let dispatcher = by_members.entry(targets.clone()).or_insert_with(|| {
                    dispatchers.targets.push(targets.clone());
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
        Some(&self.targets[id.index().checked_sub(self.routines)?])
    }

    pub fn all(&self) -> impl Iterator<Item = (RoutineId, &[RoutineId])> {
        (self.routines..).zip(&self.targets).map(|(id, targets)| (RoutineId::new(id), &**targets))
    }
}
