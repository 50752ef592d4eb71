//! Starts the real Cargo, `rustc` and `rustdoc`.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

/// The name of the folder on `PATH` that holds glasstest's `cargo` and `rustc`, in this run or one around it.
pub const SHIMS_FOLDER: &str = "glasstest-rust-shims";

/// Finds a program as the shell would if there were no shims.
pub fn find(program: &OsStr) -> Result<PathBuf> {
    let program = Path::new(program);
    if program.parent().is_some_and(|folder| folder != "" && !folder.ends_with(SHIMS_FOLDER)) {
        return Ok(program.into());
    }
    let name = program.file_name().unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let runs = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let found = folders.iter().filter(|it| !it.ends_with(SHIMS_FOLDER)).map(|it| it.join(name)).find(runs);
    found.with_context(|| format!("can't run `{}`: there is no such program; install Rust", name.display()))
}

/// Like [`find`], but under rustup goes straight to the toolchain that Cargo is from, as Cargo does. That saves a process.
pub fn find_for_cargo(program: &OsStr) -> Result<PathBuf> {
    let found = find(program)?;
    let is_rustups = found.with_file_name("rustup").exists() && std::env::var_os("RUSTUP_TOOLCHAIN").is_some();
    let beside_cargo = std::env::var_os("CARGO").map(|cargo| Path::new(&cargo).with_file_name(program));
    Ok(beside_cargo.filter(|it| is_rustups && it.is_file()).unwrap_or(found))
}

/// Becomes the command.
pub fn hand_over(mut command: Command) -> Result<i32> {
    Err(command.exec()).with_context(|| cannot_run(&command))
}

pub fn run(command: &mut Command) -> Result<i32> {
    Ok(code(command.status().with_context(|| cannot_run(command))?))
}

pub fn cannot_run(command: &Command) -> String {
    format!("can't run `{}`", command.get_program().display())
}

/// As a shell would give it.
pub fn code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}
