//! The round counts of loops, and those that constant bounds rule out.

use super::{Survey, fixed_rounds};
use crate::checklist::{Loop, Visit};
use crate::event::Event;

impl Survey<'_> {
    pub(super) fn loops(&mut self) -> Vec<Loop> {
        let mut loops = Vec::new();
        for (index, details) in self.graph.loops.iter().enumerate() {
            let span = self.function[details.expr].span;
            if self.file.exclusions.covers_decision(span) {
                continue;
            }
            if let Some(reason) = details.without_registers {
                let reason = format!("this loop's rounds are not counted: {}", self.why_no_registers(reason));
                self.skip(span, reason);
                continue;
            }
            let fixed = fixed_rounds(self.function, self.graph, details).map(|rounds| rounds.min(2) as u32);
            let visit = |rounds: u32| Visit {
                rounds,
                happened: self.questions.any_of([Event::Rounds { of: index, rounds }]),
                impossible: match fixed {
                    Some(fixed) => rounds > fixed || rounds < fixed && (rounds == 0 || details.jumps_out.is_empty()),
                    None => rounds < 2 && details.ends.is_empty() && details.jumps_out.is_empty(),
                },
            };
            loops.push(Loop { span, visits: (u32::from(details.body_must_run)..=2).map(visit).collect() });
        }
        loops
    }
}
