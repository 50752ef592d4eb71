//! What a store holds. The rule in [`glasstest_criteria::checklist`] for changing stored types holds for [`Run`] too.

use glasstest_criteria::{Checklist, Criteria, Hits};
use glasstest_model::TestOutcome;
use serde::{Deserialize, Serialize};

/// The coverage of one run, or of several that were appended.
#[derive(Debug)]
pub struct Results {
    pub criteria: Criteria,
    /// Oldest first.
    pub runs: Vec<Run>,
    /// By path.
    pub files: Vec<MeasuredFile>,
    /// By name.
    pub tests: Vec<Test>,
    /// Raised while no test was running. They are numbered and loaded as [`Test::flags`] are.
    pub outside_tests: Hits,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub command: Vec<String>,
    /// In UTC, as RFC 3339.
    pub started: String,
    /// That was checked out, if the project is in git.
    pub commit: Option<String>,
    pub status: i32,
    pub interrupted: bool,
    /// Of glasstest.
    pub version: String,
    /// The settings' patterns for files to leave out.
    pub excluded: Vec<String>,
    pub warnings: Vec<String>,
    /// Of a coverage run. It is loaded only with the tests' flags, and older stores have none.
    #[serde(skip)]
    pub footing: Option<crate::Footing>,
}

/// Those of no run.
impl Default for Results {
    fn default() -> Self {
        let (runs, files, tests, outside_tests) = Default::default();
        Self { criteria: std::iter::empty().collect(), runs, files, tests, outside_tests }
    }
}

#[derive(Debug)]
pub struct MeasuredFile {
    pub checklist: Checklist,
    /// Raised by any test, or outside them all.
    pub hits: Hits,
    /// Where its flags start in [`Test::flags`].
    pub base: u32,
}

#[derive(Debug)]
pub struct Test {
    pub name: String,
    pub outcome: TestOutcome,
    /// Of all files, each counted from its base. Empty unless the results were loaded with them.
    pub flags: Hits,
}
