//! Which places each of a function's sets can hold, whatever the order of its statements.
//!
//! Where many of a function's own objects can refer to one another, telling them apart costs much and gains little. They
//! then become one object, the *crowd*, and the function is *dense*: what an object holds is no longer kept field by field.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::body::{Body, Invocation, Set, SetId};
use crate::effects::Effects;
use crate::place::{Need, Place, Places, Root, Selector, places};
use crate::stores::Stores;

/// More cells than this under one root make its function dense.
const MOST_CELLS: usize = 16;
/// A set that has more of the function's own objects than this makes a crowd of them.
const MOST_OWN_ROOTS: usize = 6;
/// A cell that refers to more objects than this makes its function dense.
const MOST_OBJECTS: usize = 10;
/// In a dense function, fields are followed to the objects of this many shared variables.
const MOST_SHARED_ROOTS: usize = 6;
const CROWD: Root = Root::Made(u32::MAX);

/// A cell, with the objects that it may refer to.
#[derive(Clone)]
struct Holder {
    cell: Place,
    objects: Places,
    /// The same, by their numbers. In a dense function most cells hold the same objects, and this finds the few others at once.
    numbers: FixedBitSet,
}

/// Gives each object that some cell holds a number.
#[derive(Clone, Default)]
struct Numbering {
    objects: Vec<Place>,
    numbers: FxHashMap<Place, usize>,
}

impl Numbering {
    fn of(&mut self, objects: &[Place]) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.objects.len() + objects.len());
        for &object in objects {
            all.insert(*self.numbers.entry(object).or_insert_with(|| {
                self.objects.push(object);
                self.objects.len() - 1
            }));
        }
        all
    }

    /// Adds to `found` the holder's objects that have not been `seen`.
    fn gather(&self, holder: &Holder, seen: &mut FixedBitSet, found: &mut Places) {
        holder.numbers.difference(seen).for_each(|it| found.push(self.objects[it]));
        seen.union_with(&holder.numbers);
    }
}

#[derive(Default)]
pub struct Aliases {
    sets: Vec<Places>,
    held: FxHashMap<Root, Vec<Holder>>,
    numbering: Numbering,
    crowded: FxHashSet<Root>,
    pub is_dense: bool,
    shared_roots: Vec<Root>,
    memory: Mutex<Round>,
    /// Whether a store has changed what was looked at.
    is_stale: bool,
}

/// What has been found in one round.
#[derive(Default)]
struct Round {
    reached: FxHashMap<Places, Places>,
    loaded: FxHashMap<Places, Places>,
    looked_at: FxHashSet<Root>,
    /// The most that has been reached at once, since a crowd was last looked for.
    widest: Places,
}

impl Aliases {
    /// `effects` is by routine. What was found `earlier`, with fewer effects, is a head start.
    pub fn of(body: &Body, effects: &[Effects], earlier: &Aliases) -> Self {
        let (held, crowded) = (earlier.held.clone(), earlier.crowded.clone());
        let mut aliases =
            Self { sets: vec![Places::new(); body.sets.len()], held, crowded, is_stale: true, ..Self::default() };
        aliases.numbering.clone_from(&earlier.numbering);
        (aliases.is_dense, aliases.shared_roots) = (earlier.is_dense, earlier.shared_roots.clone());
        let stores: Vec<_> = body
            .invocations
            .iter()
            .map(|it| Stores::of_all(it.targets.iter().map(|it| &effects[it.index()].stores)))
            .collect();
        while std::mem::take(&mut aliases.is_stale) {
            aliases.memory = Mutex::default();
            for (index, &set) in body.sets.iter().enumerate() {
                aliases.sets[index] = aliases.work_out(set, body, &stores);
                aliases.gather_crowd(index, body);
            }
        }
        aliases
    }

    fn work_out(&mut self, set: Set, body: &Body, stores: &[Stores]) -> Places {
        match set {
            Set::One(place) => places([if place.is_root() { place } else { self.object(place) }]),
            Set::Either(a, b) => places(self[a].iter().chain(&self[b]).copied()),
            Set::Select(objects, selector) => places(self[objects].iter().map(|&it| self.object(it).select(selector))),
            Set::Store { cells, objects } => {
                self.store(&self[cells].clone(), &self[objects].clone());
                Places::new()
            }
            Set::Returned(invocation) => self.invoke(&body.invocations[invocation], &stores[invocation]),
            Set::Load(cells) => self.load(&self[cells], true),
            Set::Held(cells) => self.load(&self[cells], false),
            Set::Reach(objects) => self.reach(&self[objects]),
        }
    }

    /// The name of an object, now that it may be in the crowd.
    fn object(&self, mut place: Place) -> Place {
        if !self.crowded.is_empty() && self.crowded.contains(&place.root) {
            place.root = CROWD;
        }
        place
    }

    fn gather_crowd(&mut self, set: usize, body: &Body) {
        let mut objects = std::mem::take(&mut self.memory.get_mut().unwrap_or_else(PoisonError::into_inner).widest);
        if objects.len().max(self.sets[set].len()) <= MOST_OWN_ROOTS {
            return;
        }
        objects.extend_from_slice(&self.sets[set]);
        let may_join = |root: &Root| {
            matches!(root, Root::Local(_) | Root::Made(_))
                && *root != CROWD
                && !self.crowded.contains(root)
                && !body.addressed.contains(&(*root).into())
        };
        let roots = distinct(objects.iter().map(|it| it.root).filter(may_join).collect());
        if roots.len() <= MOST_OWN_ROOTS {
            return;
        }
        self.crowded.extend(roots);
        self.make_dense();
    }

    fn make_dense(&mut self) {
        self.is_dense = true;
        let mut all: Vec<_> = std::mem::take(&mut self.held).into_values().flatten().collect();
        all.sort_by_key(|it| it.cell);
        for Holder { cell, objects, .. } in all {
            self.store(&[cell], &objects);
        }
        (self.is_stale, self.memory) = (true, Mutex::default());
    }

    fn store(&mut self, cells: &[Place], objects: &[Place]) {
        let mut objects: Places = objects.iter().map(|&it| self.object(it)).collect();
        let mut cells: Places = cells.iter().map(|&it| if it.is_root() { it } else { self.object(it) }).collect();
        if self.is_dense {
            let (followed, is_variable) = (&mut self.shared_roots, cells.iter().all(|it| it.is_root()));
            objects.retain(|it| {
                let is_new = matches!(it.root, Root::Shared(_)) && !is_variable && !followed.contains(&it.root);
                followed.extend((is_new && followed.len() < MOST_SHARED_ROOTS).then_some(it.root));
                !is_new || followed.contains(&it.root)
            });
            for set in [&mut objects, &mut cells] {
                set.iter_mut()
                    .filter(|it| !it.is_root())
                    .for_each(|it| *it = Place::from(it.root).select(Selector::ANY));
                set.dedup();
            }
        }
        if cells.is_empty() || objects.is_empty() {
            return;
        }
        let (offered, mut is_too_wide) = (self.numbering.of(&objects), false);
        for &cell in cells.iter().filter(|&it| objects.iter().any(|object| object != it)) {
            let held = self.held.entry(cell.root).or_default();
            let index = held.iter().position(|it| it.cell == cell).unwrap_or_else(|| {
                held.push(Holder { cell, objects: Places::new(), numbers: FixedBitSet::new() });
                held.len() - 1
            });
            is_too_wide |= held.len() > MOST_CELLS;
            let Holder { objects: known, numbers, .. } = &mut held[index];
            let is_new =
                |object: &Place| *object != cell && !under(known, object.root).iter().any(|it| it.includes(*object));
            let new: Places = offered.difference(numbers).map(|it| self.numbering.objects[it]).filter(is_new).collect();
            if !new.is_empty() {
                *known = places(known.iter().chain(&new).copied());
                *numbers = self.numbering.of(known);
                is_too_wide |= known.len() > MOST_OBJECTS;
                self.is_stale |=
                    self.memory.get_mut().unwrap_or_else(PoisonError::into_inner).looked_at.contains(&cell.root);
            }
        }
        if is_too_wide && !self.is_dense {
            self.make_dense();
        }
    }

    /// Makes the callee's stores, and gives what it returns.
    fn invoke(&mut self, invocation: &Invocation, stores: &Stores) -> Places {
        let mut returned = places([self.object(invocation.made)]);
        for same_cell in stores.pairs.chunk_by(|a, b| a.0 == b.0) {
            let objects = places(same_cell.iter().flat_map(|it| self.objects_for(invocation, it.1)));
            if same_cell[0].0 == Root::Result.into() {
                returned = places(returned.into_iter().chain(objects));
            } else if !objects.is_empty() {
                self.store(&self.cells_for(invocation, same_cell[0].0), &objects);
            }
        }
        if stores.sources.is_empty() {
            return returned;
        }
        let objects = self.all_under(invocation, stores.sources.iter().copied());
        let (variables, holders): (Vec<Place>, Vec<Place>) = stores.holders.iter().partition(|it| it.is_root());
        let cells = places(
            self.all_under(invocation, holders.iter().map(|it| it.root)).into_iter().map(|it| it.select(Selector::ANY)),
        );
        self.store(&cells, &objects);
        for variable in variables {
            match variable.root {
                Root::Result => returned = places(returned.into_iter().chain(objects.iter().copied())),
                _ => self.store(&[variable], &objects),
            }
        }
        returned
    }

    /// Every object that can be reached from some roots of the callee's.
    fn all_under(&self, invocation: &Invocation, roots: impl Iterator<Item = Root>) -> Places {
        let (mut given, mut variables, mut found) = (Places::new(), Places::new(), Places::new());
        for root in roots {
            match root {
                Root::Argument(_) | Root::Result => given.extend_from_slice(&self.roots_for(invocation, root)),
                _ => variables.push(root.into()),
            }
        }
        given.extend_from_slice(&self.load(&variables, true));
        self.reach(&places(given)).iter().for_each(|&it| found.extend_from_slice(&[it, it.select(Selector::ANY)]));
        places(found)
    }

    /// Each cell that is wanted, with each object that it may refer to.
    pub fn all_held(&self, is_wanted: impl Fn(Place) -> bool) -> impl Iterator<Item = (Place, Place)> {
        self.held
            .values()
            .flatten()
            .filter(move |it| is_wanted(it.cell))
            .flat_map(|holder| holder.objects.iter().map(|&it| (holder.cell, it)))
    }

    pub fn held_by(&self, cell: Place) -> impl Iterator<Item = Place> {
        self.holders(cell).flat_map(|it| it.objects.iter().copied())
    }

    /// Those that may be this cell.
    fn holders(&self, cell: Place) -> impl Iterator<Item = &Holder> {
        let is_same =
            move |other: Place| if self.is_dense { other.is_root() == cell.is_root() } else { other.may_be(cell) };
        self.held.get(&cell.root).map_or(&[][..], Vec::as_slice).iter().filter(move |it| is_same(it.cell))
    }

    /// `with_own` adds the objects that only the cells themselves name.
    fn load(&self, cells: &[Place], with_own: bool) -> Places {
        let Round { loaded, looked_at, .. } = &mut *self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let is_worth_keeping = with_own && cells.len() > 2;
        if let Some(found) = loaded.get(cells).filter(|_| is_worth_keeping) {
            return found.clone();
        }
        looked_at.extend(cells.iter().map(|it| it.root));
        let mut found: Places = cells.iter().filter(|_| with_own).map(|&it| self.object(it)).collect();
        let mut seen = FixedBitSet::new();
        for alike in cells.chunk_by(|a, b| self.is_dense && a.root == b.root && a.is_root() == b.is_root()) {
            self.holders(alike[0]).for_each(|it| self.numbering.gather(it, &mut seen, &mut found));
        }
        let found = places(found);
        if is_worth_keeping {
            loaded.insert(cells.into(), found.clone());
        }
        found
    }

    pub fn reach(&self, objects: &[Place]) -> Places {
        let Round { reached: known, looked_at, widest, .. } =
            &mut *self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.get(objects) {
            return found.clone();
        }
        let found = self.reach_now(objects);
        looked_at.extend(found.iter().map(|it| it.root));
        if found.len() > 2 {
            known.insert(objects.into(), found.clone());
            if found.len() > widest.len() {
                widest.clone_from(&found);
            }
        }
        found
    }

    fn reach_now(&self, objects: &[Place]) -> Places {
        let (mut found, mut done): (Places, _) = (objects.iter().map(|&it| self.object(it)).collect(), 0);
        let mut seen = FixedBitSet::new();
        while let Some(&object) = found.get(done) {
            done += 1;
            for holder in self.held.get(&object.root).into_iter().flatten() {
                if object.may_contain(holder.cell) || self.is_dense && !holder.cell.is_root() {
                    self.numbering.gather(holder, &mut seen, &mut found);
                }
            }
        }
        places(found)
    }

    /// The caller's names for the object at a root of the callee's.
    fn roots_for(&self, invocation: &Invocation, root: Root) -> Places {
        match root {
            Root::Argument(slot) => {
                let objects = invocation.slots.get(slot as usize).and_then(|it| it.objects);
                objects.iter().flat_map(|&it| &self[it]).map(|&it| self.object(it)).collect()
            }
            Root::Result => places([self.object(invocation.made)]),
            _ => self.load(&[root.into()], true),
        }
    }

    /// The caller's names for a cell of the callee's.
    pub fn cells_for(&self, invocation: &Invocation, cell: Place) -> Places {
        let Some(first) = cell.first() else { return places([cell]) };
        let outer = places(self.roots_for(invocation, cell.root).into_iter().map(|it| it.select(first)));
        let Some(last) = cell.last().filter(|_| !outer.is_empty()) else { return outer };
        places(self.reach(&self.load(&outer, true)).into_iter().map(|it| it.select(last)))
    }

    fn objects_for(&self, invocation: &Invocation, object: Place) -> Places {
        if object.is_root() {
            self.roots_for(invocation, object.root)
        } else {
            self.load(&self.cells_for(invocation, object), true)
        }
    }

    /// What the caller reads when the callee has a need.
    pub fn needs_for(&self, invocation: &Invocation, need: Need) -> SmallVec<[Need; 2]> {
        match need.is_contents {
            true => self.contents(&self.objects_for(invocation, need.place)),
            false => self.cells_for(invocation, need.place).into_iter().map(Need::cell).collect(),
        }
    }

    pub fn contents(&self, objects: &[Place]) -> SmallVec<[Need; 2]> {
        let mut needs: SmallVec<[Need; 2]> = self.reach(objects).into_iter().map(Need::contents).collect();
        // The contents of a root, which comes first, take in those of its parts.
        needs.dedup_by(|later, first| later == first || first.place == later.place.root.into());
        needs
    }
}

pub fn distinct<T: Ord>(mut all: Vec<T>) -> Vec<T> {
    all.sort_unstable();
    all.dedup();
    all
}

/// The same, and sooner where most are repeats.
pub fn distinct_of<T: Ord + Hash>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    all.for_each(|it| _ = seen.insert(it));
    distinct(Vec::from_iter(seen))
}

/// The part of a set that has this root.
fn under(set: &[Place], root: Root) -> &[Place] {
    let rest = &set[set.partition_point(|it| it.root < root)..];
    &rest[..rest.iter().take_while(|it| it.root == root).count()]
}

impl std::ops::Index<SetId> for Aliases {
    type Output = Places;

    fn index(&self, set: SetId) -> &Places {
        &self.sets[set.index()]
    }
}
