//! Notices when the tests imported an installed or built copy in place of the source.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use glasstest_model::Session;

use crate::project;

/// In the run's folder. The runtime lists in it each file that was imported under a source's name, as `NAME PATH`.
const IMPORTS_FILE: &str = "python.imports";
/// A file with a source's name is a copy of it, not a namesake, if it is in one of these.
const COPY_FOLDERS: [&str; 3] = ["site-packages", "dist-packages", "build"];

pub fn warn_of_copies(session: &dyn Session) {
    let log = fs::read(session.run_folder().join(IMPORTS_FILE)).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let is_copy = |file: &&Path| {
        let file = file.strip_prefix(session.project()).unwrap_or(file);
        let is_source = session.sources().binary_search_by(|it| it.as_str().cmp(&file.to_string_lossy())).is_ok();
        !is_source && file.iter().any(|part| COPY_FOLDERS.iter().any(|name| part == *name))
    };
    let imports = log.lines().filter_map(|line| line.split_once(' '));
    let copies: BTreeMap<&str, &Path> =
        imports.filter_map(|(name, file)| Some((name, Some(Path::new(file)).filter(is_copy)?))).collect();
    if copies.is_empty() {
        return;
    }
    for source in session.sources() {
        let Some(name) = project::import_name(session.project(), source) else { continue };
        if let Some(copy) = copies.get(name.as_str()) {
            session.warn(&format!(
                "`{name}` was imported from {}, an installed copy of {source} that is not measured; install the project \
                 with `pip install -e .`, or put its source on PYTHONPATH",
                copy.display()
            ));
        }
    }
}
