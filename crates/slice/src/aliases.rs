//! Which places each of a function's sets can hold, whatever the order of its statements.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::{Body, Invocation, Set, SetId};
use crate::effects::Effects;
use crate::place::{self, Need, Place, Places, Root, places};

/// The cells of one root refer to at most this many objects, before they are blurred.
const MOST_HELD: usize = 32;

type Held = SmallVec<[(Place, Place); 2]>;

#[derive(Default)]
pub struct Aliases {
    sets: Vec<Places>,
    /// Each cell with an object that it may refer to, by the cell's root.
    held: FxHashMap<Root, Held>,
    /// The roots whose cells have been loaded in this round. A store to one of them calls for another round.
    loaded: rustc_hash::FxHashSet<Root>,
    is_stale: bool,
}

impl Aliases {
    /// `effects` is by routine.
    pub fn of(body: &Body, effects: &[Effects]) -> Self {
        let mut aliases = Self { sets: vec![Places::new(); body.sets.len()], is_stale: true, ..Self::default() };
        while std::mem::take(&mut aliases.is_stale) {
            aliases.loaded.clear();
            for (index, &set) in body.sets.iter().enumerate() {
                aliases.sets[index] = aliases.work_out(set, body, effects);
            }
        }
        aliases
    }

    fn work_out(&mut self, set: Set, body: &Body, effects: &[Effects]) -> Places {
        let found = match set {
            Set::One(place) => return [place].into_iter().collect(),
            Set::Either(a, b) => return places(self[a].iter().chain(&self[b]).copied()),
            Set::Select(objects, selector) => return places(self[objects].iter().map(|it| it.select(selector))),
            Set::Store { cells, objects } => {
                self.store(&self[cells].clone(), &self[objects].clone());
                return Places::new();
            }
            Set::Returned(invocation) => return self.invoke(&body.invocations[invocation], effects),
            Set::Load(cells) => self.load(&self[cells]),
            Set::Held(cells) => places(self[cells].iter().flat_map(|&it| self.held_by(it))),
            Set::Reach(objects) => self.reach(&self[objects]),
        };
        let (Set::Load(from) | Set::Held(from) | Set::Reach(from)) = set else { return found };
        self.loaded.extend(self.sets[from.index()].iter().map(|it| it.root));
        if matches!(set, Set::Reach(_)) {
            self.loaded.extend(found.iter().map(|it| it.root));
        }
        found
    }

    fn store(&mut self, cells: &[Place], objects: &[Place]) {
        for &cell in cells.iter().filter(|_| !objects.is_empty()) {
            let held = self.held.entry(cell.root).or_default();
            for &object in objects.iter().filter(|&&it| it != cell) {
                self.is_stale |= place::add(held, (cell, object)) && self.loaded.contains(&cell.root);
            }
            if held.len() > MOST_HELD {
                place::limit(held, MOST_HELD);
            }
        }
    }

    /// Makes the callee's stores, and gives what it returns.
    fn invoke(&mut self, invocation: &Invocation, effects: &[Effects]) -> Places {
        let mut returned = places([invocation.made]);
        let mut all: Vec<_> =
            invocation.targets.iter().flat_map(|it| effects[it.index()].held.iter().copied()).collect();
        all.sort();
        all.dedup();
        for (cell, object) in all {
            let objects = self.objects_for(invocation, object);
            if cell == Root::Result.into() {
                returned = places(returned.into_iter().chain(objects.iter().copied()));
            } else {
                self.store(&self.cells_for(invocation, cell), &objects);
            }
            // Only a path that goes through a cell depends on what is stored.
            for place in [object, cell].into_iter().filter(|it| !it.is_root() || matches!(it.root, Root::Shared(_))) {
                let passed = self.roots_for(invocation, place.root);
                let is_loaded = place == object || place.last().is_some();
                self.loaded.extend(
                    passed
                        .iter()
                        .map(|it| it.root)
                        .filter(|_| is_loaded)
                        .chain(matches!(place.root, Root::Shared(_)).then_some(place.root)),
                );
            }
        }
        returned
    }

    pub fn all_held(&self) -> impl Iterator<Item = (Place, Place)> {
        self.held.values().flatten().copied()
    }

    pub fn held_by(&self, cell: Place) -> impl Iterator<Item = Place> {
        self.held.get(&cell.root).into_iter().flatten().filter(move |it| it.0.may_be(cell)).map(|it| it.1)
    }

    fn load(&self, cells: &[Place]) -> Places {
        places(cells.iter().flat_map(|&it| self.held_by(it).chain([it])))
    }

    pub fn reach(&self, objects: &[Place]) -> Places {
        let (mut found, mut done) = (Places::from_slice(objects), 0);
        while let Some(&object) = found.get(done) {
            for &(cell, inner) in self.held.get(&object.root).into_iter().flatten() {
                if object.may_contain(cell) && !found.iter().any(|it| it.includes(inner)) {
                    found.push(inner);
                }
            }
            done += 1;
        }
        if found.len() > objects.len() { places(found) } else { found }
    }

    /// The caller's names for the object at a root of the callee's.
    fn roots_for(&self, invocation: &Invocation, root: Root) -> Places {
        match root {
            Root::Argument(slot) => invocation
                .slots
                .get(slot as usize)
                .and_then(|it| it.objects)
                .map(|it| self[it].clone())
                .unwrap_or_default(),
            Root::Result => places([invocation.made]),
            _ => self.load(&[root.into()]),
        }
    }

    /// The caller's names for a cell of the callee's.
    pub fn cells_for(&self, invocation: &Invocation, cell: Place) -> Places {
        let Some(first) = cell.first() else { return places([cell]) };
        let outer = places(self.roots_for(invocation, cell.root).into_iter().map(|it| it.select(first)));
        let Some(last) = cell.last() else { return outer };
        places(self.reach(&self.load(&outer)).into_iter().map(|it| it.select(last)))
    }

    fn objects_for(&self, invocation: &Invocation, object: Place) -> Places {
        if object.is_root() {
            self.roots_for(invocation, object.root)
        } else {
            self.load(&self.cells_for(invocation, object))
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
        self.reach(objects).into_iter().map(Need::contents).collect()
    }
}

impl std::ops::Index<SetId> for Aliases {
    type Output = Places;

    fn index(&self, set: SetId) -> &Places {
        &self.sets[set.index()]
    }
}
