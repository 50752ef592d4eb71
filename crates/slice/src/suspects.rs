//! Ranks the lines that may hold the fault behind failing tests.
//!
//! Ochiai's measure is high for a line that the failing tests run and the passing ones don't. It puts a wrong condition far
//! below the code that it leads to, can't tell apart lines that always run together, and doesn't see those that run while the
//! program loads. The ways that a line went help with the first, and the tests' dynamic slices with the others.
//!
//! The weights were chosen on the first seed of `bench/faults.py`, so measure a change on another.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

/// Following a test costs time, and a few say nearly as much as all.
const MOST_FAILING_FOLLOWED: usize = 12;
const MOST_PASSING_FOLLOWED: usize = 24;

/// The weights are powers. The first is the lesser, so that a condition stays below the code that only its worst way needs.
const WEIGHT_OF_WAYS: f64 = 0.5;
const WEIGHT_OF_SLICES: f64 = 0.75;
/// More code has more room for a fault. The bounds, in instructions, keep that to little more than a way to break ties.
const WEIGHT_OF_SIZE: f64 = 0.1;
const SMALLEST: u32 = 4;
const LARGEST: u32 = 40;
/// What is left of the score of a line that is outside the failing tests' slices, and of one that affected them. A silent one
/// keeps it all: what it left undone shows in no other line's score.
const OUTSIDE: f64 = 0.45;
const AFFECTING: f64 = 0.8;

/// A path and a line.
pub type Location = (String, u32);

/// Which tests ran each line. Tests are known by their position.
pub struct Spectrum {
    /// Whether each failed. None if it was skipped, or its outcome is unknown.
    pub failed: Vec<Option<bool>>,
    pub lines: BTreeMap<Location, Line>,
}

/// What is known of the statements that start on a line.
#[derive(Default)]
pub struct Line {
    /// Ascending. A line that only ran outside the tests has none.
    pub tests: Vec<u32>,
    /// The tests in which each outcome, evaluation or value of a condition came about.
    pub ways: Vec<Tally>,
    pub instructions: u32,
}

/// How a line bears on what a test got from the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Affecting,
    /// It affected nothing, but may have left something undone in a function that did.
    Silent,
}

pub struct TestSlice {
    pub test: u32,
    pub lines: FxHashMap<Location, Role>,
}

/// Counts of failing and of passing tests.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Tally {
    pub failing: u32,
    pub passing: u32,
}

#[derive(serde::Serialize)]
pub struct Suspect {
    pub path: String,
    pub line: u32,
    /// From 0 to 1.
    pub score: f64,
    pub ochiai: f64,
    pub run_by: Tally,
    /// Of the tests that were followed: those that could have had it in their slice, and those that did.
    pub followed: Tally,
    pub in_slices: Tally,
}

fn ochiai(failing: f64, passing: f64, all_failing: f64) -> f64 {
    if failing > 0.0 { failing / (all_failing * (failing + passing)).sqrt() } else { 0.0 }
}

fn share(part: u32, whole: u32, if_none: f64) -> f64 {
    if whole == 0 { if_none } else { f64::from(part) / f64::from(whole) }
}

impl Tally {
    fn ochiai(self, totals: Tally) -> f64 {
        ochiai(self.failing.into(), self.passing.into(), totals.failing.into())
    }
}

impl Spectrum {
    pub fn tally(&self, tests: impl IntoIterator<Item = u32>) -> Tally {
        let outcomes: Vec<_> = tests.into_iter().filter_map(|it| self.failed[it as usize]).collect();
        let failing = outcomes.iter().filter(|it| **it).count() as u32;
        Tally { failing, passing: outcomes.len() as u32 - failing }
    }

    pub fn totals(&self) -> Tally {
        self.tally(0..self.failed.len() as u32)
    }

    /// The failing tests that run least, and the passing ones that run most of what is suspect.
    pub fn tests_to_follow(&self) -> Vec<u32> {
        let (totals, mut weights) = (self.totals(), vec![(0_u32, 0.0); self.failed.len()]);
        for Line { tests, .. } in self.lines.values() {
            let suspicion = self.tally(tests.iter().copied()).ochiai(totals);
            tests.iter().for_each(|&it| {
                weights[it as usize] = (weights[it as usize].0 + 1, weights[it as usize].1 + suspicion.powi(4))
            });
        }
        let with_outcome = |failed| {
            (0..self.failed.len() as u32).filter(|&it| self.failed[it as usize] == Some(failed)).collect::<Vec<_>>()
        };
        let (mut failing, mut passing) = (with_outcome(true), with_outcome(false));
        failing.sort_by_key(|&it| weights[it as usize].0);
        passing.sort_by(|&a, &b| weights[b as usize].1.total_cmp(&weights[a as usize].1));
        // Tests that are alike come together, so they are taken at even steps.
        let step = failing.len().div_ceil(MOST_FAILING_FOLLOWED).max(1);
        failing.into_iter().step_by(step).chain(passing.into_iter().take(MOST_PASSING_FOLLOWED)).collect()
    }

    /// The most suspect first.
    pub fn suspects(&self, slices: &[TestSlice]) -> Vec<Suspect> {
        let totals = self.totals();
        let has_failing = slices.iter().any(|it| self.failed[it.test as usize] == Some(true));
        let slices = if has_failing { slices } else { &[] };
        let mut suspects: Vec<_> = self.lines.iter().map(|it| self.suspect(it.0, it.1, totals, slices)).collect();
        suspects.retain(|it| it.score > 0.0);
        suspects.sort_by(|a, b| b.score.total_cmp(&a.score));
        suspects
    }

    fn suspect(&self, location: &Location, line: &Line, totals: Tally, slices: &[TestSlice]) -> Suspect {
        let run_by = self.tally(line.tests.iter().copied());
        let has_run = |it: &TestSlice| line.tests.binary_search(&it.test).is_ok();
        let role = |it: &TestSlice| match it.lines.get(location) {
            Some(Role::Silent) if !has_run(it) && !line.tests.is_empty() => None,
            role => role.copied(),
        };
        let count = |is_counted: &dyn Fn(&TestSlice) -> bool| {
            self.tally(slices.iter().filter(|it| is_counted(it)).map(|it| it.test))
        };
        let (followed, others) = (count(&has_run), count(&|it| !has_run(it)));
        let in_slices = count(&|it| role(it).is_some());
        let from_load = count(&|it| role(it).is_some() && !has_run(it));
        let silent = count(&|it| role(it) == Some(Role::Silent));

        // The tests that were followed stand for the rest. A test meets a line by running it, or by using what it did at load.
        let estimate = |side: fn(Tally) -> u32| {
            let (running, in_own) = (f64::from(side(run_by)), side(in_slices) - side(from_load));
            let loading = f64::from(side(totals) - side(run_by)) * share(side(from_load), side(others), 0.0);
            (running + loading, running * share(in_own, side(followed), 1.0) + loading)
        };
        let ((failing, failing_affected), (passing, passing_affected)) =
            (estimate(|it| it.failing), estimate(|it| it.passing));
        let all_failing = f64::from(totals.failing);
        let as_a_whole = ochiai(failing, passing, all_failing);
        let by_ways = line.ways.iter().map(|it| it.ochiai(totals)).fold(as_a_whole, f64::max);
        // A passing test doesn't speak for a line that didn't affect it.
        let by_slices = if failing_affected > 0.0 { ochiai(failing, passing_affected, all_failing) } else { 0.0 };
        let towards = |sharper: f64, weight: f64| as_a_whole.powf(1.0 - weight) * sharper.powf(weight);
        let mut score = towards(by_ways, WEIGHT_OF_WAYS).max(towards(by_slices, WEIGHT_OF_SLICES));
        // One fault is likelier than two, so a line should explain every failure.
        score *= failing / all_failing;
        score *=
            (f64::from(line.instructions.min(LARGEST) + SMALLEST) / f64::from(LARGEST + SMALLEST)).powf(WEIGHT_OF_SIZE);
        if !slices.is_empty() && score > 0.0 {
            let inside = AFFECTING + (1.0 - AFFECTING) * share(silent.failing, in_slices.failing, 0.0);
            score *= OUTSIDE + (inside - OUTSIDE) * failing_affected / failing;
        }
        let (path, line) = location.clone();
        let followed =
            Tally { failing: followed.failing + from_load.failing, passing: followed.passing + from_load.passing };
        Suspect { path, line, score, ochiai: run_by.ochiai(totals), run_by, followed, in_slices }
    }
}
