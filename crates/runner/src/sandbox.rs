//! A copy of a project in which code may do harm, and which is quickly put right again.
//!
//! Installed packages are linked rather than copied. Links that lead back into the project lead into the copy.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::copy::paths::Relocator;

/// Never copied, and left alone in the copy.
const LEFT_OUT: [&str; 6] = [".git", ".hg", ".svn", ".glasstest", "__pycache__", ".cache"];
/// Each station has a copy of the project.
const LARGEST_PROJECT_BYTES: u64 = 4 << 30;
const PACKAGES: &str = "node_modules";
/// A folder that holds one of these is an environment, which is linked whole.
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
const CACHE_MARK: &str = "CACHEDIR.TAG";

/// What a project's copy should hold, by relative path. A folder comes before what is in it.
pub struct Contents {
    root: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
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
    holder.is_some_and(|it| it.ends_with(PACKAGES)) && !is_scope(folder)
        || ENVIRONMENT_MARKS.iter().any(|mark| folder.join(mark).exists())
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
fn walk(root: &Path, folder: &Path, visit: &mut dyn FnMut(&Path, Entry) -> bool) {
    for child in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
        let (name, path) = (child.file_name(), child.path());
        let Some(entry) = child.metadata().ok().and_then(|it| Entry::of(&path, &it)) else { continue };
        let is_cache = || path.join(CACHE_MARK).exists() && !is_installed(&path);
        let is_tools_cache = folder.ends_with(PACKAGES) && name.as_encoded_bytes().starts_with(b".vite");
        let is_left_out =
            LEFT_OUT.iter().any(|it| name == *it) || is_tools_cache || entry == Entry::Folder && is_cache();
        if !is_left_out && visit(&folder.join(&name), entry) {
            walk(root, &folder.join(name), visit);
        }
    }
}

pub struct Sandbox<'c> {
    contents: &'c Contents,
    root: PathBuf,
    relocator: Relocator,
    /// What commands had made or changed when the copy [settled](Self::settle).
    made: BTreeSet<PathBuf>,
}

impl<'c> Sandbox<'c> {
    /// Makes a copy under `folder`, or brings the one there up to date.
    pub fn create(contents: &'c Contents, folder: &Path) -> Result<Self> {
        let root = surroundings(&contents.root, folder).with_context(|| format!("can't make {}", folder.display()))?;
        let mut sandbox =
            Self { contents, root, relocator: Relocator::new(&contents.root, folder), made: BTreeSet::new() };
        sandbox.reset()?;
        Ok(sandbox)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Has a word of a command, or a variable's value, name the copy where it names the project.
    pub fn redirect(&self, word: &OsStr) -> OsString {
        OsString::from_vec(self.relocator.to_copy(word.as_bytes()))
    }

    /// Accepts what commands have made so far, so that [`Self::repair`] leaves it.
    pub fn settle(&mut self) {
        self.made = self.changes();
    }

    /// What commands have made or changed.
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        self.found()
            .into_iter()
            .filter(|(path, it)| self.contents.entries.get(path) != Some(it))
            .map(|it| it.0)
            .collect()
    }

    /// Removes those of the files that weren't made before the copy settled.
    pub fn withhold(&self, files: &BTreeSet<PathBuf>) {
        files.difference(&self.made).for_each(|path| _ = fs::remove_file(self.root.join(path)));
    }

    /// Makes the copy like the project again.
    pub fn reset(&mut self) -> Result<()> {
        self.made.clear();
        self.repair().map(drop)
    }

    /// Undoes all changes since the copy settled. False if something that had been made by then is gone.
    pub fn repair(&mut self) -> Result<bool> {
        let (found, wanted) = (self.found(), &self.contents.entries);
        let failure = |path: &Path| format!("can't copy {} to {}", path.display(), self.root.display());
        fs::create_dir_all(&self.root).with_context(|| failure(&self.contents.root))?;
        for (path, entry) in
            found.iter().filter(|(path, it)| wanted.get(*path) != Some(it) && !self.made.contains(*path))
        {
            let path = self.root.join(path);
            if *entry == Entry::Folder { fs::remove_dir_all(path) } else { fs::remove_file(path) }.ok();
        }
        for (path, entry) in
            wanted.iter().filter(|(path, it)| found.get(*path) != Some(it) && !self.made.contains(*path))
        {
            match self.copy(path, entry) {
                // The tests can't read it either, or it has gone.
                Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => {}
                result => result.with_context(|| failure(path))?,
            }
        }
        Ok(self.made.iter().all(|path| found.contains_key(path)))
    }

    fn found(&self) -> BTreeMap<PathBuf, Entry> {
        let mut found = BTreeMap::new();
        walk(&self.root, Path::new(""), &mut |path, entry| {
            let is_folder = entry == Entry::Folder;
            found.insert(path.to_path_buf(), entry);
            is_folder
        });
        found
    }

    fn copy(&self, path: &Path, entry: &Entry) -> io::Result<()> {
        let (original, copy) = (self.contents.root.join(path), self.root.join(path));
        match entry {
            Entry::Folder => fs::create_dir_all(copy),
            Entry::Link(target) => symlink(target, copy),
            Entry::File { .. } => {
                fs::copy(&original, &copy)?;
                File::open(copy)?.set_modified(original.metadata()?.modified()?)
            }
        }
    }
}

/// Makes the folders above a project's copy, and gives the copy's place. The rest of its repository is linked, and any
/// `node_modules` further up.
fn surroundings(project: &Path, folder: &Path) -> io::Result<PathBuf> {
    let within = |path: &Path| folder.join(path.strip_prefix("/").unwrap_or(path));
    let repository = project.ancestors().find(|it| it.join(".git").exists()).unwrap_or(project);
    fs::create_dir_all(within(project))?;
    for above in project.ancestors().skip(1) {
        let neighbours = fs::read_dir(above).into_iter().flatten().flatten().filter(|_| above.starts_with(repository));
        let names = neighbours.map(|it| it.file_name()).filter(|name| !LEFT_OUT.iter().any(|it| name == it));
        for path in names.chain([PACKAGES.into()]).map(|name| above.join(name)).filter(|it| it.exists()) {
            // It fails for the way to the copy, and for links that are there already.
            symlink(&path, within(&path)).ok();
        }
    }
    within(project).canonicalize()
}
