//! Chooses the tests that a change can affect, from the stored coverage of each. It knows no language and no runner.
//!
//! A test can be left out only if it would run the very same code on the very same data. So the choice is narrowed only
//! for two kinds of [`changes`]: [`edits`] inside the bodies of measured functions, and changed files of the [`suite`].
//! It then widens again to whatever may use [`state`] that the changed code has left behind. All else is a [`Doubt`].

mod calls;
mod changes;
mod command;
mod edits;
mod measured;
mod partial;
mod routines;
mod state;
mod suite;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use glasstest_model::TestOutcome;
use glasstest_model::selecting::{Choice, KnownTest};
use glasstest_project::Project;
use glasstest_store::{Footing, Results, Run};
use rayon::prelude::*;

use changes::Present;
use measured::{Functions, Measured};
pub use partial::Partial;
use suite::Suite;

/// Why no test can be left out.
struct Doubt(String);

/// Of the tests of one stored run.
pub struct Selection {
    /// The run's own.
    pub command: Vec<String>,
    /// The known tests that are affected, by name.
    pub tests: Vec<String>,
    /// New and changed test files, all of whose tests are affected.
    pub files: Vec<String>,
    pub left_out: BTreeSet<String>,
    /// If it is all of them, why.
    pub doubt: Option<String>,
    pub way: Way,
    /// Whether a file of known tests has changed or gone.
    has_edited_tests: bool,
}

/// How to run the affected tests.
#[derive(PartialEq, Eq)]
pub enum Way {
    Nothing,
    Narrowed(Vec<String>),
    Whole,
}

impl Selection {
    /// For a command whose tests are not known.
    pub fn of_all(command: Vec<String>, reason: &str) -> Self {
        let (tests, files, left_out) = Default::default();
        Self { command, tests, files, left_out, doubt: Some(reason.into()), way: Way::Whole, has_edited_tests: false }
    }

    /// None if there is nothing to run.
    pub fn command_to_run(&self) -> Option<&[String]> {
        match &self.way {
            Way::Nothing => None,
            Way::Narrowed(command) => Some(command),
            Way::Whole => Some(&self.command),
        }
    }
}

/// Says why results can't be used to choose tests, if they can't.
pub fn unusable(results: Option<&Results>) -> Option<&'static str> {
    match results {
        None => Some("there is no stored coverage"),
        Some(it) if it.runs.iter().any(|run| run.footing.is_none() || run.version != env!("CARGO_PKG_VERSION")) => {
            Some("the stored coverage is from another version of glasstest")
        }
        _ => None,
    }
}

/// Chooses for what has changed since each stored run, and since the commit `base`. The results need their tests' flags.
pub fn choose(project: &Project, results: &Results, base: Option<&str>, store: &Path) -> Result<Vec<Selection>> {
    let latest = results.runs.last().and_then(|it| it.footing.as_ref()).context("there is no stored coverage")?;
    let (present, measured) = (Present::look(project, latest, base, store)?, Measured::of(results));
    let select = |run: &Run| {
        let footing = run.footing.as_ref().unwrap_or(latest);
        Chooser { project, present: &present, measured: &measured, run, footing }.select(store)
    };
    Ok(results.runs.iter().map(select).collect())
}

struct Chooser<'c> {
    project: &'c Project,
    present: &'c Present,
    measured: &'c Measured<'c>,
    run: &'c Run,
    footing: &'c Footing,
}

#[derive(Default)]
struct Affected {
    /// Positions in the suite.
    tests: BTreeSet<usize>,
    files: BTreeSet<String>,
}

impl<'c> Chooser<'c> {
    fn select(&self, scratch: &Path) -> Selection {
        let suite = Suite::of(self.project, self.measured.results, self.footing, &self.present.files);
        let (affected, doubt) = match self.affected(&suite) {
            Ok(affected) => (affected, None),
            Err(Doubt(reason)) => {
                (Affected { tests: (0..suite.tests.len()).collect(), ..self.new_files(&suite) }, Some(reason))
            }
        };
        let is_gone = |path: &str| !self.present.files.contains_key(path);
        let (mut chosen, mut left_out) = (Vec::new(), Vec::new());
        for (index, test) in suite.tests.iter().enumerate().filter(|it| !it.1.file.as_deref().is_some_and(is_gone)) {
            let known = KnownTest { name: &test.stored.name, file: test.file.as_deref() };
            if affected.tests.contains(&index) { &mut chosen } else { &mut left_out }.push(known);
        }
        let files = affected.files.iter().filter(|it| !is_gone(it));
        let files = files.map(|path| (path.as_str(), suite.text(path).unwrap_or_default().to_string())).collect();
        let choice =
            Choice { project: &self.project.root, scratch, chosen, left_out, files, knows_all: self.run.status == 0 };
        let way = match doubt {
            None if choice.chosen.is_empty() && choice.files.is_empty() => Way::Nothing,
            None if !choice.left_out.is_empty() => {
                command::narrow(self.project.languages, &self.run.command, &choice).map_or(Way::Whole, Way::Narrowed)
            }
            _ => Way::Whole,
        };
        Selection {
            command: self.run.command.clone(),
            tests: choice.chosen.iter().map(|it| it.name.to_string()).collect(),
            files: choice.files.iter().map(|it| it.0.to_string()).collect(),
            left_out: choice.left_out.iter().map(|it| it.name.to_string()).collect(),
            doubt,
            way,
            has_edited_tests: affected.files.iter().any(|it| suite.tests_in(it).next().is_some()),
        }
    }

    fn new_files(&self, suite: &Suite) -> Affected {
        let changed = self.present.changed_since(self.project, self.footing, self.measured);
        Affected { files: changed.into_iter().filter(|it| suite.is_test_file(it)).collect(), ..Default::default() }
    }

    fn affected(&self, suite: &Suite) -> Result<Affected, Doubt> {
        let mut affected = Affected { tests: self.unsettled(suite)?, ..Default::default() };
        let mut edited = Vec::new();
        for path in self.present.changed_since(self.project, self.footing, self.measured) {
            if suite.is_source(&path) {
                edited.push(path);
            } else if suite.is_test_file(&path) {
                let users = suite.with_users(&path);
                if let Some(helper) = users.iter().find(|it| !suite.is_test_file(it)) {
                    return Err(Doubt(format!("{path} has changed, and {helper} may use it")));
                }
                affected.files.extend(users.into_iter().map(String::from));
            } else if !suite.is_unread_prose(&path, &self.run.command) {
                return Err(Doubt(self.present.describe(&path, self.footing)));
            }
        }
        let edits: Vec<_> = edited.par_iter().map(|path| self.edit_of(path)).collect();
        let edits: Vec<_> = edits.into_iter().collect::<Result<_, _>>()?;
        let changed: Functions = edits.iter().flat_map(|it| it.functions.iter().copied()).collect();
        if !changed.is_empty() {
            let rewritten = edits.into_iter().flat_map(|it| it.rewritten).collect();
            let reached = state::tests_reached(self.project, self.measured, suite, changed, rewritten)?;
            let witness = self.witness(suite, &edited).filter(|_| reached.directly.is_empty());
            affected.tests.extend(reached.directly.into_iter().chain(reached.through_state).chain(witness));
            // What a test does that raised no flag is unknown: it may run the source where that can't be measured.
            let is_blind = |it: &suite::Test| it.stored.flags.is_empty() && it.stored.outcome != TestOutcome::Skipped;
            affected.tests.extend(suite.tests_where(is_blind));
        }
        affected.tests.extend(affected.files.iter().flat_map(|it| suite.tests_in(it)));
        Ok(Affected { tests: suite.with_other_cases(&affected.tests), ..affected })
    }

    /// The tests that didn't pass last time.
    fn unsettled(&self, suite: &Suite) -> Result<BTreeSet<usize>, Doubt> {
        let has_failed = self.run.status != 0;
        let is_unsettled = |it: &suite::Test| {
            it.stored.outcome == TestOutcome::Failed || has_failed && it.stored.outcome == TestOutcome::Unknown
        };
        let tests: BTreeSet<usize> = suite.tests_where(is_unsettled).collect();
        match () {
            _ if self.run.interrupted => Err(Doubt("the last run was interrupted".into())),
            _ if has_failed && tests.is_empty() => Err(Doubt("the last run failed, and not in a test".into())),
            _ if suite.tests.iter().all(|it| it.stored.flags.is_empty()) => {
                Err(Doubt("no test of the last run was seen to run any source".into()))
            }
            _ => Ok(tests),
        }
    }

    fn edit_of(&self, path: &str) -> Result<edits::Edit, Doubt> {
        let doubt = || Doubt(self.present.describe(path, self.footing));
        let file = self.measured.file_as_in(self.footing, path).ok_or_else(doubt)?;
        let language = self.project.language_of(path).map(|it| self.project.languages[it]).ok_or_else(doubt)?;
        let now = glasstest_cover::read_source(&self.project.root.join(path), language).map_err(|_| doubt())?;
        let at_base = match self.present.base_if_differs(path) {
            Some(base) => {
                Some(self.project.file_at(base, path).and_then(|it| language.decode(it).ok()).ok_or_else(doubt)?)
            }
            None => None,
        };
        edits::compare(self.measured, file, language, now, at_base)
    }

    /// A change that no test runs can still stop the build. Any one test shows that, and one that uses the file best.
    fn witness(&self, suite: &Suite, edited: &[String]) -> Option<usize> {
        let is_compiled = |path: &&String| {
            let language = self.project.language_of(path).map(|it| self.project.languages[it]);
            language.is_some_and(|it| it.selecting().signs().compiled.iter().any(|end| path.ends_with(end)))
        };
        let flags = self.measured.flags_of_file(edited.iter().find(is_compiled)?);
        let ran = suite.tests_where(|it| it.stored.outcome != TestOutcome::Skipped);
        ran.min_by_key(|&it| (suite.tests[it].stored.flags.is_disjoint(&flags), suite.tests[it].stored.flags.len()))
    }
}
