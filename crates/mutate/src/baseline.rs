//! What the tests do with no mutant on: which pass, what they cost, and where each mutant would matter.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use glasstest_model::TestOutcome;
use glasstest_runner::log::Work;
use glasstest_runner::recording::Recording;
use roaring::RoaringBitmap;

use crate::Job;
use crate::apart::{self, Apart};
use crate::building::{self, FirstRun};
use crate::casualties::Casualties;
use crate::crew::Crew;
use crate::groups::{self, Group};
use crate::inventory::{Candidate, Layout};
use crate::station::Station;
use crate::worker::Offer;

const TESTS_NAMED: usize = 10;

pub struct Baseline {
    /// By name.
    pub tests: Vec<Test>,
    /// The command's.
    pub status: i32,
    /// The end of what it printed.
    pub output: String,
    pub time: Duration,
    pub time_with_build: Duration,
    /// What the languages' runtimes may add to any test.
    pub warming_up: Duration,
    pub peak_bytes: u64,
    pub written_bytes: u64,
    pub outside_tests: RoaringBitmap,
    /// The part of that which no process that runs tests raised.
    outside_runners: RoaringBitmap,
    pub rounds_outside_tests: u64,
    /// Of the tests that don't say when they begin and end, under the command.
    pub rounds_unannounced: u64,
    /// A switch comes too late for these, since the build is made once.
    pub raised_while_building: RoaringBitmap,
    pub casualties: Casualties,
    /// Whether workers start the test programs themselves.
    pub has_programs: bool,
    /// Whether a test may read what another has written.
    pub tests_share_files: bool,
    /// Whether the command runs a test again in another process, perhaps with other settings than a worker has.
    pub has_repeats: bool,
    /// Empty unless the runner says which tests it loads together.
    pub groups: Vec<Group>,
    pub outside_groups: RoaringBitmap,
    /// The files that the command made or changed.
    pub outputs: BTreeSet<PathBuf>,
    /// Whether each test's flags include what it raises when no other has run first and filled a cache.
    pub was_run_apart: bool,
    /// Of the flags here.
    pub layout: Layout,
    pub warnings: Vec<String>,
    /// The flags that show a mutant being reached.
    reaching: RoaringBitmap,
    /// By file: the positions of the tests that raise any of its flags, once they have been asked for.
    users: Vec<OnceLock<Vec<u32>>>,
}

pub struct Test {
    pub name: String,
    pub outcome: TestOutcome,
    /// Whether its failing says anything about a mutant.
    pub is_trusted: bool,
    pub flickers: bool,
    /// Whether it was seen to fail without the tests before it.
    pub needs_others: bool,
    /// Positions in the baseline. There is usually one, if there are groups at all.
    pub groups: Vec<usize>,
    pub flags: RoaringBitmap,
    pub work: Work,
}

/// Where one mutant would matter.
pub struct Reach<'b> {
    /// The tests that reach it, each with whether it would differ there: those first, and then the lightest.
    pub tests: Vec<(&'b Test, bool)>,
    /// Whether it would differ outside any test; None if it isn't reached there.
    pub outside_tests: Option<bool>,
    /// Whether it must be on while the source loads, even if only tests can notice it.
    pub is_loaded: bool,
}

/// Makes the clean run, and then runs the tests [apart](crate::apart).
pub fn establish<'j>(job: &'j Job, crew: &mut Crew<'j>) -> Result<Baseline> {
    let mut baseline = crew.assign(0, |station| Baseline::record(job, station))()?;
    if job.has_strays() {
        crew.judge_one_at_a_time(&mut baseline, "the build writes outside the project");
    }
    let can_fork = baseline.has_programs || job.languages.iter().any(|it| it.notation().workers_fork);
    if !baseline.tests.is_empty() && can_fork {
        let shared = Arc::new(baseline);
        let apart = apart::record(job, crew, &shared)?;
        baseline = Arc::into_inner(shared).context("a recording has not ended")?;
        match apart {
            Apart::Recorded(recordings) => baseline.add_apart(recordings),
            Apart::Renamed if !baseline.has_programs && job.unstable_names.set(()).is_ok() => {
                return establish(job, crew);
            }
            Apart::Renamed | Apart::Unavailable => {}
        }
    }
    Ok(baseline)
}

/// The first few of some tests' names.
pub fn listed(names: &[&str]) -> String {
    let more = names.len().checked_sub(TESTS_NAMED + 1).map(|more| format!(" and {} more", more + 1));
    names[..names.len().min(TESTS_NAMED)].join(", ") + &more.unwrap_or_default()
}

impl Test {
    /// Time would order tests differently on each run. Rounds and the code that a test runs stand in for it.
    fn weight(&self) -> impl Ord + use<> {
        (self.work.rounds.checked_ilog(8), self.flags.len())
    }

    pub fn can_detect(&self) -> bool {
        self.is_trusted && self.outcome != TestOutcome::Skipped
    }
}

impl Baseline {
    fn record(job: &Job, station: &mut Station) -> Result<Self> {
        let FirstRun { stage, tests: run, recording, whole_time, raised_while_building, programs, .. } =
            station.make_first_run()?;
        building::learn(job, &stage)?;
        let raised = recording.all_flags() | &raised_while_building;
        let casualties = Casualties::count(job, &stage, &raised);
        let Recording {
            tests,
            outside_tests,
            mut work,
            work_outside_tests,
            groups,
            outside_groups,
            outside_runners,
            has_repeats,
            ..
        } = recording;
        let test = |(name, (outcome, flags)): (String, (TestOutcome, RoaringBitmap))| {
            let work = work.remove(&name).unwrap_or_default();
            Test {
                name,
                outcome,
                is_trusted: outcome != TestOutcome::Failed,
                flickers: false,
                needs_others: false,
                groups: Vec::new(),
                flags,
                work,
            }
        };
        let signs = job.inventory.candidates().map(|(file, it)| (file, &it.signs));
        let reaching = signs.flat_map(|(file, it)| [(file, it.reached), (file, it.used.unwrap_or(it.reached))]);
        let mut tests: Vec<_> = tests.into_iter().map(test).collect();
        let baseline = Self {
            groups: groups::gather(groups, &mut tests),
            outside_groups,
            outputs: station.outputs(),
            rounds_unannounced: tests.iter().filter(|it| it.work.time.is_zero()).map(|it| it.work.rounds).sum(),
            tests,
            status: run.status,
            output: run.output,
            time: run.time,
            time_with_build: whole_time,
            warming_up: job.compiled().map(|it| it.1.warming_up).max().unwrap_or_default(),
            peak_bytes: run.trial.peak_bytes,
            written_bytes: run.trial.written_bytes,
            outside_tests,
            outside_runners,
            raised_while_building,
            has_programs: !programs.is_empty(),
            tests_share_files: false,
            has_repeats: has_repeats && programs.is_empty(),
            rounds_outside_tests: work_outside_tests.rounds,
            was_run_apart: false,
            warnings: [stage.folder.notes().warnings, casualties.warnings.clone()].concat(),
            casualties,
            reaching: reaching.map(|(file, flag)| stage.layout.locate(file, flag)).collect(),
            users: vec![OnceLock::new(); job.inventory.files.len()],
            layout: stage.layout,
        };
        if baseline.status != 0 && baseline.tests.iter().all(|it| it.is_trusted) {
            bail!("{}", baseline.failure(&format!("the command fails, with status {}", baseline.status)));
        }
        if raised.is_empty() {
            let usual = "it may use an installed or built copy; run the tests on this folder's files".to_string();
            let why = stage.folder.notes().warnings.into_iter().chain(baseline.casualties.first_reason(job)).next();
            let why = why.unwrap_or(usual);
            bail!("the command ran none of the source: {why}");
        }
        Ok(baseline)
    }

    pub fn failure(&self, what: &str) -> String {
        building::failure(what, &self.output)
    }

    fn names(&self, wanted: impl Fn(&Test) -> bool) -> Option<String> {
        let names: Vec<_> = self.tests.iter().filter(|it| wanted(it)).map(|it| it.name.as_str()).collect();
        (!names.is_empty()).then(|| listed(&names))
    }

    pub fn failing_tests(&self) -> Option<String> {
        let names = self.names(|it| !it.is_trusted && !it.flickers)?;
        Some(
            self.failure(&format!(
                "the verdicts leave out {names}, which must be mended or deselected: the command fails"
            )),
        )
    }

    pub fn notices(&self) -> Vec<String> {
        let flickering = self
            .names(|it| it.flickers)
            .map(|it| format!("these tests both pass and fail with no mutant on, so they kill none: {it}"));
        let failing = self
            .names(|it| !it.is_trusted && !it.flickers)
            .map(|it| format!("these tests fail with no mutant on, so they kill none: {it}"));
        self.warnings.iter().cloned().chain(flickering).chain(failing).collect()
    }

    pub fn is_offered_by(&self, offer: &Offer) -> bool {
        let offered: BTreeSet<_> = offer.groups.iter().flatten().collect();
        self.tests.iter().all(|it| it.outcome == TestOutcome::Skipped || offered.contains(&it.name))
    }

    fn add_apart(&mut self, mut recordings: Vec<Recording>) {
        self.was_run_apart = true;
        self.users.fill(OnceLock::new());
        for test in &mut self.tests {
            let apart =
                recordings.iter_mut().find_map(|it| Some((it.tests.remove(&test.name)?, it.work.remove(&test.name))));
            let ((outcome, flags), work) = apart.unwrap_or_default();
            let work: Work = work.unwrap_or_default();
            test.needs_others = outcome != test.outcome;
            test.flags |= flags;
            test.work = Work { rounds: test.work.rounds.max(work.rounds), time: test.work.time.max(work.time) };
        }
        // A test program's set-up has now been credited to the tests that need it.
        if self.has_programs {
            self.tests.iter().for_each(|it| self.outside_tests -= &it.flags);
            self.outside_tests |= &self.outside_runners;
        }
    }

    /// Whether a test that raises these flags reaches any mutant.
    pub fn matters(&self, flags: &RoaringBitmap) -> bool {
        !flags.is_disjoint(&self.reaching)
    }

    /// The names of some of a group's tests.
    pub fn members(&self, group: usize, wanted: impl Fn(&Test) -> bool) -> Vec<&str> {
        let tests = self.groups[group].tests.iter().map(|&it| &self.tests[it]);
        tests.filter(|it| wanted(it)).map(|it| it.name.as_str()).collect()
    }

    /// The chosen tests in their usual order, with all that may share state with one of them.
    pub fn with_companions<'o>(&self, offer: &'o Offer, is_chosen: impl Fn(&str) -> bool) -> Vec<&'o str> {
        let of_group = |group: &'o Vec<String>| {
            let is_whole = self.shares_state(group) && group.iter().any(|it| is_chosen(it));
            group.iter().map(String::as_str).filter(|it| is_whole || is_chosen(it)).collect::<Vec<_>>()
        };
        offer.groups.iter().flat_map(of_group).collect()
    }

    /// Whether a test of the group can fail on what an earlier one left behind, without reaching a mutant itself.
    pub fn shares_state(&self, group: &[String]) -> bool {
        !self.was_run_apart
            || self.tests_share_files
            || group.iter().filter_map(|it| self.test(it)).any(|it| it.needs_others)
    }

    /// The tests that run a function of the file, the lightest first.
    pub fn users_of(&self, file: usize) -> Vec<&Test> {
        let mut users: Vec<_> = self.users_by_name(file).collect();
        users.sort_by_key(|it| it.weight());
        users
    }

    fn users_by_name(&self, file: usize) -> impl Iterator<Item = &Test> {
        let is_user = |&it: &u32| self.tests[it as usize].flags.range_cardinality(self.layout.of_file(file)) > 0;
        let users = self.users[file].get_or_init(|| (0..self.tests.len() as u32).filter(is_user).collect());
        users.iter().map(|&it| &self.tests[it as usize])
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tests.binary_search_by(|it| it.name.as_str().cmp(name)).ok()
    }

    pub fn test(&self, name: &str) -> Option<&Test> {
        self.position(name).map(|it| &self.tests[it])
    }

    /// Whether the mutant would differ where these flags were raised; None if it isn't reached there.
    pub fn differs_in(&self, file: usize, candidate: &Candidate, flags: &RoaringBitmap) -> Option<bool> {
        let is_raised = |&flag| flags.contains(self.layout.locate(file, flag));
        is_raised(&candidate.signs.reached).then(|| candidate.signs.differed.iter().any(is_raised))
    }

    pub fn needs_own_build(&self, file: usize, candidate: &Candidate) -> bool {
        candidate.needs_own_build
            || self.raised_while_building.contains(self.layout.locate(file, candidate.signs.reached))
    }

    pub fn reach(&self, file: usize, candidate: &Candidate) -> Reach<'_> {
        let signs = &candidate.signs;
        let is_loaded = self.outside_tests.contains(self.layout.locate(file, signs.reached));
        let differs_in = |flags: &RoaringBitmap| match signs.used.filter(|_| is_loaded) {
            Some(used) => flags.contains(self.layout.locate(file, used)).then_some(true),
            None => self.differs_in(file, candidate, flags),
        };
        let mut tests: Vec<_> = self.users_by_name(file).filter_map(|it| Some((it, differs_in(&it.flags)?))).collect();
        tests.sort_by_cached_key(|(test, differs)| (!differs, test.weight()));
        Reach { tests, outside_tests: differs_in(&self.outside_tests), is_loaded: is_loaded && signs.used.is_some() }
    }
}
