//! The side compilation: makes a measured twin of each class that the user's build made from a measured source.

mod archive;
pub mod builds;
mod bundle;
pub mod classes;
pub mod jdk;
mod twins;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use glasstest_model::{Session, Skip};
use xxhash_rust::xxh3::xxh3_64;

use crate::{lower, protocol, syntax};
use builds::Build;
use jdk::Jdk;

/// Holds the [`Index`].
const INDEX_FILE: &str = "index";
/// Lists each source that has twins as its path, and each that can't have any with a NUL and the reason after that.
const OUTCOMES_FILE: &str = "outcomes";

pub fn folder(session: &dyn Session) -> PathBuf {
    session.run_folder().join(protocol::FOLDER)
}

fn append(session: &dyn Session, file: &str, text: &str) -> Result<()> {
    Ok(OpenOptions::new().append(true).create(true).open(folder(session).join(file))?.write_all(text.as_bytes())?)
}

/// The paths of the sources, by the name that their classes know them by: `package/File.java`.
pub struct Index(BTreeMap<String, Vec<String>>);

impl Index {
    pub fn make(session: &dyn Session) -> Result<Self> {
        let index = Mutex::new(BTreeMap::<_, Vec<_>>::new());
        session.for_each_source(&|source| {
            let name =
                Path::new(&syntax::package_of(&source.text)).join(source.path.rsplit('/').next().unwrap_or_default());
            index
                .lock()
                .expect("no job panics")
                .entry(name.to_string_lossy().into_owned())
                .or_default()
                .push(source.path);
            Ok(())
        })?;
        let index = index.into_inner()?;
        fs::write(folder(session).join(INDEX_FILE), rmp_serde::to_vec(&index)?)?;
        Ok(Self(index))
    }

    pub fn load(session: &dyn Session) -> Result<Self> {
        Ok(Self(rmp_serde::from_slice(&fs::read(folder(session).join(INDEX_FILE))?)?))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Where modules share a name, it means the source that is nearest to the classes.
    fn source_of(&self, name: &str, project: &Path, location: &Path) -> Option<&String> {
        self.0.get(name)?.iter().max_by_key(|path| (nearness(&project.join(path), location), std::cmp::Reverse(*path)))
    }
}

fn nearness(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

/// Serves the agent. JVMs that start together take turns, so that each class is compiled once.
pub fn serve(session: &dyn Session, arguments: &[OsString]) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let [hook, home, locations @ ..] = arguments else { bail!("the hook needs a name and a JDK") };
    let jdk = Jdk::open(Path::new(home), session.cache())?;
    if hook == protocol::RUNTIME_HOOK {
        let mut output = std::io::stdout();
        return Ok(output.write_all(jdk.runtime.as_os_str().as_bytes()).and_then(|()| output.flush())?);
    }
    let turn = File::create(folder(session).join("turn"))?;
    turn.lock()?;

    let class_path = builds::search_path(&String::from_utf8_lossy(&input), &std::env::current_dir()?);
    let locations: BTreeSet<PathBuf> = match locations {
        [] => class_path
            .iter()
            .flat_map(fs::canonicalize)
            .filter(|it| it.starts_with(session.project()) && is_new_to_run(session, it))
            .collect(),
        _ => locations.iter().flat_map(fs::canonicalize).collect(),
    };
    if locations.is_empty() {
        return Ok(());
    }
    let index = Index::load(session)?;
    let builds = Build::recorded(&folder(session).join(protocol::BUILDS_FOLDER));
    let make_twins = |location: &Path| {
        let mut build = Build::of(location, &builds, &class_path);
        let application = archive::Application::unpack(location, session.run_folder())?;
        build.class_path.extend(application.iter().flat_map(|it| it.libraries.clone()));
        let classes = application.as_ref().map_or(location, |it| &it.classes);
        twins::Side { session, jdk: &jdk, build: &build, location, classes }.make_twins(&index)
    };
    for location in &locations {
        make_twins(location).with_context(|| format!("can't use the classes in {}", location.display()))?;
    }
    Ok(())
}

/// True once for each folder or jar, so that many JVMs cost no more than one. If a folder's classes change later, an agent
/// that meets one asks by name.
fn is_new_to_run(session: &dyn Session, location: &Path) -> bool {
    let identity = format!("{:?}", (location, location.metadata().and_then(|it| it.modified()).ok()));
    File::create_new(folder(session).join(format!("seen-{:016x}", xxh3_64(identity.as_bytes())))).is_ok()
}

/// Registers the sources that no JVM asked about, so that they count as missed, and lists those that have no twins.
pub fn account_for_the_rest(session: &dyn Session) -> Result<()> {
    if folder(session).join(protocol::JACOCO_FILE).exists() && session.mutating().is_none() {
        session.warn(
            "JaCoCo was skipped, as it can't measure in the same run; `glasstest report --format jacoco` writes its XML",
        );
    }
    Build::keep(&folder(session).join(protocol::BUILDS_FOLDER), session)?;
    let outcomes = fs::read_to_string(folder(session).join(OUTCOMES_FILE)).unwrap_or_default();
    let refusals: BTreeMap<&str, &str> = outcomes.lines().filter_map(|line| line.split_once('\0')).collect();
    let measured: BTreeSet<&str> = outcomes.lines().collect();
    session.for_each_source(&|source| {
        if measured.contains(source.path.as_str()) {
            return Ok(());
        }
        let (key, refusal) = (session.key(&source, b""), refusals.get(source.path.as_str()));
        if refusal.is_some() || session.register(key, 1)?.is_none() {
            match (lower::lower(&source), refusal) {
                (Err(skip), _) => session.skip(&source.path, skip),
                (Ok(_), Some(&reason)) => session.skip(&source.path, Skip::file(1, reason)),
                (Ok(lowered), None) => {
                    session.plan(key, &source, &lowered.module)?;
                    session.register(key, 1)?;
                }
            }
        }
        Ok(())
    })
}
