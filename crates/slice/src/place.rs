//! Names for pieces of memory.
//!
//! A place is a cell: a variable, a field or an element. It also stands for the object that the cell holds when nothing
//! else names that object, so `a.f` is both a field of `a` and what that field refers to.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::names::Symbol;

/// A set with more places than this under one root is made coarser.
const MOST_PLACES: usize = 4;

#[derive(Clone, Copy, Debug, Eq)]
pub enum Root {
    /// What a function is given: 0 is its receiver.
    Argument(u32),
    Result,
    /// A variable that other functions can name.
    Shared(Symbol),
    Local(u32),
    /// What an expression makes.
    Made(u32),
}

impl Root {
    #[inline]
    fn key(self) -> u64 {
        let (kind, number) = match self {
            Root::Argument(it) => (0, it),
            Root::Result => (1, 0),
            Root::Shared(it) => (2, it.0),
            Root::Local(it) => (3, it),
            Root::Made(it) => (4, it),
        };
        kind << 32 | u64::from(number)
    }
}

/// Sorting places is much of the work, and one number is compared far sooner than field after field.
macro_rules! compare_by_key {
    ($($type:ty),*) => {$(
        impl PartialEq for $type {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.key() == other.key()
            }
        }

        impl Ord for $type {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.key().cmp(&other.key())
            }
        }

        impl PartialOrd for $type {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }

            #[inline]
            fn lt(&self, other: &Self) -> bool {
                self.key() < other.key()
            }
        }

        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.key().hash(state);
            }
        }
    )*};
}

compare_by_key!(Root, Place, Need);

/// A field or a constant index, by a hash of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Selector(pub u32);

impl Selector {
    const NONE: Selector = Selector(0);
    /// Any field or element.
    pub const ANY: Selector = Selector(1);

    pub fn named(name: &str) -> Self {
        Self((xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32).max(2))
    }

    fn may_be(self, other: Self) -> bool {
        self.includes(other) || other.includes(self)
    }

    fn includes(self, other: Self) -> bool {
        self == other || self == Self::ANY && other != Self::NONE
    }
}

/// `root`, `root.first`, or `root.first.….last` with anything between.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Place {
    pub root: Root,
    first: Selector,
    last: Selector,
}

pub type Places = SmallVec<[Place; 2]>;

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self { root, first: Selector::NONE, last: Selector::NONE }
    }
}

impl Place {
    #[inline]
    fn key(self) -> u128 {
        u128::from(self.root.key()) << 64 | u128::from(self.first.0) << 32 | u128::from(self.last.0)
    }

    pub fn first(self) -> Option<Selector> {
        Some(self.first).filter(|&it| it != Selector::NONE)
    }

    pub fn last(self) -> Option<Selector> {
        Some(self.last).filter(|&it| it != Selector::NONE)
    }

    pub fn is_root(self) -> bool {
        self.first().is_none()
    }

    /// The names of the fields on the way to it.
    pub fn fields(self) -> impl Iterator<Item = Selector> {
        self.first().into_iter().chain(self.last()).filter(|&it| it != Selector::ANY)
    }

    pub fn select(self, selector: Selector) -> Self {
        if self.is_root() { Self { first: selector, ..self } } else { Self { last: selector, ..self } }
    }

    pub fn may_be(self, other: Self) -> bool {
        self.root == other.root && self.first.may_be(other.first) && self.last.may_be(other.last)
    }

    /// Whether every cell that `other` can be is one that this can be.
    pub fn includes(self, other: Self) -> bool {
        self.root == other.root && self.first.includes(other.first) && self.last.includes(other.last)
    }

    /// Whether the cell may be a part of this object, at any depth.
    pub fn may_contain(self, cell: Self) -> bool {
        self.root == cell.root
            && if self.is_root() { !cell.is_root() } else { cell.last().is_some() && self.first.may_be(cell.first) }
    }

    /// Forgets the last selector at level 1, and both at level 2.
    pub fn blurred(self, level: u32) -> Self {
        let blur = |selector: Selector, from| {
            if level >= from && selector != Selector::NONE { Selector::ANY } else { selector }
        };
        Self { first: blur(self.first, 2), last: blur(self.last, 1), ..self }
    }
}

/// Something read: a cell, or all that is inside an object.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Need {
    pub place: Place,
    pub is_contents: bool,
}

impl Need {
    #[inline]
    fn key(self) -> u128 {
        self.place.key() << 1 | u128::from(self.is_contents)
    }

    pub fn cell(place: Place) -> Self {
        Self { place, is_contents: false }
    }

    pub fn contents(place: Place) -> Self {
        Self { place: Place { last: Selector::NONE, ..place }, is_contents: true }
    }

    pub fn sees(self, written: Place) -> bool {
        if self.is_contents { self.place.may_contain(written) } else { self.place.may_be(written) }
    }

    /// Where there are pointers, `*p` with `p = &x` is both `x` and a part of `x`.
    pub fn sees_through_pointer(self, written: Place, root_has_address: bool) -> bool {
        let has_address = |place: Place| root_has_address || !place.is_root();
        let (read, is_deeper) = (self.place, self.is_contents && self.place.may_be(written));
        read.last().is_none()
            && read.select(Selector::ANY).may_be(written)
            && written.last().unwrap_or(written.first) == Selector::ANY
            && has_address(read)
            || written.last().is_none() && (written.may_contain(read) || is_deeper) && has_address(written)
    }
}

/// Things of which a set is kept small by making them coarser.
pub trait Blur: Copy + Ord {
    fn includes(self, other: Self) -> bool;
    fn blurred(self, level: u32) -> Self;
}

impl Blur for Selector {
    fn includes(self, other: Self) -> bool {
        Selector::includes(self, other)
    }

    fn blurred(self, level: u32) -> Self {
        if level > 0 { Self::ANY } else { self }
    }
}

impl Blur for Place {
    fn includes(self, other: Self) -> bool {
        Place::includes(self, other)
    }

    fn blurred(self, level: u32) -> Self {
        Place::blurred(self, level)
    }
}

impl Blur for Need {
    fn includes(self, other: Self) -> bool {
        match (self.is_contents, self.place.is_root()) {
            (false, _) => !other.is_contents && self.place.includes(other.place),
            (true, true) => self.place.root == other.place.root && (other.is_contents || !other.place.is_root()),
            (true, false) => {
                let is_deeper = other.is_contents || other.place.last().is_some();
                is_deeper && self.place.includes(Need::contents(other.place).place)
            }
        }
    }

    fn blurred(self, level: u32) -> Self {
        match level {
            1 if self.place.last().is_some() => Need::contents(self.place),
            2 if !self.place.is_root() => Need::contents(self.place.root.into()),
            _ => self,
        }
    }
}

/// A cell, and an object that it may refer to.
impl Blur for (Place, Place) {
    fn includes(self, other: Self) -> bool {
        self.0.includes(other.0) && self.1.includes(other.1)
    }

    fn blurred(self, level: u32) -> Self {
        (self.0.blurred(level), self.1.blurred(level))
    }
}

/// Adds to a set, unless it has something that includes the addition. Says whether it did.
pub fn add<T: Blur, const N: usize>(set: &mut SmallVec<[T; N]>, addition: T) -> bool
where
    [T; N]: smallvec::Array<Item = T>,
{
    let is_new = !set.iter().any(|it| it.includes(addition));
    if is_new {
        set.retain(|it| !addition.includes(*it));
        set.push(addition);
    }
    is_new
}

/// Makes a set coarser until it has at most `most` members, or can get no coarser.
pub fn limit<T: Blur, const N: usize>(set: &mut SmallVec<[T; N]>, most: usize)
where
    [T; N]: smallvec::Array<Item = T>,
{
    for level in 1..=2 {
        if set.len() > most {
            std::mem::take(set).into_iter().for_each(|it| _ = add(set, it.blurred(level)));
        }
    }
}

/// In the order of their roots, and made coarser where one root has too many.
pub fn places(all: impl IntoIterator<Item = Place>) -> Places {
    let mut all: Places = all.into_iter().collect();
    if all.len() < 2 {
        return all;
    }
    // It is mostly a few sorted runs, which the stable sort merges.
    all.sort();
    all.dedup();
    if all.windows(2).all(|it| it[0].root != it[1].root) {
        return all;
    }
    let (mut kept, mut set) = (Places::with_capacity(all.len()), SmallVec::<[Place; 8]>::new());
    for same in all.chunk_by(|a, b| a.root == b.root) {
        // A root comes first, and includes nothing else.
        if matches!(same, [_]) || matches!(same, [root, _] if root.is_root()) {
            kept.extend_from_slice(same);
            continue;
        }
        set.clear();
        same.iter().for_each(|&it| _ = add(&mut set, it));
        limit(&mut set, MOST_PLACES);
        kept.extend_from_slice(&set);
    }
    kept
}
