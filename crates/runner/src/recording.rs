//! Reads back what the lanes of a run recorded.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::TestOutcome;
use roaring::RoaringBitmap;

use crate::lane::{self, outcome, tag};

/// Flags are numbered as in the lanes.
#[derive(Debug, Default)]
pub struct Recording {
    /// By name. A test that ran several times has all that it raised, and its worst outcome.
    pub tests: BTreeMap<String, (TestOutcome, RoaringBitmap)>,
    /// Raised while no test was running: by imports, set-up, or a command that is no test runner.
    pub outside_tests: RoaringBitmap,
}

impl Recording {
    pub fn read(run_folder: &Path) -> Result<Self> {
        let mut recording = Self::default();
        let extent = fs::metadata(run_folder.join(lane::EXTENT_FILE))?.len();
        for path in files_ending_in(run_folder, lane::FLAGS_EXTENSION)? {
            recording.read_lane(&path, extent).with_context(|| format!("can't read {}", path.display()))?;
        }
        Ok(recording)
    }

    fn read_lane(&mut self, path: &Path, extent: u64) -> std::io::Result<()> {
        let mut running: Vec<String> = Vec::new();
        let mut payload = Vec::new();
        let mut log = File::open(path.with_extension(lane::LOG_EXTENSION)).ok().map(BufReader::new);
        while let Some(tag) = log.as_mut().and_then(|log| next_record(log, &mut payload)) {
            match (tag, payload.as_slice()) {
                (tag::FLAGS, flags) => {
                    self.credit(&running, flags.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)))
                }
                (tag::BEGIN, name) => running.push(String::from_utf8_lossy(name).into_owned()),
                (tag::END, [outcome, name @ ..]) => {
                    let name = String::from_utf8_lossy(name).into_owned();
                    if let Some(position) = running.iter().position(|it| *it == name) {
                        running.swap_remove(position);
                    }
                    self.conclude(name, *outcome);
                }
                _ => {}
            }
        }
        payload.clear();
        File::open(path)?.take(extent).read_to_end(&mut payload)?;
        self.credit(&running, raised_in(&payload));
        running.into_iter().for_each(|name| self.conclude(name, outcome::UNKNOWN));
        Ok(())
    }

    fn credit(&mut self, running: &[String], flags: impl Iterator<Item = u32>) {
        let flags: RoaringBitmap = flags.collect();
        if running.is_empty() {
            self.outside_tests |= &flags;
        }
        for name in running {
            self.tests.entry(name.clone()).or_default().1 |= &flags;
        }
    }

    fn conclude(&mut self, name: String, code: u8) {
        let outcome = match code {
            outcome::PASSED => TestOutcome::Passed,
            outcome::FAILED => TestOutcome::Failed,
            outcome::SKIPPED => TestOutcome::Skipped,
            _ => TestOutcome::Unknown,
        };
        let worst = &mut self.tests.entry(name).or_default().0;
        *worst = outcome.max(*worst);
    }
}

/// Credits all that a finished lane raised to one test, for runners whose tests are whole processes.
pub fn credit_lane(path: &Path, name: &str, outcome: u8) -> std::io::Result<()> {
    let begin = [&[tag::BEGIN][..], &(name.len() as u32).to_le_bytes(), name.as_bytes()].concat();
    fs::write(path.with_extension(lane::LOG_EXTENSION), begin)?;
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

/// None at the end of the log, and at a record that a kill cut short, whose flags are still raised.
fn next_record(log: &mut impl Read, payload: &mut Vec<u8>) -> Option<u8> {
    let mut header = [0; 5];
    log.read_exact(&mut header).ok()?;
    let [tag, length @ ..] = header;
    let length = u64::from(u32::from_le_bytes(length));
    payload.clear();
    (log.take(length).read_to_end(payload).ok()? as u64 == length).then_some(tag)
}

fn raised_in(flags: &[u8]) -> impl Iterator<Item = u32> {
    const QUIET: [u8; 256] = [0; 256];
    let busy = flags.chunks(QUIET.len()).enumerate().filter(|(_, chunk)| *chunk != QUIET);
    busy.flat_map(|(index, chunk)| {
        let raised = chunk.iter().enumerate().filter(|it| *it.1 != 0);
        raised.map(move |(offset, _)| (index * QUIET.len() + offset) as u32)
    })
}

fn files_ending_in(folder: &Path, extension: &str) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    Ok(paths)
}
