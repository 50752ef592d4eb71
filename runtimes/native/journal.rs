//! One memory-mapped file in which all the threads of a run write their traces and the bounds of their tests, in order.
//!
//! A run has one only for a dynamic slice. It is of a fixed size, and a thread writes nothing while it runs a test that
//! nobody asked about.

use std::cell::Cell;
use std::fs::{self, OpenOptions};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Holds [`Entry`]s, of which the first is a header: how many have been claimed, and the most that one test may write.
pub const JOURNAL_FILE: &str = "journal";
/// Has a line for each text that the name of a wanted test contains. With none, every test is wanted.
pub const WANTED_FILE: &str = "wanted";
pub const MOST_ENTRIES: usize = 1 << 25;
/// In place of a call's number. The flag is then the [`hash`] of a test's name.
pub const TEST_BEGAN: u32 = !0;
pub const TEST_ENDED: u32 = !1;
/// The rest of the thread's test is left out.
pub const TEST_CUT_SHORT: u32 = !2;

/// A process, a thread in it, a call's number and a flag. The process is 0 until the entry is whole.
pub type Entry = [u32; 4];

struct Journal {
    entries: &'static [[AtomicU32; 4]],
    wanted: Vec<Vec<u8>>,
}

#[derive(Clone, Copy)]
struct Thread {
    number: u32,
    /// How many tests it has begun and not ended.
    wanted: u32,
    unwanted: u32,
    written: u32,
}

thread_local! {
    static THREAD: Cell<Thread> = const { Cell::new(Thread { number: 0, wanted: 0, unwanted: 0, written: 0 }) };
}

/// FNV-1a.
pub fn hash(name: &[u8]) -> u32 {
    name.iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn journal(run_folder: &Path) -> Option<&'static Journal> {
    static JOURNAL: OnceLock<Option<Journal>> = OnceLock::new();
    let open = || {
        let file = OpenOptions::new().read(true).write(true).open(run_folder.join(JOURNAL_FILE)).ok()?;
        let start = super::map_bytes(&file, std::ptr::null_mut(), MOST_ENTRIES * size_of::<Entry>()).ok()?;
        // SAFETY: the mapping is page-aligned, of that size, and never removed.
        let entries = unsafe { std::slice::from_raw_parts(start.cast(), MOST_ENTRIES) };
        let wanted = fs::read(run_folder.join(WANTED_FILE)).ok()?;
        Some(Journal {
            entries,
            wanted: wanted.split(|&it| it == b'\n').filter(|it| !it.is_empty()).map(Vec::from).collect(),
        })
    };
    JOURNAL.get_or_init(open).as_ref()
}

impl Journal {
    fn write(&self, thread: &mut Thread, call: u32, flag: u32) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        if thread.number == 0 {
            thread.number = THREADS.fetch_add(1, Relaxed);
        }
        let claimed = &self.entries[0][0];
        if (claimed.load(Relaxed) as usize) < MOST_ENTRIES
            && let Some(entry) = self.entries.get(1 + claimed.fetch_add(1, Relaxed) as usize)
        {
            let values = [std::process::id(), thread.number, call, flag];
            entry.iter().zip(values).rev().for_each(|(word, value)| word.store(value, Relaxed));
        }
    }
}

/// Says whether the run has a journal.
pub fn trace(run_folder: &Path, call: u32, flag: u32) -> bool {
    let Some(journal) = journal(run_folder) else { return false };
    let (mut thread, most) = (THREAD.get(), journal.entries[0][1].load(Relaxed));
    if thread.wanted > 0 && thread.written <= most {
        let call = if thread.written == most { TEST_CUT_SHORT } else { call };
        journal.write(&mut thread, call, flag);
        thread.written += 1;
    } else if thread.wanted + thread.unwanted == 0 {
        journal.write(&mut thread, call, flag);
    }
    THREAD.set(thread);
    true
}

pub fn note_test(run_folder: &Path, name: &[u8], begins: bool) {
    let Some(journal) = journal(run_folder) else { return };
    let mut thread = THREAD.get();
    let is_wanted =
        journal.wanted.is_empty() || journal.wanted.iter().any(|text| name.windows(text.len()).any(|it| it == text));
    let running = if is_wanted { &mut thread.wanted } else { &mut thread.unwanted };
    *running = if begins { *running + 1 } else { running.saturating_sub(1) };
    thread.written = 0;
    journal.write(&mut thread, if begins { TEST_BEGAN } else { TEST_ENDED }, hash(name));
    THREAD.set(thread);
}
