//! The conventions of C projects: which files are source, how the tests are run, and which commands build.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use glasstest_model::Role;

use crate::{build_rules, shims};

const CPP: [&str; 9] = ["cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++"];
/// A file is no part of the product if its name begins or ends with one of these words.
const SUPPORT_WORDS: [&str; 7] = ["test", "tests", "unittest", "unittests", "fuzzer", "bench", "benchmark"];
const SUPPORT_NAMES: [&str; 5] = ["conftest", "runtests", "example", "unity", "minunit"];
const SUPPORT_FOLDERS: [&str; 9] =
    ["CMakeFiles", "contrib", "deps", "external", "extern", "ossfuzz", "subprojects", "testsuite", "unittests"];
const BUILD_TOOLS: [&str; 9] = ["make", "gmake", "cmake", "ctest", "ninja", "meson", "configure", "scons", "CC"];
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub fn is_cpp(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|it| CPP.contains(&it.1))
}

pub fn role(path: &str) -> Option<Role> {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let (name, _) = file.rsplit_once('.').filter(|it| matches!(it.1, "c" | "h") || is_cpp(path))?;
    let name = name.to_ascii_lowercase();
    let words = || name.split(['_', '-', '.']);
    let is_support = SUPPORT_NAMES.contains(&name.as_str())
        || words().next().into_iter().chain(words().next_back()).any(|it| SUPPORT_WORDS.contains(&it))
        || folders.split('/').any(|folder| SUPPORT_FOLDERS.contains(&folder));
    Some(if is_support { Role::Support } else { Role::Source })
}

pub fn makefile_in(folder: &Path) -> Option<String> {
    MAKEFILES.iter().find_map(|name| Some(String::from_utf8_lossy(&fs::read(folder.join(name)).ok()?).into_owned()))
}

/// A build that is already set up comes first, then a Makefile's own target, then setting one up.
pub fn test_command(project: &Path) -> Option<Vec<String>> {
    let has = |name: &str| project.join(name).exists();
    let mut folders: Vec<_> =
        fs::read_dir(project).ok()?.flatten().flat_map(|it| it.file_name().into_string()).collect();
    folders.sort();
    folders.push(".".into());
    let holding =
        |mark: &str| folders.iter().find(|it| has(&format!("{it}/{mark}"))).and_then(|it| shlex::try_quote(it).ok());
    let makefile = makefile_in(project).unwrap_or_default();
    let rules = makefile.lines().filter(|it| !it.starts_with(['\t', '#'])).filter_map(|it| it.split_once(':'));
    let targets: Vec<_> = rules.filter(|it| !it.1.starts_with('=')).flat_map(|it| it.0.split_whitespace()).collect();
    let ctest = |it: &str| format!("cmake --build {it} && ctest --test-dir {it}");
    let line = if let Some(folder) = holding("meson-private") {
        format!("meson test -C {folder}")
    } else if let Some(folder) = holding("CMakeCache.txt") {
        ctest(&folder)
    } else if let Some(target) = ["check", "test", "tests"].into_iter().find(|it| targets.contains(it)) {
        format!("make {target}")
    } else if has("meson.build") {
        "meson setup build && meson test -C build".into()
    } else if has("CMakeLists.txt") {
        format!("cmake -B build && {}", ctest("build"))
    } else if has("configure") {
        "./configure && make check".into()
    } else if has("configure.ac") {
        "autoreconf -i && ./configure && make check".into()
    } else {
        return None;
    };
    if line.contains("&&") { Some(vec!["sh".into(), "-c".into(), line]) } else { shlex::split(&line) }
}

/// The words of a command or a script, as far as they could be paths.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_-+./".contains(it)).filter(|it| !it.is_empty())
}

pub fn command_line(command: &[OsString]) -> String {
    command.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Whether the command may build or run C: it names a compiler, a build tool or one of the project's own programs, itself
/// or in a shell script or `package.json` script that it runs.
pub fn may_build(project: &Path, command: &[OsString]) -> bool {
    let names_tool = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        BUILD_TOOLS.contains(&name) || shims::is_compiler(name)
    };
    let runs_c = |word: &str| {
        let mut text = Vec::new();
        let file = project.join(word);
        let is_own = file.is_file()
            && file.canonicalize().is_ok_and(|it| it.starts_with(project))
            && !word.contains("/bin/python");
        if is_own {
            File::open(file).and_then(|it| it.take(1 << 16).read_to_end(&mut text)).ok();
        }
        let script = String::from_utf8_lossy(&text);
        let is_shell =
            word.ends_with(".sh") || script.lines().next().is_some_and(|it| it.starts_with("#!") && it.contains("sh"));
        let mut lines = script.lines().filter(|it| is_shell && !it.trim_start().starts_with('#'));
        build_rules::is_compiled(&text) || lines.any(|line| words_of(line).any(names_tool))
    };
    let mut line = command_line(command);
    if words_of(&line).any(|it| matches!(it, "npm" | "pnpm" | "yarn")) {
        line += &package_scripts(project, &line).unwrap_or_default();
    }
    words_of(&line).any(|word| names_tool(word) || runs_c(word))
}

/// The text of the scripts that a package manager's command line names.
fn package_scripts(project: &Path, line: &str) -> Option<String> {
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(project.join("package.json")).ok()?).ok()?;
    let names = words_of(line).flat_map(|name| [format!("pre{name}"), name.to_string()]);
    Some(names.filter_map(|name| Some(format!(" {}", manifest["scripts"][name].as_str()?))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_other_peoples_code_are_support() {
        for path in ["a.c", "src/latest.c", "include/attest.h", "src/a.cpp", "checksum.c"] {
            assert_eq!(role(path), Some(Role::Source), "{path}");
        }
        for path in ["test.c", "test_a.c", "src/a-test.c", "src/a.test.c", "deps/b/b.c", "conftest.c"] {
            assert_eq!(role(path), Some(Role::Support), "{path}");
        }
        assert_eq!([role("a.o"), role("c"), role("a.c/b")], [None; 3]);
    }
}
