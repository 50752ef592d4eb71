//! Files and folders in the cache that carry a checksum. One that a crash or a cleaner has damaged counts as missing, and
//! so is made again.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::files;

/// The checksum follows the bytes.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    files::write_atomically(path, &[bytes, &xxh3_64(bytes).to_le_bytes()].concat())
}

pub fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let (contents, checksum) = bytes.split_last_chunk()?;
    let length = (xxh3_64(contents).to_le_bytes() == *checksum).then_some(contents.len())?;
    bytes.truncate(length);
    Some(bytes)
}

pub fn save(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write(path, &rmp_serde::to_vec(value)?)
}

pub fn load<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    rmp_serde::from_slice(&read(path)?).ok()
}

/// Has `fill` put files in a new folder, unless an earlier run has. It says whether it could, and so does this.
pub fn make_folder(folder: &Path, fill: impl FnOnce() -> Result<bool>) -> Result<bool> {
    let unwritable = || format!("can't make {}", folder.display());
    let turn = File::create(folder.with_extension("lock"));
    let _turn = turn.and_then(|it| it.lock().map(|()| it)).with_context(unwritable)?;
    if keep_if_intact(folder) {
        return Ok(true);
    }
    fs::create_dir(folder).with_context(unwritable)?;
    Ok(fill()? && seal(folder).map(|()| true)?)
}

/// Vouches for a folder that another program has filled.
pub fn seal(folder: &Path) -> Result<()> {
    save(&folder.with_extension("seal"), &checksum_of(folder))
}

/// Removes a folder that is not as it was [sealed](seal), and says whether it is still there.
pub fn keep_if_intact(folder: &Path) -> bool {
    let is_intact = load(&folder.with_extension("seal")) == Some(checksum_of(folder));
    if !is_intact {
        fs::remove_dir_all(folder).ok();
    }
    is_intact
}

/// Of a file, or of all that are in a folder.
pub(crate) fn checksum_of(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|it| checksum_of(&it.path())).fold(0, u64::wrapping_add),
        Err(_) => xxh3_64_with_seed(&fs::read(path).unwrap_or_default(), xxh3_64(path.as_os_str().as_encoded_bytes())),
    }
}
