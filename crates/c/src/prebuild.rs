//! Rebuilds, with probes, the programs of a project that was already built, when the command would only run them.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use glasstest_model::{Launch, Session};
use glasstest_runner::{copy, files};

use crate::{project, shims};

/// How far below the project a build's folder or a program is looked for.
const DEPTH: usize = 4;

#[derive(Default)]
struct Found {
    cmake: Vec<PathBuf>,
    meson: Vec<PathBuf>,
    /// Programs and shared libraries in neither kind of folder.
    programs: Vec<PathBuf>,
}

pub fn rebuild(session: &dyn Session, launch: &Launch) -> Result<()> {
    let line = project::command_line(&launch.command);
    let names = |name: &str| project::words_of(&line).any(|word| word.rsplit('/').next() == Some(name));
    let mut found = Found::default();
    found.search(session.project(), DEPTH);
    let jobs = std::thread::available_parallelism().map_or(1, usize::from).to_string();
    // In a project with several builds, those that the command names are the ones that it uses.
    let used = |folders: Vec<PathBuf>| {
        let is_named =
            |it: &&PathBuf| project::words_of(&line).any(|word| session.project().join(word).starts_with(it));
        let named: Vec<_> = folders.iter().filter(is_named).cloned().collect();
        if named.is_empty() { folders } else { named }
    };
    if !names("--build") {
        // `make test` and `ninja test` build nothing under CMake.
        for folder in used(found.cmake).iter().filter(|it| has_been_built(it)) {
            run(session, launch, folder, "cmake", &["--build", ".", "--parallel", &jobs].map(OsStr::new));
        }
    }
    if names("--no-rebuild") || !names("meson") && !names("ninja") {
        used(found.meson).iter().for_each(|folder| run(session, launch, folder, "ninja", &[]));
    }
    if !names("make") && !names("gmake") && !project::words_of(&line).any(shims::is_compiler) {
        for program in &found.programs {
            let mut folders = program.ancestors().skip(1).take_while(|it| it.starts_with(session.project()));
            let Some(folder) = folders.find(|it| project::makefile_in(it).is_some()) else { continue };
            let target = program.strip_prefix(folder)?.as_os_str();
            run(session, launch, folder, "make", &["-j".as_ref(), jobs.as_ref(), target]);
        }
    }
    Ok(())
}

impl Found {
    fn search(&mut self, folder: &Path, depth: usize) {
        if folder.join("CMakeCache.txt").exists() {
            return self.cmake.push(folder.into());
        } else if folder.join("meson-private").exists() {
            return self.meson.push(folder.into());
        }
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        for (entry, metadata) in entries.iter().filter_map(|it| Some((it, it.metadata().ok()?))) {
            if metadata.is_dir() && depth > 0 && entry.file_name() != ".libs" {
                self.search(&entry.path(), depth - 1);
            } else if metadata.permissions().mode() & 0o100 != 0
                && metadata.is_file()
                && files::is_compiled(&entry.path())
            {
                self.programs.push(entry.path());
            }
        }
    }
}

/// Whether CMake's folder holds an object, apart from those of its own checks.
fn has_been_built(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => has_been_built(&entry.path()),
        _ => entry.path().extension().is_some_and(|it| it == "o"),
    })
}

/// The tool's output is shown only if it fails, since the user asked for no build.
fn run(session: &dyn Session, launch: &Launch, folder: &Path, tool: &str, arguments: &[&OsStr]) {
    let mut command = Command::new(tool);
    let output = command
        .args(arguments)
        .current_dir(folder)
        .envs(&launch.environment)
        .env("PWD", folder)
        .stdin(Stdio::null())
        .output();
    if output.as_ref().is_ok_and(|it| it.status.success()) {
        return;
    }
    let shown =
        output.map_or_else(|error| format!("{tool}: {error}\n").into_bytes(), |it| [it.stdout, it.stderr].concat());
    std::io::stderr().write_all(&copy::paths::as_in_project(&shown, session.project(), session.original())).ok();
    let folder = session.original().join(folder.strip_prefix(session.project()).unwrap_or(folder));
    session.warn(&format!(
        "`{tool}` could not rebuild {} with probes, so some tests may have run unmeasured; put the build in the command",
        folder.display()
    ));
}
