//! Missed requirements in words, each cause once.

use glasstest_model::Span;

use crate::criterion::{Criteria, Criterion, Requirement, Status};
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
        self.each_gap(criteria, |criterion, requirement| gaps.push(self.gap(criterion, &requirement)));
        gaps.sort_by_key(|gap| (gap.span.start, gap.criterion));
        gaps
    }

    /// The `most` gaps that are worth most, best first, and how many gaps there are in all.
    pub fn best_gaps(&self, criteria: Criteria, most: usize) -> (Vec<Gap>, usize) {
        let (mut best, mut total) = (Vec::<Gap>::new(), 0);
        self.each_gap(criteria, |criterion, requirement| {
            total += 1;
            let rank =
                best.partition_point(|it| (it.worth, requirement.span.start) >= (requirement.worth, it.span.start));
            if rank < most {
                best.insert(rank, self.gap(criterion, &requirement));
                best.truncate(most);
            }
        });
        (best, total)
    }

    fn each_gap(&self, criteria: Criteria, mut visit: impl FnMut(Criterion, Requirement)) {
        for criterion in criteria.iter() {
            self.requirements(criterion, &mut |it| {
                if it.status == Status::Missed && it.explained_by.is_none_or(|by| criteria.find(by).is_none()) {
                    visit(criterion, it);
                }
            });
        }
    }

    fn gap(&self, criterion: Criterion, requirement: &Requirement) -> Gap {
        Gap {
            span: requirement.span,
            line: self.line(requirement.span),
            criterion,
            function: requirement.facts.first().map(|fact| fact.0),
            worth: requirement.worth,
            message: (requirement.describe)(),
        }
    }
}
