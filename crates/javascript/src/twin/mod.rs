//! Measures what a compiler or bundler builds inside the command.
//!
//! The real build sees the user's own text, and writes what it always would. Then its *twin* runs, in a [`mirror`] of the
//! project whose sources have probes. Loaders are given the twin's [`outputs`] in place of the real ones.

mod mirror;
mod outputs;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use glasstest_model::{Session, Skip};
use glasstest_runner::lane::LANE_VARIABLE;
use serde::{Deserialize, Serialize};

use mirror::Mirror;

/// In the run's folder. It has a [`Record`] under each output's own path; runtimes/javascript/sources.cjs reads them.
const RECORDS_FOLDER: &str = "compiled";

/// What was built in one place, with probes and without.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    original: String,
    instrumented: String,
    source_map: Option<String>,
}

fn record_file(session: &dyn Session, output: &Path) -> PathBuf {
    under(&session.run_folder().join(RECORDS_FOLDER), output).with_added_extension("json")
}

/// Where an absolute path is in a folder that stands for the root.
fn under(folder: &Path, path: &Path) -> PathBuf {
    folder.join(path.strip_prefix("/").unwrap_or(path))
}

/// Serves the hook that a build calls, with its own command line, when it has ended.
pub fn run(session: &dyn Session, command: &[OsString]) -> Result<()> {
    let [program, arguments @ ..] = command else { bail!("the hook needs a command") };
    let (mirror, folder) = (Mirror::open(session)?, std::env::current_dir()?);
    if !folder.starts_with(mirror.root()) {
        return Ok(());
    }
    mirror.update()?;
    fs::create_dir_all(mirror.path_of(&folder))?;
    let environment = std::env::vars_os().map(|(name, value)| (name, mirror.redirect(&value)));
    let started = SystemTime::now();
    Command::new(program)
        .args(mirror.redirect_arguments(arguments))
        .current_dir(mirror.path_of(&folder))
        .envs(environment.filter(|(name, _)| name != "PATH" && name != "NODE_OPTIONS"))
        .env("TMPDIR", mirror.temporary_folder()?)
        .env_remove(LANE_VARIABLE)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        // Probes can upset a type checker, and the code is written all the same.
        .status()
        .with_context(|| format!("can't run {}", program.display()))?;
    outputs::keep(session, &mirror, started)
}

/// Lists the sources that turned out to be built from others.
pub fn list_built_sources(session: &dyn Session) {
    let is_built = |path: &&String| record_file(session, &session.project().join(path)).exists();
    for path in session.sources().iter().filter(is_built) {
        session.skip(path, Skip::file(1, "the command builds it from other source, which is measured instead"));
    }
}
