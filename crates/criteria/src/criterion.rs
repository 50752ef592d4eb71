//! The table of criteria, and what each of them provides.

use std::fmt;
use std::str::FromStr;

use glasstest_model::Span;

use crate::checklist::Fact;
use crate::each;
use crate::result::{FileResult, FunctionResult};

/// In the order in which reports list them.
static ALL: [&Rules; 19] = [
    &each::function::RULES,
    &each::class::RULES,
    &each::line::RULES,
    &each::statement::RULES,
    &each::instruction::RULES,
    &each::branch::RULES,
    &each::condition::RULES,
    &each::condition_decision::RULES,
    &each::mcdc::RULES,
    &each::multiple_condition::RULES,
    &each::loops::RULES,
    &each::exception::RULES,
    &each::boundary::RULES,
    &each::loop_bounds::RULES,
    &each::all_defs::RULES,
    &each::all_uses::RULES,
    &each::du_path::RULES,
    &each::basis_path::RULES,
    &each::path::RULES,
];

pub(crate) type Visit<'v> = dyn FnMut(Requirement) + 'v;

pub(crate) struct Rules {
    pub name: &'static str,
    pub is_default: bool,
    pub needs: &'static [Need],
    pub of_function: fn(&FunctionResult, &mut Visit),
    /// Set when a file's requirements are not just those of its functions.
    pub of_file: Option<fn(&FileResult, &mut Visit)>,
}

/// A part of the checklist that is filled in only if some criterion reads it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Statements,
    Instructions,
    Outcomes,
    Conditions,
    Evaluations,
    Loops,
    Exceptions,
    Comparisons,
    LoopBounds,
    DataFlow,
    DuPaths,
    Basis,
    PrimePaths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Met,
    Missed,
    /// Proved impossible.
    Infeasible,
    /// Missed, for a reason that the project has put on record.
    Justified,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["covered", "missed", "infeasible", "justified"][self as usize]
    }

    pub fn of(met: bool, impossible: bool) -> Self {
        match (met, impossible) {
            (true, _) => Status::Met,
            (false, true) => Status::Infeasible,
            (false, false) => Status::Missed,
        }
    }
}

/// One thing that a criterion asks of the tests. A criterion lists them in the same order on every run.
pub struct Requirement<'r> {
    pub span: Span,
    pub status: Status,
    /// How many requirements it stands for.
    pub count: u32,
    /// The facts that meet it, each with the position of its function in the file. It belongs to the first one's.
    pub facts: &'r [(usize, Fact)],
    /// Its position among its function's requirements for the criterion.
    pub ordinal: u32,
    pub cause: Cause,
    /// Says what must happen.
    pub asks: &'r dyn Fn() -> String,
    /// Says that it was missed.
    pub describe: &'r dyn Fn() -> String,
}

impl Requirement<'_> {
    pub fn function(&self) -> usize {
        self.facts.first().map_or(0, |fact| fact.0)
    }
}

/// Why a requirement was missed.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    /// A gap in the criterion of this name explains it.
    Follows(&'static str),
    /// It is a gap of its own. A statement that never ran is worth 10. What follows from it lies within `explains`.
    Own { worth: u32, explains: [Span; 2] },
}

impl Cause {
    /// For a gap from which nothing follows.
    pub(crate) fn worth(worth: u32) -> Self {
        Cause::Own { worth, explains: Default::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Criterion(usize);

impl Criterion {
    pub fn all() -> impl Iterator<Item = Criterion> {
        (0..ALL.len()).map(Criterion)
    }

    pub fn named(name: &str) -> Option<Criterion> {
        Self::all().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.rules().name
    }

    pub(crate) fn rules(self) -> &'static Rules {
        ALL[self.0]
    }
}

impl fmt::Debug for Criterion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Criterion {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::named(&name.trim().to_ascii_lowercase())
            .ok_or_else(|| format!("there is no criterion `{name}`; choose from {}", Criteria::all()))
    }
}

/// A set of criteria. It reads and prints as their names joined by commas; `all` and `default` stand for several.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Criteria(u32);

impl Criteria {
    pub fn all() -> Self {
        Criterion::all().collect()
    }

    pub fn iter(self) -> impl Iterator<Item = Criterion> {
        Criterion::all().filter(move |&it| self.contains(it))
    }

    pub fn contains(self, criterion: Criterion) -> bool {
        self.0 & 1 << criterion.0 != 0
    }

    /// The criterion with this name, if it is in the set.
    pub fn find(self, name: &str) -> Option<Criterion> {
        Criterion::named(name).filter(|&it| self.contains(it))
    }

    pub(crate) fn need(self, need: Need) -> bool {
        self.iter().any(|it| it.rules().needs.contains(&need))
    }
}

impl Default for Criteria {
    fn default() -> Self {
        Criterion::all().filter(|it| it.rules().is_default).collect()
    }
}

impl FromIterator<Criterion> for Criteria {
    fn from_iter<I: IntoIterator<Item = Criterion>>(criteria: I) -> Self {
        Self(criteria.into_iter().fold(0, |set, it| set | 1 << it.0))
    }
}

impl FromStr for Criteria {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut set = 0;
        for name in list.split(',') {
            set |= match name.trim().to_ascii_lowercase().as_str() {
                "all" => Self::all().0,
                "default" => Self::default().0,
                _ => 1 << name.parse::<Criterion>()?.0,
            };
        }
        Ok(Self(set))
    }
}

impl fmt::Display for Criteria {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.iter().map(Criterion::name).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Criteria {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
