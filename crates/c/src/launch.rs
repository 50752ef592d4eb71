//! The start and the end of a run.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glasstest_model::{BuildRules, CopyRequest, Launch, Session};
use glasstest_runner::lane::{LANE_VARIABLE, SWITCHED_FILE};
use glasstest_runner::sealed;

use crate::build_rules::Rules;
use crate::records::{self, Built};
use crate::shims::{HOOK_VARIABLE, LIBCLANG_VARIABLE, Shims};
use crate::syntax::{self, MISSING_LIBCLANG};
use crate::{attribution, cargo, last_build, mutation, prebuild, project, unbuilt};

/// The runtime reads these two. The first holds the run's folder, with a slash; the second, the lane outside any runner.
const RUN_VARIABLE: &str = "GLASSTEST_C_RUN";
const FIRST_LANE_VARIABLE: &str = "GLASSTEST_C_FIRST_LANE";
/// Lists what compilers wrote outside the private copy, in the run's folder.
pub const OUTSIDE_FILE: &str = "c.outside";

/// Searching for libclang and loading it take a while, so its path is kept.
fn find_libclang(cache: &Path) -> Option<PathBuf> {
    let note = cache.join("libclang");
    let known = sealed::read(&note).map(|it| PathBuf::from(OsString::from_vec(it)));
    known.filter(|it| it.exists() && std::env::var_os("LIBCLANG_PATH").is_none()).or_else(|| {
        let path = syntax::load()?;
        sealed::write(&note, path.as_os_str().as_bytes()).ok();
        Some(path.into())
    })
}

pub fn private_copy(request: &CopyRequest) -> Result<Option<Box<dyn BuildRules>>> {
    if !request.is_alone && !project::may_build(request.project, request.command) {
        return Ok(None);
    }
    let has_libclang = find_libclang(request.cache).is_some();
    ensure!(has_libclang || !request.is_alone, MISSING_LIBCLANG);
    Ok(has_libclang.then(|| Box::new(Rules(Shims::new(request.cache))) as _))
}

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    if session.project() == session.original() {
        return Ok(());
    }
    let shims = Shims::new(session.cache());
    let redirect = |text: &OsStr| OsString::from_vec(shims.in_text(text.as_bytes()));
    launch.command = launch.command.iter().map(|word| redirect(word)).collect();
    for name in ["CC", "CXX"] {
        launch.variable(name).into_iter().for_each(|value| launch.set(name, redirect(&value)));
    }
    launch.set("PATH", shims.on_search_path(&launch.variable("PATH").unwrap_or_default())?);
    launch.set(HOOK_VARIABLE, std::env::current_exe().context("can't find glasstest's own file")?);
    launch.set(LIBCLANG_VARIABLE, find_libclang(session.cache()).context(MISSING_LIBCLANG)?);
    launch.set(RUN_VARIABLE, session.run_folder().join(""));
    launch.set(FIRST_LANE_VARIABLE, launch.variable(LANE_VARIABLE).unwrap_or_default());
    // It would keep instrumented objects among the user's, and hand them out without the wrapper's knowing.
    launch.set("CCACHE_DISABLE", "1");
    if let Some(mutating) = session.mutating() {
        // A program in the first lane would take one of its own, and see no switch there.
        if session.run_folder().join(SWITCHED_FILE).exists() {
            launch.set(FIRST_LANE_VARIABLE, "none");
        }
        mutation::prepare(session, mutating, launch)?;
    }
    let is_current = session.mutating().map_or_else(|| Built::register_all(session), |it| Ok(it.is_built()))?;
    cargo::prepare(session, launch, is_current);
    if is_current { Ok(()) } else { prebuild::rebuild(session, launch) }
}

pub fn finish(session: &dyn Session) -> Result<()> {
    let outside = records::read_list(&session.run_folder().join(OUTSIDE_FILE));
    if session.mutating().is_some() {
        return attribution::credit_tests(session, &outside);
    }
    // The runtime's text shows in a stripped program, and its symbol in an object that is only bitcode so far.
    let has_probes = |bytes: Vec<u8>| {
        [RUN_VARIABLE, "glasstest_lane"].iter().any(|it| memchr::memmem::find(&bytes, it.as_bytes()).is_some())
    };
    for path in outside.iter().filter(|path| path.is_file() && fs::read(path).is_ok_and(has_probes)) {
        // The user's own build would pick it up.
        fs::remove_file(path).with_context(|| format!("can't remove {}, which has probes in it", path.display()))?;
    }
    attribution::credit_tests(session, &outside)?;
    last_build::learn(session)?;
    unbuilt::count_as_missed(session)
}
