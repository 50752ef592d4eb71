//! How a process under test records. Each runtime's native part includes this file; it depends on nothing but `std`.
//!
//! A *lane* is a memory-mapped file of flags with a log beside it. A process writes to the lane that it inherits, so
//! subprocesses, threads and workers share their test's. A process that runs tests takes a lane of its own, and at each
//! test boundary moves the raised flags to the log. Flags still raised at the end belong to the tests that were running.
//! docs/architecture.md gives the files' formats.

#![allow(dead_code)] // No one runtime uses all of it.

#[path = "counts.rs"]
pub mod counts;
#[path = "journal.rs"]
pub mod journal;

use std::ffi::c_void;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::io::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Holds the path of the lane's flags. The folder that they are in is the run's.
pub const LANE_VARIABLE: &str = "GLASSTEST_LANE";
/// Under `mutate`, these hold the paths of the project and of the copy that the command runs in.
pub const ORIGINAL_VARIABLE: &str = "GLASSTEST_ORIGINAL";
pub const COPY_VARIABLE: &str = "GLASSTEST_COPY";
/// Holds the path of a socket, if a test runner is to connect to it and serve as a warm worker.
pub const WORKER_VARIABLE: &str = "GLASSTEST_WORKER";
/// Set for a test program that glasstest has started itself. It keeps to the lane that it inherits. With the value
/// [`LISTED`], it reads which tests to run from its input.
pub const SERVED_VARIABLE: &str = "GLASSTEST_SERVED";
pub const LISTED: &str = "listed";
/// The size of each lane's file, which is sparse: the most flags that a run can have.
pub const CAPACITY: usize = 1 << 26;
pub const FLAGS_EXTENSION: &str = "flags";
pub const LOG_EXTENSION: &str = "log";
pub const TRACE_EXTENSION: &str = "trace";
/// Lists each unit as `KEY BASE LENGTH`.
pub const UNITS_FILE: &str = "units";
/// Its size is the number of flags in use.
pub const EXTENT_FILE: &str = "extent";
/// Lists `skip PATH LINE KIND REASON` and `warn MESSAGE`, with tabs between the fields.
pub const NOTES_FILE: &str = "notes";

/// Present in a run of a build for mutation, whose lanes begin with an eight-byte count of the rounds of loops.
pub const MUTATION_FILE: &str = "mutation";
/// In such a lane, the flag that asks a resident test program to break out of its loops.
pub const STOP_FLAG: usize = 8;
/// The length of its first unit, which holds those two and has the key 0.
pub const RESERVED: usize = 16;
/// Present when flags are mutants' switches. Every process then stays in the one lane, and no flag is lowered.
pub const SWITCHED_FILE: &str = "switched";
/// Present when tests' names differ from one process to the next. All cases of a parametrised test then take one name.
pub const UNSTABLE_NAMES_FILE: &str = "unstable-names";

/// A log record is one of these tags, the length of its payload as four bytes, little-endian, and the payload.
pub mod tag {
    /// A test began. The payload is its name.
    pub const BEGIN: u8 = b'B';
    /// A test ended. The payload is its outcome, then its name.
    pub const END: u8 = b'E';
    /// What follows is for a group of tests that are loaded together. The payload is its name, or empty at its end.
    pub const GROUP: u8 = b'G';
    /// Flags raised since the last record, as four bytes each.
    pub const FLAGS: u8 = b'F';
    /// A call ended. The payload is a flag and the call's counts, as four bytes each.
    pub const COUNTS: u8 = b'C';
    /// The rounds since the last record, then the time in microseconds, as eight bytes each.
    pub const WORK: u8 = b'W';
}

pub mod outcome {
    pub const PASSED: u8 = b'P';
    pub const FAILED: u8 = b'F';
    pub const SKIPPED: u8 = b'S';
    pub const UNKNOWN: u8 = b'?';
}

const READ_WRITE: i32 = 0x3;
const MAP_SHARED: i32 = 0x1;
const MAP_FIXED: i32 = 0x10;

unsafe extern "C" {
    fn mmap(address: *mut c_void, length: usize, protection: i32, flags: i32, file: i32, offset: i64) -> *mut c_void;
    fn memcmp(left: *const c_void, right: *const c_void, length: usize) -> i32;
}

/// Its mapping lasts as long as the process, because probes keep pointers into it. It keeps no file open.
pub struct Lane {
    path: PathBuf,
    flags: *mut u8,
    counts_rounds: bool,
    is_switched: bool,
    is_served: bool,
}

// SAFETY: the mapping is never removed, and `Lane` itself only touches it through atomics.
unsafe impl Send for Lane {}
unsafe impl Sync for Lane {}

impl Lane {
    /// The lane named in the environment. Fails outside a run, and then probes must write to memory of their own.
    pub fn inherited() -> io::Result<Lane> {
        Self::open(std::env::var_os(LANE_VARIABLE).ok_or(io::ErrorKind::NotFound)?.into())
    }

    pub fn open(path: PathBuf) -> io::Result<Lane> {
        let flags = map(&OpenOptions::new().read(true).write(true).open(&path)?, std::ptr::null_mut())?;
        let counts_rounds = path.with_file_name(MUTATION_FILE).exists();
        let is_switched = counts_rounds && path.with_file_name(SWITCHED_FILE).exists();
        let is_served = counts_rounds && std::env::var_os(SERVED_VARIABLE).is_some();
        Ok(Lane { path, flags, counts_rounds, is_switched, is_served })
    }

    pub fn is_for_mutation(&self) -> bool {
        self.counts_rounds
    }

    /// Whether every process and thread must keep to this lane.
    pub fn is_sole(&self) -> bool {
        self.is_switched || self.is_served
    }

    /// A new lane in the same run, mapped apart from this one: for a thread that runs tests of its own.
    pub fn sibling(&self) -> io::Result<Lane> {
        let (path, file) = create_lane(self.run_folder())?;
        Ok(Lane { path, flags: map(&file, std::ptr::null_mut())?, ..*self })
    }

    /// Moves to a new lane at the same address, so that loaded probes follow. Do this before a process's first test, and
    /// then set [`LANE_VARIABLE`] to [`Lane::path`] for its children.
    pub fn make_own(&mut self) -> io::Result<()> {
        if self.is_sole() {
            return Ok(());
        }
        let (path, file) = create_lane(self.run_folder())?;
        map(&file, self.flags)?;
        self.path = path;
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn run_folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The first of [`CAPACITY`] flags.
    pub fn flags(&self) -> *mut u8 {
        self.flags
    }

    /// Tests may overlap: flags are credited to all that are running.
    pub fn begin_test(&self, name: &[u8]) -> io::Result<()> {
        journal::note_test(self.run_folder(), name, true);
        self.boundary(tag::BEGIN, &[name])
    }

    pub fn end_test(&self, name: &[u8], outcome: u8) -> io::Result<()> {
        journal::note_test(self.run_folder(), name, false);
        self.boundary(tag::END, &[&[outcome], name])
    }

    /// Says whose loading and tests follow. Only a recording for mutation has use for it.
    pub fn enter_group(&self, name: &[u8]) -> io::Result<()> {
        if self.counts_rounds && !self.is_switched { self.boundary(tag::GROUP, &[name]) } else { Ok(()) }
    }

    /// Logs before it lowers, and lowers only what it logged, so neither a kill nor a racing probe loses a flag.
    fn boundary(&self, tag: u8, payload: &[&[u8]]) -> io::Result<()> {
        let extent = (fs::metadata(self.run_folder().join(EXTENT_FILE))?.len() as usize).min(CAPACITY);
        let extent = if self.is_switched { 0 } else { extent };
        let work = self.counts_rounds.then(|| self.take_work());
        // SAFETY: the mapping is page-aligned, and `CAPACITY` is a whole number of words.
        let words = unsafe { std::slice::from_raw_parts(self.flags.cast::<AtomicU64>(), extent.div_ceil(8)) };
        let mut raised = raised_among(words);
        raised.retain(|it| it.0 >= usize::from(self.counts_rounds));
        let mut flags = Vec::with_capacity(raised.len() * 16);
        for &(index, word) in &raised {
            for (offset, _) in word.to_ne_bytes().iter().enumerate().filter(|it| *it.1 != 0) {
                flags.extend(((index * 8 + offset) as u32).to_le_bytes());
            }
        }
        let mut records = Vec::with_capacity(flags.len() + 256);
        let work = work.as_deref().map(|work| [work]);
        let work = work.as_ref().map(|parts| (tag::WORK, &parts[..]));
        for (tag, parts) in work.into_iter().chain([(tag::FLAGS, &[flags.as_slice()][..]), (tag, payload)]) {
            add_record(&mut records, tag, parts);
        }
        append(&self.path.with_extension(LOG_EXTENSION), &records)?;
        counts::BOUNDARIES.fetch_add(1, Relaxed);
        for (index, word) in raised {
            words[index].fetch_and(!word, Relaxed);
        }
        Ok(())
    }

    fn take_work(&self) -> Vec<u8> {
        // SAFETY: the mapping is page-aligned.
        let rounds = unsafe { &*self.flags.cast::<AtomicU64>() }.swap(0, Relaxed);
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        [&rounds.to_le_bytes()[..], &time.to_le_bytes()].concat()
    }

    pub fn flag(&self, flag: usize) -> &AtomicU8 {
        // SAFETY: it is within the mapping, which is never removed.
        unsafe { AtomicU8::from_ptr(self.flags.add(flag % CAPACITY)) }
    }

    /// Logs counts that [are new](counts::are_new), if the flag is one of this lane's.
    pub fn log_counts(&self, flag: &AtomicU8, counts: &[u64]) -> io::Result<()> {
        let flag = (flag.as_ptr() as usize).wrapping_sub(self.flags as usize);
        if flag >= CAPACITY {
            return Ok(());
        }
        let numbers = [flag as u64].into_iter().chain(counts.iter().map(|it| it % counts::PRIME));
        let mut record = Vec::new();
        add_record(&mut record, tag::COUNTS, &[&numbers.flat_map(|it| (it as u32).to_le_bytes()).collect::<Vec<_>>()]);
        append(&self.path.with_extension(LOG_EXTENSION), &record)
    }

    /// Appends a call's number and a flag to the run's journal, or else to this process's trace.
    pub fn trace(&self, call: u32, flag: u32) -> io::Result<()> {
        if journal::trace(self.run_folder(), call, flag) {
            return Ok(());
        }
        let path = self.run_folder().join(std::process::id().to_string()).with_extension(TRACE_EXTENSION);
        append(&path, &[call.to_le_bytes(), flag.to_le_bytes()].concat())
    }

    /// Adds a line to the run's notes.
    pub fn note(&self, fields: &[&str]) -> io::Result<()> {
        write_note(self.run_folder(), fields)
    }
}

/// The words that are not zero, with their positions.
fn raised_among(words: &[AtomicU64]) -> Vec<(usize, u64)> {
    static QUIET: [u64; 128] = [0; 128];
    // A test touches little of a large project, and `memcmp` passes over the rest many times sooner than atomic loads would.
    // SAFETY: both are readable for that length. A flag that is raised meanwhile may be missed, and then stays raised.
    let is_busy =
        |block: &[AtomicU64]| unsafe { memcmp(block.as_ptr().cast(), QUIET.as_ptr().cast(), 8 * block.len()) != 0 };
    let busy = words.chunks(QUIET.len()).enumerate().filter(|it| is_busy(it.1));
    let loaded = busy.flat_map(|(index, block)| (index * QUIET.len()..).zip(block.iter().map(|it| it.load(Relaxed))));
    loaded.filter(|it| it.1 != 0).collect()
}

pub fn add_record(records: &mut Vec<u8>, tag: u8, payload: &[&[u8]]) {
    records.push(tag);
    records.extend((payload.iter().map(|part| part.len()).sum::<usize>() as u32).to_le_bytes());
    payload.iter().for_each(|part| records.extend_from_slice(part));
}

/// A number for one call of a function in a trace.
pub fn next_call() -> u32 {
    static CALLS: AtomicU32 = AtomicU32::new(1);
    CALLS.fetch_add(1, Relaxed)
}

pub fn write_note(run_folder: &Path, fields: &[&str]) -> io::Result<()> {
    let fields: Vec<String> = fields.iter().map(|field| field.replace(['\t', '\r', '\n'], " ")).collect();
    append(&run_folder.join(NOTES_FILE), (fields.join("\t") + "\n").as_bytes())
}

/// Makes the file of a new lane.
pub fn create_lane(run_folder: &Path) -> io::Result<(PathBuf, File)> {
    static LANES: AtomicU32 = AtomicU32::new(0);
    loop {
        let path = run_folder.join(format!("{}-{}.{FLAGS_EXTENSION}", std::process::id(), LANES.fetch_add(1, Relaxed)));
        match OpenOptions::new().read(true).write(true).create_new(true).open(&path) {
            Ok(file) => return file.set_len(CAPACITY as u64).map(|()| (path, file)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
}

/// Maps a lane's file, over the mapping at `address` unless that is null.
fn map(file: &File, address: *mut u8) -> io::Result<*mut u8> {
    map_bytes(file, address, CAPACITY)
}

fn map_bytes(file: &File, address: *mut u8, length: usize) -> io::Result<*mut u8> {
    let flags = if address.is_null() { MAP_SHARED } else { MAP_SHARED | MAP_FIXED };
    // SAFETY: `address` is null, or an earlier mapping of the same size that this one replaces in a single step.
    let mapped = unsafe { mmap(address.cast(), length, READ_WRITE, flags, file.as_raw_fd(), 0) };
    if mapped as isize == -1 { Err(io::Error::last_os_error()) } else { Ok(mapped.cast()) }
}

pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    OpenOptions::new().append(true).create(true).open(path)?.write_all(bytes)
}
