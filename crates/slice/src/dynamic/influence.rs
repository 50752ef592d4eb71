//! The set of pieces that a value has come from. Equal sets are stored once, so a loop soon needs no more memory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::Piece;

/// The memory of unions is emptied at this size.
const MOST_UNIONS: usize = 1 << 21;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Influence(u32);

impl Influence {
    pub const NONE: Influence = Influence(0);
}

pub struct Influences {
    /// In the order in which they first ran, which keeps the sets short.
    pieces: Vec<Piece>,
    alone: FxHashMap<Piece, Influence>,
    /// Bit 0 is the mark, and each piece's follows.
    sets: Vec<Rc<[u64]>>,
    known: FxHashMap<Rc<[u64]>, Influence>,
    unions: FxHashMap<(Influence, Influence), Influence>,
    scratch: Vec<u64>,
}

impl Influences {
    /// For a forward slice: says that a value has come from the criterion.
    pub const MARK: Influence = Influence(1);

    pub fn new() -> Self {
        let (pieces, alone, sets, known, unions, scratch) = Default::default();
        let mut influences = Self { pieces, alone, sets, known, unions, scratch };
        influences.intern();
        influences.scratch.push(1);
        influences.intern();
        influences
    }

    fn intern(&mut self) -> Influence {
        self.known.get(self.scratch.as_slice()).copied().unwrap_or_else(|| {
            let (set, influence): (Rc<[u64]>, _) = (self.scratch.as_slice().into(), Influence(self.sets.len() as u32));
            self.sets.push(set.clone());
            self.known.insert(set, influence);
            influence
        })
    }

    pub fn of(&mut self, piece: Piece) -> Influence {
        self.alone.get(&piece).copied().unwrap_or_else(|| {
            self.pieces.push(piece);
            let bit = self.pieces.len();
            self.scratch = vec![0; bit / 64 + 1];
            self.scratch[bit / 64] = 1 << (bit % 64);
            let influence = self.intern();
            self.alone.insert(piece, influence);
            influence
        })
    }

    pub fn union(&mut self, a: Influence, b: Influence) -> Influence {
        let key = (a.min(b), a.max(b));
        if key.0 == Influence::NONE || a == b {
            return key.1;
        }
        if let Some(&known) = self.unions.get(&key) {
            return known;
        }
        let [a, b] = [a, b].map(|it| &self.sets[it.0 as usize]);
        let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
        self.scratch.clear();
        self.scratch.extend_from_slice(long);
        self.scratch.iter_mut().zip(short.iter()).for_each(|(word, other)| *word |= other);
        let union = self.intern();
        if self.unions.len() == MOST_UNIONS {
            self.unions.clear();
        }
        self.unions.insert(key, union);
        union
    }

    pub fn add(&mut self, to: &mut Influence, more: Influence) {
        *to = self.union(*to, more);
    }

    pub fn all(&mut self, influences: impl IntoIterator<Item = Influence>) -> Influence {
        influences.into_iter().fold(Influence::NONE, |all, it| self.union(all, it))
    }

    pub fn pieces(&self, influence: Influence) -> Vec<Piece> {
        let set = &self.sets[influence.0 as usize];
        let has = |bit: usize| set.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 == 1);
        self.pieces.iter().enumerate().filter(|it| has(it.0 + 1)).map(|it| *it.1).collect()
    }

    /// Every piece that has run.
    pub fn ran(&self) -> &[Piece] {
        &self.pieces
    }
}
