//! Missed requirements in words, each cause once.

use glasstest_model::Span;

use crate::criterion::{Criteria, Criterion, Status};
use crate::result::FileResult;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub span: Span,
    pub line: u32,
    pub criterion: Criterion,
    /// The position in the file's checklist of the function that it is in.
    pub function: Option<usize>,
    /// How much closing it is worth. A statement that never ran is 10.
    pub worth: u32,
    pub message: String,
}

impl FileResult<'_> {
    /// In source order. A missed requirement is left out when a gap in one of these criteria explains it.
    pub fn gaps(&self, criteria: Criteria) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for criterion in criteria.iter() {
            self.requirements(criterion, &mut |requirement| {
                if requirement.status == Status::Missed
                    && requirement.explained_by.is_none_or(|by| criteria.find(by).is_none())
                {
                    gaps.push(Gap {
                        span: requirement.span,
                        line: self.line(requirement.span),
                        criterion,
                        function: requirement.facts.first().map(|fact| fact.0),
                        worth: requirement.worth,
                        message: (requirement.describe)(),
                    });
                }
            });
        }
        gaps.sort_by_key(|gap| (gap.span.start, gap.criterion));
        gaps
    }
}
