//! Watches one run of some tests, and ends it at the first failure or when it is past its budget.
//!
//! Rounds of loops are the budget that counts, because they are the same under any load. Processor time, memory and
//! bytes written catch what has no probe in its loop, and the clock catches what waits for ever.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use glasstest_model::TestOutcome;
use glasstest_runner::background::{Background, Usage};
use glasstest_runner::log::{Log, Record, Work};

use crate::Job;
use crate::baseline::Baseline;
use crate::groups::Group;
use crate::stage::Stage;
use crate::worker::Worker;

pub const POLL: Duration = Duration::from_millis(4);
/// Listing processes is slower than the other checks.
const USAGE_INTERVAL: Duration = Duration::from_millis(100);
const SUSPECTS_USAGE_INTERVAL: Duration = Duration::from_millis(25);
/// A mutant may make this many times the rounds of the clean run, besides the language's spare rounds.
const ROUNDS_FACTOR: u64 = 30;
/// Once it has used this many of those, it is probably endless. It may use the rest only if they are quick.
const ROUNDS_AT_ANY_PACE: u64 = 200_000;
const PROCESSOR_TIME_FOR_THE_REST: Duration = Duration::from_millis(200);
const TIME_FACTOR: u32 = 5;
const SPARE_PROCESSOR_TIME: Duration = Duration::from_secs(1);
const SPARE_WAITING_TIME: Duration = Duration::from_secs(3);
/// More for a group's test, which its runner may well fail after five seconds. That needs no second try.
const RUNNER_PATIENCE: Duration = Duration::from_secs(3);
/// For a group to start its runner, and in a rehearsal to fill its caches of compiled code.
const SPARE_LOADING_TIME: Duration = Duration::from_secs(5);
const SPARE_COMPILING_TIME: Duration = Duration::from_secs(60);
/// A worker, its snapshot and a fork each count the pages that they share.
const BYTES_FACTOR: u64 = 3;
const SPARE_BYTES: u64 = 1 << 30;
/// For a mutant's own build.
const SPARE_BUILDING_TIME: Duration = Duration::from_secs(60);

pub enum Runner<'r> {
    Cold(&'r mut Background),
    Warm(&'r mut Worker),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished {
        status: i32,
    },
    /// A trusted test failed.
    Bailed,
    OverBudget,
    /// Only the clock ran out, which load could explain.
    Stalled,
}

pub struct Trial {
    pub ending: Ending,
    pub outcomes: BTreeMap<String, TestOutcome>,
    /// When it ended.
    pub running: Vec<String>,
    pub peak_bytes: u64,
    pub written_bytes: u64,
    /// Whether a test may have met another station's.
    pub was_crowded: bool,
}

impl Trial {
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.outcomes.iter().filter(|it| *it.1 == TestOutcome::Failed).map(|it| it.0.as_str())
    }
}

#[derive(Clone, Copy)]
pub struct Rules<'r> {
    pub baseline: &'r Baseline,
    /// The one that is run, if not all are.
    pub group: Option<&'r Group>,
    /// For starting up and loading.
    pub time_outside_tests: Duration,
    /// None for no limit.
    pub spare_rounds: Option<u64>,
    pub bails: bool,
}

impl<'r> Rules<'r> {
    pub fn for_rehearsing(baseline: &'r Baseline) -> Self {
        let compiling = if baseline.groups.is_empty() { Duration::ZERO } else { SPARE_COMPILING_TIME };
        let time_outside_tests = baseline.time * 2 + compiling;
        Self { baseline, group: None, time_outside_tests, spare_rounds: None, bails: false }
    }

    pub fn for_judging(baseline: &'r Baseline, group: Option<&'r Group>, spare_rounds: u64, bails: bool) -> Self {
        let loading = group.map(|it| it.work_outside_tests.time * TIME_FACTOR + SPARE_LOADING_TIME);
        let time_outside_tests = loading.unwrap_or(Duration::MAX).min(baseline.time * 2);
        Self { baseline, group, time_outside_tests, spare_rounds: Some(spare_rounds), bails }
    }

    pub fn with_building(self) -> Self {
        Self { time_outside_tests: self.baseline.time_with_build * TIME_FACTOR + SPARE_BUILDING_TIME, ..self }
    }

    /// What the clean run did while these tests ran, with what it did outside any.
    fn clean_work(&self, running: &[String]) -> Work {
        let rounds = self.group.map_or(self.baseline.rounds_outside_tests, |it| it.work_outside_tests.rounds);
        let unannounced = if running.is_empty() { self.baseline.rounds_unannounced } else { 0 };
        let mut work = Work { rounds: rounds + unannounced, time: Duration::ZERO };
        running.iter().filter_map(|name| self.baseline.test(name)).for_each(|test| work += test.work);
        work
    }

    fn spare_rounds_used(&self, rounds: u64, running: &[String]) -> u64 {
        rounds.saturating_sub(ROUNDS_FACTOR * self.clean_work(running).rounds)
    }

    fn allows(&self, rounds: u64, running: &[String]) -> bool {
        self.spare_rounds.is_none_or(|spare| self.spare_rounds_used(rounds, running) <= spare)
    }

    fn suspects(&self, rounds: u64, running: &[String]) -> bool {
        self.spare_rounds.is_some() && self.spare_rounds_used(rounds, running) > ROUNDS_AT_ANY_PACE
    }
}

/// With no rules it runs to its end.
pub fn watch(job: &Job, stage: &Stage, mut runner: Runner, rules: Option<Rules>) -> Result<Trial> {
    let (mut log, mut outcomes, mut peak_bytes) = (Log::of_lane(&stage.lane), BTreeMap::new(), 0);
    // Since the last test began or ended: when that was, and the usage at the first look after it.
    let (mut boundary, mut first_usage, mut looked) = (Instant::now(), None, Instant::now());
    // Likewise, the usage when its rounds first made it suspect.
    let mut suspects_usage: Option<Usage> = None;
    let mut written_bytes = 0;
    let (is_warm, mut is_over) = (matches!(runner, Runner::Warm(_)), false);
    // The process that the usage is of; None for them all.
    let mut measured = None;
    let ending = 'run: loop {
        job.check_interruption()?;
        let (status, process, member) = match &mut runner {
            Runner::Warm(worker) => (worker.status(), &worker.process, worker.serving),
            Runner::Cold(process) => {
                std::thread::sleep(POLL);
                (process.status()?, &**process, None)
            }
        };
        is_over |= status.is_some();
        // It is read before the log, and dropped if that has grown, so that it is never laid to the wrong test.
        let mut rounds = stage.rounds()?;
        while let Some(record) = log.next_record() {
            (boundary, first_usage, suspects_usage, rounds) = (Instant::now(), None, None, 0);
            match (record, rules) {
                (Record::Work(work), Some(rules)) if !rules.allows(work.rounds, log.running()) => {
                    break 'run Ending::OverBudget;
                }
                (Record::Ended(name, outcome), _) => {
                    let is_trusted = |it: Rules| it.bails && it.baseline.test(&name).is_some_and(|it| it.is_trusted);
                    let bails = outcome == TestOutcome::Failed && rules.is_some_and(is_trusted);
                    outcomes
                        .entry(name)
                        .and_modify(|worst: &mut TestOutcome| *worst = outcome.max(*worst))
                        .or_insert(outcome);
                    // A worker stops by itself.
                    if bails && !is_warm {
                        break 'run Ending::Bailed;
                    }
                }
                _ => {}
            }
        }
        if rules.is_some_and(|it| !it.allows(rounds, log.running())) {
            break Ending::OverBudget;
        }
        if let Some(status) = status {
            break Ending::Finished { status };
        }
        let is_suspect = rules.is_some_and(|it| it.suspects(rounds, log.running()));
        if looked.elapsed() < if is_suspect { SUSPECTS_USAGE_INTERVAL } else { USAGE_INTERVAL } {
            continue;
        }
        let usage = process.usage(member);
        (looked, peak_bytes) = (Instant::now(), usage.resident_bytes.max(peak_bytes));
        written_bytes = usage.written_bytes.max(written_bytes);
        let Some(rules) = rules else { continue };
        if std::mem::replace(&mut measured, member) != member {
            (first_usage, suspects_usage) = (None, None);
        }
        // Until a worker names the process, the figure is that of all the groups that it keeps loaded.
        let bytes =
            if rules.baseline.groups.is_empty() || !is_warm || member.is_some() { usage.resident_bytes } else { 0 };
        // Starting up and loading are outside tests, and in a cold run can go on beside them.
        let beside = if is_warm && !log.running().is_empty() { Duration::ZERO } else { rules.time_outside_tests };
        let usual = rules.clean_work(log.running()).time * TIME_FACTOR + beside;
        let allowed = usual + rules.baseline.warming_up;
        let processors = if is_warm { 1 } else { job.processors };
        let before = *first_usage.get_or_insert(usage);
        let spent_since = |then: Usage| usage.processor_time.saturating_sub(then.processor_time);
        if spent_since(before) > allowed * processors + SPARE_PROCESSOR_TIME
            || is_suspect
                && spent_since(*suspects_usage.get_or_insert(usage)) > usual * processors + PROCESSOR_TIME_FOR_THE_REST
            || bytes > BYTES_FACTOR * rules.baseline.peak_bytes + SPARE_BYTES
            || usage.written_bytes.saturating_sub(before.written_bytes)
                > BYTES_FACTOR * rules.baseline.written_bytes + SPARE_BYTES
        {
            break Ending::OverBudget;
        }
        let patience = if rules.group.is_some() && beside.is_zero() { RUNNER_PATIENCE } else { Duration::ZERO };
        if boundary.elapsed() > allowed * 2 + SPARE_WAITING_TIME + patience {
            break Ending::Stalled;
        }
    };
    let was_crowded = matches!(&runner, Runner::Warm(worker) if worker.was_crowded);
    if let (Runner::Warm(worker), false) = (runner, is_over) {
        worker.abandon(stage);
    }
    Ok(Trial { ending, outcomes, running: log.running().to_vec(), peak_bytes, written_bytes, was_crowded })
}
