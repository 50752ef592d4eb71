//! A register counts a visit's rounds up to two. "Twice or more" is recorded as it happens, fewer when the visit ends.

use glasstest_model::{Op, Point};

use super::Placer;
use crate::event::{Event, Questions};

impl Placer<'_> {
    pub(super) fn count_rounds(&mut self, questions: &Questions) {
        for event in questions.events() {
            let Event::Rounds { of, rounds: 2 } = event else { continue };
            let (details, rounds) = (&self.graph.loops[of], self.register());
            let body = Point::Arm(details.expr, 0);
            self.add(details.start, Op::Set(rounds, 0));
            self.add(body, Op::Count(rounds));
            let begun = self.mark_at(body, rounds, 3);
            self.answer(event, begun + 2);
            for &end in details.ends.iter().chain(&details.jumps_out) {
                let ended = self.mark_at(end, rounds, 3);
                (0..2).for_each(|rounds| self.answer(Event::Rounds { of, rounds }, ended + rounds));
            }
        }
    }
}
