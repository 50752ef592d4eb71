//! Finds out which [groups](crate::groups) a worker runs as the command does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use glasstest_model::TestOutcome;

use super::{COMMAND, REPEATS, note_clashes, odd_ones};
use crate::baseline::Baseline;
use crate::crew::Crew;
use crate::station::Station;
use crate::trial::Rules;
use crate::worker::{Offer, Part, Round};

/// Rehearses at every station at once. Gives no offer if the command has no worker of this kind.
pub fn rehearse<'j>(crew: &mut Crew<'j>, baseline: Baseline) -> Result<(Baseline, Option<Offer>)> {
    let shared = Arc::new(baseline);
    // All workers are ready before any begins, so that tests which can't run beside themselves meet.
    let offers = everywhere(crew, &shared, start_worker)?.into_iter().collect::<Option<Vec<_>>>();
    let offer = offers.and_then(|it| it.into_iter().next());
    let odd = if offer.is_some() { everywhere(crew, &shared, odd_groups)? } else { Vec::new() };
    let odd = BTreeMap::from_iter(odd.into_iter().flatten());
    let mut baseline = Arc::into_inner(shared).context("a rehearsal has not ended")?;
    baseline.groups.iter_mut().for_each(|it| it.is_served = offer.is_some());
    let investigate = move |station: &mut Station| {
        let mut clashes = BTreeSet::new();
        for (group, tests) in odd {
            if investigate(station, &mut baseline, group)? {
                clashes.extend(tests);
            }
        }
        Ok((baseline, clashes))
    };
    let (mut baseline, clashes) = crew.assign(0, investigate)()?;
    note_clashes(crew, &mut baseline, clashes);
    Ok((baseline, offer))
}

/// The task is told which member of the crew does it.
fn everywhere<'j, T: Send + 'j>(
    crew: &Crew<'j>,
    baseline: &Arc<Baseline>,
    task: fn(&mut Station, &Baseline, usize) -> Result<T>,
) -> Result<Vec<T>> {
    let assign = |member| {
        let baseline = baseline.clone();
        crew.assign(member, move |station| task(station, &baseline, member))
    };
    Vec::from_iter((0..crew.size()).map(assign)).into_iter().map(|wait| wait()).collect()
}

/// The first member also looks at what follows the runner.
fn start_worker(station: &mut Station, baseline: &Baseline, member: usize) -> Result<Option<Offer>> {
    let Some(mut offer) = station.warm_up()?.filter(|it| it.by_group).cloned() else { return Ok(None) };
    offer.has_sequel = member == 0 && station.command_has_sequel(baseline)?;
    Ok(station.warm_up()?.and(Some(offer)))
}

/// Runs the groups that matter, and gives those that didn't go as in the clean run, with the tests that didn't.
fn odd_groups(station: &mut Station, baseline: &Baseline, _member: usize) -> Result<Vec<(usize, BTreeSet<String>)>> {
    let mut odd = Vec::new();
    for (index, group) in baseline.groups.iter().enumerate() {
        let has_failure = group.tests.iter().any(|&it| !baseline.tests[it].is_trusted);
        if has_failure || baseline.matters(&group.flags) {
            odd.extend(Some((index, odd_in(station, baseline, index)?)).filter(|it| !it.1.is_empty()));
        }
    }
    Ok(odd)
}

/// Runs a group, and gives the tests that didn't go as in the clean run.
fn odd_in(station: &mut Station, baseline: &Baseline, group: usize) -> Result<BTreeSet<String>> {
    let tests = baseline.members(group, |_| true);
    let round = Round { part: Some(Part { group, is_whole: true }), ..Round::of(&tests) };
    let trial = station.run_warm(None, round, Rules::for_rehearsing(baseline))?;
    let mut odd = odd_ones(baseline, &trial, &tests);
    if baseline
        .members(group, |it| it.outcome == TestOutcome::Passed)
        .iter()
        .any(|it| !trial.outcomes.contains_key(*it))
    {
        odd.insert(COMMAND.to_string());
    }
    Ok(odd)
}

/// Repeats a group with nothing else running. Gives whether it only fails beside itself.
fn investigate(station: &mut Station, baseline: &mut Baseline, group: usize) -> Result<bool> {
    let repeats = (0..REPEATS).map(|_| odd_in(station, baseline, group)).collect::<Result<Vec<_>>>()?;
    let odd: BTreeSet<&String> = repeats.iter().flatten().collect();
    if odd.iter().any(|name| *name == COMMAND || repeats.iter().all(|it| it.contains(*name))) {
        baseline.groups[group].is_served = false;
    } else {
        for test in baseline.tests.iter_mut().filter(|it| odd.contains(&it.name)) {
            (test.is_trusted, test.flickers) = (false, true);
        }
    }
    Ok(odd.is_empty())
}
