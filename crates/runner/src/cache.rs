//! glasstest's folder in the user's cache: one subfolder for each project, within a size limit.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::files::Lock;

/// In the user's folder of caches.
pub(crate) const FOLDER: &str = "glasstest";
/// Once the cache is larger, the projects that were used longest ago go.
const SIZE_LIMIT: u64 = 8 << 30;
/// Measuring the cache takes a while, so it is done this seldom.
const TRIM_INTERVAL: Duration = Duration::from_secs(6 * 60 * 60);
/// A folder is in use while its file of this name is locked. The file's time says when it was last used.
const LOCK_FILE: &str = "lock";

/// A project's cache folder, kept from being trimmed while this value lives.
pub struct ProjectCache {
    folder: PathBuf,
    _in_use: Lock,
}

impl ProjectCache {
    pub fn open(project: &Path) -> Result<Self> {
        let (root, folder) = (root()?, folder_of(project)?);
        let remedy =
            || format!("can't use the cache folder {}; set XDG_CACHE_HOME to one that is writable", root.display());
        let in_use = claim(&folder).with_context(remedy)?;
        trim_now_and_then(&root);
        crate::disk::ensure_room(&root)?;
        Ok(Self { folder: folder.canonicalize().with_context(remedy)?, _in_use: in_use })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

/// Where a project's cache folder is, if it has one. `project` is absolute and free of symbolic links.
pub fn folder_of(project: &Path) -> Result<PathBuf> {
    Ok(root()?.join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(project.as_os_str().as_bytes()))))
}

fn root() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let caches = configured.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Ok(caches.context("there is no home folder to keep a cache in; set XDG_CACHE_HOME")?.join(FOLDER))
}

/// Makes a folder, private to the user, and marks it as in use until the lock is dropped.
pub(crate) fn claim(folder: &Path) -> std::io::Result<Lock> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let lock = File::create(folder.join(LOCK_FILE))?;
    lock.lock_shared()?;
    lock.set_modified(SystemTime::now())?;
    Ok(Lock(lock))
}

/// Deletes a claimed folder unless it is in use. Returns whether it did.
pub(crate) fn remove_if_unused(folder: &Path) -> bool {
    let lock = File::open(folder.join(LOCK_FILE));
    lock.is_ok_and(|lock| lock.try_lock().is_ok() && fs::remove_dir_all(folder).is_ok())
}

pub(crate) fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// A cache that can't be trimmed still works, so failures are ignored.
fn trim_now_and_then(root: &Path) {
    let stamp = root.join("trimmed");
    if age(&stamp).is_none_or(|age| age > TRIM_INTERVAL) && fs::write(&stamp, "-").is_ok() {
        trim(root, SIZE_LIMIT);
    }
}

fn trim(root: &Path, limit: u64) {
    let folders = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut projects: Vec<_> = folders.filter_map(|it| Some((age(&it.join(LOCK_FILE))?, size_of(&it), it))).collect();
    projects.sort();
    let mut size: u64 = projects.iter().map(|it| it.1).sum();
    for (_, its_size, folder) in projects.iter().rev() {
        if size > limit && remove_if_unused(folder) {
            size -= its_size;
        }
    }
}

fn size_of(path: &Path) -> u64 {
    let Ok(metadata) = path.symlink_metadata() else { return 0 };
    let entries = metadata.is_dir().then(|| fs::read_dir(path).ok()).flatten().into_iter().flatten().flatten();
    metadata.blocks() * 512 + entries.map(|entry| size_of(&entry.path())).sum::<u64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_takes_the_oldest_projects_that_are_not_in_use() {
        let root = tempfile::tempdir().unwrap();
        let mut locks = Vec::new();
        for (name, hours) in [("busy", 4), ("old", 3), ("newer", 2), ("newest", 1)] {
            let lock = claim(&root.path().join(name)).unwrap();
            fs::write(root.path().join(name).join("data"), vec![1; 1 << 20]).unwrap();
            lock.0.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
            locks.extend((name == "busy").then_some(lock));
        }
        trim(root.path(), 5 << 19);
        let kept = ["busy", "old", "newer", "newest"].map(|name| root.path().join(name).exists());
        assert_eq!(kept, [true, false, false, true]);
    }
}
