//! A mutation run, from source files to stored verdicts. It knows no language and no test runner.
//!
//! The [`inventory`] lists the mutants. The [`baseline`] is recorded, and a [`rehearsal`] shows how the tests can be run.
//! The first run also makes the compiled languages' one build ([`building`]). Then each [`station`] takes cases from the [`docket`], and a [`judge`] has them tried there.

mod apart;
mod baseline;
mod building;
mod casualties;
mod crew;
mod docket;
mod groups;
mod inventory;
mod job;
mod judge;
mod own_build;
mod rehearsal;
mod rejections;
mod reuse;
pub mod serving;
mod session;
mod shard;
mod stage;
mod station;
mod steps;
mod trial;
mod worker;

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::Result;
use glasstest_cover::Progress;
use glasstest_project::Project;
use glasstest_runner::cache::ProjectCache;
use glasstest_store::{Finding, Mutation, Store};

use baseline::Baseline;
pub use building::Misread;
use crew::Crew;
use docket::{Case, Docket};
pub use inventory::{Inventory, Scope};
use job::Job;
use reuse::State;
pub use session::{hook, inherited_run};
pub use shard::Shard;
use station::Subject;

/// Verdicts are saved this often.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Request {
    pub command: Vec<OsString>,
    /// A shell line that builds what the command runs.
    pub build: Option<String>,
    /// The store's folder, which is not copied.
    pub store: PathBuf,
    /// How many mutants to judge at once; None for one on each processor.
    pub jobs: Option<usize>,
    /// Reuse no earlier verdict.
    pub fresh: bool,
    /// Find every test that detects each mutant.
    pub matrix: bool,
    /// Update the verdicts in the latest results, rather than replace those.
    pub amends: bool,
    /// Judge and report only this part of the mutants.
    pub shard: Option<Shard>,
    pub show_progress: bool,
    /// Fail with [`Misread`] if the build changes how the source is read.
    pub learns: bool,
}

pub struct Outcome {
    /// Whether it got as far as replacing the stored results.
    pub has_begun: bool,
    pub reused: usize,
    /// That a shell would give for the signal that ended the run early.
    pub interruption: Option<i32>,
    /// Says which tests fail with no mutant on, if any do.
    pub failing_tests: Option<String>,
}

pub fn mutate(project: &Project, inventory: &Inventory, store: &mut Store, request: Request) -> Result<Outcome> {
    let (cache, progress) = (shard::open_cache(project, &request)?, Progress::new(request.show_progress));
    let _turn = wait_for_turn(&cache, &progress)?;
    let job = Job::new(project, inventory, &request, cache)?;
    let processors = job.processors as usize;
    let (state, earlier) = (State::of(&job), store.mutation_without_verdicts().ok().flatten());
    let mut mutation = Mutation { has_matrix: request.matrix, ..inventory.unjudged(project, &request.command) };
    let old = |subject: &Subject| store.finding(&subject.1.mutant.id);
    let share = request.shard.map(|it| it.take_share(inventory, &mut mutation));
    let is_own = |subject: &Subject| share.as_ref().is_none_or(|it| it.contains(&subject.1.mutant.id));
    let mut subjects: Vec<_> = inventory.candidates().filter(is_own).map(|it| (it, old(&it))).collect();
    let mut run = Run { job: &job, request: &request, store, progress: &progress, reused: None, failing_tests: None };

    // With nothing changed at all, not even the clean run is needed, unless it has something to say.
    let is_untouched = |it: &Option<Finding>| it.as_ref().is_some_and(|it| it.grounds.everything == state.everything);
    let settled = earlier.filter(|it| it.run.status == 0 && it.run.warnings.is_empty() && !request.fresh);
    if subjects.is_empty() || settled.is_some() && subjects.iter().all(|it| is_untouched(&it.1)) {
        settled.iter().for_each(|earlier| keep_skips(earlier, &mut mutation));
        mutation.tests = settled.map(|it| it.tests).unwrap_or_default();
        run.begin(&mutation, subjects.drain(..).filter_map(|it| it.1).collect())?;
    } else {
        let (baseline, jobs) = (OnceLock::new(), request.jobs.unwrap_or(processors).clamp(1, subjects.len()));
        let result = std::thread::scope(|threads| {
            run.try_all(Crew::gather(threads, &job, jobs), &baseline, &state, subjects, &mut mutation)
        });
        if job.supervisor.interruption().is_none() {
            result?;
        }
        if run.reused.is_some() && !request.amends {
            mutation.run.interrupted = job.supervisor.interruption().is_some();
            run.store.end_mutation(&mutation)?;
        }
    }
    Ok(Outcome {
        has_begun: run.reused.is_some(),
        reused: run.reused.unwrap_or(0),
        interruption: job.supervisor.interruption(),
        failing_tests: run.failing_tests,
    })
}

/// What the build left out last time, it would again.
fn keep_skips(earlier: &Mutation, mutation: &mut Mutation) {
    for file in &mut mutation.files {
        let found = earlier.files.binary_search_by(|it| it.source.path.cmp(&file.source.path));
        let same = found.ok().map(|it| &earlier.files[it]).filter(|it| it.source == file.source);
        same.into_iter().for_each(|it| file.skipped.clone_from(&it.skipped));
    }
}

/// The copies of a project serve one run at a time.
fn wait_for_turn(cache: &ProjectCache, progress: &Progress) -> Result<File> {
    let _shown = progress.spinner("Waiting for another `glasstest mutate` in this project");
    let lock = File::create(cache.folder().join("mutation.lock"))?;
    Ok(lock.lock().map(|()| lock)?)
}

struct Run<'j, 's> {
    job: &'j Job<'j>,
    request: &'j Request,
    store: &'s mut Store,
    progress: &'j Progress,
    /// None until the run has begun.
    reused: Option<usize>,
    failing_tests: Option<String>,
}

impl<'j> Run<'j, '_> {
    fn try_all<'c>(
        &mut self,
        mut crew: Crew<'c>,
        cell: &'c OnceLock<Baseline>,
        state: &'c State,
        subjects: Vec<(Subject<'c>, Option<Finding>)>,
        mutation: &mut Mutation,
    ) -> Result<()>
    where
        'j: 'c,
    {
        let (job, shown) = (self.job, self.progress.spinner("Running the tests with no mutant"));
        job.name_units()?;
        let baseline = baseline::establish(job, &mut crew)?;
        let (baseline, offer) = rehearsal::rehearse(job, &mut crew, baseline)?;
        let baseline = cell.get_or_init(|| baseline);
        drop(shown);
        (mutation.run.status, mutation.run.warnings, self.failing_tests) =
            (baseline.status, baseline.notices(), baseline.failing_tests());
        baseline.casualties.list_in(job, mutation);
        mutation.tests = baseline.tests.iter().filter(|it| it.can_detect()).map(|it| it.name.clone()).collect();

        let (setting, mut upheld, mut cases) = (state.with_baseline(job, baseline), Vec::new(), Vec::new());
        for (subject, old) in subjects {
            match old.filter(|_| !self.request.fresh) {
                Some(mut old) if setting.upholds(&old.grounds, &baseline.reach(subject.0, subject.1)) => {
                    old.grounds.everything = state.everything;
                    upheld.push(old);
                }
                old => {
                    let killers = old.map(|it| it.judgement).filter(|it| it.verdict.is_detected());
                    cases.push(Case { subject, old_killer: killers.and_then(|it| it.tests.into_iter().next()) });
                }
            }
        }
        self.begin(mutation, upheld)?;

        let (count, (sender, findings)) = (cases.len(), mpsc::channel());
        let docket = Arc::new(Docket::new(job, baseline, setting, offer, cases));
        let assign = |member| {
            let (docket, sender) = (docket.clone(), sender.clone());
            crew.assign(member, move |station| docket.work_through(station, &sender))
        };
        let endings: Vec<_> = (0..crew.size()).map(assign).collect();
        drop(sender);
        self.save_as_they_come(findings, count)?;
        endings.into_iter().try_for_each(|wait| wait())
    }

    fn begin(&mut self, mutation: &Mutation, reused: Vec<Finding>) -> Result<()> {
        if !self.request.amends {
            let (inventory, root) = (self.job.inventory, &self.job.project.root);
            let functions: HashSet<&str> =
                inventory.files.iter().flat_map(|it| &it.functions).map(String::as_str).collect();
            self.store.begin_mutation(mutation, |id| {
                let (function, path) =
                    (id.rsplit_once('#').map_or(id, |it| it.0), id.split_once("::").map_or(id, |it| it.0));
                !functions.contains(function) && (inventory.find(path).is_some() || !root.join(path).exists())
            })?;
        }
        self.reused = Some(reused.len());
        self.store.add_findings(&reused)
    }

    fn save_as_they_come(&mut self, findings: Receiver<Finding>, count: usize) -> Result<()> {
        let bar = self.progress.bar_with_time_left("Judging mutants", count);
        loop {
            let (deadline, mut unsaved) = (Instant::now() + SAVE_INTERVAL, Vec::new());
            let pause = loop {
                match findings.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                    Ok(finding) => unsaved.push(finding),
                    Err(pause) => break pause,
                }
                bar.inc(1);
            };
            self.store.add_findings(&unsaved)?;
            if pause == RecvTimeoutError::Disconnected {
                return Ok(());
            }
        }
    }
}
