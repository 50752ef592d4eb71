//! Writing files that other runs may be reading.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::Xxh3;

/// Puts a whole file in place in one step, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o644)
}

/// Like [`write_atomically`], for a file that can be run.
pub fn write_program(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o755)
}

/// Like [`write_atomically`], but leaves a file that already holds these bytes, so that build tools see no change.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { write_atomically(path, bytes) }
}

/// Unpacks a runtime's files, all executable, into a folder under `parent` that is named after their contents.
pub fn install(parent: &Path, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let mut hasher = Xxh3::new();
    for (name, bytes) in files {
        hasher.update(name.as_bytes());
        hasher.update(bytes);
    }
    let folder = parent.join(format!("runtime-{:016x}", hasher.digest()));
    for (name, bytes) in files.iter().filter(|(name, _)| !folder.join(name).exists()) {
        write_with_mode(&folder.join(name), bytes, 0o755)?;
    }
    Ok(folder)
}

fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("can't write {}", path.display()))
}
