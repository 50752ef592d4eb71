//! A checklist set against the flags that were raised.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Deref};

use glasstest_model::{Class, Lines, Span};
use smallvec::SmallVec;

use crate::Hits;
use crate::checklist::{Checklist, Fact, FunctionChecks};
use crate::criterion::{Criteria, Criterion, Requirement, Status, Visit};
use crate::focus::Focus;

/// Quoted code longer than this many characters is cut.
const LONGEST_QUOTE: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Tally {
    pub covered: u32,
    pub total: u32,
    /// Part of `total`.
    pub infeasible: u32,
    /// Part of what is missed.
    #[serde(skip_serializing_if = "is_zero")]
    pub justified: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Tally {
    pub fn feasible(self) -> u32 {
        self.total - self.infeasible
    }

    pub fn missed(self) -> u32 {
        self.feasible() - self.covered
    }

    /// None when there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.feasible() > 0).then(|| 100.0 * f64::from(self.covered) / f64::from(self.feasible()))
    }

    pub fn of(requirement: &Requirement) -> Self {
        let when = |status| if requirement.status == status { requirement.count } else { 0 };
        Self {
            covered: when(Status::Met),
            total: requirement.count,
            infeasible: when(Status::Infeasible),
            justified: when(Status::Justified),
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.covered += other.covered;
        self.total += other.total;
        self.infeasible += other.infeasible;
        self.justified += other.justified;
    }
}

/// A tally for each criterion of a set, in their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage(pub Vec<(Criterion, Tally)>);

impl Coverage {
    pub fn empty(criteria: Criteria) -> Self {
        Self::by(criteria, |_, _| {})
    }

    fn by(criteria: Criteria, mut list: impl FnMut(Criterion, &mut Visit)) -> Self {
        let tally = |criterion| {
            let mut tally = Tally::default();
            list(criterion, &mut |requirement| tally += Tally::of(&requirement));
            (criterion, tally)
        };
        Self(criteria.iter().map(tally).collect())
    }

    pub fn get(&self, name: &str) -> Option<Tally> {
        self.0.iter().find(|it| it.0.name() == name).map(|it| it.1)
    }
}

/// Both sides must be for the same criteria.
impl AddAssign<&Coverage> for Coverage {
    fn add_assign(&mut self, other: &Coverage) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.1 += other.1);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineState {
    Covered,
    /// A statement on it began, and something else on it was missed.
    Partial,
    Missed,
}

pub struct ClassResult<'a> {
    pub class: &'a Class,
    /// Positions in the file's checklist.
    pub functions: Vec<usize>,
    pub coverage: Coverage,
}

pub struct FileResult<'a> {
    pub checklist: &'a Checklist,
    pub lines: Lines,
    /// For each function, whether each of its facts holds.
    holds: Vec<Vec<bool>>,
    pub(crate) focus: Focus,
}

impl<'a> FileResult<'a> {
    pub fn new(checklist: &'a Checklist, hits: &Hits) -> Self {
        let holds = |function: &FunctionChecks| {
            let raised = |flag: &u32| hits.contains(function.first_flag + flag);
            function.facts.iter().map(|evidence| evidence.iter().any(raised)).collect()
        };
        let holds = checklist.functions.iter().map(holds).collect();
        Self { checklist, lines: Lines::of(&checklist.source.text), holds, focus: Focus::on_all_of(checklist) }
    }

    pub fn function(&self, index: usize) -> FunctionResult<'_> {
        FunctionResult { file: self, index, checks: &self.checklist.functions[index] }
    }

    pub fn functions(&self) -> impl DoubleEndedIterator<Item = FunctionResult<'_>> {
        self.focus.functions.iter().map(|&index| self.function(index))
    }

    pub fn holds(&self, (function, fact): (usize, Fact)) -> bool {
        self.holds[function][fact.index()]
    }

    pub fn line(&self, span: Span) -> u32 {
        self.lines.line(span.start)
    }

    pub fn requirements(&self, criterion: Criterion, visit: &mut dyn FnMut(Requirement)) {
        match criterion.rules().of_file {
            Some(of_file) => self.in_focus(criterion, visit, |visit| of_file(self, visit)),
            None => self.functions().for_each(|function| function.requirements(criterion, visit)),
        }
    }

    pub fn coverage(&self, criteria: Criteria) -> Coverage {
        Coverage::by(criteria, |criterion, visit| self.requirements(criterion, visit))
    }

    /// Those that have a function. A line that several of a class's functions share counts once.
    pub fn classes(&self, criteria: Criteria) -> Vec<ClassResult<'a>> {
        if self.checklist.classes.is_empty() {
            return Vec::new();
        }
        let empty = |class| ClassResult { class, functions: Vec::new(), coverage: Coverage::empty(criteria) };
        let mut classes: Vec<_> = self.checklist.classes.iter().map(empty).collect();
        let class_of = |function: usize| self.checklist.functions[function].class.map(|it| it.index());
        for (class, function) in self.functions().filter_map(|it| Some((class_of(it.index)?, it.index))) {
            classes[class].functions.push(function);
        }
        for (position, criterion) in criteria.iter().enumerate() {
            self.requirements(criterion, &mut |it| {
                let mut owners: SmallVec<[usize; 4]> = it.facts.iter().filter_map(|fact| class_of(fact.0)).collect();
                owners.sort_unstable();
                owners.dedup();
                owners.into_iter().for_each(|owner| classes[owner].coverage.0[position].1 += Tally::of(&it));
            });
        }
        classes.retain(|it| !it.functions.is_empty());
        classes
    }

    /// The state of each line on which a statement starts.
    pub fn line_states(&self, criteria: Criteria) -> BTreeMap<u32, LineState> {
        let mut states = BTreeMap::new();
        for function in self.functions() {
            for statement in function.checks.statements.iter().filter(|it| self.shows(it.span)) {
                let state = states.entry(self.line(statement.span)).or_insert(LineState::Missed);
                if function.holds(statement.began) {
                    *state = LineState::Covered;
                }
            }
        }
        for criterion in criteria.iter() {
            self.requirements(criterion, &mut |requirement| {
                if matches!(requirement.status, Status::Missed | Status::Justified)
                    && let Some(state @ LineState::Covered) = states.get_mut(&self.line(requirement.span))
                {
                    *state = LineState::Partial;
                }
            });
        }
        states
    }

    pub fn quote(&self, span: Span) -> String {
        quote(span.text(&self.checklist.source.text))
    }
}

/// Code on one line, in backticks, and cut if it is long.
pub fn quote(code: &str) -> String {
    let mut quoted = String::new();
    for word in code.split_whitespace() {
        if !quoted.is_empty() {
            quoted.push(' ');
        }
        quoted.extend(word.chars().take(LONGEST_QUOTE + 1));
        if quoted.chars().count() > LONGEST_QUOTE {
            return format!("`{}…`", quoted.chars().take(LONGEST_QUOTE - 1).collect::<String>());
        }
    }
    format!("`{quoted}`")
}

#[derive(Clone, Copy)]
pub struct FunctionResult<'a> {
    pub file: &'a FileResult<'a>,
    /// Its position in the file's checklist.
    pub index: usize,
    pub checks: &'a FunctionChecks,
}

impl Deref for FunctionResult<'_> {
    type Target = FunctionChecks;

    fn deref(&self) -> &FunctionChecks {
        self.checks
    }
}

impl FunctionResult<'_> {
    pub fn holds(&self, fact: Fact) -> bool {
        self.file.holds((self.index, fact))
    }

    pub fn line(&self) -> u32 {
        self.file.line(self.head)
    }

    pub fn requirements(&self, criterion: Criterion, visit: &mut dyn FnMut(Requirement)) {
        self.file.in_focus(criterion, visit, |visit| (criterion.rules().of_function)(self, visit));
    }

    pub fn coverage(&self, criteria: Criteria) -> Coverage {
        Coverage::by(criteria, |criterion, visit| self.requirements(criterion, visit))
    }

    /// Over its branching points, the outcomes less those taken, counting at least one as taken. One more if it was never
    /// entered.
    pub fn missed_complexity(&self) -> u32 {
        if !self.holds(self.entered) {
            return self.complexity;
        }
        let missed = |facts: &mut dyn ExactSizeIterator<Item = Fact>| {
            facts.len().saturating_sub(facts.filter(|&fact| self.holds(fact)).count().max(1))
        };
        let of_decisions = self.decisions.iter().map(|decision| match decision.conditions.as_slice() {
            [] => missed(&mut decision.outcomes.iter().map(|it| it.taken)),
            conditions => conditions.iter().map(|it| missed(&mut it.verdicts.into_iter())).sum(),
        });
        (of_decisions.sum::<usize>() + self.handlers.iter().filter(|it| !self.holds(it.outcome.taken)).count()) as u32
    }
}
