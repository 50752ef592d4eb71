//! Takes in the counts that calls hand over as they end, for `basis-path`.

use glasstest_flow::paths::Rank;
use rustc_hash::FxHashMap;

use crate::checklist::Checklist;

/// Turns a file's counts into flags: those of the units in which they vary independently.
pub struct Calls<'c> {
    /// For each function that counts, by the flag that comes with its counts: how many there are, and their span so far.
    spans: FxHashMap<u32, (usize, &'c mut Rank)>,
}

impl<'c> Calls<'c> {
    pub fn of(checklist: &'c mut Checklist) -> Self {
        let spans = checklist.functions.iter_mut().filter_map(|function| {
            let (basis, first_flag) = (&mut function.basis, function.first_flag);
            let length = basis.units.iter().filter(|it| !it.is_apart).count();
            Some((first_flag + basis.counts_flag?, (length, &mut basis.calls)))
        });
        Self { spans: spans.collect() }
    }

    /// Takes in one test's calls of one function. Gives the flags for what they show alone, and with all before them.
    pub fn add<'v>(&mut self, flag: u32, vectors: impl Iterator<Item = &'v [u32]>) -> Vec<u32> {
        let Some((length, all)) = self.spans.get_mut(&flag) else { return Vec::new() };
        let mut own = Rank::default();
        let columns = vectors.filter(|it| it.len() == *length).flat_map(|it| [own.add(it), all.add(it)]).flatten();
        columns.map(|column| flag + 1 + column as u32).collect()
    }
}

impl Checklist {
    /// For each function that counts, the flag that comes with its counts, and their span.
    pub fn calls(&self) -> impl Iterator<Item = (u32, &Rank)> {
        self.functions.iter().filter_map(|it| Some((it.first_flag + it.basis.counts_flag?, &it.basis.calls)))
    }
}
