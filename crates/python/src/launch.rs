//! Instruments the sources, and has every Python process of the command start the runtime.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Result, ensure};
use glasstest_model::{Launch, Session};
use glasstest_runner::lane::LANE_VARIABLE;
use glasstest_runner::{Instrumented, files, instrument_sources, sealed};

use crate::{Python, project};

/// In the run's folder. runtimes/python/_glasstest/run.py reads it.
const INDEX_FILE: &str = "python.index";
/// The programs that get a shim.
const SHIMMED: [&str; 3] = ["python", "python3", "pytest"];

macro_rules! runtime_files {
    ($($name:literal),*) => {
        &[
            ("_glasstest/_native.so", include_bytes!(concat!(env!("OUT_DIR"), "/_native.so"))),
            $(($name, include_bytes!(concat!("../../../runtimes/python/", $name)))),*
        ]
    };
}

const RUNTIME: &[(&str, &[u8])] = runtime_files!(
    "sitecustomize.py",
    "shim.sh",
    "_glasstest/__init__.py",
    "_glasstest/children.py",
    "_glasstest/compiler.py",
    "_glasstest/django_worker.py",
    "_glasstest/edges.py",
    "_glasstest/forks.py",
    "_glasstest/imports.py",
    "_glasstest/linker.py",
    "_glasstest/loaders.py",
    "_glasstest/mutants.py",
    "_glasstest/patterns.py",
    "_glasstest/private_copy.py",
    "_glasstest/pytest_shortcut.py",
    "_glasstest/pytest_worker.py",
    "_glasstest/run.py",
    "_glasstest/script.py",
    "_glasstest/serialising.py",
    "_glasstest/steadying.py",
    "_glasstest/under_pytest.py",
    "_glasstest/under_unittest.py",
    "_glasstest/unittest_worker.py"
);

/// Where Python keeps the runtime compiled.
const BYTECODE_FOLDERS: [&str; 2] = ["__pycache__", "_glasstest/__pycache__"];

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    // Taken before the files are read, so that an edit in between shows as a change.
    let stamps: Vec<String> = session.sources().iter().map(|path| stamp(&session.project().join(path))).collect();
    let units = instrument_sources(session, &[], |source, _, plan| {
        Ok(Python::instrument(source, plan)?.map(String::into_bytes))
    })?;
    let first_lane = launch.variable(LANE_VARIABLE).unwrap_or_default();
    files::write_atomically(&session.run_folder().join(INDEX_FILE), &index(session, &units, &stamps, first_lane))?;

    let runtime = files::install(session.cache(), RUNTIME)?;
    static BYTECODE_CHECKED: Once = Once::new();
    BYTECODE_CHECKED.call_once(|| BYTECODE_FOLDERS.iter().for_each(|it| _ = sealed::keep_if_intact(&runtime.join(it))));
    ensure!(
        !runtime.as_os_str().as_bytes().contains(&b':'),
        "Python can't load from {}; set XDG_CACHE_HOME to a folder with no colon in its name",
        runtime.display()
    );
    launch.prepend("PYTHONPATH", &runtime, ":");
    // The order of a set decides some verdicts, and the names of tests that take their cases from one.
    if session.mutating().is_some() && launch.variable("PYTHONHASHSEED").is_none() {
        launch.set("PYTHONHASHSEED", "0");
    }
    // The copy links to the user's environment, and `uv run` would install the copy there in the project's place.
    let environment = launch.variable("UV_PROJECT_ENVIRONMENT").unwrap_or(".venv".into());
    if session.project() != session.original()
        && session.original().ancestors().any(|it| it.join(&environment).exists())
    {
        launch.set("UV_NO_SYNC", "1");
    }
    match launch.command.split_first() {
        Some((program, arguments)) if is_python(program) => warn_of_isolation(session, arguments),
        _ => add_shims(&runtime, session, launch)?,
    }
    Ok(())
}

/// Python fails on bytecode that is damaged, and never compiles it again.
pub fn seal_bytecode(session: &dyn Session) -> Result<()> {
    let runtime = files::install(session.cache(), RUNTIME)?;
    BYTECODE_FOLDERS.iter().try_for_each(|it| sealed::seal(&runtime.join(it)))
}

/// A file's size and time.
fn stamp(file: &Path) -> String {
    let nanoseconds = |it: &fs::Metadata| i128::from(it.mtime()) * 1_000_000_000 + i128::from(it.mtime_nsec());
    file.metadata().map(|it| format!("{} {}", it.len(), nanoseconds(&it))).unwrap_or("0 0".to_string())
}

/// Fields that end in a null character: the first lane, the units' folder, the project, its original and the names that the
/// sources are imported by; then for each unit with probes, its file, `DEVICE INODE` and `KEY BASE SIZE TIME PATH`.
fn index(session: &dyn Session, units: &[Instrumented], stamps: &[String], first_lane: OsString) -> Vec<u8> {
    let names: Vec<_> = units.iter().filter_map(|unit| project::import_name(session.project(), &unit.path)).collect();
    let folder = units.first().and_then(|unit| unit.file.parent()).unwrap_or(session.cache());
    let mut fields: Vec<OsString> =
        vec![first_lane, folder.into(), session.project().into(), session.original().into(), names.join(" ").into()];
    // When the command runs in a private copy, an editable install still imports the user's own files.
    let roots = BTreeSet::from([session.project(), session.original()]);
    let probed = units.iter().filter(|unit| unit.placement.length > 0);
    for (root, Instrumented { path, key, placement, .. }) in
        probed.flat_map(|unit| roots.iter().map(move |root| (root, unit)))
    {
        let file = root.join(path);
        if let (Ok(metadata), Ok(at)) = (file.metadata(), session.sources().binary_search(path)) {
            let (inode, stamp) = (format!("{} {}", metadata.dev(), metadata.ino()), &stamps[at]);
            fields.extend([file.into(), inode.into(), format!("{key} {} {stamp} {path}", placement.base).into()]);
        }
    }
    fields.iter().flat_map(|field| [field.as_bytes(), b"\0"]).flatten().copied().collect()
}

fn is_python(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("python") || name == "pytest"
}

/// These options of the interpreter keep it from starting the runtime.
fn warn_of_isolation(session: &dyn Session, arguments: &[OsString]) {
    let options = arguments.iter().map_while(|it| it.to_str()?.strip_prefix('-'));
    let letters = options.flat_map(str::chars).take_while(|letter| "bBdEiIOPqsSuvx".contains(*letter));
    for letter in letters.filter(|letter| "EIS".contains(*letter)) {
        session.warn(&format!("`python -{letter}` doesn't load glasstest's runtime; leave out -{letter}"));
    }
}

/// Scripts and makefiles often say `PYTHONPATH=src pytest`, which drops the runtime. A shim on `PATH` puts it back. Only
/// programs that are there get one, so looking for a program finds no more than before.
fn add_shims(runtime: &Path, session: &dyn Session, launch: &mut Launch) -> Result<()> {
    let folders: Vec<PathBuf> = std::env::split_paths(&launch.variable("PATH").unwrap_or_default()).collect();
    let present: Vec<&str> =
        SHIMMED.into_iter().filter(|name| folders.iter().any(|it| it.join(name).is_file())).collect();
    let script = fs::read(runtime.join("shim.sh"))?;
    let shims: Vec<(&str, &[u8])> = present.into_iter().map(|name| (name, script.as_slice())).collect();
    launch.prepend("PATH", files::install(session.cache(), &shims)?, ":");
    launch.set("GLASSTEST_PYTHON_RUNTIME", runtime);
    Ok(())
}
