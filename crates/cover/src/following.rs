//! A run that is followed step by step, for a dynamic slice. It stores nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use glasstest_model::TestOutcome;
use glasstest_project::{Project, Sources};
use glasstest_runner::cache::ProjectCache;
use glasstest_runner::lane::journal::{TEST_BEGAN, TEST_CUT_SHORT, TEST_ENDED};
use glasstest_runner::recording::Recording;
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::{journal, process};
use glasstest_slice::{Event, Landmark, Replay, Strand};

use crate::progress::Progress;
use crate::session::{Method, Setup};
use crate::unit_cache;

/// How much of a command's hidden output is kept, to show when it did nothing of use.
const OUTPUT_LINES: usize = 15;

pub struct Following {
    pub sources: Sources,
    pub command: Vec<OsString>,
    /// Only tests whose names contain one of these are followed. With none, all are.
    pub tests: Vec<String>,
    pub most_steps_of_a_test: u32,
    /// Whether what the command prints goes to standard error. Otherwise it is hidden.
    pub shows_output: bool,
    pub show_progress: bool,
}

pub struct Followed {
    folder: RunFolder,
    cache: ProjectCache,
    /// Every test that ran, followed or not.
    pub tests: Vec<(String, TestOutcome)>,
    pub status: i32,
    /// The end of the hidden output.
    pub output: String,
    pub warnings: Vec<String>,
}

pub fn follow(project: &Project, request: Following) -> Result<Followed> {
    let cache = ProjectCache::open(&project.root)?;
    let folder = RunFolder::create(&cache)?;
    let unwritable = || format!("can't write in {}", folder.path().display());
    journal::create(folder.path(), &request.tests, request.most_steps_of_a_test).with_context(unwritable)?;
    let (log_path, progress) = (folder.path().join("output"), Progress::new(request.show_progress));
    let log = File::create(&log_path).with_context(unwritable)?;
    let streams: [Stdio; 2] = match request.shows_output {
        true => [std::io::stderr().into(), std::io::stderr().into()],
        false => [log.try_clone()?.into(), log.into()],
    };
    let mut setup = Setup::new(project, cache.folder(), Default::default(), Method::Journal, request.sources)?;
    let [output, errors] = streams;
    let run = |launch: &_| process::run_redirected(launch, |it| _ = it.stdout(output).stderr(errors));
    let ending = crate::execute(project, &cache, &folder, &mut setup, &request.command, &progress, run)?;
    if ending.interrupted {
        bail!("the command was interrupted");
    }
    let tests = Recording::read(folder.path())?.tests.into_iter().map(|(name, test)| (name, test.0)).collect();
    let output = String::from_utf8_lossy(&std::fs::read(log_path)?).into_owned();
    let output =
        output.lines().skip(output.lines().count().saturating_sub(OUTPUT_LINES)).collect::<Vec<_>>().join("\n");
    Ok(Followed { warnings: folder.notes().warnings, folder, cache, tests, status: ending.status, output })
}

impl Followed {
    /// Tells `replay` what happened. It knows a test by its position in `tests`. Says whether that was all of the run.
    pub fn replay(&self, replay: &mut Replay, tests: &[&str]) -> Result<bool> {
        let mut landmarks = BTreeMap::new();
        for (key, placement) in self.folder.units()?.into_iter().filter(|it| it.1.length > 0) {
            let (path, own): (String, Vec<Landmark>) = unit_cache::load_script(self.cache.folder(), key)?;
            landmarks.insert(placement.base, replay.locate(&path, &own));
        }
        let tests: BTreeMap<u32, usize> =
            tests.iter().enumerate().map(|it| (journal::hash(it.1.as_bytes()), it.0)).collect();
        let is_whole = journal::read(self.folder.path(), |[process, thread, call, flag]| {
            let event = match call {
                TEST_BEGAN => Some(Event::TestBegan { id: flag, wanted: tests.get(&flag).copied() }),
                TEST_ENDED => Some(Event::TestEnded { id: flag }),
                TEST_CUT_SHORT => Some(Event::CutShort),
                _ => landmarks
                    .range(..=flag)
                    .next_back()
                    .and_then(|(base, all)| Some(Event::Reached { call, spot: (*all.get((flag - base) as usize)?)? })),
            };
            event.into_iter().for_each(|it| replay.take(Strand { process, thread }, it));
        });
        is_whole.context("can't read the run's journal")
    }
}
