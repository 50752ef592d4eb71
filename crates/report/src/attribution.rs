//! Which tests met a requirement.

use glasstest_criteria::checklist::Fact;
use glasstest_store::{MeasuredFile, Results};

/// For each flag of the results, the tests that raised it.
pub struct Attribution(Vec<Vec<u32>>);

impl Attribution {
    pub fn of(results: &Results) -> Self {
        let flags = results.files.last().map_or(0, |last| last.base + last.checklist.flags);
        let mut tests = vec![Vec::new(); flags as usize];
        for (index, test) in results.tests.iter().enumerate() {
            test.flags.range(..flags).for_each(|flag| tests[flag as usize].push(index as u32));
        }
        Self(tests)
    }

    /// The positions in the results, ascending, of the tests in which any of these facts held.
    pub fn tests(&self, file: &MeasuredFile, facts: &[(usize, Fact)]) -> Vec<u32> {
        let mut tests = Vec::new();
        for &(function, fact) in facts {
            let function = &file.checklist.functions[function];
            for flag in &function.facts[fact.index()] {
                tests.extend(&self.0[(file.base + function.first_flag + flag) as usize]);
            }
        }
        tests.sort_unstable();
        tests.dedup();
        tests
    }
}
