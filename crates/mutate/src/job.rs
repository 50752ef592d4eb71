//! What all parts of a run share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail};
use glasstest_model::{BuildRules, Compiled, CopyRequest, FunctionPlan, Language, Plan, Source, UnitKey};
use glasstest_project::Project;
use glasstest_runner::background::Supervisor;
use glasstest_runner::cache::ProjectCache;
use glasstest_runner::sandbox::Contents;
use rayon::prelude::*;

use crate::building::Legacy;
use crate::inventory::{Build, File, Inventory};
use crate::reuse::hash_of;
use crate::steps::Steps;
use crate::{Request, session};

pub struct Job<'j> {
    pub project: &'j Project,
    pub inventory: &'j Inventory,
    /// Those that have source, and that the command may build or run.
    pub languages: Vec<&'static dyn Language>,
    /// As the user gave them.
    pub given: Steps,
    guessed: Option<Steps>,
    /// Set when what was taken for the build has been seen to run the source.
    pub wrong_guess: OnceLock<()>,
    pub matrix: bool,
    pub learns: bool,
    /// Tells this build of glasstest from others.
    pub build: String,
    /// By file and build.
    keys: OnceLock<Vec<[Option<UnitKey>; 2]>>,
    pub contents: Contents,
    /// The first station's build, if the others can take it over.
    pub legacy: OnceLock<Legacy>,
    /// Files with probes that builds have written outside the copies.
    strays: Mutex<Vec<PathBuf>>,
    pub cache: ProjectCache,
    pub supervisor: Supervisor,
    pub processors: u32,
    /// Set when two processes have been seen to give the same tests different names.
    pub unstable_names: OnceLock<()>,
    /// Dropped last, when no process is left to write there.
    temporary: tempfile::TempDir,
}

impl<'j> Job<'j> {
    pub fn new(project: &'j Project, inventory: &'j Inventory, request: &Request, cache: ProjectCache) -> Result<Self> {
        let apart = [request.store.canonicalize()?, cache.folder().parent().unwrap_or(cache.folder()).into()];
        let contents = Contents::of_project(&project.root, &apart);
        contents.ensure_small_enough("mutants run")?;
        let has_source =
            |it: &&dyn Language| inventory.of_language(*it).any(|it| it.1.plan(Build::Recording).is_some());
        let mut job = Self {
            project,
            inventory,
            languages: project.languages.iter().copied().filter(has_source).collect(),
            given: Steps::new(request.build.as_deref(), &request.command),
            guessed: None,
            wrong_guess: OnceLock::new(),
            matrix: request.matrix,
            learns: request.learns,
            build: glasstest_cover::build_id()?,
            keys: OnceLock::new(),
            contents,
            legacy: OnceLock::new(),
            strays: Mutex::default(),
            cache,
            supervisor: Supervisor::start()?,
            processors: std::thread::available_parallelism().map_or(1, usize::from) as u32,
            unstable_names: OnceLock::new(),
            temporary: tempfile::Builder::new()
                .prefix("glasstest")
                .tempdir()
                .context("can't make a temporary folder")?,
        };
        let in_tree: Vec<_> = job.compiled().filter(|it| it.1.builds_in_tree).map(|it| it.0).collect();
        for language in in_tree {
            if job.rules_of(language)?.is_none() {
                job.languages.retain(|it| it.name() != language.name());
            }
        }
        if request.build.is_none() {
            job.guessed = Steps::guess(&request.command, &Vec::from_iter(job.compiled().map(|it| it.1)));
        }
        Ok(job)
    }

    pub fn steps(&self) -> &Steps {
        self.guessed.as_ref().filter(|_| self.wrong_guess.get().is_none()).unwrap_or(&self.given)
    }

    pub fn compiled(&self) -> impl Iterator<Item = (&'static dyn Language, &'static Compiled)> {
        self.languages.iter().filter_map(|&it| Some((it, it.notation().compiled.as_ref()?)))
    }

    pub fn has_compiled(&self) -> bool {
        self.compiled().next().is_some()
    }

    pub fn has_interpreted(&self) -> bool {
        self.compiled().count() < self.languages.len()
    }

    /// For a language that builds in the project's tree. None if the command builds none of it.
    pub fn rules_of(&self, language: &dyn Language) -> Result<Option<Box<dyn BuildRules>>> {
        let is_own = |(file, _): (usize, _)| self.inventory.files[file].language.name() == language.name();
        let (cache, command): (_, Vec<OsString>) = (self.shared_folder().join(language.name()), self.given.words());
        let is_alone = self.inventory.candidates().all(is_own);
        language.private_copy(&CopyRequest { project: &self.project.root, cache: &cache, command: &command, is_alone })
    }

    /// Gives each file its units, and shelves those that hooks will need.
    pub fn name_units(&self) -> Result<()> {
        let of_file = |file: &File| {
            let keys = [Build::Recording, Build::Switched].map(|it| Some(self.unit(&file.source, file.plan(it)?)));
            if let (Some(_), Some(key), Some(plan)) = (file.compiled(), keys[0], file.plan(Build::Recording)) {
                session::shelve(&self.shared_folder(), key, &file.source.text, plan)?;
            }
            Ok(keys)
        };
        self.keys.set(self.inventory.files.par_iter().map(of_file).collect::<Result<_>>()?).ok();
        Ok(())
    }

    pub fn unit(&self, source: &Source, plan: &Plan) -> UnitKey {
        let of_function = |it: &FunctionPlan| hash_of((BTreeMap::from_iter(&it.probes), &it.wrappings));
        let functions: Vec<u64> = plan.functions.iter().map(of_function).collect();
        UnitKey(hash_of((&self.build, &source.path, &source.text, functions, plan.flags)))
    }

    pub fn key(&self, file: usize, build: Build) -> Option<UnitKey> {
        self.keys.get()?[file][build as usize]
    }

    pub fn shared_folder(&self) -> PathBuf {
        self.home("shared")
    }

    /// A station's folder in the cache.
    pub fn home(&self, name: &str) -> PathBuf {
        self.cache.folder().join("mutation").join(name)
    }

    pub fn check_interruption(&self) -> Result<()> {
        if self.supervisor.interruption().is_some() { bail!("interrupted") } else { Ok(()) }
    }

    pub fn temporary_folder(&self, home: &Path) -> Result<PathBuf> {
        let folder = self.temporary.path().join(home.file_name().unwrap_or_default());
        fs::create_dir_all(&folder).with_context(|| format!("can't make {}", folder.display())).map(|()| folder)
    }

    pub fn add_strays(&self, files: Vec<PathBuf>) {
        self.strays.lock().unwrap_or_else(PoisonError::into_inner).extend(files);
    }

    pub fn has_strays(&self) -> bool {
        !self.strays.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }
}

impl Drop for Job<'_> {
    /// The user's own build would pick them up.
    fn drop(&mut self) {
        let strays = self.strays.get_mut().unwrap_or_else(PoisonError::into_inner);
        strays.iter().filter(|it| it.is_file()).for_each(|it| _ = fs::remove_file(it));
    }
}
