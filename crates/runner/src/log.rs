//! Reads a lane's log, after a run or while it is being written.

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glasstest_model::TestOutcome;
use roaring::RoaringBitmap;

use crate::lane::{self, outcome, tag};

const HEADER_BYTES: usize = 5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// Of loops.
    pub rounds: u64,
    pub time: Duration,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.rounds = self.rounds.saturating_add(other.rounds);
        self.time = self.time.saturating_add(other.time);
    }
}

/// Flags, counts and work are those of the tests that are [running](Log::running).
pub enum Record {
    Flags(RoaringBitmap),
    /// A flag, and the counts that a call ended with.
    Counts(u32, Vec<u32>),
    Work(Work),
    /// The group of tests that is loaded and run from here on, if any.
    Entered(Option<String>),
    Began,
    Ended(String, TestOutcome),
}

pub struct Log {
    path: PathBuf,
    /// None until there is one.
    file: Option<BufReader<File>>,
    /// As much of the next record as has been read.
    next: Vec<u8>,
    running: Vec<String>,
    last_time: Option<u64>,
}

impl Log {
    pub fn of_lane(lane: &Path) -> Self {
        let path = lane.with_extension(lane::LOG_EXTENSION);
        Self { path, file: None, next: Vec::new(), running: Vec::new(), last_time: None }
    }

    pub fn running(&self) -> &[String] {
        &self.running
    }

    /// None at the end so far. The flags of a record that a kill cut short are still raised.
    pub fn next_record(&mut self) -> Option<Record> {
        self.read_up_to(HEADER_BYTES)?;
        self.read_up_to(HEADER_BYTES + u32::from_le_bytes(*self.next[1..].first_chunk()?) as usize)?;
        let record = std::mem::take(&mut self.next);
        let text = |name| String::from_utf8_lossy(name).into_owned();
        match (record[0], &record[HEADER_BYTES..]) {
            (tag::FLAGS, flags) => {
                Some(Record::Flags(flags.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect()))
            }
            (tag::COUNTS, numbers) => {
                let mut numbers = numbers.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
                Some(Record::Counts(numbers.next()?, numbers.collect()))
            }
            (tag::WORK, work) => {
                let (rounds, now) = (u64::from_le_bytes(*work.first_chunk()?), u64::from_le_bytes(*work.last_chunk()?));
                let time = Duration::from_micros(now.saturating_sub(self.last_time.replace(now).unwrap_or(now)));
                Some(Record::Work(Work { rounds, time }))
            }
            (tag::GROUP, name) => Some(Record::Entered((!name.is_empty()).then(|| text(name)))),
            (tag::BEGIN, name) => {
                self.running.push(text(name));
                Some(Record::Began)
            }
            (tag::END, [code, name @ ..]) => {
                let name = text(name);
                if let Some(position) = self.running.iter().position(|it| *it == name) {
                    self.running.swap_remove(position);
                }
                Some(Record::Ended(name, outcome_of(*code)))
            }
            _ => self.next_record(),
        }
    }

    fn read_up_to(&mut self, length: usize) -> Option<()> {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok().map(BufReader::new);
        }
        let missing = length.saturating_sub(self.next.len()) as u64;
        self.file.as_mut()?.take(missing).read_to_end(&mut self.next).ok()?;
        (self.next.len() >= length).then_some(())
    }
}

fn outcome_of(code: u8) -> TestOutcome {
    match code {
        outcome::PASSED => TestOutcome::Passed,
        outcome::FAILED => TestOutcome::Failed,
        outcome::SKIPPED => TestOutcome::Skipped,
        _ => TestOutcome::Unknown,
    }
}
