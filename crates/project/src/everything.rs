//! All the files that a test may depend on.

use std::collections::BTreeSet;
use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use crate::Project;
use crate::sources::is_a_tools_folder;

/// The state of version control, of glasstest, and of builds.
const NEVER_READ: [&str; 5] = [".git", ".hg", ".svn", ".glasstest", ".gradle"];
/// Usually ignored, though they say what is installed or how the tests behave.
const IGNORED_SETTINGS: [&str; 4] = [".env", ".env.local", ".env.test", "node_modules/.package-lock.json"];

impl Project {
    /// Those that are neither ignored nor a tool's, and the `tracked` ones. Nothing in `store` is among them.
    pub fn every_file(&self, tracked: &BTreeSet<String>, store: &Path) -> BTreeSet<String> {
        let store = store.canonicalize().unwrap_or_default();
        let mut walk = WalkBuilder::new(&self.root);
        walk.require_git(self.is_in_git())
            .hidden(false)
            .ignore(false)
            .filter_entry(move |it| it.path() != store && !is_a_tools_folder(it) && !is_state(it));
        let entries = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| !it.is_dir()));
        let found =
            entries.filter_map(|it| Some(it.path().strip_prefix(&self.root).ok()?.to_string_lossy().into_owned()));
        found.chain(tracked.iter().cloned()).chain(IGNORED_SETTINGS.map(String::from)).collect()
    }

    /// Whether it is among those files though git probably ignores it.
    pub fn is_ignored_setting(path: &str) -> bool {
        IGNORED_SETTINGS.contains(&path)
    }
}

fn is_state(entry: &DirEntry) -> bool {
    let is_beside = |name: &str| entry.path().with_file_name(name).exists();
    match entry.file_name().to_str().unwrap_or_default() {
        "target" => is_beside("pom.xml") || is_beside("Cargo.toml"),
        "Testing" => entry.path().join("Temporary").is_dir(),
        "build" => ["classes", "tmp"].iter().all(|it| entry.path().join(it).is_dir()),
        name => NEVER_READ.contains(&name),
    }
}
