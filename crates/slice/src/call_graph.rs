//! Who calls whom, and an order in which callees come before their callers.

use rayon::prelude::*;

use crate::body::Body;
use crate::program::{Program, RoutineId};

/// By routine.
pub struct CallGraph {
    pub callers: Vec<Vec<RoutineId>>,
    /// Whether code outside the project may be what calls it, after calling anything else.
    pub is_open: Vec<bool>,
    /// Whether a function inside it is called from outside it, so that its variables outlive the call.
    pub closures_escape: Vec<bool>,
    /// Apart from recursion, a routine calls only those of earlier levels.
    levels: Vec<Vec<RoutineId>>,
}

impl CallGraph {
    pub fn of(program: &Program, bodies: &[Body], is_named_outside: &(dyn Fn(&str) -> bool + Sync)) -> Self {
        let callees_of = |body: &Body| {
            let mut callees: Vec<_> = body.invocations.iter().flat_map(|it| it.targets.iter().copied()).collect();
            callees.sort();
            callees.dedup();
            callees
        };
        let callees: Vec<Vec<RoutineId>> = bodies.par_iter().map(callees_of).collect();
        let (mut callers, mut closures_escape) = (vec![Vec::new(); bodies.len()], vec![false; bodies.len()]);
        for caller in program.routine_ids() {
            for &callee in &callees[caller.index()] {
                callers[callee.index()].push(caller);
                let owners =
                    program.outwards(callee).skip(1).filter(|&it| program.outwards(caller).all(|around| around != it));
                owners.for_each(|it| closures_escape[it.index()] = true);
            }
        }
        let is_open = |id: RoutineId| {
            let is_called = callers[id.index()].iter().any(|&it| it != id);
            !program.is_start(id) && (!is_called || is_named_outside(&program[id].function.name))
        };
        let mut is_open: Vec<bool> = program.routine_ids().map(is_open).collect();

        let (mut depths, mut levels) = (vec![None; bodies.len()], Vec::<Vec<RoutineId>>::new());
        let (uncalled, called): (Vec<_>, Vec<_>) =
            program.routine_ids().partition(|&it| is_open[it.index()] || program.is_start(it));
        for root in uncalled.into_iter().chain(called) {
            // One that nothing has led to is called only from a cycle, which must be entered somehow.
            if depths[root.index()].is_some() {
                continue;
            }
            is_open[root.index()] |= !program.is_start(root);
            depths[root.index()] = Some(0);
            let mut path = vec![(root, 0)];
            while let Some((routine, next)) = path.pop() {
                let Some(&callee) = callees[routine.index()].get(next) else {
                    let depth = callees[routine.index()].iter().filter_map(|it| depths[it.index()]).max().unwrap_or(0);
                    depths[routine.index()] = Some(depth + 1);
                    levels.resize(levels.len().max(depth + 1), Vec::new());
                    levels[depth].push(routine);
                    continue;
                };
                path.push((routine, next + 1));
                if depths[callee.index()].is_none() {
                    depths[callee.index()] = Some(0);
                    path.push((callee, 0));
                }
            }
        }
        Self { callers, is_open, closures_escape, levels }
    }

    /// Works out a fact of each routine from those of its callees, until none changes. `keep` says whether it did.
    pub fn settle<Facts: Sync, Fact: Send>(
        &self,
        facts: &mut Facts,
        work_out: impl Fn(&Facts, RoutineId) -> Fact + Sync,
        keep: impl Fn(&mut Facts, RoutineId, Fact) -> bool,
    ) {
        let mut is_stale = vec![true; self.callers.len()];
        while is_stale.contains(&true) {
            for level in &self.levels {
                let stale: Vec<_> =
                    level.iter().copied().filter(|it| std::mem::take(&mut is_stale[it.index()])).collect();
                let found: Vec<Fact> = stale.par_iter().map(|&it| work_out(facts, it)).collect();
                for (routine, fact) in stale.into_iter().zip(found) {
                    if keep(facts, routine, fact) {
                        self.callers[routine.index()].iter().for_each(|it| is_stale[it.index()] = true);
                    }
                }
            }
        }
    }
}
