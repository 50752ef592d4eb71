//! Runs the tests as mutants will have them run, but with none on, to learn which ways of running them can be believed.

mod by_group;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use glasstest_model::{Flag, Manner, TestOutcome};
use roaring::RoaringBitmap;

use crate::Job;
use crate::baseline::{Baseline, listed};
use crate::crew::Crew;
use crate::inventory::{Build, Layout};
use crate::station::Station;
use crate::trial::{Ending, Rules, Trial};
use crate::worker::{Offer, Round};

/// How often tests whose outcome has varied are run again, to see whether it varies when nothing else is running.
const REPEATS: usize = 5;
/// Where more tests fail by themselves, chance is not the cause.
const MOST_LONERS_RETRIED: usize = 40;
/// Stands for the command among the names of tests.
const COMMAND: &str = "";

/// Rehearses at every station at once. Gives what the workers offer, or None if each mutant needs the whole command.
pub fn rehearse<'j>(job: &Job, crew: &mut Crew<'j>, baseline: Baseline) -> Result<(Baseline, Option<Offer>)> {
    if baseline.groups.is_empty() {
        let warm = !baseline.tests.is_empty();
        return rehearse_all(job, crew, baseline, warm);
    }
    let (baseline, offer) = by_group::rehearse(crew, baseline)?;
    if offer.as_ref().is_some_and(|it| !it.has_sequel) && baseline.groups.iter().all(|it| it.is_served) {
        return Ok((baseline, offer));
    }
    Ok((rehearse_all(job, crew, baseline, false)?.0, offer))
}

/// Rehearses all the tests in one go: in a worker if `warm` and there is one, or else with the whole command.
fn rehearse_all<'j>(
    job: &Job,
    crew: &mut Crew<'j>,
    baseline: Baseline,
    warm: bool,
) -> Result<(Baseline, Option<Offer>)> {
    let shared = Arc::new(crew.assign(0, |station| retry_loners(station, baseline))()?);
    let hold = |member| {
        let baseline = shared.clone();
        crew.assign(member, move |station| Rehearsal::hold(station, &baseline, warm))
    };
    let held: Vec<_> = (0..crew.size()).map(hold).collect();
    let held = held.into_iter().map(|wait| wait()).collect::<Result<Vec<_>>>()?;
    let mut baseline = Arc::into_inner(shared).context("a rehearsal has not ended")?;
    let offer = held.iter().all(|it| it.offer.is_some()).then(|| held[0].offer.clone()).flatten();
    let (time, raised) = (held.iter().map(|it| it.time).max().unwrap_or_default(), held[0].raised.clone());
    if offer.is_none() && job.has_compiled() {
        learn_from_second_run(job, &mut baseline, time, &raised);
    }
    let shares_files = held.iter().any(|it| it.shares_files);
    baseline.tests_share_files = shares_files;
    let together =
        Rehearsal { offer, odd: held.into_iter().flat_map(|it| it.odd).collect(), time, raised, shares_files };
    if together.odd.is_empty() {
        return Ok((baseline, together.offer));
    }
    let investigate =
        move |station: &mut Station| together.investigate(station, &mut baseline).map(|it| (baseline, it));
    let (mut baseline, (rehearsal, clashes)) = crew.assign(0, investigate)()?;
    note_clashes(crew, &mut baseline, clashes);
    Ok((baseline, rehearsal.offer))
}

/// Takes the tests that failed while every station was at work, and never with nothing else running.
fn note_clashes(crew: &mut Crew, baseline: &mut Baseline, tests: BTreeSet<String>) {
    let names: Vec<_> = tests.iter().map(|it| if it == COMMAND { "the command" } else { it }).collect();
    if !names.is_empty() {
        let why = "failed beside another run of the tests and passed alone, as with a fixed port or a tight time limit";
        crew.judge_one_at_a_time(baseline, &format!("{} {why}", listed(&names)));
    }
}

/// After a rehearsal of the whole command on a build that was there already.
fn learn_from_second_run(job: &Job, baseline: &mut Baseline, time: Duration, raised: &RoaringBitmap) {
    baseline.time = time;
    let switched = Layout::of(job.inventory, Build::Switched);
    for (file, candidate) in job.inventory.candidates().filter(|it| job.inventory.files[it.0].compiled().is_some()) {
        let (reach, entry) = (baseline.reach(file, candidate), Flag::new(candidate.function));
        // A function that only the first run entered is part of the build, as a generator's is.
        if (reach.outside_tests.is_some() || !reach.tests.is_empty()) && !raised.contains(switched.locate(file, entry))
        {
            baseline.raised_while_building.insert(baseline.layout.locate(file, candidate.signs.reached));
        }
    }
}

/// A test that failed by itself may need the others, or have met another station's, or just flicker.
fn retry_loners(station: &mut Station, mut baseline: Baseline) -> Result<Baseline> {
    if baseline.tests.iter().filter(|it| it.needs_others).count() > MOST_LONERS_RETRIED {
        return Ok(baseline);
    }
    for index in 0..baseline.tests.len() {
        let (test, mut failures) = (&baseline.tests[index], 0);
        if !test.needs_others || !test.is_trusted || station.warm_up()?.is_none() {
            continue;
        }
        for _ in 0..REPEATS {
            let trial = station.run_warm(None, Round::of(&[&test.name]), Rules::for_rehearsing(&baseline))?;
            failures += usize::from(trial.outcomes.get(&test.name) != Some(&test.outcome));
        }
        let test = &mut baseline.tests[index];
        (test.needs_others, test.flickers) = (failures == REPEATS, (1..REPEATS).contains(&failures));
        test.is_trusted = !test.flickers;
    }
    Ok(baseline)
}

struct Rehearsal {
    /// None if each mutant needs the whole command.
    offer: Option<Offer>,
    /// Those whose outcome was not the clean run's.
    odd: BTreeSet<String>,
    time: Duration,
    raised: RoaringBitmap,
    /// Whether the tests are whole programs that write files.
    shares_files: bool,
}

impl Rehearsal {
    /// Tries a warm worker first, if `warm`.
    fn hold(station: &mut Station, baseline: &Baseline, warm: bool) -> Result<Self> {
        let rules = Rules::for_rehearsing(baseline);
        let mut offer = station.warm_up_if(warm)?.filter(|it| baseline.is_offered_by(it)).cloned();
        let are_whole =
            baseline.has_programs && station.programs.iter().all(|it| matches!(it.manner, Manner::Whole { .. }));
        station.raised.clear();
        let started = Instant::now();
        let (trial, asked) = match &offer {
            Some(offer) => {
                let matters = |name: &str| {
                    baseline.test(name).is_some_and(|it| are_whole || !it.is_trusted || baseline.matters(&it.flags))
                };
                let tests = baseline.with_companions(offer, matters);
                (station.run_warm(None, Round::of(&tests), rules)?, tests)
            }
            None => {
                station.stop_worker()?;
                (station.run_cold(None, rules)?, baseline.tests.iter().map(|it| it.name.as_str()).collect())
            }
        };
        let (odd, shares_files) = (odd_ones(baseline, &trial, &asked), are_whole && station.was_written);
        if let Some(offer) = offer.as_mut().filter(|_| shares_files) {
            offer.groups = vec![offer.groups.concat()];
        }
        Ok(Self { offer, odd, time: started.elapsed(), raised: station.raised.iter().copied().collect(), shares_files })
    }

    /// After a rehearsal that went wrong, finds out why by repeating it alone. Gives the one to go by, and the tests
    /// that didn't fail again.
    fn investigate(self, station: &mut Station, baseline: &mut Baseline) -> Result<(Self, BTreeSet<String>)> {
        let warm = self.offer.is_some();
        let repeats = (0..REPEATS).map(|_| Self::hold(station, baseline, warm)).collect::<Result<Vec<_>>>()?;
        let is_always_odd = |name: &String| repeats.iter().all(|it| it.odd.contains(name));
        let odd: BTreeSet<String> = repeats.iter().flat_map(|it| it.odd.iter().cloned()).collect();
        if warm && odd.iter().any(is_always_odd) {
            let cold = Self::hold(station, baseline, false)?;
            if !odd.iter().filter(|it| is_always_odd(it)).all(|it| cold.odd.contains(it)) {
                if let Some(name) = odd.iter().find(|it| is_always_odd(it)).filter(|_| baseline.has_programs) {
                    let test = if name == COMMAND { "a test program" } else { name };
                    baseline
                        .warnings
                        .push(format!("{test} fails without the build tool, so each mutant needed the whole command"));
                }
                return if cold.odd.is_empty() {
                    Ok((cold, BTreeSet::new()))
                } else {
                    cold.investigate(station, baseline)
                };
            }
        }
        if odd.contains(COMMAND) && baseline.status != 0 {
            bail!("{}", baseline.failure(&format!("the command fails, with status {}", baseline.status)));
        } else if odd.contains(COMMAND) {
            bail!("the command passed once and then failed, with no mutant on; make it pass every time");
        }
        for test in baseline.tests.iter_mut().filter(|it| odd.contains(&it.name)) {
            (test.is_trusted, test.flickers) = (false, true);
        }
        let clashes = &self.odd - &odd;
        Ok((self, clashes))
    }
}

fn odd_ones(baseline: &Baseline, trial: &Trial, asked: &[&str]) -> BTreeSet<String> {
    let outcome = |name: &str| trial.outcomes.get(name).copied().unwrap_or_default();
    let tests = asked.iter().filter_map(|name| baseline.test(name)).filter(|it| !it.flickers);
    let mut odd: BTreeSet<_> = tests
        .filter(|it| (outcome(&it.name) == TestOutcome::Failed) != (it.outcome == TestOutcome::Failed))
        .map(|it| it.name.clone())
        .collect();
    if trial.ending != (Ending::Finished { status: 0 }) && trial.failures().next().is_none() {
        odd.insert(COMMAND.to_string());
    }
    odd
}
