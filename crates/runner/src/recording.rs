//! Reads back what the lanes of a run recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::TestOutcome;
use roaring::RoaringBitmap;

use crate::lane::{self, tag};
use crate::log::{Log, Record, Work};

/// Flags are numbered as in the lanes.
#[derive(Debug, Default)]
pub struct Recording {
    /// By name. A test that ran several times has all that it raised, and its worst outcome.
    pub tests: BTreeMap<String, (TestOutcome, RoaringBitmap)>,
    /// Raised while no test was running: by imports, set-up, or a command that is no test runner.
    pub outside_tests: RoaringBitmap,
    /// What calls ended with, by the flag that came with it and the test, if one was running.
    pub counts: BTreeMap<(u32, Option<String>), BTreeSet<Vec<u32>>>,
    /// By test. Only builds for mutation record work.
    pub work: BTreeMap<String, Work>,
    pub work_outside_tests: Work,
    /// By name. Only builds for mutation record groups, and only some runners have them.
    pub groups: BTreeMap<String, GroupRecording>,
    /// The part of `outside_tests` that is in no group either.
    pub outside_groups: RoaringBitmap,
    /// The part of `outside_tests` that was raised in lanes where no test ran.
    pub outside_runners: RoaringBitmap,
    /// Whether a test ran source in more than one lane, as it does under a command that tries several settings.
    pub has_repeats: bool,
}

/// Of tests that a runner loads together.
#[derive(Debug, Default)]
pub struct GroupRecording {
    /// How often each of its tests ran.
    pub runs: BTreeMap<String, u32>,
    pub outside_tests: RoaringBitmap,
    pub work_outside_tests: Work,
}

impl Recording {
    pub fn read(run_folder: &Path) -> Result<Self> {
        crate::disk::ensure_room(run_folder)?;
        let mut recording = Self::default();
        let extent = fs::metadata(run_folder.join(lane::EXTENT_FILE))?.len();
        for path in files_ending_in(run_folder, lane::FLAGS_EXTENSION)? {
            recording.read_lane(&path, extent).with_context(|| format!("can't read {}", path.display()))?;
        }
        Ok(recording)
    }

    pub fn all_flags(&self) -> RoaringBitmap {
        self.tests.values().fold(self.outside_tests.clone(), |all, it| all | &it.1)
    }

    fn read_lane(&mut self, path: &Path, extent: u64) -> std::io::Result<()> {
        let (mut log, mut group, mut has_tests) = (Log::of_lane(path), None, false);
        let mut ran_source = BTreeSet::new();
        while let Some(record) = log.next_record() {
            match record {
                Record::Flags(flags) => {
                    for name in log.running().iter().filter(|it| !flags.is_empty() && ran_source.insert((*it).clone()))
                    {
                        self.has_repeats |= self.tests.get(name).is_some_and(|it| !it.1.is_empty());
                    }
                    self.credit(log.running(), &group, flags);
                }
                Record::Work(work) if log.running().is_empty() => {
                    self.work_outside_tests += work;
                    self.group(&group).into_iter().for_each(|it| it.work_outside_tests += work);
                }
                Record::Counts(flag, counts) => {
                    for test in log.running().iter().cloned().map(Some).chain(log.running().is_empty().then_some(None))
                    {
                        self.counts.entry((flag, test)).or_default().insert(counts.clone());
                    }
                }
                Record::Work(work) => {
                    log.running().iter().for_each(|it| *self.work.entry(it.clone()).or_default() += work)
                }
                Record::Began => has_tests = true,
                Record::Entered(name) => group = name,
                Record::Ended(name, outcome) => {
                    if let Some(group) = self.group(&group) {
                        *group.runs.entry(name.clone()).or_default() += u32::from(outcome != TestOutcome::Skipped);
                    }
                    self.conclude(name, outcome);
                }
            }
        }
        let mut flags = Vec::new();
        File::open(path)?.take(extent).read_to_end(&mut flags)?;
        if let Some(rounds) = flags.first_chunk_mut().filter(|_| path.with_file_name(lane::MUTATION_FILE).exists()) {
            self.work_outside_tests += Work { rounds: u64::from_le_bytes(std::mem::take(rounds)), ..Work::default() };
        }
        self.outside_runners.extend(raised_in(&flags).filter(|_| !has_tests));
        self.credit(log.running(), &group, raised_in(&flags).collect());
        log.running().iter().for_each(|name| self.conclude(name.clone(), TestOutcome::Unknown));
        Ok(())
    }

    fn group(&mut self, name: &Option<String>) -> Option<&mut GroupRecording> {
        name.clone().map(|name| self.groups.entry(name).or_default())
    }

    fn credit(&mut self, running: &[String], group: &Option<String>, flags: RoaringBitmap) {
        if running.is_empty() {
            self.outside_tests |= &flags;
            match self.group(group) {
                Some(group) => group.outside_tests |= &flags,
                None => self.outside_groups |= &flags,
            }
        }
        for name in running {
            self.tests.entry(name.clone()).or_default().1 |= &flags;
        }
    }

    fn conclude(&mut self, name: String, outcome: TestOutcome) {
        let worst = &mut self.tests.entry(name).or_default().0;
        *worst = outcome.max(*worst);
    }
}

/// Credits all that a finished lane raised to one test, for runners whose tests are whole processes.
pub fn credit_lane(path: &Path, name: &str, outcome: u8) -> std::io::Result<()> {
    let (log, mut records) = (path.with_extension(lane::LOG_EXTENSION), Vec::new());
    lane::add_record(&mut records, tag::BEGIN, &[name.as_bytes()]);
    records.extend(fs::read(&log).unwrap_or_default());
    fs::write(log, records)?;
    lane::Lane::open(path.into())?.end_test(name.as_bytes(), outcome)
}

/// Each process's trace, as call numbers and flags.
pub fn traces(run_folder: &Path) -> Result<impl Iterator<Item = impl Iterator<Item = (u32, u32)>>> {
    let files =
        files_ending_in(run_folder, lane::TRACE_EXTENSION)?.into_iter().filter_map(|path| File::open(path).ok());
    Ok(files.map(BufReader::new).map(|mut trace| {
        std::iter::from_fn(move || {
            let mut entry = [[0; 4]; 2];
            trace.read_exact(entry.as_flattened_mut()).ok()?;
            Some((u32::from_le_bytes(entry[0]), u32::from_le_bytes(entry[1])))
        })
    }))
}

pub fn raised_in(flags: &[u8]) -> impl Iterator<Item = u32> {
    const QUIET: [u8; 256] = [0; 256];
    let busy = flags.chunks(QUIET.len()).enumerate().filter(|(_, chunk)| *chunk != QUIET);
    busy.flat_map(|(index, chunk)| {
        let raised = chunk.iter().enumerate().filter(|it| *it.1 != 0);
        raised.map(move |(offset, _)| (index * QUIET.len() + offset) as u32)
    })
}

pub(crate) fn files_ending_in(folder: &Path, extension: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths)
}
