//! A place where tests run, one run at a time: a sandbox, and in it the build with the mutants and perhaps a warm worker.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glasstest_model::TestProgram;
use glasstest_runner::background::Background;
use glasstest_runner::sandbox::Sandbox;

use crate::baseline::Baseline;
use crate::building::{self, FirstRun, Legacy};
use crate::inventory::{Build, Candidate};
use crate::own_build::Yard;
use crate::stage::{Stage, Venue};
use crate::trial::{self, Ending, Rules, Runner, Trial};
use crate::worker::{Offer, Request, Round, Worker};
use crate::{Job, serving};

/// The name of the station that makes the clean run.
const FIRST: &str = "0";
/// What a runaway leaves among the temporary files is removed if it is larger.
const LARGEST_LEFTOVER: u64 = 16 << 20;

/// A mutant, with the position of its file.
pub type Subject<'j> = (usize, &'j Candidate);

pub struct Station<'j> {
    job: &'j Job<'j>,
    name: String,
    worker: Option<Worker>,
    switched: Option<Stage>,
    sandbox: Sandbox<'j>,
    /// The station whose build of the compiled languages it runs. None until it has one.
    builder: Option<String>,
    pub programs: Vec<TestProgram>,
    yard: Option<Yard<'j>>,
    /// The flags that runs have raised since this was last emptied.
    pub raised: Vec<u32>,
    /// Whether the latest run may have written in the copy.
    pub was_written: bool,
}

impl<'j> Station<'j> {
    pub fn open(job: &'j Job<'j>, number: usize) -> Result<Self> {
        let name = number.to_string();
        let sandbox = Sandbox::create(&job.contents, &job.home(&name).join("copy"))?;
        if job.given.words().iter().any(|it| it.to_string_lossy().contains("../")) {
            sandbox.link_neighbours();
        }
        let (worker, switched, builder, programs, yard, raised, was_written) = Default::default();
        Ok(Self { job, name, worker, switched, sandbox, builder, programs, yard, raised, was_written })
    }

    /// Builds, and runs the command as it is on the recording build.
    pub fn make_first_run(&mut self) -> Result<FirstRun> {
        let run = building::first_run(self.job, &mut self.sandbox, &self.job.home(&self.name), &self.name)?;
        (self.builder, self.programs) = (Some(self.name.clone()), run.programs.clone());
        if self.name == FIRST && !run.is_bound {
            let (root, kept) = (self.sandbox.root().into(), self.sandbox.kept());
            self.job.legacy.set(Legacy { root, kept, programs: run.programs.clone() }).ok();
        }
        Ok(run)
    }

    /// Takes over the first station's build, or else makes its own.
    fn get_build(&mut self) -> Result<()> {
        if let Some(legacy) = self.job.legacy.get() {
            self.sandbox.link_neighbours();
            (self.builder, self.programs) = (Some(FIRST.into()), legacy.programs_in(self.sandbox.root()));
            return self.sandbox.inherit(legacy.kept.clone());
        }
        let run = self.make_first_run()?;
        if run.tests.status != 0 && run.recording.all_flags().is_empty() {
            bail!("{}", building::failure("the command fails in a second copy; try `--jobs 1`", &run.tests.output));
        }
        Ok(())
    }

    pub fn stage(&mut self, build: Build) -> Result<Stage> {
        let job = self.job;
        match (job.has_compiled(), &self.builder) {
            (true, None) => self.get_build()?,
            (true, Some(_)) => {}
            (false, _) => self.sandbox.forget_build()?,
        }
        self.sandbox.reset()?;
        let (sandbox, home, builder) =
            (&self.sandbox, &job.home(&self.name), self.builder.as_ref().unwrap_or(&self.name));
        let stage = Stage::set(job, Venue { sandbox, home, builder, is_built: true, planted: None }, build)?;
        // What is made of interpreted source differs between its two builds.
        if job.has_interpreted() && job.given.build.is_some() {
            building::build(job, &stage, &mut self.sandbox)?;
        }
        Ok(stage)
    }

    /// None if the command has no worker.
    pub fn start_worker(&self, stage: &Stage) -> Result<Option<Worker>> {
        match self.programs.as_slice() {
            [] if !self.job.has_interpreted() => Ok(None),
            [] => Worker::start(self.job, stage, stage.launch.clone()),
            programs => Worker::start(self.job, stage, serving::launch(stage, programs)?),
        }
    }

    /// Starts a worker if there is none. Gives what it offers, or None if the command has no worker.
    pub fn warm_up(&mut self) -> Result<Option<&Offer>> {
        self.set_switched()?;
        if let (None, Some(stage)) = (&self.worker, &self.switched) {
            self.sandbox.reset()?;
            self.worker = self.start_worker(stage)?;
            self.sandbox.settle();
        }
        Ok(self.worker.as_ref().map(|it| &it.offer))
    }

    /// Sets the stage in any case.
    pub fn warm_up_if(&mut self, is_wanted: bool) -> Result<Option<&Offer>> {
        if is_wanted { self.warm_up() } else { self.set_switched().map(|()| None) }
    }

    fn set_switched(&mut self) -> Result<()> {
        if self.switched.is_none() {
            self.switched = Some(self.stage(Build::Switched)?);
        }
        Ok(())
    }

    /// Runs some tests in the worker.
    pub fn run_warm(&mut self, subject: Option<Subject>, round: Round, rules: Rules) -> Result<Trial> {
        self.warm_up()?;
        let (stage, worker) =
            self.switched.as_ref().zip(self.worker.as_mut()).context("the test runner no longer starts")?;
        switch_to(stage, subject)?;
        let (baseline, whole) = (rules.baseline, round.part.filter(|it| it.is_whole));
        let is_left_out = |name: &str| round.tests.binary_search(&name).is_err();
        worker.ask(&Request {
            group: round.part.map(|it| baseline.groups[it.group].name.as_str()),
            tests: whole.is_none().then_some(round.tests),
            without: &whole.map_or(Vec::new(), |part| baseline.members(part.group, |it| is_left_out(&it.name))),
            bail: rules.bails,
            apart: false,
            reload: round.reload,
            finish: round.finish,
        })?;
        let trial = trial::watch(self.job, stage, Runner::Warm(worker), Some(rules))?;
        self.tidy(trial)
    }

    /// Runs the whole command.
    pub fn run_cold(&mut self, subject: Option<Subject>, rules: Rules) -> Result<Trial> {
        self.set_switched()?;
        let stage = self.switched.as_ref().context("the build is gone")?;
        switch_to(stage, subject)?;
        let trial =
            trial::watch(self.job, stage, Runner::Cold(&mut Background::start(&stage.launch, None)?), Some(rules))?;
        self.tidy(trial)
    }

    /// Runs the whole command on a build of the mutant's own. None if there can be none.
    pub fn run_own_build(&mut self, subject: Subject, rules: Rules) -> Result<Option<Trial>> {
        let yard = self.yard.take().map_or_else(|| Yard::open(self.job, &self.name), Ok)?;
        let (trial, raised) = self.yard.insert(yard).try_out(subject, rules)?.unzip();
        self.raised.extend(raised.into_iter().flatten());
        Ok(trial)
    }

    /// Lets the command go on past its runner, which has run no test and so made none of their outputs. Gives whether what
    /// follows needs those, or runs tests of its own.
    pub fn command_has_sequel(&mut self, baseline: &Baseline) -> Result<bool> {
        let Some((stage, worker)) = self.switched.as_ref().zip(self.worker.as_mut()) else { return Ok(true) };
        if worker.offer.runner == worker.process.id() {
            return Ok(false);
        }
        self.sandbox.withhold(&baseline.outputs);
        worker.dismiss();
        let rules = Rules::for_rehearsing(baseline);
        let trial = trial::watch(self.job, stage, Runner::Cold(&mut worker.process), Some(rules))?;
        self.stop_worker()?;
        Ok(trial.ending != Ending::Finished { status: 0 } || !trial.outcomes.is_empty())
    }

    /// What commands have made or changed in the copy.
    pub fn outputs(&self) -> BTreeSet<PathBuf> {
        self.sandbox.changes()
    }

    pub fn stop_worker(&mut self) -> Result<()> {
        self.worker = None;
        self.sandbox.reset()
    }

    fn tidy(&mut self, trial: Trial) -> Result<Trial> {
        self.raised.extend(self.switched.as_ref().map(Stage::raised_flags).transpose()?.unwrap_or_default());
        self.was_written = self.sandbox.was_touched();
        if self.worker.as_ref().is_some_and(|it| it.is_spent) || !self.sandbox.repair()? {
            self.stop_worker()?;
        }
        if trial.ending == Ending::OverBudget {
            remove_large_files(&self.job.temporary_folder(&self.job.home(&self.name))?);
        }
        Ok(trial)
    }
}

fn remove_large_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(it) if it.is_dir() => remove_large_files(&entry.path()),
            Ok(it) if it.len() > LARGEST_LEFTOVER => drop(fs::remove_file(entry.path())),
            _ => {}
        }
    }
}

fn switch_to(stage: &Stage, subject: Option<Subject>) -> Result<()> {
    stage.clear()?;
    subject.into_iter().try_for_each(|(file, it)| stage.write_flag(file, it.setting.flag, it.setting.value))
}
