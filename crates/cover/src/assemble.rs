//! Turns what a run recorded, and any results that it is appended to, into results with one checklist for each file.

use std::collections::BTreeMap;

use anyhow::Result;
use glasstest_criteria::{Calls, Checklist, Criteria, Hits, Renumbering};
use glasstest_model::{Skip, SkipKind, Source, TestOutcome};
use glasstest_project::Project;
use glasstest_runner::recording::Recording;
use glasstest_runner::run_folder::RunFolder;
use glasstest_store::{Footing, MeasuredFile, Results, Run, Test, hash_of_text};
use rayon::prelude::*;

use crate::footing::Files;
use crate::session::{Method, Setup};
use crate::{Rest, replay, unit_cache};

/// Each file's views, with flags numbered as in the run's lanes. Earlier results' flags follow those.
#[derive(Default)]
pub struct Measured {
    /// By path. The first view of a file is of its newest text.
    pub views: BTreeMap<String, Vec<MeasuredFile>>,
    pub warnings: Vec<String>,
    tests: BTreeMap<String, (TestOutcome, Hits)>,
    outside_tests: Hits,
    extent: u32,
}

impl Measured {
    pub fn read(setup: &Setup, folder: &RunFolder, project: &Project) -> Result<Self> {
        let (units, notes) = (folder.units()?, folder.notes());
        let load = |(&key, placement): (_, &glasstest_model::Placement)| {
            Ok((unit_cache::load(&setup.cache, key)?, placement.base))
        };
        let (recording, checklists) =
            rayon::join(|| Recording::read(folder.path()), || units.par_iter().map(load).collect::<Result<Vec<_>>>());
        let (Recording { mut tests, mut outside_tests, counts, .. }, mut checklists) = (recording?, checklists?);
        for (checklist, base) in &mut checklists {
            let (own, mut calls) = ((*base, None)..(*base + checklist.flags, None), Calls::of(checklist));
            for ((flag, test), vectors) in counts.range(own) {
                let raised = test.as_ref().and_then(|it| tests.get_mut(it)).map_or(&mut outside_tests, |it| &mut it.1);
                raised.extend(
                    calls.add(flag - *base, vectors.iter().map(Vec::as_slice)).into_iter().map(|it| *base + it),
                );
            }
        }
        if setup.method == Method::Trace {
            outside_tests |= replay::flags_from_traces(&setup.cache, folder.path(), &units)?;
        }
        let raised = tests.values().fold(outside_tests.clone(), |all, test| all | &test.1);

        let mut views: BTreeMap<String, Vec<MeasuredFile>> = BTreeMap::new();
        for (checklist, base) in checklists {
            let hits = raised.range(base..base + checklist.flags).map(|flag| flag - base).collect();
            views.entry(checklist.source.path.clone()).or_default().push(MeasuredFile { checklist, hits, base });
        }
        let mut skipped = notes.skipped;
        for path in setup.sources.values().flatten().filter(|path| !views.contains_key(*path)) {
            skipped.entry(path.clone()).or_insert_with(|| vec![Skip::file(1, "it was never analysed")]);
        }
        for (path, skips) in skipped {
            let views = views.entry(path.clone()).or_default();
            // A file that ran without its probes has no figures, rather than wrong ones.
            if skips.iter().any(|it| it.kind == SkipKind::File) {
                views.retain(|view| !view.hits.is_empty());
            }
            if views.is_empty() {
                let language = project.language_of(&path).map_or("", |index| project.languages[index].dialect(&path));
                let checklist = Checklist::empty(Source { path, text: String::new() }, language);
                views.push(MeasuredFile { checklist, hits: Hits::new(), base: 0 });
            }
            views[0].checklist.list(skips);
        }
        let extent = units.values().map(|it| it.base + it.length).max().unwrap_or(0);
        Ok(Self { views, warnings: notes.warnings, tests, outside_tests, extent })
    }

    pub fn raised_any_flag(&self) -> bool {
        self.views.values().flatten().any(|view| !view.hits.is_empty())
    }

    pub fn count_as_one_test_if_none(&mut self, run: &Run) {
        if self.tests.is_empty() {
            let outcome = match run.status {
                _ if run.interrupted => TestOutcome::Unknown,
                0 => TestOutcome::Passed,
                _ => TestOutcome::Failed,
            };
            self.tests.insert(run.command.join(" "), (outcome, std::mem::take(&mut self.outside_tests)));
        }
    }

    /// Gives a warning if some of the earlier results no longer apply.
    pub fn add_earlier(&mut self, mut earlier: Results, project: &Project) -> Option<String> {
        let mut outdated = Vec::new();
        earlier.files.retain(|file| {
            let path = &file.checklist.source.path;
            let Some(newest) = self.views.get(path).and_then(|views| views.first()) else {
                return project.root.join(path).exists();
            };
            let renumbering = Renumbering::between(&file.checklist, &newest.checklist);
            if newest.checklist.source != file.checklist.source
                && file.hits.iter().any(|it| renumbering.apply(it).is_none())
            {
                outdated.push(path.clone());
            }
            true
        });
        // A test that ran again has its latest outcome.
        self.add(earlier, |latest, _| latest);
        (!outdated.is_empty()).then(|| {
            format!(
                "earlier results were dropped for the functions that have changed in {}",
                crate::diagnose::some_of(&outdated)
            )
        })
    }

    /// Adds what a run of only some tests left out. A test that ran all the same has only its new results.
    pub fn add_left_out(&mut self, mut earlier: Results, rest: &Rest, has_failed: bool) {
        // Some runners report the tests that they were told to leave out as skipped.
        self.tests.retain(|name, it| it.0 != TestOutcome::Skipped || !rest.tests.contains(name));
        // A run that fails may stop early. The tests that it didn't get to are still to be run.
        for test in earlier.tests.iter().filter(|it| has_failed && !rest.tests.contains(&it.name)) {
            self.tests.entry(test.name.clone()).or_insert((TestOutcome::Unknown, Hits::new()));
        }
        earlier.tests.retain(|it| rest.tests.contains(&it.name) && !self.tests.contains_key(&it.name));
        earlier.outside_tests = rest.outside_tests.clone();
        let raised = earlier.tests.iter().fold(earlier.outside_tests.clone(), |all, test| all | &test.flags);
        for file in &mut earlier.files {
            file.hits = raised.range(file.base..file.base + file.checklist.flags).map(|it| it - file.base).collect();
        }
        self.add(earlier, |latest, _| latest);
    }

    pub fn footing(&self, files: Files, setup: &Setup) -> Footing {
        let hash = |path| self.views.get(path).map_or(0, |views| hash_of_text(&views[0].checklist.source.text));
        let mut sources: Vec<_> = setup.sources.values().flatten().map(|path| (path.clone(), hash(path))).collect();
        sources.sort();
        Footing { files, sources, tests: self.tests.keys().cloned().collect() }
    }

    /// `settle` gives the outcome of a test that is in both, from the one here and the other.
    pub fn add(&mut self, other: Results, settle: fn(TestOutcome, TestOutcome) -> TestOutcome) {
        let offset = self.extent;
        let end = other.tests.iter().filter_map(|it| it.flags.max()).max().map_or(0, |last| last + 1);
        self.extent += end.max(other.outside_tests.max().map_or(0, |last| last + 1));
        self.outside_tests.extend(other.outside_tests.iter().map(|flag| flag + offset));
        for mut file in other.files {
            file.base += offset;
            self.extent = self.extent.max(file.base + file.checklist.flags);
            self.views.entry(file.checklist.source.path.clone()).or_default().push(file);
        }
        for test in other.tests {
            let (outcome, flags) = self.tests.entry(test.name).or_insert((test.outcome, Hits::new()));
            *outcome = settle(*outcome, test.outcome);
            flags.extend(test.flags.iter().map(|flag| flag + offset));
        }
    }

    pub fn into_results(self, criteria: Criteria, runs: Vec<Run>) -> Results {
        let mut numbers = vec![None; self.extent as usize];
        let mut files: Vec<MeasuredFile> = Vec::new();
        for views in self.views.into_values() {
            let base = files.last().map_or(0, |last| last.base + last.checklist.flags);
            files.push(merge(views, base, &mut numbers));
        }
        let renumbered = |flags: Hits| {
            let mut flags: Vec<u32> = flags.iter().filter_map(|flag| *numbers.get(flag as usize)?).collect();
            flags.sort_unstable();
            flags.into_iter().collect()
        };
        let tests = self.tests.into_par_iter().map(|(name, it)| Test { name, outcome: it.0, flags: renumbered(it.1) });
        Results { criteria, runs, files, tests: tests.collect(), outside_tests: renumbered(self.outside_tests) }
    }
}

/// Joins results for the same source and criteria, such as those of several platforms. A test has its worst outcome.
pub fn join(criteria: Criteria, all: Vec<Results>) -> Results {
    let (mut measured, mut runs) = (Measured::default(), Vec::new());
    for mut results in all {
        for run in std::mem::take(&mut results.runs) {
            if !runs.contains(&run) {
                runs.push(run);
            }
        }
        measured.add(results, TestOutcome::max);
    }
    for views in measured.views.values_mut() {
        views.sort_by_key(|view| (view.checklist.source.text.is_empty(), view.checklist.functions.is_empty()));
    }
    runs.sort_by(|a, b| (&a.started, &a.command).cmp(&(&b.started, &b.command)));
    measured.into_results(criteria, runs)
}

/// Makes one file of its views, noting each flag's new number. Of those with the newest text, the one that ran most leads.
fn merge(mut views: Vec<MeasuredFile>, base: u32, numbers: &mut [Option<u32>]) -> MeasuredFile {
    let is_current = |view: &MeasuredFile| view.checklist.source == views[0].checklist.source;
    let leader = (0..views.len()).rev().filter(|&it| is_current(&views[it])).max_by_key(|&it| views[it].hits.len());
    let mut merged = views.remove(leader.unwrap_or(0));
    (0..merged.checklist.flags).for_each(|flag| numbers[(merged.base + flag) as usize] = Some(base + flag));
    for view in views {
        if view.checklist.source == merged.checklist.source {
            merged.checklist.absorb(&merged.hits, &view.checklist, &view.hits);
        }
        let renumbering = Renumbering::between(&view.checklist, &merged.checklist);
        for (old, new) in view.hits.iter().filter_map(|old| Some((old, renumbering.apply(old)?))) {
            merged.hits.insert(new);
            numbers[(view.base + old) as usize] = Some(base + new);
        }
        let mut calls = Calls::of(&mut merged.checklist);
        for (flag, span) in view.checklist.calls().filter_map(|it| Some((renumbering.apply(it.0)?, it.1))) {
            merged.hits.extend(calls.add(flag, span.vectors()));
        }
    }
    MeasuredFile { base, ..merged }
}
