//! C that the build scripts of a project's crates compile.
//!
//! Cargo runs a script again only for reasons that it knows of, and keeps the output in a target folder in the cache.

use std::fs;
use std::path::{Path, PathBuf};

use glasstest_model::{Launch, Session};
use glasstest_runner::cache;

use crate::project;

/// Marks the folder of a script's run that has compiled some of the project.
const MARK_FILE: &str = "glasstest-c";
const TARGET_VARIABLES: [&str; 2] = ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"];
/// How far below the project a crate is looked for.
const DEPTH: usize = 3;
/// Crates with which scripts build C.
const BUILDERS: [&str; 4] = ["cc::", "gcc::", "cmake::", "autotools::"];
const PROGRAMS: [&str; 5] = ["cc", "gcc", "clang", "make", "cmake"];

fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())).map(|it| it.path())
}

/// Whether a crate in the project has a build script that compiles C.
pub fn has_script_for_c(project: &Path) -> bool {
    fn search(folder: &Path, depth: usize) -> bool {
        let script = fs::read_to_string(folder.join("build.rs")).unwrap_or_default();
        let is_entered = |it: &PathBuf| !["target", ".git", "node_modules"].iter().any(|name| it.ends_with(name));
        BUILDERS.iter().any(|it| script.contains(it))
            || script.contains("Command::new") && project::words_of(&script).any(|it| PROGRAMS.contains(&it))
            || depth > 0 && folders_in(folder).filter(is_entered).any(|it| search(&it, depth - 1))
    }
    search(project, DEPTH)
}

pub fn is_in_cache(session: &dyn Session, path: &Path) -> bool {
    cache::folder_of(session.original()).is_ok_and(|it| path.starts_with(it.canonicalize().unwrap_or(it)))
}

/// Keeps Cargo out of the user's target folder, even if no Rust is measured. Unless the copy's build `is_current`, has it
/// run the scripts again.
pub fn prepare(session: &dyn Session, launch: &mut Launch, is_current: bool) {
    if !has_script_for_c(session.original()) {
        return;
    }
    let named = launch.environment.get(std::ffi::OsStr::new(TARGET_VARIABLES[0])).map(PathBuf::from);
    let target = named.filter(|it| !it.starts_with(session.project())).unwrap_or_else(|| {
        let copy = xxhash_rust::xxh3::xxh3_64(session.project().as_os_str().as_encoded_bytes());
        session.cache().join(format!("target-{copy:016x}"))
    });
    TARGET_VARIABLES.iter().for_each(|name| launch.set(name, &target));
    // A profile's folder may be inside one for a kind of machine.
    let profiles = folders_in(&target).flat_map(|it| folders_in(&it).chain([it]));
    let runs = profiles.flat_map(|it| folders_in(&it.join("build")));
    runs.filter(|it| !is_current && it.join(MARK_FILE).exists()).for_each(|it| _ = fs::remove_dir_all(it));
}

/// Called by the wrapper, which a script may have started.
pub fn mark_script_run(session: &dyn Session) {
    let [package, output] = ["CARGO_MANIFEST_DIR", "OUT_DIR"].map(|it| std::env::var_os(it).map(PathBuf::from));
    if let Some(output) = output.filter(|_| package.is_some_and(|it| it.starts_with(session.project())))
        && is_in_cache(session, &output)
    {
        fs::write(output.with_file_name(MARK_FILE), "").ok();
    }
}
