//! Keeps each planned unit's checklist between runs. A file holds the number of flags, then the checklist.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_criteria::Checklist;
use glasstest_model::UnitKey;
use glasstest_runner::files;

fn file(cache: &Path, key: UnitKey) -> PathBuf {
    cache.join("checklists").join(key.to_string())
}

pub fn save(cache: &Path, key: UnitKey, checklist: &Checklist) -> Result<()> {
    let mut bytes = checklist.flags.to_le_bytes().to_vec();
    rmp_serde::encode::write(&mut bytes, checklist)?;
    files::write_atomically(&file(cache, key), &bytes)
}

/// None if the unit is not in the cache.
pub fn flag_count(cache: &Path, key: UnitKey) -> Option<u32> {
    let mut count = [0; 4];
    File::open(file(cache, key)).ok()?.read_exact(&mut count).ok()?;
    Some(u32::from_le_bytes(count))
}

pub fn load(cache: &Path, key: UnitKey) -> Result<Checklist> {
    let damaged = || format!("the cache is damaged; delete {} and run again", cache.display());
    let bytes = fs::read(file(cache, key)).with_context(damaged)?;
    rmp_serde::from_slice(bytes.get(4..).unwrap_or_default()).with_context(damaged)
}

/// Keeps what a traced unit's points mean.
pub fn save_script(cache: &Path, key: UnitKey, script: &impl serde::Serialize) -> Result<()> {
    files::write_atomically(&file(cache, key).with_extension("script"), &rmp_serde::to_vec(script)?)
}

pub fn load_script<Script: serde::de::DeserializeOwned>(cache: &Path, key: UnitKey) -> Result<Script> {
    Ok(rmp_serde::from_slice(&fs::read(file(cache, key).with_extension("script"))?)?)
}
