//! A private copy of the project, for commands that build in the tree that they run in.
//!
//! It is brought up to date file by file. Compiled files are dated long ago, so that the build makes them afresh; build
//! descriptions are pointed at the copy. What the command builds stays for the next run, unless the user has since
//! built, deleted or reconfigured anything. What else it writes can be [returned](PrivateCopy::return_outputs).

mod listing;
pub mod paths;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use glasstest_model::{BuildFile, BuildRules, Launch};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cache::ProjectCache;
use crate::{files, sealed};
use listing::{Entry, Listing};
use paths::Relocator;

/// In a copy, languages keep here what they know about the build. It goes when the build does.
pub const STATE_FOLDER: &str = ".glasstest";
const MANIFEST_FILE: &str = "manifest";
/// Larger files are returned as they are, with no look at the paths in them.
const LARGEST_TEXT: u64 = 64 << 20;

/// The time that makes any build tool see a file as out of date. Some take 0 and 1 to mean that it is missing.
pub fn long_ago() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(24 * 60 * 60)
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    purpose: Vec<u8>,
    /// The project's files when they were last copied or returned.
    originals: Listing,
    /// The copy's files then.
    copies: Listing,
    /// Of the copy as the command left it.
    checksum: u64,
}

pub struct PrivateCopy {
    project: PathBuf,
    root: PathBuf,
    slot: PathBuf,
    /// Of all projects.
    cache: PathBuf,
    rules: Box<dyn BuildRules>,
    relocator: Relocator,
    manifest: Manifest,
    /// The copy's files before the command.
    before: Listing,
    _in_use: files::Lock,
}

impl PrivateCopy {
    /// Takes the first copy that no one is using. An earlier build is kept only for the same `purpose`.
    pub fn open(cache: &ProjectCache, project: &Path, rules: Box<dyn BuildRules>, purpose: &[u8]) -> Result<Self> {
        let failure = || format!("can't copy the project to {}", cache.folder().display());
        let (slot, in_use) = free_slot(cache.folder()).with_context(failure)?;
        let prefix = slot.join("root");
        let mut copy = Self {
            project: project.into(),
            root: prefix.join(project.strip_prefix("/")?),
            cache: cache.folder().parent().unwrap_or(cache.folder()).into(),
            rules,
            relocator: Relocator::new(project, &prefix),
            manifest: Manifest::default(),
            before: Listing::new(),
            slot,
            _in_use: in_use,
        };
        copy.link_surroundings().with_context(failure)?;
        copy.update([purpose, &copy.rules.settings()].concat()).with_context(failure)?;
        Ok(copy)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the command start in the copy, and points its words and variables there.
    pub fn redirect(&self, launch: &mut Launch) {
        let relocate = |text: &OsStr| OsString::from_vec(self.relocator.to_copy(text.as_bytes()));
        launch.command = launch.command.iter().map(|word| relocate(word)).collect();
        // In a project that is the home folder, or holds the cache, those stay where they are.
        for (name, value) in std::env::vars_os().filter(|it| it.0 != "HOME" && it.0 != "XDG_CACHE_HOME") {
            let moved = relocate(&value);
            launch.environment.extend((moved != value).then_some((name, moved)));
        }
        launch.set("PWD", &self.root);
        launch.folder = self.root.clone();
    }

    /// Gives each folder above the copy links to what the real one holds, so that `../include` leads where it did.
    fn link_surroundings(&self) -> io::Result<()> {
        fs::create_dir_all(&self.root)?;
        for (original, copy) in self.project.ancestors().zip(self.root.ancestors()) {
            let Some((real_parent, parent)) = original.parent().zip(copy.parent()) else { break };
            for path in fs::read_dir(parent)?.flatten().map(|it| it.path()).filter(|it| it != copy) {
                if !path.is_symlink() || !path.exists() {
                    remove(&path)?;
                }
            }
            for entry in fs::read_dir(real_parent).into_iter().flatten().flatten() {
                // It fails for those that are there already.
                symlink(entry.path(), parent.join(entry.file_name())).ok();
            }
        }
        Ok(())
    }

    fn update(&mut self, purpose: Vec<u8>) -> Result<()> {
        let earlier: Manifest = sealed::load(&self.slot.join(MANIFEST_FILE)).unwrap_or_default();
        // A run that is killed leaves no manifest, and the next starts afresh.
        remove(&self.slot.join(MANIFEST_FILE))?;
        let (originals, present) = (listing::list(&self.project, &self.cache), listing::list(&self.root, &self.cache));
        let has_changed = |path: &OsString, entry: &Entry| earlier.originals.get(path) != Some(entry);
        let is_plain = |path: &OsString| self.kind_of(&self.project, path) == BuildFile::Other;
        let keeps_build = earlier.purpose == purpose
            && earlier.checksum == self.checksum(&present)?
            && earlier.originals.keys().all(|path| originals.contains_key(path))
            && originals.iter().all(|(path, entry)| !has_changed(path, entry) || is_plain(path));
        if !keeps_build {
            remove(&self.root.join(STATE_FOLDER))?;
            present
                .keys()
                .filter(|path| !originals.contains_key(*path))
                .try_for_each(|path| remove(&self.root.join(path)))?;
        }
        let mut copies = Listing::new();
        for (path, entry) in &originals {
            let (copied, now) = (earlier.copies.get(path), present.get(path));
            // Nothing may be written through a link that the command put in a folder's place.
            let is_there = now.is_some_and(|now| (*now == Entry::Folder) == (*entry == Entry::Folder));
            if !has_changed(path, entry) && is_there && (keeps_build || now == copied) {
                copies.extend(copied.map(|it| (path.clone(), *it)));
            } else {
                self.copy_in(path, *entry).with_context(|| format!("can't copy {}", path.display()))?;
                copies.extend(Entry::at(&self.root.join(path)).map(|it| (path.clone(), it)));
            }
        }
        self.before = if keeps_build { listing::list(&self.root, &self.cache) } else { copies.clone() };
        self.manifest = Manifest { purpose, originals, copies, checksum: 0 };
        Ok(())
    }

    fn checksum(&self, present: &Listing) -> Result<u64> {
        Ok(xxh3_64_with_seed(&rmp_serde::to_vec(present)?, sealed::checksum_of(&self.root.join(STATE_FOLDER))))
    }

    fn kind_of(&self, root: &Path, path: &OsStr) -> BuildFile {
        kind_of(&*self.rules, root, Path::new(path))
    }

    fn copy_in(&self, path: &OsStr, entry: Entry) -> Result<()> {
        let (original, copy) = (self.project.join(path), self.root.join(path));
        if entry == Entry::Folder && Entry::at(&copy) == Some(entry) {
            return Ok(());
        }
        remove(&copy)?;
        match entry {
            Entry::Folder => fs::create_dir(copy)?,
            Entry::SharedFolder => symlink(original, copy)?,
            Entry::Link(_) => {
                let target = self.relocator.to_copy(fs::read_link(original)?.as_os_str().as_bytes());
                symlink(OsStr::from_bytes(&target), copy)?;
            }
            Entry::File(_) => {
                // The command could not have read it either.
                let Ok(mut from) = File::open(&original) else { return Ok(()) };
                let (metadata, kind, mut to) =
                    (from.metadata()?, self.kind_of(&self.project, path), File::create(&copy)?);
                match kind {
                    BuildFile::Description => {
                        let relocate = |text: &[u8]| self.relocator.to_copy(text);
                        io::copy(
                            &mut self.rules.adapt(Path::new(path), &fs::read(original)?, &relocate).as_slice(),
                            &mut to,
                        )?
                    }
                    BuildFile::Product | BuildFile::Other => io::copy(&mut from, &mut to)?,
                };
                to.set_permissions(metadata.permissions())?;
                to.set_modified(if kind == BuildFile::Product { long_ago() } else { metadata.modified()? })?;
                files::finish_writing(to, &copy)?;
            }
        }
        Ok(())
    }

    /// Puts the files that the command wrote, apart from the build's own, where it would have written them. A file
    /// that the user changed meanwhile is left alone, and nothing is deleted.
    pub fn return_outputs(mut self) -> Result<()> {
        crate::disk::ensure_room(&self.root)?;
        let (present, mut failure) = (listing::list(&self.root, &self.cache), Ok(()));
        self.manifest.checksum = self.checksum(&present)?;
        for (path, entry) in present {
            let original = self.project.join(&path);
            let is_output = self.before.get(&path) != Some(&entry)
                && self.kind_of(&self.root, &path) == BuildFile::Other
                && !self.rules.is_intermediate(&self.root, Path::new(&path))
                && Entry::at(&original).as_ref() == self.manifest.originals.get(&path);
            if is_output {
                let returned = self.copy_out(Path::new(&path), entry);
                failure = failure.and(returned.with_context(|| format!("can't write {}", original.display())));
            }
        }
        sealed::save(&self.slot.join(MANIFEST_FILE), &self.manifest)?;
        failure
    }

    fn copy_out(&mut self, path: &Path, entry: Entry) -> io::Result<()> {
        let (original, copy) = (self.project.join(path), self.root.join(path));
        let parent = path.parent().unwrap_or(path);
        match entry {
            // Deleting a new folder, such as `build`, is how the user asks for a fresh start; so it must be there.
            Entry::Folder if parent.as_os_str().is_empty() || self.before.contains_key(parent.as_os_str()) => {
                fs::create_dir_all(&original)?;
            }
            Entry::File(_) => {
                fs::create_dir_all(self.project.join(parent))?;
                let text = (copy.metadata()?.len() <= LARGEST_TEXT).then(|| fs::read(&copy)).transpose()?;
                match text.filter(|it| !it.contains(&0)) {
                    Some(text) => fs::write(&original, self.relocator.to_project(&text))?,
                    None => drop(fs::copy(&copy, &original)?),
                }
            }
            _ => return Ok(()),
        }
        for path in path.ancestors().filter(|it| !it.as_os_str().is_empty()) {
            self.manifest.originals.extend(Entry::at(&self.project.join(path)).map(|it| (path.into(), it)));
            self.manifest.copies.extend(Entry::at(&self.root.join(path)).map(|it| (path.into(), it)));
        }
        Ok(())
    }
}

pub fn kind_of(rules: &dyn BuildRules, root: &Path, path: &Path) -> BuildFile {
    let mut start = Vec::new();
    if root.join(path).is_file() {
        File::open(root.join(path)).and_then(|file| file.take(8).read_to_end(&mut start)).ok();
    }
    rules.classify(path, &start)
}

fn free_slot(cache: &Path) -> io::Result<(PathBuf, files::Lock)> {
    for number in 0.. {
        let slot = cache.join(format!("copy{number}"));
        fs::create_dir_all(&slot)?;
        let lock = File::create(slot.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => return Ok((slot, files::Lock(lock))),
            Err(fs::TryLockError::WouldBlock) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Err(io::ErrorKind::WouldBlock.into())
}

/// Removes whatever is there, following no link.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
