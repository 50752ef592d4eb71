//! What each function reads and writes of its callers' memory.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::aliases::{Aliases, distinct, distinct_of};
use crate::body::{Access, Body, Invocation, Role};
use crate::call_graph::CallGraph;
use crate::dispatchers::MOST_TARGETS;
use crate::names::{Names, Symbol};
use crate::place::{self, Blur, Need, Place, Root, Selector};
use crate::program::RoutineId;
use crate::stores::Stores;

/// With the entry and the slots, a function's needs must fit in a [`crate::procedure::Ports`].
pub const MOST_NEEDS: usize = 40;
const MOST_WRITES: usize = 20;
const MOST_RAISED: usize = 4;
/// In a cycle of calls, effects that are still growing after so many revisions lose a level of detail.
const PATIENCE: u32 = 2;

#[derive(Clone, Default)]
pub struct Effects {
    pub needs: SmallVec<[Need; 2]>,
    pub writes: SmallVec<[Place; 2]>,
    pub stores: Stores,
    /// As in [`Body::raised`], with what its callees let out.
    raised: SmallVec<[Selector; 2]>,
    revisions: u32,
}

pub struct AllEffects<'e> {
    names: &'e Names<'e>,
    pub calls: &'e CallGraph,
    /// By routine or dispatcher.
    pub effects: Vec<Effects>,
    pub aliases: Vec<Aliases>,
    /// By symbol. A variable joins when some function would otherwise have too many to follow.
    ambient: FixedBitSet,
}

impl<'e> AllEffects<'e> {
    pub fn of(names: &'e Names, bodies: &[Body], calls: &'e CallGraph, ambient: FixedBitSet) -> Self {
        let count = calls.dispatchers.end();
        let (effects, aliases) = (vec![Effects::default(); count], (0..count).map(|_| Aliases::default()).collect());
        let mut all = Self { names, calls, effects, aliases, ambient };
        let work_out = |all: &Self, routine: RoutineId| {
            if let Some(targets) = calls.dispatchers.targets(routine) {
                return (all.gather(routine, targets), Aliases::default());
            }
            let aliases = Aliases::of(&bodies[routine.index()], &all.effects, &all.aliases[routine.index()]);
            (all.work_out(routine, &bodies[routine.index()], &aliases), aliases)
        };
        calls.settle(&mut all, work_out, |all, routine, ((effects, has_grown), aliases)| {
            all.aliases[routine.index()] = aliases;
            all.keep(routine, effects);
            has_grown
        });
        for routine in (0..count).map(RoutineId::new) {
            let effects = std::mem::take(&mut all.effects[routine.index()]);
            all.keep(routine, effects);
        }
        all
    }

    pub fn is_ambient(&self, root: Root) -> bool {
        matches!(root, Root::Shared(symbol) if symbol.index() >= self.ambient.len() || self.ambient[symbol.index()])
    }

    /// Whether there is only one of the variable, however many calls are made.
    pub fn is_global(&self, root: Root) -> bool {
        matches!(root, Root::Shared(symbol) if self.names.owner(symbol).is_none_or(|it| self.names.program[it].is_top_level()))
    }

    fn is_own(&self, routine: RoutineId, root: Root) -> bool {
        matches!(root, Root::Shared(symbol) if self.names.owner(symbol) == Some(routine))
    }

    /// Whether the routine's callers know it too.
    pub fn is_external(&self, routine: RoutineId, root: Root) -> bool {
        match root {
            Root::Argument(_) | Root::Result => true,
            Root::Shared(_) => {
                !self.is_own(routine, root) || self.calls.closures_escape[routine.index()] || self.is_global(root)
            }
            Root::Local(_) | Root::Made(_) => false,
        }
    }

    /// Adds to the routine's effects so far, and says whether they grew.
    fn work_out(&self, routine: RoutineId, body: &Body, aliases: &Aliases) -> (Effects, bool) {
        let (mut needs, mut writes, mut raised) = (FxHashSet::default(), FxHashSet::default(), body.raised.clone());
        for step in &body.steps {
            match step.access {
                Access::Read(cells) => needs.extend(aliases[cells].iter().copied().map(Need::cell)),
                Access::Inspect(objects) => needs.extend(aliases.contents(&aliases[objects])),
                Access::Write(cells, _) => writes.extend(&aliases[cells]),
                Access::Invoke(_) | Access::None => {}
            }
        }
        for invocation in &body.invocations {
            let (callee_needs, callee_writes) = self.of_targets(&invocation.targets);
            callee_needs.into_iter().for_each(|it| needs.extend(&aliases.needs_for(invocation, it)));
            callee_writes.into_iter().for_each(|it| writes.extend(&aliases.cells_for(invocation, it)));
            if body.steps[invocation.raise.index()].role == (Role::Raises { escapes: true }) {
                raised.extend(self.raised_past(invocation));
            }
        }
        let (mut needs, mut writes): (Vec<Need>, Vec<Place>) = (Vec::from_iter(needs), Vec::from_iter(writes));
        let is_followed =
            |root: Root| self.is_external(routine, root) && !self.is_ambient(root) && root != Root::Result;
        writes.retain(|it| is_followed(it.root) && (!it.is_root() || matches!(it.root, Root::Shared(_))));
        // A caller takes the new value of a global in place of the old, so the old must be able to come through.
        needs.extend(writes.iter().filter(|it| it.is_root() && self.is_global(it.root)).map(|&it| Need::cell(it)));
        needs.retain(|it| is_followed(it.place.root) && !self.is_own(routine, it.place.root));
        needs.retain(|it| it.is_contents || !it.place.is_root() || matches!(it.place.root, Root::Shared(_)));

        let mut effects = self.effects[routine.index()].clone();
        let is_called = !self.calls.callers[routine.index()].is_empty();
        let is_tangled = self.calls.is_tangled[routine.index()];
        let level = if is_tangled { 2 } else { (effects.revisions / PATIENCE).min(2) };
        let mut has_grown = grow(&mut effects.raised, raised, MOST_RAISED, level);
        has_grown |= grow(&mut effects.needs, needs, if is_called { MOST_NEEDS } else { usize::MAX }, level);
        if is_called {
            has_grown |= grow(&mut effects.writes, writes, MOST_WRITES, level);
            let held = self.held_for_callers(routine, aliases, &mut effects.stores);
            has_grown |= effects.stores.add(held, level);
        }
        effects.revisions += u32::from(has_grown);
        (effects, has_grown)
    }

    /// The same for a dispatcher.
    fn gather(&self, dispatcher: RoutineId, targets: &[RoutineId]) -> (Effects, bool) {
        let (mut effects, (needs, writes)) = (self.effects[dispatcher.index()].clone(), self.of_targets(targets));
        let own = |place| self.calls.dispatchers.place(dispatcher, place);
        let needs = distinct(needs.into_iter().map(|it| Need { place: own(it.place), ..it }).collect());
        let writes = distinct(writes.into_iter().map(own).collect());
        let mut has_grown = needs.iter().any(|it| effects.needs.binary_search(it).is_err())
            || writes.iter().any(|it| effects.writes.binary_search(it).is_err());
        (effects.needs, effects.writes) = (needs.into(), writes.into());
        let each = || targets.iter().map(|it| &self.effects[it.index()]);
        has_grown |= grow(&mut effects.raised, each().flat_map(|it| it.raised.clone()).collect(), MOST_RAISED, 0);
        has_grown |= effects.stores.absorb(Stores::of_all(each().map(|it| &it.stores)).renamed(own));
        (effects, has_grown)
    }

    pub fn any_raises(&self, targets: &[RoutineId]) -> bool {
        targets.iter().any(|it| !self.effects[it.index()].raised.is_empty())
    }

    /// What the callees raise that no handler around the invocation names.
    pub fn raised_past(&self, invocation: &Invocation) -> impl Iterator<Item = Selector> {
        let raised = invocation.targets.iter().flat_map(|it| self.effects[it.index()].raised.iter().copied());
        raised.filter(|it| !invocation.handled.contains(it))
    }

    /// Sorted, and each once. Those of many targets are blurred.
    pub fn of_targets(&self, targets: &[RoutineId]) -> (Vec<Need>, Vec<Place>) {
        let all = || targets.iter().map(|it| &self.effects[it.index()]);
        let level = if targets.len() > MOST_TARGETS { 2 } else { 0 };
        let mut needs = distinct_of(all().flat_map(|it| &it.needs).map(|it| it.blurred(level)));
        let mut writes = distinct_of(all().flat_map(|it| &it.writes).map(|it| it.blurred(level)));
        needs.retain(|it| !self.is_ambient(it.place.root));
        writes.retain(|it| !self.is_ambient(it.root));
        (needs, writes)
    }

    /// An object that the function made is known outside by the cells that hold it. Leaves out what `stores` won't follow.
    fn held_for_callers(&self, routine: RoutineId, aliases: &Aliases, stores: &mut Stores) -> Vec<(Place, Place)> {
        let is_external = |it: Place| self.is_external(routine, it.root);
        let outer = distinct(aliases.all_held(is_external).collect());
        // In a dense function, one cell stands for all those inside an object.
        let deeper =
            outer.iter().filter(|it| aliases.is_dense && !it.0.is_root()).map(|it| (it.0.select(Selector::ANY), it.1));
        let outer: Vec<_> = deeper.chain(outer.iter().copied()).collect();
        // Callers have no use for where the library's own objects are kept.
        let is_wanted = |it: Place| !matches!(it.root, Root::Shared(symbol) if symbol.index() >= self.ambient.len());
        // By object of the function's own: what can be reached from it, and the cells that hold it.
        let (mut held, mut made) = (Vec::new(), FxHashMap::<Place, [Vec<Place>; 2]>::default());
        for &(cell, object) in &outer {
            if is_external(object) {
                let is_kept = is_wanted(object) && stores.follows(cell.root) && stores.follows(object.root);
                held.extend(is_kept.then_some((cell, object)));
            } else if stores.follows(cell.root) {
                let [reached, twins] = made.entry(object).or_insert_with(|| {
                    let twins = outer.iter().filter(|it| it.1 == object && it.0.root != Root::Result).map(|it| it.0);
                    let reached = aliases.reach(&[object]).into_iter().filter(|&it| is_external(it));
                    let mut is_kept = |it: &Place| is_wanted(*it) && stores.follows(it.root);
                    [reached.filter(&mut is_kept).collect(), twins.filter(is_kept).collect()]
                });
                held.extend(reached.iter().map(|&it| (cell.select(Selector::ANY), it)));
                held.extend(twins.iter().filter(|it| **it != cell).map(|&it| (cell, it)));
            }
        }
        held
    }

    fn keep(&mut self, routine: RoutineId, mut effects: Effects) {
        loop {
            effects.needs.retain(|it| !self.is_ambient(it.place.root));
            effects.writes.retain(|it| !self.is_ambient(it.root));
            let is_tangled = self.calls.is_tangled[routine.index()];
            let is_called = !self.calls.callers[routine.index()].is_empty();
            let too_many_needs = is_tangled || is_called && effects.needs.len() > MOST_NEEDS;
            let needed = effects.needs.iter().map(|it| it.place.root).filter(|_| too_many_needs);
            let written =
                effects.writes.iter().map(|it| it.root).filter(|_| is_tangled || effects.writes.len() > MOST_WRITES);
            let shared =
                needed.chain(written).filter_map(|it| if let Root::Shared(symbol) = it { Some(symbol) } else { None });
            // One that is only read loses least.
            let is_written = |symbol: Symbol| effects.writes.iter().any(|it| it.root == Root::Shared(symbol));
            let Some(spilled) = shared.min_by_key(|&it| (is_written(it), it)) else { break };
            self.ambient.insert(spilled.index());
        }
        self.effects[routine.index()] = effects;
    }
}

/// What is new is added at this level of blur. Says whether anything was.
pub fn grow<T: Blur>(set: &mut SmallVec<[T; 2]>, mut more: Vec<T>, most: usize, level: u32) -> bool {
    more = distinct(more);
    more.retain(|&new| !set.iter().any(|it| it.includes(new)));
    let level = if more.len() > most.saturating_mul(4) { level.max(1) } else { level };
    more.iter().for_each(|&it| _ = place::add(set, it.blurred(level)));
    if !more.is_empty() {
        place::limit(set, most);
    }
    !more.is_empty()
}
