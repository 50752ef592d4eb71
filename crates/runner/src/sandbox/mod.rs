//! A copy of a project in which code may do harm, and which is quickly put right again.
//!
//! Installed packages are linked rather than copied. Links that lead back into the project lead into the copy. What a build
//! has made can be [kept](Sandbox::keep), and is then put right too.

mod contents;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::folders::NODE_MODULES;
use glasstest_model::{BuildFile, BuildRules, Launch};

use crate::copy::{self, paths::Relocator};
pub use contents::Contents;
use contents::{Entry, LEFT_OUT, walk};
use watch::Watch;

pub struct Sandbox<'c> {
    contents: &'c Contents,
    root: PathBuf,
    relocator: Relocator,
    /// Where it saves what it keeps.
    shelf: PathBuf,
    kept: Kept,
    /// What commands had made or changed when the copy [settled](Self::settle).
    made: BTreeSet<PathBuf>,
    watch: Watch,
}

/// Files that a copy holds besides the project's, or in their place.
#[derive(Clone, Default)]
pub struct Kept(BTreeMap<PathBuf, (Entry, PathBuf)>);

impl<'c> Sandbox<'c> {
    /// Makes a copy under `folder`, or brings the one there up to date.
    pub fn create(contents: &'c Contents, folder: &Path) -> Result<Self> {
        let root = surroundings(&contents.root, folder).with_context(|| format!("can't make {}", folder.display()))?;
        let (relocator, shelf) = (Relocator::new(&contents.root, folder), folder.with_extension("kept"));
        let (kept, made, watch) = Default::default();
        let mut sandbox = Self { contents, root, relocator, shelf, kept, made, watch };
        sandbox.forget_build()?;
        Ok(sandbox)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Links all that lies around the project, in a repository or not, for builds that name `../other`.
    pub fn link_neighbours(&self) {
        for (original, copy) in self.contents.root.ancestors().zip(self.root.ancestors()).skip(1) {
            link_entries(original, copy);
        }
    }

    /// Has a word of a command, or a variable's value, name the copy where it names the project.
    pub fn redirect(&self, word: &OsStr) -> OsString {
        OsString::from_vec(self.relocator.to_copy(word.as_bytes()))
    }

    /// A command that starts in the copy, where its words and variables lead too.
    pub fn launch(&self, command: &[OsString]) -> Launch {
        let redirected = std::env::vars_os().map(|(name, value)| (name, self.redirect(&value), value));
        let environment = redirected.filter(|it| it.1 != it.2).map(|it| (it.0, it.1)).collect();
        let command = command.iter().map(|word| self.redirect(word)).collect();
        let mut launch = Launch { command, folder: self.root.clone(), environment };
        launch.set("PWD", &self.root);
        launch
    }

    /// Points the user's own build at the copy, and dates its products so that they are made afresh.
    pub fn adapt(&mut self, rules: &dyn BuildRules) -> Result<()> {
        for (path, _) in self.contents.files() {
            let file = self.root.join(path);
            let adapt = || match copy::kind_of(rules, &self.root, path) {
                BuildFile::Product => File::open(&file)?.set_modified(copy::long_ago()),
                BuildFile::Description => {
                    let bytes = fs::read(&file)?;
                    let adapted = rules.adapt(path, &bytes, &|text| self.relocator.to_copy(text));
                    if adapted == bytes { Ok(()) } else { crate::files::overwrite_unnoticed(&file, &adapted) }
                }
                BuildFile::Other => Ok(()),
            };
            adapt().with_context(|| format!("can't write {}", file.display()))?;
        }
        self.keep(|_| true)
    }

    /// Keeps those of the things that commands have made or changed which pass the test.
    pub fn keep(&mut self, is_kept: impl Fn(&Path) -> bool) -> Result<()> {
        let found = self.found();
        let changed = found.iter().filter(|(path, it)| self.wanted(path).is_none_or(|wanted| wanted.0 != *it));
        let paths: BTreeSet<&Path> = changed.filter(|it| is_kept(it.0)).flat_map(|it| it.0.ancestors()).collect();
        for (path, entry) in paths.into_iter().filter_map(|path| found.get_key_value(path)) {
            let saved = self.shelf.join(path);
            fs::remove_file(&saved).ok();
            fs::create_dir_all(&self.shelf)
                .and_then(|()| copy_entry(&self.root.join(path), &saved, entry))
                .with_context(|| format!("can't write {}", saved.display()))?;
            self.kept.0.insert(path.clone(), (entry.clone(), self.shelf.clone()));
        }
        Ok(())
    }

    pub fn kept(&self) -> Kept {
        self.kept.clone()
    }

    /// Takes over what another copy keeps.
    pub fn inherit(&mut self, kept: Kept) -> Result<()> {
        self.kept = kept;
        self.watch.doubt();
        self.reset()
    }

    pub fn forget_build(&mut self) -> Result<()> {
        fs::remove_dir_all(&self.shelf).ok();
        self.inherit(Kept::default())
    }

    /// Accepts what commands have made so far, so that [`Self::repair`] leaves it.
    pub fn settle(&mut self) {
        self.made = self.changes();
    }

    /// What commands have made or changed.
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        let found = self.found().into_iter();
        found.filter(|(path, it)| self.wanted(path).is_none_or(|wanted| wanted.0 != it)).map(|it| it.0).collect()
    }

    /// Whether anything may have been written since the last repair, even if it was removed again.
    pub fn was_touched(&mut self) -> bool {
        !self.watch.is_quiet()
    }

    /// Removes those of the files that weren't made before the copy settled.
    pub fn withhold(&self, files: &BTreeSet<PathBuf>) {
        files.difference(&self.made).for_each(|path| _ = fs::remove_file(self.root.join(path)));
    }

    /// Makes the copy like the project again, with what it keeps.
    pub fn reset(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.made).is_empty() {
            self.watch.doubt();
        }
        self.repair().map(drop)
    }

    /// Undoes all changes since the copy settled. False if something that had been made by then is gone.
    pub fn repair(&mut self) -> Result<bool> {
        crate::disk::ensure_room(&self.root)?;
        if self.watch.is_quiet() {
            return Ok(true);
        }
        let found = self.found();
        let failure = |path: &Path| format!("can't copy {} to {}", path.display(), self.root.display());
        fs::create_dir_all(&self.root).with_context(|| failure(&self.contents.root))?;
        let is_right = |path: &PathBuf| self.made.contains(path) || self.wanted(path).map(|it| it.0) == found.get(path);
        for (path, entry) in found.iter().filter(|it| !is_right(it.0)) {
            let path = self.root.join(path);
            if *entry == Entry::Folder { fs::remove_dir_all(path) } else { fs::remove_file(path) }.ok();
        }
        let wanted = || self.contents.entries.keys().chain(self.kept.0.keys());
        let missing: BTreeSet<_> = wanted().filter(|it| !is_right(it)).collect();
        for (path, (entry, source)) in missing.into_iter().filter_map(|path| Some((path, self.wanted(path)?))) {
            match copy_entry(&source.join(path), &self.root.join(path), entry) {
                // The tests can't read it either, or it has gone.
                Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::NotFound) => {}
                result => result.with_context(|| failure(path))?,
            }
        }
        let is_folder = |path: &&PathBuf| self.wanted(path).map(|it| it.0).or(found.get(*path)) == Some(&Entry::Folder);
        let folders: Vec<_> = wanted().chain(&self.made).filter(is_folder).map(|it| self.root.join(it)).collect();
        self.watch.begin(folders.iter().chain([&self.root]));
        Ok(self.made.iter().all(|path| found.contains_key(path)))
    }

    /// What should be at a path, and the folder that has it.
    fn wanted(&self, path: &Path) -> Option<(&Entry, &Path)> {
        let kept = self.kept.0.get(path).map(|it| (&it.0, it.1.as_path()));
        kept.or_else(|| Some((self.contents.entries.get(path)?, self.contents.root.as_path())))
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
}

fn copy_entry(from: &Path, to: &Path, entry: &Entry) -> io::Result<()> {
    match entry {
        Entry::Folder => fs::create_dir_all(to),
        Entry::Link(target) => symlink(target, to),
        Entry::File { .. } => crate::files::copy_with_time(from, to),
    }
}

/// Makes the folders above a project's copy, and gives the copy's place. The rest of its repository is linked, and any
/// `node_modules` further up.
fn surroundings(project: &Path, folder: &Path) -> io::Result<PathBuf> {
    let within = |path: &Path| folder.join(path.strip_prefix("/").unwrap_or(path));
    let repository = project.ancestors().find(|it| it.join(".git").exists()).unwrap_or(project);
    fs::create_dir_all(within(project))?;
    for above in project.ancestors().skip(1) {
        if above.starts_with(repository) {
            link_entries(above, &within(above));
        } else if above.join(NODE_MODULES).exists() {
            symlink(above.join(NODE_MODULES), within(above).join(NODE_MODULES)).ok();
        }
    }
    within(project).canonicalize()
}

fn link_entries(original: &Path, copy: &Path) {
    let names = fs::read_dir(original).into_iter().flatten().flatten().map(|it| it.file_name());
    for name in names.filter(|name| !LEFT_OUT.iter().any(|it| name == it)) {
        // It fails for the way to the copy, and for links that are there already.
        symlink(original.join(&name), copy.join(name)).ok();
    }
}
