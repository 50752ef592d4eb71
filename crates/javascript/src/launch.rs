//! Instruments the sources, and has every Node process of the command preload the runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Launch, Session, Skip, Source};
use glasstest_runner::{Instrumented, files, instrument_sources};
use serde_json::{Map, Value, json};

use crate::{JavaScript, project, runtime};

/// In the run's folder. runtimes/javascript/run.cjs reads it.
const INDEX_FILE: &str = "javascript.json";

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    if session.sources().is_empty() {
        return Ok(());
    }
    let units = instrument_sources(session, &[], |source, key, plan| match compiled_from(session, source) {
        Some(original) => Ok(Err(Skip::file(1, format!("it is compiled from {original}, which is measured instead")))),
        None => Ok(JavaScript::instrument(source, key, plan)?.map(String::into_bytes)),
    })?;
    let index = index(session, &units);
    files::write_atomically(&session.run_folder().join(INDEX_FILE), index.to_string().as_bytes())?;

    runtime::preload(session, launch)?;
    // This cache goes by a file's time, not its text, so it would mix up instrumented code and plain.
    launch.set("BABEL_DISABLE_CACHE", "1");
    launch.set("VITEST_FS_MODULE_CACHE_PATH", session.cache().join("vitest"));
    steer_task_runners(session, launch);
    Ok(())
}

/// These would replay a task's last output in place of running it, or keep the run's variables from it.
fn steer_task_runners(session: &dyn Session, launch: &mut Launch) {
    let uses =
        |names: &[&str]| session.original().ancestors().any(|it| names.iter().any(|name| it.join(name).exists()));
    if uses(&["turbo.json", "turbo.jsonc"]) {
        launch.set("TURBO_FORCE", "true");
        launch.set("TURBO_ENV_MODE", "loose");
        launch.set("TURBO_REMOTE_CACHE_READ_ONLY", "true");
    }
    if uses(&["nx.json", "lerna.json"]) {
        launch.set("NX_SKIP_NX_CACHE", "true");
    }
    // A copy links to the user's packages, which pnpm would take to be out of date, and install afresh.
    if session.project() != session.original() {
        launch.set("pnpm_config_verify_deps_before_run", "false");
    }
}

/// The TypeScript source beside a file that a compiler wrote in place.
fn compiled_from<'s>(session: &'s dyn Session, source: &Source) -> Option<&'s str> {
    let (stem, extension) = source.path.rsplit_once('.').filter(|_| !project::is_typescript(&source.path))?;
    let find = |path: String| session.sources().binary_search(&path).ok().map(|at| session.sources()[at].as_str());
    find(format!("{stem}.{}", extension.replace("js", "ts"))).or_else(|| find(format!("{stem}.tsx")))
}

/// Lists the units that have probes, by the paths that Node knows them by: with symbolic links resolved.
fn index(session: &dyn Session, units: &[Instrumented]) -> Value {
    let entry = |unit: &Instrumented| {
        let path = session.project().join(&unit.path).canonicalize().ok()?;
        let size = fs::metadata(&path).ok()?.len();
        let (key, placement) = (unit.key.to_string(), unit.placement);
        let entry = json!({"key": key, "base": placement.base, "length": placement.length, "size": size});
        Some((path.to_str()?.to_string(), entry))
    };
    let ends = units.iter().map(|unit| unit.placement.base + unit.placement.length);
    json!({
        "project": session.project().to_string_lossy(),
        "cache": session.cache().to_string_lossy(),
        "packages": package_names(session),
        "instrumented": units.first().and_then(|unit| unit.file.parent()).map(Path::to_string_lossy),
        "extent": ends.max().unwrap_or(0),
        "units": units.iter().filter(|unit| unit.placement.length > 0).filter_map(entry).collect::<Map<_, _>>(),
    })
}

/// For a hook: the instrumented file of each source that has probes and hasn't changed since the run began.
pub fn instrumented_files(session: &dyn Session) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let index: Value = serde_json::from_slice(&fs::read(session.run_folder().join(INDEX_FILE))?)?;
    let entry = |path: &String| {
        let real = session.project().join(path).canonicalize().ok()?;
        let key = index["units"][real.to_str()?]["key"].as_str()?;
        let file = Path::new(index["instrumented"].as_str()?).join(key);
        (session.key(&session.read(path)?, &[]).to_string() == key).then_some((real, file))
    };
    Ok(session.sources().iter().filter_map(entry).collect())
}

/// The names of the packages that the sources belong to.
fn package_names(session: &dyn Session) -> BTreeSet<String> {
    let folders: BTreeSet<_> = session.sources().iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
    let name = |folder| Some(project::manifest(&session.project().join(folder))?["name"].as_str()?.to_string());
    folders.into_iter().filter_map(name).collect()
}
