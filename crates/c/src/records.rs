//! What is remembered about compiled files, so that objects from an earlier run count in this one.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Session, Skip, UnitKey};
use glasstest_runner::{copy, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::spell::page_size;

/// Lists the sources that were compiled, in the run's folder.
const COMPILED_FILE: &str = "c.compiled";

/// Files, each with the hash of its bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs(Vec<(OsString, u64)>);

impl Inputs {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(paths.into_iter().map(|path| (hash_of(&path), path)).map(|it| (it.1.into(), it.0)).collect())
    }

    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, hash)| hash_of(Path::new(path)) == *hash)
    }
}

fn hash_of(path: &Path) -> u64 {
    fs::read(path).map_or(0, |bytes| xxh3_64(&bytes))
}

/// What one translation unit adds to a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contribution {
    /// The sources in it, and the key of each one's unit.
    pub units: Vec<(String, u64)>,
    pub skipped: Vec<(String, Skip)>,
}

impl Contribution {
    /// Returns false if some unit is no longer in the cache.
    pub fn register(&self, session: &dyn Session) -> Result<bool> {
        for key in self.units.iter().map(|it| UnitKey(it.1)) {
            if !register(session, key)? {
                return Ok(false);
            }
        }
        self.skipped.iter().for_each(|(path, skip)| session.skip(path, skip.clone()));
        let paths = self.units.iter().map(|it| &it.0).chain(self.skipped.iter().map(|it| &it.0));
        add_to_list(&session.run_folder().join(COMPILED_FILE), paths.map(OsStr::new))?;
        Ok(true)
    }
}

/// Makes a unit count, and tells the runtime where its flags are. Returns false if it is not in the cache.
pub fn register(session: &dyn Session, key: UnitKey) -> Result<bool> {
    let Some(placement) = session.register(key, page_size())? else { return Ok(false) };
    // Making the link fails if another compilation already has.
    std::os::unix::fs::symlink(placement.base.to_string(), session.run_folder().join(format!("{key}.base"))).ok();
    Ok(true)
}

pub fn compiled_sources(session: &dyn Session) -> BTreeSet<PathBuf> {
    read_list(&session.run_folder().join(COMPILED_FILE))
}

/// Appends in one write, so that several processes can.
pub fn add_to_list<'p>(list: &Path, paths: impl IntoIterator<Item = &'p OsStr>) -> std::io::Result<()> {
    let bytes: Vec<u8> = paths.into_iter().flat_map(|path| path.as_bytes().iter().copied().chain([0])).collect();
    OpenOptions::new().append(true).create(true).open(list)?.write_all(&bytes)
}

pub fn read_list(list: &Path) -> BTreeSet<PathBuf> {
    let bytes = fs::read(list).unwrap_or_default();
    bytes.split(|&it| it == 0).filter(|it| !it.is_empty()).map(|it| OsStr::from_bytes(it).into()).collect()
}

/// A file in the private copy that holds a translation unit.
#[derive(Serialize, Deserialize)]
pub struct Built {
    pub output: OsString,
    pub inputs: Inputs,
    pub contribution: Contribution,
}

impl Built {
    fn folder(session: &dyn Session) -> PathBuf {
        session.project().join(copy::STATE_FOLDER).join("c")
    }

    pub fn save(&self, session: &dyn Session, source: &Path) -> Result<()> {
        let name = xxh3_64(&[self.output.as_bytes(), source.as_os_str().as_bytes()].concat());
        files::write_atomically(&Self::folder(session).join(format!("{name:016x}")), &rmp_serde::to_vec(self)?)
    }

    /// Registers what earlier runs built, since the build won't compile it again. What is out of date is dated so that
    /// the build does, even if its rules leave out a header. Returns whether there is a build and all of it is up to date.
    pub fn register_all(session: &dyn Session) -> Result<bool> {
        let mut is_current = Self::folder(session).exists();
        for record in fs::read_dir(Self::folder(session)).into_iter().flatten().flatten().map(|it| it.path()) {
            let Ok(built) = rmp_serde::from_slice::<Built>(&fs::read(&record)?) else { continue };
            if !(built.inputs.are_unchanged() && built.contribution.register(session)?) {
                if Path::new(&built.output).starts_with(session.project()) {
                    File::open(&built.output).and_then(|it| it.set_modified(copy::long_ago())).ok();
                }
                fs::remove_file(record)?;
                is_current = false;
            }
        }
        Ok(is_current)
    }
}
