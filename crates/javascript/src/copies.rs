//! Notices when the tests loaded a built or installed copy in place of the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use glasstest_model::Session;

use crate::project;

/// In the run's folder. The runtime lists in it the project's files that were loaded, and those of its installed copies.
const LOADED_FILE: &str = "javascript.loaded";
/// Folders that hold nothing but a build's output.
const OUTPUT_FOLDERS: [&str; 2] = ["dist", "esm"];
/// Folders that may hold either output or source.
const LIKELY_OUTPUT_FOLDERS: [&str; 6] = ["build", "out", "lib", "cjs", "es", "compiled"];

pub fn warn_of_copies(session: &dyn Session) {
    let log = fs::read_to_string(session.run_folder().join(LOADED_FILE)).unwrap_or_default();
    let listed = |kind: &'static str| log.lines().filter_map(move |line| line.strip_prefix(kind)).map(Path::new);
    let measured: BTreeSet<_> = listed("measured ").filter_map(|it| it.strip_prefix(session.project()).ok()).collect();
    let sources = session.sources().iter().filter(|path| !measured.contains(Path::new(path)));
    let unloaded: BTreeMap<_, _> =
        sources.rev().filter_map(|path| Some((Path::new(path).file_stem()?, path.as_str()))).collect();

    let mut warned = BTreeSet::new();
    for file in listed("plain ").collect::<BTreeSet<_>>() {
        let file = file.strip_prefix(session.project()).unwrap_or(file);
        let source = file.file_stem().and_then(|stem| unloaded.get(stem)).copied();
        let in_folder = |names: &[&str]| file.iter().any(|part| names.iter().any(|name| part == *name));
        let (kind, remedy) = if in_folder(&["node_modules"]) {
            // The project's own tools may depend on a release of it, so this takes more evidence.
            if !measured.is_empty() {
                continue;
            }
            ("an installed", "have the tests import the source")
        } else if in_folder(&OUTPUT_FOLDERS) && !unloaded.is_empty()
            || source.is_some_and(|source| is_built_from(file, source, in_folder(&LIKELY_OUTPUT_FOLDERS)))
        {
            ("a built", "have the tests import the source, or run the compiler or bundler inside the command")
        } else {
            continue;
        };
        if session.sources().iter().all(|source| Path::new(source) != file) && warned.insert(kind) {
            let original = source.unwrap_or("the source");
            session.warn(&format!(
                "{} was loaded, {kind} copy of {original} that is not measured; {remedy}",
                file.display()
            ));
        }
    }
}

/// Whether a file was built from the source that has its name.
fn is_built_from(file: &Path, source: &str, in_output_folder: bool) -> bool {
    let is_beside = file.parent() == Path::new(source).parent();
    let is_compiled = project::is_typescript(source) && !project::is_typescript(&file.to_string_lossy());
    is_compiled && (is_beside || in_output_folder) || in_output_folder && source.split('/').any(|part| part == "src")
}
