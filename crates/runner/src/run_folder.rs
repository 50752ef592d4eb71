//! The folder that one run's processes share: its table of units and its notes.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use glasstest_model::{Placement, Skip, SkipKind, UnitKey};
use tempfile::TempDir;

use crate::cache::{self, ProjectCache};
use crate::lane;

/// How each kind is written in the notes.
const SKIP_KINDS: [(SkipKind, &str); 4] = [
    (SkipKind::File, "file"),
    (SkipKind::Function, "function"),
    (SkipKind::Criterion, "criterion"),
    (SkipKind::CompileTime, "compile-time"),
];

pub struct RunFolder {
    path: PathBuf,
    units: Mutex<Units>,
    /// In the process that made the folder: deletes it when dropped.
    _owned: Option<(TempDir, crate::files::Lock)>,
}

/// The table, as far as this process has read it.
struct Units {
    file: File,
    placements: BTreeMap<UnitKey, Placement>,
    extent: u32,
}

#[derive(Debug, Default)]
pub struct Notes {
    /// By path.
    pub skipped: BTreeMap<String, Vec<Skip>>,
    /// Sorted, each once.
    pub warnings: Vec<String>,
}

impl RunFolder {
    /// Also clears away the folders of runs that were killed.
    pub fn create(cache: &ProjectCache) -> Result<Self> {
        let runs = cache.folder().join("runs");
        for earlier in fs::read_dir(&runs).into_iter().flatten().flatten().map(|entry| entry.path()) {
            // A folder that is only being set up is not locked yet.
            if cache::age(&earlier).is_some_and(|age| age > Duration::from_secs(60)) {
                cache::remove_if_unused(&earlier);
            }
        }
        let create = || -> std::io::Result<_> {
            fs::create_dir_all(&runs)?;
            let folder = tempfile::Builder::new().prefix("run").tempdir_in(&runs)?;
            let lock = cache::claim(folder.path())?;
            File::create(folder.path().join(lane::EXTENT_FILE))?;
            Ok((folder, lock))
        };
        let owned = create().with_context(|| format!("can't make a folder in {}", runs.display()))?;
        Ok(Self { path: owned.0.path().into(), units: Units::open(owned.0.path())?, _owned: Some(owned) })
    }

    /// Joins a run that another process began.
    pub fn join(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), units: Units::open(path)?, _owned: None })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the lane for work outside any test runner, and gives its path.
    pub fn first_lane(&self) -> Result<PathBuf> {
        Ok(lane::create_lane(&self.path).with_context(|| format!("can't write in {}", self.path.display()))?.0)
    }

    /// Gives a unit its flags, or finds those that it has. Other processes may be doing the same.
    pub fn place(&self, key: UnitKey, length: u32, alignment: u32) -> Result<Placement> {
        self.with_units(|units| {
            if let Some(&placement) = units.placements.get(&key) {
                return Ok(placement);
            }
            let base = units.extent.next_multiple_of(alignment);
            let extent = (base as usize + length as usize).next_multiple_of(alignment as usize);
            ensure!(
                extent <= lane::CAPACITY,
                "the source needs over {} flags; name a part of it to measure",
                lane::CAPACITY
            );
            OpenOptions::new().write(true).open(self.path.join(lane::EXTENT_FILE))?.set_len(extent as u64)?;
            units.file.write_all(format!("{key} {base} {length}\n").as_bytes())?;
            units.placements.insert(key, Placement { base, length });
            Ok(Placement { base, length })
        })
    }

    pub fn units(&self) -> Result<BTreeMap<UnitKey, Placement>> {
        self.with_units(|units| Ok(units.placements.clone()))
    }

    fn with_units<T>(&self, act: impl FnOnce(&mut Units) -> Result<T>) -> Result<T> {
        let mut units = self.units.lock().unwrap_or_else(PoisonError::into_inner);
        units.file.lock()?;
        let result = units.catch_up(&self.path).and_then(|()| act(&mut units));
        units.file.unlock()?;
        result.with_context(|| format!("can't list what is measured in {}", self.path.display()))
    }

    pub fn skip(&self, path: &str, skip: &Skip) -> std::io::Result<()> {
        let kind = SKIP_KINDS.iter().find(|it| it.0 == skip.kind).map_or("file", |it| it.1);
        lane::write_note(&self.path, &["skip", path, &skip.line.to_string(), kind, &skip.reason])
    }

    pub fn warn(&self, message: &str) -> std::io::Result<()> {
        lane::write_note(&self.path, &["warn", message])
    }

    pub fn notes(&self) -> Notes {
        let mut notes = Notes::default();
        for line in String::from_utf8_lossy(&fs::read(self.path.join(lane::NOTES_FILE)).unwrap_or_default()).lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["warn", message] => notes.warnings.push(message.to_string()),
                ["skip", path, line, kind, reason] => notes.skipped.entry(path.to_string()).or_default().push(Skip {
                    line: line.parse().unwrap_or(1),
                    kind: SKIP_KINDS.iter().find(|it| it.1 == kind).map_or(SkipKind::File, |it| it.0),
                    reason: reason.to_string(),
                }),
                _ => {}
            }
        }
        notes.warnings.sort();
        notes.warnings.dedup();
        notes
    }
}

impl Units {
    fn open(folder: &Path) -> Result<Mutex<Self>> {
        let file = OpenOptions::new().read(true).append(true).create(true).open(folder.join(lane::UNITS_FILE));
        let file = file.with_context(|| format!("can't open the run in {}", folder.display()))?;
        Ok(Mutex::new(Self { file, placements: BTreeMap::new(), extent: 0 }))
    }

    fn catch_up(&mut self, folder: &Path) -> Result<()> {
        let mut added = String::new();
        self.file.read_to_string(&mut added)?;
        for line in added.lines() {
            if let [key, base, length] = line.split(' ').collect::<Vec<_>>()[..] {
                self.placements.insert(key.parse()?, Placement { base: base.parse()?, length: length.parse()? });
            }
        }
        self.extent = fs::metadata(folder.join(lane::EXTENT_FILE))?.len() as u32;
        Ok(())
    }
}
