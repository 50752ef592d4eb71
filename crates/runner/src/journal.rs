//! Sets up a run's [journal](crate::lane::journal), and reads it back.

use std::fs::{self, File};
use std::io::{BufReader, Read, Result, Write};
use std::path::Path;

use crate::lane::journal::{self, Entry, JOURNAL_FILE, MOST_ENTRIES, WANTED_FILE};
use crate::lane::{FLAGS_EXTENSION, TRACE_EXTENSION};
use crate::log::Log;
use crate::recording::files_ending_in;

pub use journal::hash;

/// `wanted` has texts that the names of the wanted tests contain.
pub fn create(run_folder: &Path, wanted: &[String], most_for_a_test: u32) -> Result<()> {
    fs::write(
        run_folder.join(WANTED_FILE),
        wanted.iter().filter_map(|it| it.lines().next()).collect::<Vec<_>>().join("\n"),
    )?;
    let mut file = File::create(run_folder.join(JOURNAL_FILE))?;
    file.write_all([0, most_for_a_test].map(u32::to_ne_bytes).as_flattened())?;
    file.set_len((MOST_ENTRIES * size_of::<Entry>()) as u64)
}

/// Gives each entry in order, and says whether that was all that the run had to write.
///
/// C has no journal, and a trace for each lane. Those come last, each as a process that runs its lane's test.
pub fn read(run_folder: &Path, mut take: impl FnMut(Entry)) -> Result<bool> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(run_folder.join(JOURNAL_FILE))?);
    let claimed = words::<4>(&mut file, u32::from_ne_bytes)?[0] as usize;
    for _ in 0..claimed.min(MOST_ENTRIES - 1) {
        Some(words(&mut file, u32::from_ne_bytes)?).filter(|it| it[0] != 0).into_iter().for_each(&mut take);
    }
    let mut is_whole = claimed < MOST_ENTRIES;
    for (path, process) in files_ending_in(run_folder, TRACE_EXTENSION)?.into_iter().zip(1 << 31..) {
        let (mut log, mut test) = (Log::of_lane(&path.with_extension("").with_extension(FLAGS_EXTENSION)), None);
        while log.next_record().is_some() {
            test = test.or(log.running().first().map(|it| hash(it.as_bytes())));
        }
        is_whole &= path.metadata()?.len() < 8 * MOST_ENTRIES as u64;
        let mut trace = BufReader::new(File::open(path)?);
        test.into_iter().for_each(|it| take([process, 0, journal::TEST_BEGAN, it]));
        while let Ok([call, flag]) = words(&mut trace, u32::from_le_bytes) {
            take([process, 0, call, flag]);
        }
        test.into_iter().for_each(|it| take([process, 0, journal::TEST_ENDED, it]));
    }
    Ok(is_whole)
}

fn words<const N: usize>(from: &mut impl Read, decode: fn([u8; 4]) -> u32) -> Result<[u32; N]> {
    let mut bytes = [[0; 4]; N];
    from.read_exact(bytes.as_flattened_mut())?;
    Ok(bytes.map(decode))
}
