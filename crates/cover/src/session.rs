//! The [`Session`] that languages are given.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use glasstest_criteria::{Checklist, Criteria};
use glasstest_model::{Language, Module, Placement, Plan, Session, Skip, Source, UnitKey};
use glasstest_project::{Project, Sources};
use glasstest_runner::run_folder::RunFolder;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::progress::Progress;
use crate::{read_source, unit_cache};

const SETUP_FILE: &str = "setup";

/// What the probes of a run do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    Flags,
    /// Send the points that the criteria need to a trace.
    Trace,
    /// Send every landmark to the journal.
    Journal,
}

/// What every process of a run must agree on.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// Where the command runs.
    pub project: PathBuf,
    original: PathBuf,
    pub cache: PathBuf,
    criteria: String,
    pub method: Method,
    build: String,
    /// By the name of their language.
    pub sources: BTreeMap<String, Vec<String>>,
}

/// Tells this build of glasstest from others, whose units may differ.
pub fn build_id() -> Result<String> {
    let program = std::env::current_exe().and_then(fs::metadata).context("can't find glasstest's own file")?;
    Ok(format!("{} {} {} {}", env!("CARGO_PKG_VERSION"), program.len(), program.mtime(), program.mtime_nsec()))
}

impl Setup {
    pub fn new(project: &Project, cache: &Path, criteria: Criteria, method: Method, sources: Sources) -> Result<Self> {
        Ok(Self {
            project: project.root.clone(),
            original: project.root.clone(),
            cache: cache.into(),
            criteria: criteria.to_string(),
            method,
            build: build_id()?,
            sources: project.languages.iter().map(|it| it.name().to_string()).zip(sources.by_language).collect(),
        })
    }

    pub fn save(&self, folder: &RunFolder) -> Result<()> {
        let bytes = rmp_serde::to_vec(self).context("the project's path is not UTF-8; rename the folder")?;
        fs::write(folder.path().join(SETUP_FILE), bytes)
            .with_context(|| format!("can't write in {}", folder.path().display()))
    }

    pub fn load(folder: &RunFolder) -> Result<Self> {
        Ok(rmp_serde::from_slice(&fs::read(folder.path().join(SETUP_FILE)).context("the run has ended")?)?)
    }

    /// Changes whenever units planned under it might.
    pub fn fingerprint(&self) -> String {
        format!("{:?}", (&self.build, &self.criteria, self.method, &self.sources))
    }

    pub fn sources_in(&self, language: &dyn Language) -> &[String] {
        self.sources.get(language.name()).map_or(&[], Vec::as_slice)
    }
}

pub struct LanguageSession<'r> {
    pub language: &'r dyn Language,
    setup: &'r Setup,
    folder: &'r RunFolder,
    progress: &'r Progress,
    criteria: Criteria,
    cache: PathBuf,
}

impl<'r> LanguageSession<'r> {
    pub fn new(
        setup: &'r Setup,
        folder: &'r RunFolder,
        language: &'r dyn Language,
        progress: &'r Progress,
    ) -> Result<Self> {
        let cache = setup.cache.join(language.name());
        fs::create_dir_all(&cache).with_context(|| format!("can't make {}", cache.display()))?;
        let criteria = setup.criteria.parse().map_err(|error: String| anyhow!(error))?;
        Ok(Self { language, setup, folder, progress, criteria, cache })
    }
}

impl Session for LanguageSession<'_> {
    fn project(&self) -> &Path {
        &self.setup.project
    }

    fn original(&self) -> &Path {
        &self.setup.original
    }

    fn cache(&self) -> &Path {
        &self.cache
    }

    fn run_folder(&self) -> &Path {
        self.folder.path()
    }

    fn sources(&self) -> &[String] {
        self.setup.sources_in(self.language)
    }

    fn read(&self, path: &str) -> Option<Source> {
        let text =
            read_source(&self.setup.project.join(path), self.language).map_err(|skip| self.skip(path, skip)).ok()?;
        Some(Source { path: path.to_string(), text })
    }

    fn key(&self, source: &Source, variant: &[u8]) -> UnitKey {
        let mut hasher = Xxh3::new();
        let texts = [&self.setup.build, &self.setup.criteria, &source.path, &source.text].map(|it| it.as_bytes());
        for part in texts.into_iter().chain([variant, &[self.setup.method as u8]]) {
            hasher.update(&part.len().to_le_bytes());
            hasher.update(part);
        }
        UnitKey(hasher.digest())
    }

    fn plan(&self, key: UnitKey, source: &Source, module: &Module) -> Result<Plan> {
        if self.setup.method == Method::Journal {
            let (plan, landmarks) = glasstest_slice::plan_for_following(module);
            unit_cache::save_script(&self.setup.cache, key, &(&source.path, landmarks))?;
            let nameless = Source { path: source.path.clone(), text: String::new() };
            unit_cache::save(
                &self.setup.cache,
                key,
                &Checklist { flags: plan.flags, ..Checklist::empty(nameless, "") },
            )?;
            return Ok(plan);
        }
        let (language, mut script) =
            (self.language.dialect(&source.path), (self.setup.method == Method::Trace).then(Default::default));
        let (checklist, plan) = glasstest_criteria::plan(source, language, module, self.criteria, script.as_mut());
        if let Some(script) = script {
            unit_cache::save_script(&self.setup.cache, key, &script)?;
        }
        unit_cache::save(&self.setup.cache, key, &checklist)?;
        Ok(plan)
    }

    fn is_planned(&self, key: UnitKey) -> bool {
        unit_cache::flag_count(&self.setup.cache, key).is_some()
    }

    fn register(&self, key: UnitKey, alignment: u32) -> Result<Option<Placement>> {
        unit_cache::flag_count(&self.setup.cache, key).map(|flags| self.folder.place(key, flags, alignment)).transpose()
    }

    // A file whose note can't be written is still listed, as never analysed; and the disk that is full stops the run.
    fn skip(&self, path: &str, skip: Skip) {
        self.folder.skip(path, &skip).ok();
    }

    fn warn(&self, message: &str) {
        self.folder.warn(message).ok();
    }

    fn for_each_source(&self, job: &(dyn Fn(Source) -> Result<()> + Sync)) -> Result<()> {
        let bar = self.progress.bar(format!("Reading the {} source", self.language.name()), self.sources().len());
        self.sources().par_iter().with_max_len(1).try_for_each(|path| {
            bar.inc(1);
            self.read(path).map_or(Ok(()), job)
        })
    }
}
