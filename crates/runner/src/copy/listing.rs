//! What a folder holds, in enough detail to tell what has changed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use glasstest_model::folders;
use serde::{Deserialize, Serialize};

use super::STATE_FOLDER;

/// By relative path. A folder comes before what is in it.
pub type Listing = BTreeMap<OsString, Entry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    Folder,
    /// Version control or installed packages, which a copy links to.
    SharedFolder,
    Link(Stamp),
    File(Stamp),
}

/// Holds the time of the last change of any kind, which can't be set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, i64, i64);

impl Entry {
    /// None for a socket, a pipe or a device, and for what is not there.
    pub fn at(path: &Path) -> Option<Self> {
        let stamp = |it: &Metadata| Stamp(it.ino(), it.len(), it.ctime(), it.ctime_nsec());
        match path.symlink_metadata().ok()? {
            it if it.is_file() => Some(Self::File(stamp(&it))),
            it if it.is_symlink() => Some(Self::Link(stamp(&it))),
            it if it.is_dir() => Some(if is_shared(path) { Self::SharedFolder } else { Self::Folder }),
            _ => None,
        }
    }
}

fn is_shared(folder: &Path) -> bool {
    folders::VERSION_CONTROL.iter().any(|name| folder.ends_with(name))
        || folders::holds_packages(folder)
        || folder.ends_with("target") && folders::is_cache(folder)
}

/// Leaves out glasstest's own folders: the results, and `cache` if that is inside.
pub fn list(root: &Path, cache: &Path) -> Listing {
    let (mut listing, mut unread) = (Listing::new(), vec![root.to_path_buf()]);
    while let Some(folder) = unread.pop() {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()) {
            let entry = Entry::at(&path).filter(|_| !path.ends_with(STATE_FOLDER) && path != cache);
            let Some((entry, relative)) = entry.zip(path.strip_prefix(root).ok()) else { continue };
            listing.insert(relative.into(), entry);
            unread.extend((entry == Entry::Folder).then_some(path));
        }
    }
    listing
}
