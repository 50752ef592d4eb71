//! Judges with a worker that runs one [group](crate::groups) at a time.
//!
//! A few likely killers go first. A survivor then faces the whole of each group that reaches it, in the usual order, so
//! neither a cache nor what one test leaves for the next can hide it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;

use super::{Finding, Judge};
use crate::baseline::{Reach, Test};
use crate::reuse::hash_of;
use crate::station::Subject;
use crate::worker::{Offer, Part, Round};

/// How many of the lightest tests that reach a mutant are tried with the neighbours' killers.
const LIGHT_TESTS: usize = 6;

impl Judge<'_, '_> {
    pub(super) fn try_by_group(&mut self, subject: Subject, reach: &Reach, offer: &Offer) -> Result<Finding> {
        let (baseline, (file, candidate)) = (self.baseline, subject);
        let matters = |differs: bool| differs || !candidate.signs.is_certain;
        let matters_in = |flags| baseline.differs_in(file, candidate, flags).is_some_and(matters);
        let reaching: Vec<&Test> = reach.tests.iter().filter(|it| matters(it.1)).map(|it| it.0).collect();
        let mut groups: Vec<usize> =
            (0..baseline.groups.len()).filter(|&it| matters_in(&baseline.groups[it].flags)).collect();
        let needs_command = offer.has_sequel
            || reaching.iter().any(|it| it.groups.is_empty())
            || groups.iter().map(|&it| &baseline.groups[it]).any(|it| it.is_repeated || !it.is_served);
        // Code outside all groups may make what the tests go on to read.
        if matters_in(&baseline.outside_groups) || needs_command && self.job.matrix {
            return self.run(subject, None);
        }
        groups.retain(|&it| baseline.groups[it].is_served);
        let reloads: BTreeSet<usize> =
            groups.iter().copied().filter(|&it| matters_in(&baseline.groups[it].outside_tests)).collect();
        let round = |group: usize, tests, is_whole| Round {
            tests,
            reload: reloads.contains(&group),
            finish: false,
            part: Some(Part { group, is_whole }),
        };

        let is_affected = |test: &&Test| {
            test.groups.iter().any(|it| reloads.contains(it)) || reaching.iter().any(|it| it.name == test.name)
        };
        let killers: Vec<&Test> = self.killers.iter().filter_map(|it| baseline.test(it)).filter(is_affected).collect();
        let guesses = if self.job.matrix { Vec::new() } else { guesses(&killers, &reaching, &groups, &reloads) };
        for (group, tests) in &guesses {
            let guess = round(*group, tests, false);
            if self.useless.contains(&hash_of(guess)) {
                continue;
            }
            match self.run(subject, Some(guess))? {
                Finding::Passed => {}
                // A mutant can rename tests, so it may be the cause.
                Finding::Unclear if guess.reload => {}
                Finding::Unclear => _ = self.useless.insert(hash_of(guess)),
                detected => return Ok(detected),
            }
        }

        // The group that runs most of a file is likely to be the one that was written for it.
        let share = |group: usize| baseline.groups[group].flags.range_cardinality(baseline.layout.of_file(file));
        let has_killer = |group| killers.iter().any(|it| it.groups.contains(&group));
        groups.sort_by_cached_key(|&it| (!has_killer(it), Reverse(share(it))));
        let members: Vec<Vec<&str>> = groups.iter().map(|&it| baseline.members(it, |test| test.is_trusted)).collect();
        let mut finding = Finding::Passed;
        for (&group, tests) in groups.iter().zip(&members) {
            match (self.run(subject, Some(round(group, tests, true)))?, &mut finding) {
                (Finding::Passed, _) => {}
                (Finding::Unclear, _) => return self.run(subject, None),
                (detected, _) if !self.job.matrix => return Ok(detected),
                (Finding::Detected(_, more), Finding::Detected(_, blamed)) => blamed.extend(more),
                (detected, _) => finding = detected,
            }
        }
        if needs_command { self.run(subject, None) } else { Ok(finding) }
    }
}

/// Small rounds that may well kill a mutant, each with its group. The latest killer goes alone, since it has then been
/// proven before.
fn guesses<'t>(
    killers: &[&'t Test],
    reaching: &[&'t Test],
    groups: &[usize],
    reloads: &BTreeSet<usize>,
) -> Vec<(usize, Vec<&'t str>)> {
    // Loading again is too dear for a mere guess.
    let light = reaching.iter().filter(|it| !it.groups.iter().any(|it| reloads.contains(it))).take(LIGHT_TESTS);
    let mut rounds: Vec<(usize, Vec<&str>)> = Vec::new();
    for test in killers.iter().chain(light).filter(|it| it.is_trusted) {
        let Some(&group) = test.groups.iter().find(|it| groups.contains(it)) else { continue };
        if rounds.iter().any(|it| it.1.contains(&test.name.as_str())) {
            continue;
        }
        match rounds.iter_mut().skip(killers.len().min(1)).find(|it| it.0 == group) {
            Some(round) => round.1.push(&test.name),
            None => rounds.push((group, vec![&test.name])),
        }
    }
    // They run in the usual order whatever is asked.
    rounds.iter_mut().for_each(|it| it.1.sort_unstable());
    rounds
}
