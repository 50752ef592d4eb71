//! Records tests without the ones before them, so that a cache which one fills can't hide what another reaches.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use glasstest_runner::recording::Recording;

use crate::Job;
use crate::baseline::{Baseline, Test};
use crate::crew::Crew;
use crate::inventory::Build;
use crate::station::Station;
use crate::worker::Request;

/// About what a fork costs, for sharing the work out.
const FORK_TIME: Duration = Duration::from_millis(10);
/// The work may take this many times longer than expected, and ten seconds more.
const PATIENCE: u32 = 20;

pub enum Apart {
    Recorded(Vec<Recording>),
    /// A worker has other names for the tests than the clean run had.
    Renamed,
    /// The runner can't fork, or it takes too long.
    Unavailable,
}

/// What one station runs.
#[derive(Default)]
struct Share {
    /// Each in a fork of its own.
    alone: Vec<String>,
    /// All in one fork.
    together: BTreeSet<String>,
    time: Duration,
}

/// Tests that reach no mutant run together. If none does so then either, no test that reaches one fills a cache for them.
pub fn record<'j>(job: &'j Job, crew: &Crew<'j>, baseline: &Arc<Baseline>) -> Result<Apart> {
    let idle: Vec<_> = baseline.tests.iter().filter(|it| !baseline.matters(&it.flags)).collect();
    let time = idle.iter().map(|it| it.work.time).sum();
    let first = Share { alone: Vec::new(), together: idle.iter().map(|it| it.name.clone()).collect(), time };
    let mut recordings = match share_out(job, crew, baseline, first, true)? {
        Apart::Recorded(recordings) => recordings,
        other => return Ok(other),
    };
    let is_as_before = |test: &&Test| {
        let again = recordings.iter().find_map(|it| it.tests.get(&test.name));
        again.is_some_and(|(outcome, flags)| *outcome == test.outcome && !baseline.matters(flags))
    };
    // A test program's set-up is outside tests unless they run alone.
    let has_set_up = baseline.has_programs && recordings.iter().any(|it| baseline.matters(&it.outside_tests));
    if idle.iter().all(is_as_before) && !has_set_up {
        return Ok(Apart::Recorded(recordings));
    }
    Ok(match share_out(job, crew, baseline, Share::default(), false)? {
        Apart::Recorded(mut alone) => {
            alone.append(&mut recordings);
            Apart::Recorded(alone)
        }
        other => other,
    })
}

/// Adds to the `first` share, and to the other stations', the tests that reach mutants or else those that don't.
fn share_out<'j>(
    job: &'j Job,
    crew: &Crew<'j>,
    baseline: &Arc<Baseline>,
    first: Share,
    reaching: bool,
) -> Result<Apart> {
    let mut shares = vec![first];
    shares.resize_with(crew.size(), Share::default);
    for test in baseline.tests.iter().filter(|it| baseline.matters(&it.flags) == reaching) {
        if let Some(lightest) = shares.iter_mut().min_by_key(|it| it.time) {
            lightest.alone.push(test.name.clone());
            lightest.time += test.work.time + FORK_TIME;
        }
    }
    let assign = |(member, share): (usize, Share)| {
        let baseline = baseline.clone();
        crew.assign(member, move |station| share.record(job, station, &baseline))
    };
    let waits: Vec<_> = shares.into_iter().enumerate().map(assign).collect();
    let mut all = Vec::new();
    for part in waits.into_iter().map(|wait| wait()).collect::<Result<Vec<_>>>()? {
        match part {
            Apart::Recorded(recordings) => all.extend(recordings),
            other => return Ok(other),
        }
    }
    Ok(Apart::Recorded(all))
}

impl Share {
    fn record(&self, job: &Job, station: &mut Station, baseline: &Baseline) -> Result<Apart> {
        if self.alone.is_empty() && self.together.is_empty() {
            return Ok(Apart::Recorded(Vec::new()));
        }
        let stage = station.stage(Build::Recording)?;
        let Some(mut worker) = station.start_worker(&stage)?.filter(|it| it.offer.forks) else {
            return Ok(Apart::Unavailable);
        };
        let offered = worker.offer.groups.concat();
        if !baseline.is_offered_by(&worker.offer) && offered.iter().any(|it| baseline.test(it).is_none()) {
            return Ok(Apart::Renamed);
        }
        let together = offered.iter().filter(|it| self.together.contains(*it)).map(String::as_str).collect();
        let deadline = Instant::now() + (self.time + baseline.warming_up) * PATIENCE + Duration::from_secs(10);
        // A test that is a whole program has no time of its own yet.
        let deadline = deadline + if baseline.has_programs { baseline.time * PATIENCE } else { Duration::ZERO };
        for (tests, apart) in [(Vec::from_iter(self.alone.iter().map(String::as_str)), true), (together, false)] {
            worker.ask(&Request { tests: Some(&tests), apart, ..Request::default() })?;
            while worker.status().is_none() {
                job.check_interruption()?;
                if Instant::now() > deadline {
                    return Ok(Apart::Unavailable);
                }
            }
        }
        Ok(if worker.is_spent {
            Apart::Unavailable
        } else {
            Apart::Recorded(vec![Recording::read(stage.folder.path())?])
        })
    }
}
