//! The usual way for a language to get its sources instrumented before the command starts.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use glasstest_model::{Module, Placement, Plan, Session, Skip, Source, UnitKey};
use xxhash_rust::xxh3::xxh3_64;

use crate::{files, sealed};

/// A source file's registered unit.
#[derive(Clone, Debug)]
pub struct Instrumented {
    /// The source, relative to the project.
    pub path: String,
    pub key: UnitKey,
    pub placement: Placement,
    /// Holds what the language spelled. Its name is the key, so it never changes.
    pub file: PathBuf,
}

/// Plans the probes of the unit being spelled.
pub type Planner<'p> = &'p dyn Fn(&Module) -> Result<Plan>;

/// Registers a unit for each of the session's sources, in their order. For those not in the cache, `spell` lowers the
/// source, has it planned, and gives the bytes to keep, or the reason to leave the file as it is.
pub fn instrument_sources(
    session: &dyn Session,
    variant: &[u8],
    spell: impl Fn(&Source, UnitKey, Planner) -> Result<Result<Vec<u8>, Skip>> + Sync,
) -> Result<Vec<Instrumented>> {
    let units = Mutex::new(Vec::new());
    // Runtimes read these files as they are, so their checksums are kept apart, by key.
    let list = session.cache().join("instrumented.checksums");
    let mut checksums: BTreeMap<u64, u64> = sealed::load(&list).unwrap_or_default();
    let added = Mutex::new(Vec::new());
    session.for_each_source(&|source| {
        let key = session.key(&source, variant);
        let file = session.cache().join("instrumented").join(key.to_string());
        let is_intact = checksums.get(&key.0).is_some_and(|&sum| fs::read(&file).is_ok_and(|it| xxh3_64(&it) == sum));
        let cached = if is_intact { session.register(key, 1)? } else { None };
        let placement = match cached {
            Some(placement) => placement,
            None => {
                match spell(&source, key, &|module| session.plan(key, &source, module))? {
                    Ok(bytes) => {
                        files::write_atomically(&file, &bytes)?;
                        added.lock().unwrap_or_else(PoisonError::into_inner).push((key.0, xxh3_64(&bytes)));
                    }
                    Err(skip) => {
                        session.skip(&source.path, skip);
                        return Ok(());
                    }
                }
                session.register(key, 1)?.with_context(|| format!("{} was not planned", source.path))?
            }
        };
        let unit = Instrumented { path: source.path, key, placement, file };
        units.lock().unwrap_or_else(PoisonError::into_inner).push(unit);
        Ok(())
    })?;
    let added = added.into_inner().unwrap_or_else(PoisonError::into_inner);
    if !added.is_empty() {
        checksums.extend(added);
        sealed::save(&list, &checksums)?;
    }
    let mut units = units.into_inner().unwrap_or_else(PoisonError::into_inner);
    units.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(units)
}
