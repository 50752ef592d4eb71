//! Ranks the lines that may hold the fault behind failing tests.
//!
//! Ochiai's measure is high for a line that the failing tests run and the passing ones don't. It can't tell apart lines
//! that always run together, nor see those that run while the program loads. So it is taken a second time, with "is in
//! the test's dynamic slice" in place of "runs", and the two are averaged.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

/// Following a test costs time, and a few say nearly as much as all.
const MOST_FAILING_FOLLOWED: usize = 12;
const MOST_PASSING_FOLLOWED: usize = 48;

/// A path and a line.
pub type Location = (String, u32);

/// Which tests ran each line. Tests are known by their position.
pub struct Spectrum {
    /// Whether each failed. None if it was skipped, or its outcome is unknown.
    pub failed: Vec<Option<bool>>,
    /// Ascending. A line that only ran outside the tests has none.
    pub lines: BTreeMap<Location, Vec<u32>>,
}

/// The lines that affected what a test got from the code.
pub struct TestSlice {
    pub test: u32,
    pub lines: FxHashSet<Location>,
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
        for tests in self.lines.values() {
            let tally = self.tally(tests.iter().copied());
            let suspicion = ochiai(tally.failing.into(), tally.passing.into(), totals.failing.into());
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
        let (totals, all_followed) = (self.totals(), self.tally(slices.iter().map(|it| it.test)));
        let suspect = |(location, tests): (&Location, &Vec<u32>)| {
            let run_by = self.tally(tests.iter().copied());
            let could_have_it = |it: &&TestSlice| tests.is_empty() || tests.binary_search(&it.test).is_ok();
            let has_it = |it: &&TestSlice| could_have_it(it) && it.lines.contains(location);
            let followed = self.tally(slices.iter().filter(could_have_it).map(|it| it.test));
            let in_slices = self.tally(slices.iter().filter(has_it).map(|it| it.test));
            let plain = ochiai(run_by.failing.into(), run_by.passing.into(), totals.failing.into());
            // The tests that were followed stand for all that ran the line.
            let could = if tests.is_empty() { totals } else { run_by };
            let share = |part: u32, of: u32| if of == 0 { 1.0 } else { f64::from(part) / f64::from(of) };
            let failing = f64::from(could.failing) * share(in_slices.failing, followed.failing);
            let passing = f64::from(could.passing) * share(in_slices.passing, followed.passing);
            let score = if all_followed.failing == 0 {
                plain
            } else {
                (plain + ochiai(failing, passing, totals.failing.into())) / 2.0
            };
            Suspect { path: location.0.clone(), line: location.1, score, ochiai: plain, run_by, followed, in_slices }
        };
        let mut suspects: Vec<_> = self.lines.iter().map(suspect).filter(|it| it.score > 0.0).collect();
        suspects.sort_by(|a, b| b.score.total_cmp(&a.score));
        suspects
    }
}
