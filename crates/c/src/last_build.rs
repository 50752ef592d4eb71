//! The flags with which the latest build compiled each source, for whatever reads or compiles one on its own.
//!
//! The wrapper [notes](note) each compilation, and the run then [learns](learn) from them. The headers that the build
//! generated are kept too, since they are only in a private copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glasstest_model::Session;
use glasstest_runner::{cache, files, sealed};
use serde::{Deserialize, Serialize};

/// In the run's folder: a folder of [`Compilation`]s, and the flags that hooks are to read with.
const NOTED_FOLDER: &str = "c.compilations";
const SHARED_FILE: &str = "c.flags-known";
/// In the project's cache.
const KEPT_FOLDER: &str = "c-last-build";
const KEPT_FILE: &str = "flags";

/// By source. Paths in them are absolute.
type Flags = BTreeMap<String, Vec<String>>;

/// Read once, so that another run can't change how this one reads a file.
static KNOWN: Mutex<Option<Flags>> = Mutex::new(None);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Flag {
    Plain(String),
    /// An option and its file or folder, which is relative if it is in the project.
    Path(String, PathBuf),
}

/// Of several, the least is the one that a source is read by.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Compilation {
    pub flags: Vec<Flag>,
    /// None if the main file is not measured.
    pub main: Option<String>,
    pub included: Vec<String>,
    /// The headers that are in the copy and not in the user's project.
    pub generated: Vec<String>,
}

pub fn note(session: &dyn Session, compilation: &Compilation) -> Result<()> {
    let bytes = rmp_serde::to_vec(compilation)?;
    let name = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes));
    sealed::write(&session.run_folder().join(NOTED_FOLDER).join(name), &bytes)
}

fn with_known<T>(project: &Path, work: impl FnOnce(&mut Flags) -> T) -> T {
    let load =
        || sealed::load(&cache::folder_of(&project.canonicalize().ok()?).ok()?.join(KEPT_FOLDER).join(KEPT_FILE));
    work(KNOWN.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| load().unwrap_or_default()))
}

/// Empty for a source that no build has compiled.
pub fn flags_of(project: &Path, source: &str) -> Vec<String> {
    with_known(project, |known| known.get(source).cloned().unwrap_or_default())
}

/// Lets the run's hooks [`follow`] this process.
pub fn share(session: &dyn Session) -> Result<()> {
    with_known(session.original(), |known| sealed::save(&session.run_folder().join(SHARED_FILE), known))
}

pub fn follow(session: &dyn Session) {
    *KNOWN.lock().unwrap_or_else(PoisonError::into_inner) = sealed::load(&session.run_folder().join(SHARED_FILE));
}

/// Keeps the flags of the run's compilations. Gives the earlier flags of each source whose flags have changed.
pub fn learn(session: &dyn Session) -> Result<Flags> {
    let noted = fs::read_dir(session.run_folder().join(NOTED_FOLDER)).into_iter().flatten().flatten();
    let compilations: BTreeSet<Compilation> = noted.filter_map(|it| sealed::load(&it.path())).collect();
    if compilations.is_empty() {
        return Ok(Flags::new());
    }
    let folder = cache::folder_of(session.original())?.join(KEPT_FOLDER);
    let names: BTreeSet<&str> = compilations.iter().flat_map(|it| &it.generated).map(String::as_str).collect();
    let headers: Vec<_> =
        names.into_iter().filter_map(|name| Some((name, fs::read(session.project().join(name)).ok()?))).collect();
    let generated = files::install(&folder, &Vec::from_iter(headers.iter().map(|it| (it.0, &it.1[..]))))?;

    let mut chosen = BTreeMap::new();
    let as_main = compilations.iter().filter_map(|it| Some((it.main.as_ref()?, it)));
    let as_included = compilations.iter().flat_map(|it| it.included.iter().map(move |source| (source, it)));
    for (source, compilation) in as_main.chain(as_included) {
        chosen.entry(source.clone()).or_insert_with(|| spell(source, compilation, [session.original(), &generated]));
    }
    with_known(session.original(), |known| {
        let replace = |(source, flags): (String, Vec<String>)| {
            let earlier = known.insert(source.clone(), flags.clone()).unwrap_or_default();
            (earlier != flags).then_some((source, earlier))
        };
        let changed = chosen.into_iter().filter_map(replace).collect();
        sealed::save(&folder.join(KEPT_FILE), known).map(|()| changed)
    })
}

/// A path in the project is looked for in each of the `roots`.
fn spell(source: &str, compilation: &Compilation, roots: [&Path; 2]) -> Vec<String> {
    let beside = Flag::Path("-iquote".into(), Path::new(source).parent().unwrap_or(Path::new("")).into());
    let words = |flag: &Flag| match flag {
        Flag::Plain(word) => vec![word.clone()],
        Flag::Path(option, path) => {
            let places: Vec<_> = roots.iter().map(|root| root.join(path)).filter(|it| it.exists()).collect();
            let places = places.iter().take(if path.is_absolute() { 1 } else { roots.len() });
            places.flat_map(|it| [option.clone(), it.to_string_lossy().into_owned()]).collect()
        }
    };
    [&beside].into_iter().chain(&compilation.flags).flat_map(words).collect()
}
