//! The [`Session`] that languages are given. It hands them the plans that have been made already.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glasstest_model::{Culprit, Language, Lines, Module, Mutating, Placement, Plan, Session, Skip, Source, UnitKey};
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::{files, lane};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inventory::{Build, Inventory};
use crate::rejections::{Rejection, Rejections};
use crate::reuse::hash_of;

const SETUP_FILE: &str = "setup";
/// In the run's folder, lists what was written outside the copy, with a NUL after each.
const STRAYS_FILE: &str = "strays";

/// What every process of a stage must agree on.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub project: PathBuf,
    pub original: PathBuf,
    /// The station's own folder in the cache.
    pub home: PathBuf,
    /// The folder in which stations share compiled languages' builds and plans.
    pub shared: PathBuf,
    pub build: String,
    pub builder: String,
    pub is_built: bool,
    /// By the name of their language, and then by path.
    pub keys: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Setup {
    pub fn save(&self, folder: &RunFolder) -> Result<()> {
        let bytes = rmp_serde::to_vec(self).context("the project's path is not UTF-8; rename the folder")?;
        files::write_atomically(&folder.path().join(SETUP_FILE), &bytes)
    }
}

/// Where hooks find each unit's text and plan, and note its [`Rejections`].
pub fn shelf(shared: &Path) -> PathBuf {
    shared.join("units")
}

pub fn shelve(shared: &Path, key: UnitKey, text: &str, plan: &Plan) -> Result<()> {
    let file = shelf(shared).join(key.to_string());
    if file.exists() { Ok(()) } else { files::write_atomically(&file, &rmp_serde::to_vec(&(text, plan))?) }
}

pub fn strays(folder: &RunFolder) -> Vec<PathBuf> {
    let listed = fs::read_to_string(folder.path().join(STRAYS_FILE)).unwrap_or_default();
    // Each runtime has the names of its variables in it.
    let has_probes = |bytes: Vec<u8>| memchr::memmem::find(&bytes, b"GLASSTEST_").is_some();
    let files = listed.split_terminator('\0').map(PathBuf::from);
    files.filter(|it| it.is_file() && fs::read(it).is_ok_and(has_probes)).collect()
}

/// The run of this process, if it is one for mutation.
pub fn inherited_run() -> Option<PathBuf> {
    let lane = PathBuf::from(std::env::var_os(lane::LANE_VARIABLE)?);
    lane.parent().filter(|it| it.join(lane::MUTATION_FILE).exists()).map(Path::to_path_buf)
}

/// Serves a language's hook, in a process that the command started.
pub fn hook(run: &Path, language: &dyn Language, arguments: &[OsString]) -> Result<i32> {
    let folder = RunFolder::join(run)?;
    let setup = rmp_serde::from_slice(&fs::read(run.join(SETUP_FILE)).context("the run has ended")?)?;
    language.hook(&LanguageSession::new(&setup, &folder, language, None)?, arguments)
}

pub struct LanguageSession<'s> {
    setup: &'s Setup,
    folder: &'s RunFolder,
    cache: PathBuf,
    sources: Vec<String>,
    /// Parallel to the sources.
    keys: Vec<u64>,
    units: BTreeMap<UnitKey, Placement>,
    /// None if the texts and plans are on the shelf.
    inventory: Option<(&'s Inventory, Build)>,
}

impl<'s> LanguageSession<'s> {
    pub fn new(
        setup: &'s Setup,
        folder: &'s RunFolder,
        language: &dyn Language,
        inventory: Option<(&'s Inventory, Build)>,
    ) -> Result<Self> {
        let is_compiled = language.notation().compiled.is_some();
        let cache = if is_compiled { &setup.shared } else { &setup.home }.join(language.name());
        fs::create_dir_all(&cache).with_context(|| format!("can't make {}", cache.display()))?;
        let (sources, keys) = setup.keys.get(language.name()).cloned().unwrap_or_default().into_iter().unzip();
        let (units, inventory) = (folder.units()?, inventory.filter(|_| !is_compiled));
        Ok(Self { setup, folder, cache, sources, keys, units, inventory })
    }

    fn key_of(&self, path: &str) -> Option<UnitKey> {
        Some(UnitKey(self.keys[self.sources.binary_search_by(|it| it.as_str().cmp(path)).ok()?]))
    }

    /// What is shelved for a file: a pair of its text and its plan.
    fn unshelve<T: serde::de::DeserializeOwned>(&self, path: &str) -> Option<T> {
        rmp_serde::from_slice(&fs::read(shelf(&self.setup.shared).join(self.key_of(path)?.to_string())).ok()?).ok()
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
        &self.sources
    }

    fn read(&self, path: &str) -> Option<Source> {
        match self.inventory {
            Some((inventory, _)) => Some(inventory.files[inventory.find(path)?].source.clone()),
            None => Some(Source { path: path.into(), text: self.unshelve::<(_, serde::de::IgnoredAny)>(path)?.0 }),
        }
    }

    /// A file has one unit, however it is compiled. Anything else has a key that changes with glasstest's build.
    fn key(&self, source: &Source, variant: &[u8]) -> UnitKey {
        self.key_of(&source.path).unwrap_or_else(|| UnitKey(hash_of((&self.setup.build, variant))))
    }

    /// The module must be the one that [`Language::lower`] gives, but for functions that have been rolled back.
    fn plan(&self, key: UnitKey, source: &Source, module: &Module) -> Result<Plan> {
        let unplanned = || format!("{} was not planned", source.path);
        if let Some((inventory, build)) = self.inventory {
            let plan = inventory.find(&source.path).and_then(|it| inventory.files[it].plan(build));
            return plan.cloned().with_context(unplanned);
        }
        let (_, mut plan): (serde::de::IgnoredAny, Plan) = self.unshelve(&source.path).with_context(unplanned)?;
        let (shelf, lines) = (shelf(&self.setup.shared), Lines::of(&source.text));
        Rejections::load(&shelf, key).prune(&mut plan);
        for (index, (function, probes)) in module.functions.iter().zip(&mut plan.functions).enumerate() {
            if let Some(skip) = function.skip(&lines).filter(|_| !probes.probes.is_empty()) {
                Rejection::Function(index, skip).save(&shelf, key);
                *probes = Default::default();
            }
        }
        Ok(plan)
    }

    fn register(&self, key: UnitKey, _alignment: u32) -> Result<Option<Placement>> {
        Ok(self.units.get(&key).copied())
    }

    fn skip(&self, path: &str, skip: Skip) {
        self.folder.skip(path, &skip).ok();
    }

    fn warn(&self, message: &str) {
        self.folder.warn(message).ok();
    }

    fn for_each_source(&self, job: &(dyn Fn(Source) -> Result<()> + Sync)) -> Result<()> {
        self.sources.par_iter().filter_map(|path| self.read(path)).try_for_each(job)
    }

    fn mutating(&self) -> Option<&dyn Mutating> {
        Some(self)
    }
}

impl Mutating for LanguageSession<'_> {
    fn builder(&self) -> &str {
        &self.setup.builder
    }

    fn is_built(&self) -> bool {
        self.setup.is_built
    }

    fn reject(&self, path: &str, culprit: Culprit) {
        self.key_of(path).into_iter().for_each(|key| Rejection::Mutants(culprit).save(&shelf(&self.setup.shared), key));
    }

    /// A skip with no reason is not listed.
    fn disown(&self, path: &str) {
        self.skip(path, Skip::file(1, ""));
    }

    fn note_stray(&self, file: &Path) {
        let is_own =
            [self.setup.shared.parent().unwrap_or(&self.setup.shared), self.folder.path(), &std::env::temp_dir()];
        if !is_own.iter().any(|it| file.starts_with(it)) {
            lane::append(&self.folder.path().join(STRAYS_FILE), format!("{}\0", file.display()).as_bytes()).ok();
        }
    }
}
