//! Static slices.

use crate::analysis::{Piece, Start};
use crate::system::{Direction, Marks, Reach, System};

impl System<'_> {
    pub(crate) fn seeds(&self, items: &[(crate::program::RoutineId, u32)], start: &Start) -> Vec<u32> {
        let declared = start.pieces.iter().filter_map(|&it| self.vertex_of_declaration(it));
        items.iter().map(|it| self.vertex(it.0, it.1)).chain(declared).collect()
    }

    pub(crate) fn backward_marks(&self, start: &Start, may_pass: impl Fn(u32) -> bool) -> Marks {
        let mut marks = self.no_marks();
        self.search(&mut marks, self.seeds(&start.items, start), Reach::CallersToo, may_pass);
        marks
    }

    /// `direction` is the one that the system was made for.
    pub fn slice(&self, start: &Start, direction: Direction) -> Vec<Piece> {
        let own = start.pieces.iter().copied();
        if direction == Direction::Backward {
            let marks = self.backward_marks(start, |_| true);
            return self.analysis.with_surroundings(self.pieces(&marks).chain(own)).into_iter().collect();
        }
        let mut seeds = self.seeds(&start.sources, start);
        // A variable that the line doesn't name affects whatever sees the writes that reach the line.
        if seeds.is_empty() {
            let observers = self.seeds(&start.items, start);
            let writes = self.before(&observers).into_iter().filter(|&it| !self.is_control(it));
            seeds = writes.flat_map(|it| self.after(it)).collect();
        }
        let mut marks = self.no_marks();
        self.search(&mut marks, seeds, Reach::CallersToo, |_| true);
        self.pieces(&marks).chain(own).collect()
    }
}
