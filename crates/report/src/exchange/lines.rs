//! A file's results line by line, which is how most formats want them.

use glasstest_criteria::checklist::Decision;
use glasstest_criteria::{Criterion, FileResult, FunctionResult, Status, Tally};
use glasstest_model::Span;

/// A line on which a statement starts.
pub struct Line {
    pub number: u32,
    pub covered: bool,
    /// The function of its first statement.
    pub function: usize,
    pub branches: Tally,
}

/// In order.
pub struct LineTable(pub Vec<Line>);

impl LineTable {
    pub fn of(file: &FileResult) -> Self {
        let mut table = Self(Vec::new());
        if let Some(criterion) = Criterion::named("line") {
            file.requirements(criterion, &mut |it| {
                let (number, covered) = (file.line(it.span), it.status == Status::Met);
                table.0.push(Line { number, covered, function: it.function(), branches: Tally::default() });
            });
        }
        table.add_up(file, "branch", |line, tally| line.branches += tally);
        table
    }

    /// Hands each requirement of a criterion, as a tally, to the line that it is reported on.
    pub fn add_up(&mut self, file: &FileResult, criterion: &str, mut add: impl FnMut(&mut Line, Tally)) {
        let Some(criterion) = Criterion::named(criterion) else { return };
        file.requirements(criterion, &mut |it| {
            if let Some(index) = self.index_for(&file.function(it.function()), it.span) {
                add(&mut self.0[index], Tally::of(&it));
            }
        });
    }

    /// Readers accept branches only on lines that they count. So what lies on a later line of a statement goes on its first.
    pub fn index_for(&self, function: &FunctionResult, span: Span) -> Option<usize> {
        let find = |span: Span| self.0.binary_search_by_key(&function.file.line(span), |it| it.number);
        let nearest = match find(span) {
            Ok(index) => return Some(index),
            Err(next) => next.min(self.0.len().checked_sub(1)?),
        };
        let earlier = &function.statements[..function.statements.partition_point(|it| it.span.start <= span.start)];
        let holder = earlier.iter().rev().find(|it| it.span.encloses(span));
        Some(holder.and_then(|it| find(it.span).ok()).unwrap_or(nearest))
    }

    pub fn tally<'l>(lines: impl IntoIterator<Item = &'l Line>) -> [Tally; 2] {
        let [mut of_lines, mut of_branches] = [Tally::default(); 2];
        for line in lines {
            of_lines += Tally { covered: line.covered.into(), total: 1, ..Tally::default() };
            of_branches += line.branches;
        }
        [of_lines, of_branches]
    }
}

/// A decision's outcomes that count, each with its place and whether it was taken.
pub fn outcomes<'d>(function: &'d FunctionResult, decision: &'d Decision) -> impl Iterator<Item = (Span, bool)> + 'd {
    let possible = decision.outcomes.iter().filter(|it| !it.impossible);
    possible
        .map(|it| (it.label.unwrap_or(decision.span), function.holds(it.taken)))
        .filter(|it| function.file.shows(it.0))
}
