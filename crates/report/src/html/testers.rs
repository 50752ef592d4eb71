//! Which tests met what, a file at a time. Each distinct set of tests is written once, as a bitmap over the file's tests.

use glasstest_criteria::checklist::Fact;
use glasstest_store::{MeasuredFile, Test};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Report;

/// For each file of the report, the tests that raised any of its flags.
pub fn of_each_file(report: &Report) -> Vec<Vec<u32>> {
    let ranges: Vec<_> =
        report.files.iter().map(|it| it.stored.base..it.stored.base + it.stored.checklist.flags).collect();
    let files_of = |test: &Test| {
        let (mut flags, mut files) = (test.flags.iter(), Vec::new());
        while let Some(flag) = flags.next() {
            let file = ranges.partition_point(|range| range.end <= flag);
            let Some(range) = ranges.get(file) else { break };
            let is_inside = range.contains(&flag);
            files.extend(is_inside.then_some(file as u32));
            flags.advance_to(if is_inside { range.end } else { range.start });
        }
        files
    };
    let mut testers = vec![Vec::new(); ranges.len()];
    for (files, test) in report.results.tests.par_iter().map(files_of).collect::<Vec<_>>().into_iter().zip(0..) {
        files.into_iter().for_each(|file| testers[file as usize].push(test));
    }
    testers
}

#[derive(Serialize)]
pub struct TestSets<'r> {
    /// Positions in the results.
    testers: Vec<u32>,
    /// In hexadecimal, a digit for each four testers, the lowest bit first.
    sets: Vec<String>,
    #[serde(skip)]
    file: &'r MeasuredFile,
    /// For each flag, a row of bits.
    #[serde(skip)]
    raised: Vec<u64>,
    #[serde(skip)]
    known: FxHashMap<Vec<u64>, usize>,
}

impl<'r> TestSets<'r> {
    pub fn new(file: &'r MeasuredFile, tests: &[Test], testers: Vec<u32>) -> Self {
        let words = testers.len().div_ceil(64);
        let mut raised = vec![0; file.checklist.flags as usize * words];
        for (bit, &test) in testers.iter().enumerate() {
            let flags = tests[test as usize].flags.range(file.base..file.base + file.checklist.flags);
            flags.for_each(|flag| raised[(flag - file.base) as usize * words + bit / 64] |= 1 << (bit % 64));
        }
        Self { testers, sets: Vec::new(), file, raised, known: FxHashMap::default() }
    }

    /// The position of the set of tests in which any of these facts held.
    pub fn of(&mut self, facts: impl IntoIterator<Item = (usize, Fact)>) -> usize {
        let words = self.testers.len().div_ceil(64);
        let mut set = vec![0; words];
        for (function, fact) in facts {
            let function = &self.file.checklist.functions[function];
            for flag in &function.facts[fact.index()] {
                let row = &self.raised[(function.first_flag + flag) as usize * words..];
                set.iter_mut().zip(row).for_each(|(own, other)| *own |= other);
            }
        }
        *self.known.entry(set).or_insert_with_key(|set| {
            let digit = |word: u64, place: u32| char::from(b"0123456789abcdef"[(word >> (4 * place) & 15) as usize]);
            let digits: String = set.iter().flat_map(|&word| (0..16).map(move |place| digit(word, place))).collect();
            self.sets.push(digits.trim_end_matches('0').to_string());
            self.sets.len() - 1
        })
    }
}
