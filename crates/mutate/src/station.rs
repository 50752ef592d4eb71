//! A place where tests run, one run at a time: a sandbox, and in it the build with the mutants and perhaps a warm worker.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use glasstest_runner::background::Background;
use glasstest_runner::sandbox::Sandbox;

use crate::Job;
use crate::baseline::Baseline;
use crate::inventory::{Build, Candidate};
use crate::stage::Stage;
use crate::trial::{self, Ending, Rules, Runner, Trial};
use crate::worker::{Offer, Request, Round, Worker};

/// A mutant, with the position of its file.
pub type Subject<'j> = (usize, &'j Candidate);

pub struct Station<'j> {
    job: &'j Job<'j>,
    home: PathBuf,
    worker: Option<Worker>,
    switched: Option<Stage>,
    sandbox: Sandbox<'j>,
    /// The flags that runs have raised since this was last emptied.
    pub raised: Vec<u32>,
}

impl<'j> Station<'j> {
    pub fn open(job: &'j Job<'j>, number: usize) -> Result<Self> {
        let home = job.cache.folder().join("mutation").join(number.to_string());
        let sandbox = Sandbox::create(&job.contents, &home.join("copy"))?;
        Ok(Self { job, home, worker: None, switched: None, sandbox, raised: Vec::new() })
    }

    pub fn stage(&mut self, build: Build) -> Result<Stage> {
        self.sandbox.reset()?;
        Stage::set(self.job, &self.sandbox, &self.home, build)
    }

    /// Starts a worker if there is none. Gives what it offers, or None if the command has no worker.
    pub fn warm_up(&mut self) -> Result<Option<&Offer>> {
        if self.switched.is_none() {
            self.switched = Some(self.stage(Build::Switched)?);
        }
        if let (None, Some(stage)) = (&self.worker, &self.switched) {
            self.sandbox.reset()?;
            self.worker = Worker::start(self.job, stage)?;
            self.sandbox.settle();
        }
        Ok(self.worker.as_ref().map(|it| &it.offer))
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
        self.tidy().map(|()| trial)
    }

    /// Runs the whole command.
    pub fn run_cold(&mut self, subject: Option<Subject>, rules: Rules) -> Result<Trial> {
        if self.switched.is_none() {
            self.switched = Some(self.stage(Build::Switched)?);
        }
        let stage = self.switched.as_ref().context("the build is gone")?;
        switch_to(stage, subject)?;
        let trial =
            trial::watch(self.job, stage, Runner::Cold(&mut Background::start(&stage.launch, None)?), Some(rules))?;
        self.tidy().map(|()| trial)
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

    fn tidy(&mut self) -> Result<()> {
        self.raised.extend(self.switched.as_ref().map(Stage::raised_flags).transpose()?.unwrap_or_default());
        if self.worker.as_ref().is_some_and(|it| it.is_spent) || !self.sandbox.repair()? {
            self.stop_worker()?;
        }
        Ok(())
    }
}

fn switch_to(stage: &Stage, subject: Option<Subject>) -> Result<()> {
    stage.clear()?;
    subject.into_iter().try_for_each(|(file, it)| stage.write_flag(file, it.setting.flag, it.setting.value))
}
