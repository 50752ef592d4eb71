//! What the recorder and glasstest itself must agree on, besides lanes. Both include this file.

use std::ffi::{OsStr, OsString};
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// In the run's folder. Names each build that ran, by its id or by one of its outputs, and ends each name with NUL.
pub const BUILDS_FILE: &str = "rust.builds";
/// In front of the name of a variable that glasstest set for Cargo, holds what the user had there, or nothing.
pub const SAVED_PREFIX: &str = "GLASSTEST_SAVED_";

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
