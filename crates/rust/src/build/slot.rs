//! A folder in the cache that one run at a time builds in. It outlasts the run, so that the next build is incremental.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::{Launch, Session};
use glasstest_runner::files;
use glasstest_runner::lane::LANE_VARIABLE;
use xxhash_rust::xxh3::xxh3_64;

use super::record;

/// In the run's folder, a link to its slot.
const SLOT_LINK: &str = "rust.slot";
/// In the slot, a link to its run's first lane.
const LANE_LINK: &str = "lane";

pub struct Slot(PathBuf);

impl Slot {
    /// Takes the first slot that no other run has, until this process ends.
    pub fn claim(session: &dyn Session, launch: &Launch) -> Result<Self> {
        let claim = || -> std::io::Result<Self> {
            // What build scripts compile in a private copy has probes, and elsewhere has none.
            let copy = (session.project() != session.original()).then(|| session.project().as_os_str().as_bytes());
            let (mut number, suffix) = (0, copy.map_or(String::new(), |it| format!("-{:016x}", xxh3_64(it))));
            let folder = loop {
                let folder = session.cache().join(format!("slot-{number}{suffix}"));
                fs::create_dir_all(&folder)?;
                let lock = File::create(folder.join("lock"))?;
                match lock.try_lock() {
                    Ok(()) => break (folder, std::mem::forget(lock)).0,
                    Err(fs::TryLockError::WouldBlock) => number += 1,
                    Err(fs::TryLockError::Error(error)) => return Err(error),
                }
            };
            symlink(&folder, session.run_folder().join(SLOT_LINK))?;
            fs::remove_file(folder.join(LANE_LINK)).ok();
            symlink(launch.variable(LANE_VARIABLE).unwrap_or_default(), folder.join(LANE_LINK))?;
            Ok(Self(folder))
        };
        claim().with_context(|| format!("can't make a build folder in {}", session.cache().display()))
    }

    /// Under `mutate`, where several stations may run one build. A new one starts with the first one's dependencies.
    pub fn of_builder(session: &dyn Session, builder: &str, launch: &mut Launch) -> Result<Self> {
        let [slot, first] = [builder, "0"].map(|name| Self(session.cache().join(format!("slot-{name}"))));
        let make = || {
            fs::create_dir_all(&slot.0)?;
            if !slot.target().exists() && first.target().exists() {
                let own: BTreeSet<_> = record::all(&first).into_iter().flat_map(|it| it.outputs).collect();
                copy_folder(&first.target(), &slot.target(), &|it| !it.ends_with("incremental") && !own.contains(it))?;
            }
            symlink(&slot.0, session.run_folder().join(SLOT_LINK))
        };
        make().with_context(|| format!("can't make a build folder in {}", session.cache().display()))?;
        launch.set(&slot.lane_variable(), launch.variable(LANE_VARIABLE).unwrap_or_default());
        Ok(slot)
    }

    /// The one that the run has claimed.
    pub fn of(session: &dyn Session) -> Option<Self> {
        fs::read_link(session.run_folder().join(SLOT_LINK)).ok().map(Self)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn target(&self) -> PathBuf {
        self.0.join("target")
    }

    /// Where doctests are kept, to be run again for mutants.
    pub fn doctests(&self) -> PathBuf {
        self.0.join("doctests")
    }

    /// Where the slot's programs record if their environment names no lane of its run.
    pub fn default_lane(&self) -> PathBuf {
        self.0.join(LANE_LINK)
    }

    /// The variable that names a lane for the slot's programs alone, so that a run inside another doesn't take their flags.
    pub fn lane_variable(&self) -> String {
        format!("{LANE_VARIABLE}_{:016X}", xxh3_64(self.0.as_os_str().as_bytes()))
    }
}

/// Gives the number of bytes.
fn copy_folder(from: &Path, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> std::io::Result<u64> {
    fs::create_dir_all(to)?;
    let entries = fs::read_dir(from)?.flatten().filter(|it| is_wanted(&it.path()));
    entries.map(|it| copy_entry(&it, &to.join(it.file_name()), is_wanted)).sum()
}

pub fn copy_entry(entry: &fs::DirEntry, to: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> std::io::Result<u64> {
    match entry.file_type()? {
        kind if kind.is_dir() => copy_folder(&entry.path(), to, is_wanted),
        kind if kind.is_symlink() => symlink(entry.path().read_link()?, to).map(|()| 0),
        _ => files::copy_with_time(&entry.path(), to).and_then(|()| Ok(entry.metadata()?.len())),
    }
}
