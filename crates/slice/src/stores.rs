//! The references that a function leaves in its callers' memory.

use smallvec::SmallVec;

use crate::aliases::distinct_of;
use crate::effects::grow;
use crate::place::{Place, Root, Selector};

const MOST_PAIRS: usize = 12;
/// Only so many shared variables are followed in this way.
const MOST_SHARED: usize = 4;

/// Either pairs, or where those would be too many, holders and sources.
#[derive(Clone, Default)]
pub struct Stores {
    /// A cell, and an object that it may be made to refer to.
    pub pairs: SmallVec<[(Place, Place); 2]>,
    /// Variables, and the insides of roots, that may be made to refer to anything under the sources.
    pub holders: Vec<Place>,
    pub sources: Vec<Root>,
    shared: Vec<Root>,
}

impl Stores {
    /// Those of a call that may be of any of several functions.
    pub fn of_all<'s>(each: impl Iterator<Item = &'s Stores>) -> Self {
        let (mut all, mut pairs) = (Self::default(), Vec::new());
        for stores in each {
            pairs.extend_from_slice(&stores.pairs);
            all.holders.extend_from_slice(&stores.holders);
            all.sources.extend_from_slice(&stores.sources);
        }
        all.pairs = distinct_of(pairs.into_iter()).into();
        if all.pairs.len() > MOST_PAIRS || !all.sources.is_empty() {
            all.mingle(Vec::new());
        }
        all
    }

    pub fn renamed(mut self, rename: impl Fn(Place) -> Place) -> Self {
        self.pairs.iter_mut().for_each(|it| *it = (rename(it.0), rename(it.1)));
        self.holders.iter_mut().for_each(|it| *it = rename(*it));
        self.sources.iter_mut().for_each(|it| *it = rename((*it).into()).root);
        self
    }

    /// Takes in those of another function. Says whether that made a difference.
    pub fn absorb(&mut self, mut other: Self) -> bool {
        let before = self.holders.len() + self.sources.len();
        other.holders.retain(|it| self.follows(it.root));
        other.sources.retain(|&it| self.follows(it));
        self.holders = distinct_of(self.holders.iter().copied().chain(other.holders));
        self.sources = distinct_of(self.sources.iter().copied().chain(other.sources));
        let has_grown = self.holders.len() + self.sources.len() > before;
        self.add(other.pairs.into_vec(), 0) || has_grown
    }

    /// Adds pairs, at this level of blur. Says whether that made a difference.
    pub fn add(&mut self, mut pairs: Vec<(Place, Place)>, level: u32) -> bool {
        pairs = distinct_of(pairs.into_iter().filter(|it| self.follows(it.0.root) && self.follows(it.1.root)));
        if !self.sources.is_empty() || pairs.len() > 8 * MOST_PAIRS {
            return self.mingle(pairs);
        }
        let has_grown = grow(&mut self.pairs, pairs, MOST_PAIRS, level);
        if self.pairs.len() > MOST_PAIRS {
            self.mingle(Vec::new());
        }
        has_grown
    }

    /// Whether references from and to this root are kept. Asking may take one of the places for shared variables.
    pub fn follows(&mut self, root: Root) -> bool {
        let is_new = matches!(root, Root::Shared(_)) && !self.shared.contains(&root);
        self.shared.extend((is_new && self.shared.len() < MOST_SHARED).then_some(root));
        !is_new || self.shared.contains(&root)
    }

    /// Forgets which cell goes with which object. Says whether there are more of either than there were.
    fn mingle(&mut self, mut pairs: Vec<(Place, Place)>) -> bool {
        let before = self.holders.len() + self.sources.len();
        pairs.extend(std::mem::take(&mut self.pairs));
        let holder = |cell: Place| if cell.is_root() { cell } else { Place::from(cell.root).select(Selector::ANY) };
        self.holders = distinct_of(pairs.iter().map(|it| holder(it.0)).chain(self.holders.iter().copied()));
        self.sources = distinct_of(pairs.iter().map(|it| it.1.root).chain(self.sources.iter().copied()));
        self.holders.len() + self.sources.len() > before
    }
}
