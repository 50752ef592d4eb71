//! The first run in a sandbox, which makes the compiled languages' one build and records the tests.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use glasstest_model::{Launch, TestOutcome, TestProgram};
use glasstest_runner::background::Background;
use glasstest_runner::copy::paths::{as_in_project, change_paths};
use glasstest_runner::recording::Recording;
use glasstest_runner::sandbox::{Kept, Sandbox};
use roaring::RoaringBitmap;

use crate::Job;
use crate::inventory::Build;
use crate::stage::{Stage, Venue};
use crate::trial::{self, Ending, Runner, Trial};

const OUTPUT_LINES_SHOWN: usize = 30;

/// A command's run with no mutant on.
pub struct CleanRun {
    pub trial: Trial,
    pub status: i32,
    /// The end of what it printed.
    pub output: String,
    pub time: Duration,
}

pub struct FirstRun {
    pub stage: Stage,
    pub tests: CleanRun,
    pub recording: Recording,
    /// With the build.
    pub whole_time: Duration,
    pub raised_while_building: RoaringBitmap,
    /// Empty unless they have all the tests.
    pub programs: Vec<TestProgram>,
    /// Whether the build works only in this sandbox.
    pub is_bound: bool,
}

/// A build that other sandboxes can take over.
pub struct Legacy {
    pub root: PathBuf,
    pub kept: Kept,
    pub programs: Vec<TestProgram>,
}

impl CleanRun {
    pub fn of(job: &Job, stage: &Stage, launch: &Launch) -> Result<Self> {
        let (mut output, started) = (tempfile::tempfile()?, Instant::now());
        let trial = trial::watch(job, stage, Runner::Cold(&mut Background::start(launch, Some(&output))?), None)?;
        let status = if let Ending::Finished { status } = trial.ending { status } else { -1 };
        let output = as_in_project(&last_bytes(&mut output)?, &launch.folder, &job.project.root);
        let output = String::from_utf8_lossy(&output);
        let lines: Vec<_> = output.lines().collect();
        let output = lines[lines.len().saturating_sub(OUTPUT_LINES_SHOWN)..].join("\n");
        Ok(Self { trial, status, output, time: started.elapsed() })
    }
}

pub fn failure(what: &str, output: &str) -> String {
    format!("{what}, before any mutation, in a copy of the project that has no `.git`. It printed:\n{output}")
}

/// Takes away any earlier build, and readies the user's own for the copy.
pub fn start_afresh(job: &Job, sandbox: &mut Sandbox) -> Result<()> {
    sandbox.forget_build()?;
    for (language, _) in job.compiled() {
        sandbox.link_neighbours();
        job.rules_of(language)?.into_iter().try_for_each(|rules| sandbox.adapt(&*rules))?;
    }
    Ok(())
}

/// Runs the step that builds, if there is one, and keeps all that it makes.
pub fn build(job: &Job, stage: &Stage, sandbox: &mut Sandbox) -> Result<()> {
    if let Some(launch) = &stage.building {
        let run = CleanRun::of(job, stage, launch)?;
        if run.status != 0 {
            bail!("{}", failure(&format!("the build fails, with status {}", run.status), &run.output));
        }
    }
    if stage.building.is_some() || job.has_compiled() { sandbox.keep(|_| true) } else { Ok(()) }
}

pub fn first_run(job: &Job, sandbox: &mut Sandbox, home: &Path, builder: &str) -> Result<FirstRun> {
    let started = Instant::now();
    start_afresh(job, sandbox)?;
    let stage = Stage::set(job, Venue { sandbox, home, builder, is_built: false, planted: None }, Build::Recording)?;
    let built = build(job, &stage, sandbox);
    job.add_strays(stage.strays());
    let mut raised_while_building = Recording::read(stage.folder.path())?.all_flags();
    if job.given.build.is_none() && stage.building.is_some() && !raised_while_building.is_empty() {
        job.wrong_guess.set(()).ok();
        return first_run(job, sandbox, home, builder);
    }
    built?;
    let tests = CleanRun::of(job, &stage, &stage.launch);
    job.add_strays(stage.strays());

    let (tests, mut programs, mut is_bound) = (tests?, Vec::new(), false);
    for (language, _) in job.compiled() {
        let session = stage.session(language)?;
        language.finish(&session)?;
        let built = language.built(&session)?;
        programs.extend(built.programs.into_iter().map(|it| without_common_variables(it, &stage.launch)));
        raised_while_building.extend(built.raised_while_building);
        is_bound |= built.is_bound;
    }
    if job.has_compiled() {
        let (root, is_source) = (sandbox.root().to_path_buf(), |it: &Path| job.inventory.find(&it.to_string_lossy()));
        sandbox.keep(|path| is_source(path).is_some() || job.compiled().any(|it| (it.1.is_product)(&root, path)))?;
    }
    let recording = Recording::read(stage.folder.path())?;
    let offered: BTreeSet<_> = programs.iter().flat_map(|it| &it.tests).map(|it| &it.0).collect();
    if recording.tests.iter().any(|(name, it)| it.0 != TestOutcome::Skipped && !offered.contains(name)) {
        programs.clear();
    }
    Ok(FirstRun { stage, tests, recording, whole_time: started.elapsed(), raised_while_building, programs, is_bound })
}

/// The build has shown that the inventory read some source wrongly, and must be taken again.
#[derive(Debug)]
pub struct Misread;

impl std::fmt::Display for Misread {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("the build compiles the source with other flags than it was read with")
    }
}

/// Lets the languages learn from the first run. It may fail with [`Misread`].
pub fn learn(job: &Job, stage: &Stage) -> Result<()> {
    for (language, _) in job.compiled().filter(|_| job.learns) {
        ensure!(!language.learn_from_build(&stage.session(language)?)?, Misread);
    }
    Ok(())
}

/// Leaves the variables that the build tool set. Each stage has the rest, with its own values.
fn without_common_variables(mut program: TestProgram, common: &Launch) -> TestProgram {
    let is_own = |name: &OsString, value: &mut OsString| {
        name.to_str()
            .is_some_and(|name| !name.starts_with("GLASSTEST_") && common.variable(name).as_ref() != Some(value))
    };
    program.launch.environment.retain(is_own);
    program
}

impl Legacy {
    /// Its programs, to be run in another sandbox.
    pub fn programs_in(&self, root: &Path) -> Vec<TestProgram> {
        let (from, to) = (self.root.as_os_str().as_bytes(), root.as_os_str().as_bytes());
        let relocate = |text: &OsStr| {
            OsString::from_vec(change_paths(text.as_bytes(), |it| {
                it.starts_with(from).then(|| (from.len(), to.to_vec()))
            }))
        };
        let moved = |program: &TestProgram| {
            let Launch { command, folder, environment } = &program.launch;
            let launch = Launch {
                command: command.iter().map(|it| relocate(it)).collect(),
                folder: relocate(folder.as_os_str()).into(),
                environment: environment.iter().map(|(name, value)| (name.clone(), relocate(value))).collect(),
            };
            TestProgram { launch, ..program.clone() }
        };
        self.programs.iter().map(moved).collect()
    }
}

fn last_bytes(file: &mut File) -> Result<Vec<u8>> {
    let (mut bytes, length) = (Vec::new(), file.metadata()?.len());
    file.seek(std::io::SeekFrom::Start(length.saturating_sub(8 << 10)))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
