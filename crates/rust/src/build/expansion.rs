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
    RunFolder::join(folder)?.first_lane()
}

/// The flags raised in that run, by unit.
pub fn gather(folder: &Path) -> Result<Vec<(u64, Vec<u32>)>> {
    let raised = Recording::read(folder)?.outside_tests;
    let units = RunFolder::join(folder)?.units()?.into_iter();
    Ok(units
        .map(|(key, at)| (key.0, raised.range(at.base..at.base + at.length).map(|it| it - at.base).collect()))
        .collect())
}

/// Raises gathered flags in the session's run, outside any test.
pub fn replay<'a>(session: &dyn Session, gathered: impl Iterator<Item = &'a (u64, Vec<u32>)>) -> Result<()> {
    let mut flags = Vec::new();
    for (unit, raised) in gathered {
        let Some(placement) = session.register(UnitKey(*unit), 1)? else { continue };
        flags.resize(flags.len().max((placement.base + placement.length) as usize), 0);
        raised.iter().for_each(|flag| flags[(placement.base + flag) as usize] = 1);
    }
    if !flags.is_empty() {
        lane::create_lane(session.run_folder())?.1.write_all_at(&flags, 0)?;
    }
    Ok(())
}
