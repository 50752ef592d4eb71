//! What the recorder and glasstest itself must agree on, besides lanes. Both include this file.

use std::ffi::{OsStr, OsString};
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// In the run's folder. Names each build that ran, by its id or by one of its outputs, and ends each name with NUL.
pub const BUILDS_FILE: &str = "rust.builds";
/// In front of the name of a variable that glasstest set for Cargo, holds what the user had there, or nothing.
pub const SAVED_PREFIX: &str = "GLASSTEST_SAVED_";

/// In a recording for mutation, has a file for each test program that ran. With a NUL after each, it holds the program's
/// manner, its path, its folder, its variables, an empty field, and the names of its tests.
pub const PROGRAMS_FOLDER: &str = "rust.programs";

/// Starts the file for a program that runs in this process's folder and environment, and gives its path.
pub fn describe_program(run_folder: &Path, manner: &str, program: &Path) -> io::Result<PathBuf> {
    let variables = std::env::vars_os().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
    let head =
        [manner.as_ref(), program.as_os_str(), std::env::current_dir()?.as_os_str()].map(|it| it.as_bytes().to_vec());
    let fields: Vec<Vec<u8>> = head.into_iter().chain(variables).chain([Vec::new(), Vec::new()]).collect();
    let started = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let file = run_folder.join(PROGRAMS_FOLDER).join(format!("{started}-{}", std::process::id()));
    std::fs::create_dir_all(run_folder.join(PROGRAMS_FOLDER))?;
    std::fs::write(&file, fields.join(&0)).map(|()| file)
}

pub fn announce(run_folder: &Path, build: &OsStr) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).open(run_folder.join(BUILDS_FILE))?;
    file.write_all(&[build.as_bytes(), b"\0"].concat())
}

/// The changes that give this process's environment back to the user, so that a test which runs Cargo on some other
/// project finds that project's target folder where it expects.
pub fn users_variables() -> Vec<(OsString, Option<OsString>)> {
    let restore = |(saved, value): (OsString, OsString)| {
        let name = saved.to_str()?.strip_prefix(SAVED_PREFIX)?.into();
        Some([(name, Some(value).filter(|it| !it.is_empty())), (saved, None)])
    };
    std::env::vars_os().filter_map(restore).flatten().collect()
}
