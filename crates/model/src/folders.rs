//! Folders that tools make in a project, which are neither searched for source nor copied.

use std::path::Path;

pub const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];
pub const NODE_MODULES: &str = "node_modules";

/// A virtual environment of Python's, or one of conda's.
pub fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|mark| folder.join(mark).exists())
}

/// An environment, or `node_modules`.
pub fn holds_packages(folder: &Path) -> bool {
    folder.ends_with(NODE_MODULES) || is_environment(folder)
}

/// Whether it bears the standard tag of a cache, as Cargo's target folder and some environments do.
pub fn is_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists()
}
