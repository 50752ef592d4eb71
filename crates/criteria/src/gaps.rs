//! Missed requirements in words, each cause once.

use glasstest_model::Span;

use crate::criterion::{Cause, Criteria, Criterion, Requirement, Status};
use crate::result::FileResult;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Of its requirement.
    pub id: String,
    pub span: Span,
    pub line: u32,
    pub criterion: Criterion,
    /// The position in the file's checklist of the function that it is in.
    pub function: usize,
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
                best.partition_point(|it| (it.worth, requirement.span.start) >= (worth(&requirement), it.span.start));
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
                if it.status == Status::Missed
                    && !matches!(it.cause, Cause::Follows(other) if criteria.find(other).is_some())
                {
                    visit(criterion, it);
                }
            });
        }
    }

    fn gap(&self, criterion: Criterion, requirement: &Requirement) -> Gap {
        Gap {
            id: self.id(criterion, requirement),
            span: requirement.span,
            line: self.line(requirement.span),
            criterion,
            function: requirement.function(),
            worth: worth(requirement),
            message: (requirement.describe)(),
        }
    }
}

fn worth(requirement: &Requirement) -> u32 {
    match requirement.cause {
        Cause::Own { worth, .. } => worth,
        Cause::Follows(_) => 1,
    }
}
