//! Keeps each planned unit's checklist between runs. A file holds the number of flags, then the checklist.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_criteria::Checklist;
use glasstest_model::UnitKey;
use glasstest_runner::sealed;

fn file(cache: &Path, key: UnitKey) -> PathBuf {
    cache.join("checklists").join(key.to_string())
}

pub fn save(cache: &Path, key: UnitKey, checklist: &Checklist) -> Result<()> {
    let mut bytes = checklist.flags.to_le_bytes().to_vec();
    rmp_serde::encode::write(&mut bytes, checklist)?;
    sealed::write(&file(cache, key), &bytes)
}

/// None if the unit is not in the cache.
pub fn flag_count(cache: &Path, key: UnitKey) -> Option<u32> {
    Some(u32::from_le_bytes(*sealed::read(&file(cache, key))?.first_chunk()?))
}

pub fn load(cache: &Path, key: UnitKey) -> Result<Checklist> {
    let checklist = sealed::read(&file(cache, key)).and_then(|it| rmp_serde::from_slice(it.get(4..)?).ok());
    checklist.with_context(|| damaged(cache))
}

/// Keeps what a traced unit's points mean.
pub fn save_script(cache: &Path, key: UnitKey, script: &impl serde::Serialize) -> Result<()> {
    sealed::save(&file(cache, key).with_extension("script"), script)
}

pub fn load_script<Script: serde::de::DeserializeOwned>(cache: &Path, key: UnitKey) -> Result<Script> {
    sealed::load(&file(cache, key).with_extension("script")).with_context(|| damaged(cache))
}

fn damaged(cache: &Path) -> String {
    format!("the cache is damaged; delete {} and run again", cache.display())
}
