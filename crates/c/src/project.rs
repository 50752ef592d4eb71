//! The conventions of C projects: which files are source, how the tests are run, and which commands build.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use glasstest_model::{Role, folders};
use glasstest_runner::files;

use crate::{cargo, shims};

const CPP: [&str; 9] = ["cc", "cpp", "cxx", "c++", "C", "hh", "hpp", "hxx", "h++"];
/// A file is no part of the product if its name begins or ends with one of these words.
const SUPPORT_WORDS: [&str; 7] = ["test", "tests", "unittest", "unittests", "fuzzer", "bench", "benchmark"];
const SUPPORT_NAMES: [&str; 5] = ["conftest", "runtests", "example", "unity", "minunit"];
const SUPPORT_FOLDERS: [&str; 9] =
    ["CMakeFiles", "contrib", "deps", "external", "extern", "ossfuzz", "subprojects", "testsuite", "unittests"];
const BUILD_TOOLS: [&str; 11] =
    ["build_ext", "node-gyp", "make", "gmake", "cmake", "ctest", "ninja", "meson", "configure", "scons", "CC"];
const MAKEFILE_SIGNS: [&str; 6] = ["MAKE", "CFLAGS", "CPPFLAGS", "LDLIBS", "include", "-include"];
const PROCESS_WORDS: [&str; 6] = ["run(", "call(", "check_output(", "system(", "exec", "spawn"];
/// How much of a script is searched for commands.
const SCRIPT_BYTES: u64 = 1 << 16;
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
    // `meson test` builds only what tests declare, which may not be all that their scripts run.
    let meson = |it: &str| format!("meson compile -C {it} && meson test -C {it}");
    let line = if let Some(folder) = holding("meson-private") {
        meson(&folder)
    } else if let Some(folder) = holding("CMakeCache.txt") {
        ctest(&folder)
    } else if let Some(target) = ["check", "test", "tests"].into_iter().find(|it| targets.contains(it)) {
        format!("make {target}")
    } else if has("meson.build") {
        format!("meson setup build && {}", meson("build"))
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

pub fn is_build_step(words: &[&str]) -> bool {
    let tests = words[1..].iter().any(|it| matches!(*it, "test" | "tests" | "check" | "run" | "-E" | "-P"));
    match words[0].rsplit('/').next().unwrap_or_default() {
        "ar" | "autogen.sh" | "autoreconf" | "configure" | "ranlib" | "$CC" => true,
        "cmake" | "gmake" | "make" | "meson" | "ninja" => !tests,
        name => shims::is_compiler(name),
    }
}

/// The words of a command or a script, as far as they could be paths.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"_-+./".contains(it)).filter(|it| !it.is_empty())
}

pub fn command_line(command: &[OsString]) -> String {
    command.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

/// Whether the command may build or run C: it names a compiler, a build tool or one of the project's own programs, itself
/// or in a script that it names.
pub fn may_build(project: &Path, command: &[OsString]) -> bool {
    // A virtual environment's interpreter is none of the project's programs.
    let own_file = |word: &str| {
        let file = project.join(word).canonicalize().ok().filter(|it| it.is_file() && it.starts_with(project))?;
        file.ancestors().take_while(|it| *it != project).all(|it| !folders::holds_packages(it)).then_some(file)
    };
    // Projects in any language keep their commands in a Makefile.
    let line = command_line(command);
    let leaves_the_top = words_of(&line).any(|it| it == "cd" || it.starts_with("-C") || it.starts_with("-f"));
    let makes_no_c = !leaves_the_top && makefile_in(project).is_some_and(|it| !may_make_c(&it));
    let is_c = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        BUILD_TOOLS.contains(&name) && !(makes_no_c && name == "make")
            || shims::is_compiler(name)
            || name == "cargo" && cargo::has_script_for_c(project)
            || own_file(word).is_some_and(|it| files::is_compiled(&it))
    };
    let script_runs_c = |word: &str| {
        let mut bytes = Vec::new();
        own_file(word).and_then(|it| File::open(it).ok()?.take(SCRIPT_BYTES).read_to_end(&mut bytes).ok());
        let script = String::from_utf8_lossy(&bytes);
        let first_line = script.lines().next().unwrap_or("");
        let is_shell = word.ends_with(".sh") || first_line.starts_with("#!") && first_line.contains("sh");
        let mut lines = script.lines().filter(|it| !it.trim_start().starts_with('#'));
        // In other languages a command is the start of a string, on a line that starts a process.
        let starts_c = |line: &str| {
            let mut strings = line.split(['"', '\'']).skip(1).step_by(2);
            PROCESS_WORDS.iter().any(|it| line.contains(it)) && strings.any(|it| words_of(it).next().is_some_and(is_c))
        };
        lines.any(|line| if is_shell { words_of(line).any(is_c) } else { starts_c(line) })
    };
    let mut line = line.clone();
    if words_of(&line).any(|it| matches!(it, "npm" | "pnpm" | "yarn")) {
        line += &package_scripts(project, &line).unwrap_or_default();
    }
    words_of(&line).any(|word| is_c(word) || script_runs_c(word))
}

/// Whether a Makefile mentions C, or hands over to something that might.
fn may_make_c(makefile: &str) -> bool {
    let is_sign = |word: &str| {
        MAKEFILE_SIGNS.contains(&word)
            || word != "make" && BUILD_TOOLS.contains(&word.trim_start_matches("./"))
            || shims::is_compiler(word)
            || word.rsplit_once('.').is_some_and(|it| matches!(it.1, "c" | "o" | "a" | "so" | "sh"))
    };
    let mut lines = makefile.lines().filter(|it| !it.trim_start().starts_with('#'));
    lines.any(|line| words_of(line).any(is_sign) || line.starts_with('\t') && line.contains("make "))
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
