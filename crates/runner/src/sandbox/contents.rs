//! What a sandbox should hold.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glasstest_model::folders::{self, NODE_MODULES};

/// Never copied, and left alone in the copy.
pub(super) const LEFT_OUT: [&str; 9] =
    [".git", ".hg", ".svn", ".glasstest", ".gradle", ".tox", ".nox", "__pycache__", ".cache"];
/// Each station has a copy of the project.
const LARGEST_PROJECT_BYTES: u64 = 4 << 30;

/// What a project's copy should hold, by relative path. A folder comes before what is in it.
pub struct Contents {
    pub(super) root: PathBuf,
    pub(super) entries: BTreeMap<PathBuf, Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Folder,
    File {
        bytes: u64,
        modified: (i64, i64),
        mode: u32,
    },
    /// A relative target is within the copy.
    Link(PathBuf),
}

impl Entry {
    fn of(path: &Path, metadata: &Metadata) -> Option<Self> {
        match metadata.file_type() {
            kind if kind.is_dir() => Some(Entry::Folder),
            kind if kind.is_symlink() => fs::read_link(path).ok().map(Entry::Link),
            kind => kind.is_file().then(|| Entry::File {
                bytes: metadata.len(),
                modified: (metadata.mtime(), metadata.mtime_nsec()),
                mode: metadata.mode(),
            }),
        }
    }
}

impl Contents {
    /// Nothing in `apart` is copied.
    pub fn of_project(root: &Path, apart: &[PathBuf]) -> Self {
        let mut contents = Self { root: root.into(), entries: BTreeMap::new() };
        walk(root, Path::new(""), &mut |relative, entry| {
            let path = root.join(relative);
            let entry = match entry {
                _ if apart.contains(&path) => return false,
                Entry::Folder if is_installed(&path) => Entry::Link(path),
                Entry::Link(target) => Entry::Link(redirected(root, relative, &target)),
                entry => entry,
            };
            let is_folder = entry == Entry::Folder;
            contents.entries.insert(relative.into(), entry);
            is_folder
        });
        contents
    }

    /// `purpose` says what happens in the copies.
    pub fn ensure_small_enough(&self, purpose: &str) -> Result<()> {
        match self.files().max_by_key(|it| it.1) {
            Some((largest, _)) if self.files().map(|it| it.1).sum::<u64>() > LARGEST_PROJECT_BYTES => bail!(
                "{purpose} in copies of the project, which is over {} GB; move large files such as {} out of it and link to them",
                LARGEST_PROJECT_BYTES >> 30,
                largest.display()
            ),
            _ => Ok(()),
        }
    }

    /// The files that are copied, with their sizes.
    pub fn files(&self) -> impl Iterator<Item = (&Path, u64)> {
        self.entries
            .iter()
            .filter_map(|(path, it)| if let Entry::File { bytes, .. } = it { Some((&**path, *bytes)) } else { None })
    }
}

/// An environment, or one package under `node_modules`.
fn is_installed(folder: &Path) -> bool {
    let is_scope = |it: &Path| it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let holder = folder.ancestors().skip(1).find(|it| !is_scope(it));
    holder.is_some_and(|it| it.ends_with(NODE_MODULES)) && !is_scope(folder) || folders::is_environment(folder)
}

fn redirected(root: &Path, link: &Path, target: &Path) -> PathBuf {
    let absolute = root.join(link).with_file_name(target);
    let real = absolute.canonicalize().unwrap_or(absolute);
    match real.strip_prefix(root) {
        Ok(inside) => link.iter().skip(1).map(|_| OsStr::new("..")).chain([OsStr::new(".")]).chain(inside).collect(),
        Err(_) => real,
    }
}

/// Goes into a folder if `visit` says so.
pub(super) fn walk(root: &Path, folder: &Path, visit: &mut dyn FnMut(&Path, Entry) -> bool) {
    for child in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
        let (name, path) = (child.file_name(), child.path());
        let Some(entry) = child.metadata().ok().and_then(|it| Entry::of(&path, &it)) else { continue };
        let is_cache = || folders::is_cache(&path) && !is_installed(&path);
        let is_tools_cache = folder.ends_with(NODE_MODULES) && name.as_encoded_bytes().starts_with(b".vite");
        let is_left_out =
            LEFT_OUT.iter().any(|it| name == *it) || is_tools_cache || entry == Entry::Folder && is_cache();
        if !is_left_out && visit(&folder.join(&name), entry) {
            walk(root, &folder.join(name), visit);
        }
    }
}
