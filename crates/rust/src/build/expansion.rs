//! The project's procedural macros run inside the compiler, and so only when Cargo compiles. Their flags are gathered
//! apart and kept with the build, so that every run which uses the build counts them.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Session, UnitKey};
use glasstest_runner::lane;
use glasstest_runner::recording::Recording;
use glasstest_runner::run_folder::RunFolder;

/// Makes an empty folder into a run of its own, and gives its lane.
pub fn open(folder: &Path) -> Result<PathBuf> {
    File::create(folder.join(lane::EXTENT_FILE))?;
    let run = RunFolder::join(folder)?;
    run.place(UnitKey(0), lane::RESERVED as u32, 1)?;
    run.first_lane()
}

/// The flags raised in that run, by unit.
pub fn gather(folder: &Path) -> Result<Vec<(u64, Vec<u32>)>> {
    let raised = Recording::read(folder)?.outside_tests;
    let units = RunFolder::join(folder)?.units()?.into_iter().filter(|it| it.0 != UnitKey(0));
    Ok(units
        .map(|(key, at)| (key.0, raised.range(at.base..at.base + at.length).map(|it| it - at.base).collect()))
        .collect())
}

/// Gathered flags, as the session's run numbers them.
pub fn in_lanes<'a>(session: &dyn Session, gathered: impl Iterator<Item = &'a (u64, Vec<u32>)>) -> Result<Vec<u32>> {
    let mut flags = Vec::new();
    for (unit, raised) in gathered {
        let Some(placement) = session.register(UnitKey(*unit), 1)? else { continue };
        flags.extend(raised.iter().map(|flag| placement.base + flag));
    }
    Ok(flags)
}

/// Raises gathered flags in the session's run, outside any test.
pub fn replay<'a>(session: &dyn Session, gathered: impl Iterator<Item = &'a (u64, Vec<u32>)>) -> Result<()> {
    let raised = in_lanes(session, gathered)?;
    let Some(&last) = raised.iter().max() else { return Ok(()) };
    let mut flags = vec![0; last as usize + 1];
    raised.iter().for_each(|&flag| flags[flag as usize] = 1);
    Ok(lane::create_lane(session.run_folder())?.1.write_all_at(&flags, 0)?)
}
