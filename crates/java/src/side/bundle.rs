//! The cached twins of one source. A bundle's name covers the source and the user's classes, so it never goes stale.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Session, UnitKey};
use glasstest_runner::sealed;
use xxhash_rust::xxh3::Xxh3;

use super::classes::Classes;
use crate::class_file::fingerprint;
use crate::protocol;

/// The file's first line is the unit's key, then the fingerprint of each of the user's classes and its twin's length.
/// The twins follow.
pub struct Bundle {
    name: String,
    path: PathBuf,
}

impl Bundle {
    pub fn new(session: &dyn Session, unit: UnitKey, users: &Classes, runtime: &Path) -> Self {
        let mut hasher = Xxh3::with_seed(unit.0);
        hasher.update(runtime.as_os_str().as_encoded_bytes());
        users.values().for_each(|class| hasher.update(class));
        let name = format!("{:016x}", hasher.digest());
        Self { path: session.cache().join(protocol::BUNDLES_FOLDER).join(&name), name }
    }

    pub fn save(&self, unit: UnitKey, users: &Classes, twins: &Classes) -> Result<()> {
        let pairs: Vec<_> = twins.iter().filter_map(|(name, twin)| Some((users.get(name)?, twin))).collect();
        let contents: String =
            pairs.iter().map(|(users, twin)| format!(" {} {}", fingerprint(users), twin.len())).collect();
        let mut bytes = format!("{unit}{contents}\n").into_bytes();
        pairs.iter().for_each(|(_, twin)| bytes.extend(*twin));
        sealed::write(&self.path, &bytes)
    }

    /// Registers its unit and gives its lines for the table of swaps; None if it is not in the cache.
    pub fn register(&self, session: &dyn Session) -> Result<Option<String>> {
        let mut head = String::new();
        let Some(mut offset) = sealed::read(&self.path).and_then(|it| it.as_slice().read_line(&mut head).ok()) else {
            return Ok(None);
        };
        let words: Vec<&str> = head.split_whitespace().collect();
        let Some((Ok(unit), contents)) = words.split_first().map(|(unit, rest)| (unit.parse(), rest)) else {
            return Ok(None);
        };
        let Some(placement) = session.register(unit, 1)? else { return Ok(None) };
        let mut lines = String::new();
        for [class, length] in contents.as_chunks().0 {
            lines += &format!("{class} {} {offset} {length} {}\n", placement.base, self.name);
            offset += length.parse::<usize>()?;
        }
        Ok(Some(lines))
    }
}
