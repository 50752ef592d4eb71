//! Who calls whom, and an order in which callees come before their callers.

use rayon::prelude::*;

use crate::body::Body;
use crate::control::postorder;
use crate::dispatchers::Dispatchers;
use crate::program::{Program, RoutineId};

const LARGEST_PLAIN_CYCLE: usize = 1000;

/// By routine or dispatcher.
pub struct CallGraph {
    pub dispatchers: Dispatchers,
    pub callers: Vec<Vec<RoutineId>>,
    /// Whether code outside the project may be what calls it, after calling anything else.
    pub is_open: Vec<bool>,
    /// Whether a function inside it is called from outside it, so that its variables outlive the call.
    pub closures_escape: Vec<bool>,
    /// Whether it is in so large a cycle of calls that detail would cost much and spare little.
    pub is_tangled: Vec<bool>,
    /// A routine calls only those of earlier stages, and those in a cycle with it, which are mostly in earlier levels of its own.
    stages: Vec<Vec<Vec<RoutineId>>>,
}

impl CallGraph {
    pub fn of(program: &Program, bodies: &mut [Body], is_named_outside: &(dyn Fn(&str) -> bool + Sync)) -> Self {
        let dispatchers = Dispatchers::put_into(bodies);
        let count = dispatchers.end();
        let callees_of = |body: &Body| {
            let mut callees: Vec<_> = body.invocations.iter().flat_map(|it| it.targets.iter().copied()).collect();
            callees.sort();
            callees.dedup();
            callees
        };
        let mut callees: Vec<Vec<RoutineId>> = bodies.par_iter().map(callees_of).collect();
        callees.extend(dispatchers.all().map(|it| it.1.to_vec()));
        let mut callers = vec![Vec::new(); count];
        for (caller, callees) in (0..).map(RoutineId).zip(&callees) {
            callees.iter().for_each(|it| callers[it.index()].push(caller));
        }
        let closures_escape = escaping_closures(program, &dispatchers, &callees, &callers);
        let is_open = |id: RoutineId| {
            let is_other = |&caller: &RoutineId| match dispatchers.targets(caller) {
                Some(_) => callers[caller.index()] != [id],
                None => caller != id,
            };
            let is_called = callers[id.index()].iter().any(is_other);
            !program.is_start(id) && (!is_called || is_named_outside(&program[id].function.name))
        };
        let mut is_open: Vec<bool> = program.routine_ids().map(is_open).collect();
        is_open.resize(count, false);

        // Kosaraju's method finds the cycles. Each is known by its member that comes last in this order.
        let order = postorder(count, 0..count as u32, |it| callees[it as usize].iter().map(|it| it.0));
        let mut cycle_of = vec![None; count];
        let mut cycles: Vec<Vec<RoutineId>> = Vec::new();
        for &head in order.iter().rev() {
            let (mut members, mut pending) = (Vec::new(), vec![RoutineId(head)]);
            while let Some(member) = pending.pop() {
                if cycle_of[member.index()].is_none() {
                    cycle_of[member.index()] = Some(head);
                    members.push(member);
                    pending.extend(&callers[member.index()]);
                }
            }
            // A cycle that nothing else calls must be entered somehow.
            let is_entered = |it: &RoutineId| {
                is_open[it.index()]
                    || dispatchers.targets(*it).is_none() && program.is_start(*it)
                    || callers[it.index()].iter().any(|it| cycle_of[it.index()] != Some(head))
            };
            if !members.iter().any(is_entered) {
                members.iter().for_each(|it| is_open[it.index()] = true);
            }
            cycles.push(members);
        }
        let (mut stage_of, mut depths, mut stages) =
            (vec![0; count], vec![0; count], Vec::<Vec<Vec<RoutineId>>>::new());
        for members in cycles.iter().rev() {
            let stage =
                members.iter().flat_map(|it| &callees[it.index()]).map(|it| stage_of[it.index()]).max().unwrap_or(0)
                    + 1;
            members.iter().for_each(|it| stage_of[it.index()] = stage);
        }
        for routine in order.into_iter().map(|it| it as usize) {
            let in_cycle = callees[routine].iter().filter(|it| cycle_of[it.index()] == cycle_of[routine]);
            let (stage, depth) = (stage_of[routine], in_cycle.map(|it| depths[it.index()]).max().unwrap_or(0));
            depths[routine] = depth + 1;
            stages.resize(stages.len().max(stage + 1), Vec::new());
            let levels = &mut stages[stage];
            levels.resize(levels.len().max(depth + 1), Vec::new());
            levels[depth].push(RoutineId::new(routine));
        }
        let mut is_tangled = vec![false; count];
        cycles
            .iter()
            .filter(|it| it.len() > LARGEST_PLAIN_CYCLE)
            .flatten()
            .for_each(|it| is_tangled[it.index()] = true);
        Self { dispatchers, callers, is_open, closures_escape, is_tangled, stages }
    }

    /// Works out a fact of each routine from those of its callees, until none changes. `keep` says whether it did.
    pub fn settle<Facts: Sync, Fact: Send>(
        &self,
        facts: &mut Facts,
        work_out: impl Fn(&Facts, RoutineId) -> Fact + Sync,
        keep: impl Fn(&mut Facts, RoutineId, Fact) -> bool,
    ) {
        let mut is_stale = vec![true; self.callers.len()];
        for levels in &self.stages {
            while levels.iter().flatten().any(|it| is_stale[it.index()]) {
                for level in levels {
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
}

/// By routine: whether a function inside it is called from outside it.
fn escaping_closures(
    program: &Program,
    dispatchers: &Dispatchers,
    callees: &[Vec<RoutineId>],
    callers: &[Vec<RoutineId>],
) -> Vec<bool> {
    let mut escapes = vec![false; program.routines.len()];
    let mut note = |callers: &[RoutineId], callees: &[RoutineId]| {
        let is_around_all = |&owner: &RoutineId| callers.iter().all(|&it| program.outwards(it).any(|it| it == owner));
        let around: Vec<_> = program.outwards(callers[0]).filter(is_around_all).collect();
        let routines = callees.iter().filter(|&&it| dispatchers.targets(it).is_none());
        let owners = routines.flat_map(|&it| program.outwards(it).skip(1));
        owners.filter(|it| !around.contains(it)).for_each(|it| escapes[it.index()] = true);
    };
    program.routine_ids().for_each(|it| note(&[it], &callees[it.index()]));
    dispatchers.all().for_each(|(it, targets)| note(&callers[it.index()], targets));
    escapes
}
