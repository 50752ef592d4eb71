//! What is kept about each compilation of one of the project's crates, for the runs in which Cargo doesn't repeat it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Session, Skip, Source, UnitKey};
use glasstest_runner::sealed;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::loans;
use super::slot::Slot;
use crate::modules::SetApart;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: u64,
    /// The files that it read, wrote and linked, all absolute. Inputs have no links in their paths.
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
    pub fingerprint: u64,
    /// The sources among its inputs, by path.
    pub files: BTreeMap<String, Fate>,
    pub set_apart: Vec<SetApart>,
    /// The flags that the project's procedural macros raised while it compiled, by unit.
    pub expansion: Vec<(u64, Vec<u32>)>,
    pub warning: Option<String>,
    /// Whether it has the path of a folder that its tests may write in.
    pub is_bound: bool,
    /// For a test that looks in Cargo's usual target folder: the programs that it may start, and that folder.
    pub expects: Option<(Vec<PathBuf>, PathBuf)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Fate {
    Measured {
        unit: u64,
        left_out: Vec<Skip>,
    },
    Skipped(Skip),
    /// Only tests use it.
    Test,
}

impl Record {
    /// Holds the record, and the build's mirror.
    pub fn folder(slot: &Slot, id: u64) -> PathBuf {
        slot.folder().join("builds").join(format!("{id:016x}"))
    }

    pub fn save(&self, slot: &Slot) -> Result<()> {
        sealed::write(&Self::folder(slot, self.id).join("record"), &serde_json::to_vec(self)?)
    }

    fn is_current(&self, session: &dyn Session) -> bool {
        let is_lost = |fate: &Fate| matches!(fate, Fate::Measured { unit, .. } if !session.is_planned(UnitKey(*unit)));
        self.fingerprint == fingerprint(session, &self.inputs) && !self.files.values().any(is_lost)
    }

    pub fn lend_programs(&self, slot: &Slot) -> Result<()> {
        self.expects.iter().try_for_each(|(programs, usual)| loans::lend_programs(slot, programs, usual))
    }
}

fn folders(slot: &Slot) -> Vec<PathBuf> {
    let entries = fs::read_dir(slot.folder().join("builds")).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

fn load<T: for<'a> Deserialize<'a>>(folder: &Path) -> Option<T> {
    serde_json::from_slice(&sealed::read(&folder.join("record"))?).ok()
}

pub fn all(slot: &Slot) -> Vec<Record> {
    folders(slot).iter().filter_map(|folder| load(folder)).collect()
}

/// Deletes the outputs of builds that no longer apply, which makes Cargo repeat them, and gives the other records. Cargo
/// knows nothing of criteria or of which files are measured, and doesn't notice a file replaced by an older one.
pub fn drop_outdated(session: &dyn Session, slot: &Slot) -> Result<Vec<Record>> {
    /// The part that any version of glasstest can read.
    #[derive(Default, Deserialize)]
    struct Outputs {
        outputs: Vec<PathBuf>,
    }
    // Nothing tells which outputs a damaged record was for.
    if folders(slot).iter().any(|it| it.join("record").exists() && sealed::read(&it.join("record")).is_none()) {
        for folder in [slot.target(), slot.folder().join("builds")] {
            fs::remove_dir_all(folder).ok();
        }
    }
    let mut current = Vec::new();
    for folder in folders(slot) {
        match load::<Record>(&folder) {
            Some(record) if record.is_current(session) => current.push(record),
            _ => {
                let outputs = load::<Outputs>(&folder).unwrap_or_default().outputs;
                outputs.iter().filter(|it| it.starts_with(slot.folder())).for_each(|it| drop(fs::remove_file(it)));
                fs::remove_dir_all(&folder)?;
            }
        }
    }
    Ok(current)
}

/// Changes with the criteria, glasstest's build, any of the files, and which of them are measured.
pub fn fingerprint(session: &dyn Session, inputs: &[PathBuf]) -> u64 {
    let mut hasher = Xxh3::new();
    for input in inputs {
        let stamp =
            input.metadata().map(|it| [it.len() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()]);
        stamp.unwrap_or_default().iter().for_each(|part| hasher.update(&part.to_le_bytes()));
        let unit =
            source_at(session, input).map(|path| session.key(&Source { path: path.into(), text: String::new() }, &[]));
        hasher.update(&unit.map_or(0, |it| it.0).to_le_bytes());
    }
    session.key(&Source { path: String::new(), text: String::new() }, &hasher.digest().to_le_bytes()).0
}

/// The project-relative path of a file, given with no links in its path, if it is to be measured.
pub fn source_at<'a>(session: &dyn Session, file: &'a Path) -> Option<&'a str> {
    let path = file.strip_prefix(session.project()).ok()?.to_str()?;
    session.sources().binary_search_by(|it| it.as_str().cmp(path)).is_ok().then_some(path)
}
