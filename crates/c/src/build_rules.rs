//! What the files of Make, CMake, Meson and autotools builds are, for the private copy.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use glasstest_model::{BuildFile, BuildRules};
use glasstest_runner::{copy, files};

use crate::pickle;
use crate::shims::Shims;

/// Libtool's stand-ins for objects and libraries, and precompiled headers.
const PRODUCT_EXTENSIONS: [&str; 4] = ["lo", "la", "gch", "pch"];
const DESCRIPTION_EXTENSIONS: [&str; 7] = ["mk", "mak", "make", "ninja", "cmake", "rsp", "sh"];
const DESCRIPTION_NAMES: [&str; 11] = [
    "CMakeCache.txt",
    "CMakeLists.txt",
    "CMakePresets.json",
    "DartConfiguration.tcl",
    "GNUmakefile",
    "config.status",
    "configure.ac",
    "libtool",
    "link.txt",
    "makefile",
    "meson.build",
];
const INTERMEDIATE_EXTENSIONS: [&str; 16] =
    ["c", "h", "i", "s", "cc", "cpp", "d", "dep", "Po", "Plo", "Tpo", "pc", "gcno", "gcda", "dwo", "m4"];
const INTERMEDIATE_NAMES: [&str; 9] = [
    ".deps",
    ".libs",
    "CMakeFiles",
    "_deps",
    "autom4te.cache",
    "compile_commands.json",
    "config.log",
    "configure.log",
    "meson-private",
];
/// A folder that holds one of these is a build's.
const BUILD_MARKS: [&str; 3] = ["CMakeCache.txt", "build.ninja", "config.status"];
/// All that is taken out of a build's folder, since part of its state would mislead the user's own build.
const REPORT_EXTENSIONS: [&str; 12] =
    ["xml", "log", "trs", "tap", "txt", "json", "html", "csv", "md", "out", "sum", "junit"];
/// Variables that builds commonly read.
const SETTINGS: [&str; 11] =
    ["PATH", "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS", "LIBS", "CPATH", "MAKEFLAGS"];

/// Whether a file that a command wrote in `copy` is the build's. An empty one may be a stamp that says a test has run.
pub fn is_product(copy: &Path, path: &Path) -> bool {
    let (rules, file) = (Rules(Shims::new(copy)), copy.join(path));
    let is_stamp = file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
    copy::kind_of(&rules, copy, path) != BuildFile::Other
        || file.is_symlink()
        || rules.is_intermediate(copy, path)
            && (!is_stamp || path.iter().any(|it| is_among(Some(it), &INTERMEDIATE_NAMES)))
}

fn is_among(name: Option<&OsStr>, names: &[&str]) -> bool {
    name.and_then(OsStr::to_str).is_some_and(|it| names.contains(&it))
}

pub struct Rules(pub Shims);

impl BuildRules for Rules {
    fn classify(&self, path: &Path, start: &[u8]) -> BuildFile {
        let in_folder = |names: &[&str]| is_among(path.parent().and_then(Path::file_name), names);
        if files::starts_compiled(start) || is_among(path.extension(), &PRODUCT_EXTENSIONS) {
            BuildFile::Product
        } else if is_among(path.extension(), &DESCRIPTION_EXTENSIONS)
            || is_among(path.file_name(), &DESCRIPTION_NAMES)
            || is_among(path.file_stem(), &["Makefile", "Makefile2"])
            || in_folder(&["meson-private", "meson-info"])
        {
            BuildFile::Description
        } else {
            BuildFile::Other
        }
    }

    fn adapt(&self, _: &Path, bytes: &[u8], relocate: &dyn Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
        let adapt = |text: &[u8]| self.0.in_text(&relocate(text));
        pickle::change_strings(bytes, adapt)
            .unwrap_or_else(|| if bytes.contains(&0) { bytes.to_vec() } else { adapt(bytes) })
    }

    fn is_intermediate(&self, copy: &Path, path: &Path) -> bool {
        let Ok(metadata) = copy.join(path).symlink_metadata() else { return true };
        if path.iter().any(|name| is_among(Some(name), &INTERMEDIATE_NAMES)) {
            return true;
        }
        let is_a_builds = |folder: &Path| BUILD_MARKS.iter().any(|mark| copy.join(folder).join(mark).exists());
        let in_build = path.ancestors().skip(1).any(is_a_builds);
        if metadata.is_dir() {
            return in_build;
        }
        // A stamp would tell the user's build that something was made which is not there.
        let is_stamp = metadata.len() == 0 || path.file_name().is_some_and(|it| it.to_string_lossy().contains("stamp"));
        let is_script = metadata.permissions().mode() & 0o100 != 0;
        match is_among(path.extension(), &REPORT_EXTENSIONS) {
            true => is_script,
            false => in_build || is_stamp || is_script || is_among(path.extension(), &INTERMEDIATE_EXTENSIONS),
        }
    }

    fn settings(&self) -> Vec<u8> {
        format!("{:?}", SETTINGS.map(std::env::var_os)).into_bytes()
    }
}
