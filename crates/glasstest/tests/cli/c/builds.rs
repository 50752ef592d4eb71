//! Build tools, the private copy, and which test ran what.

use std::fs;

use super::{cover, instrumented_files};
use crate::support::{Project, Report};

const SOURCES: [(&str, &str); 4] = [
    ("src/calc.h", "#define STEP 1\nint up(int a);\nint down(int a);\n"),
    ("src/calc.c", "#include \"calc.h\"\nint up(int a) { return a + STEP; }\nint down(int a) { return a - STEP; }\n"),
    ("src/unused.c", "#include \"absent.h\"\nint unused(int a) { return a ? 1 : 2; }\n"),
    (
        "tests/check.c",
        "#include \"calc.h\"\nint main(int n, char **words) { return *words[n - 1] == 'u' ? up(-1) : down(1); }\n",
    ),
];

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(&[&SOURCES, files].concat())
}

/// For tests called `rises` and `falls`.
#[track_caller]
fn assert_per_test(project: &Project, report: &Report) {
    assert_eq!([report.tests_of("up"), report.tests_of("down")], [["rises"], ["falls"]]);
    assert_eq!(report.figures("unused", "branch"), [0, 2]);
    assert_eq!(instrumented_files(project), [] as [&std::path::Path; 0]);
}

const MAKEFILE: &str = "CPPFLAGS = -Isrc
check: static shared
\t./static up && LD_LIBRARY_PATH=. ./shared down && echo \"ran in $$PWD\" > result.txt
static: tests/check.o libcalc.a
\t$(CC) $^ -o $@
shared: tests/check.o libcalc.so
\t$(CC) tests/check.o -L. -lcalc -o $@
libcalc.a: src/calc.o
\tar rcs $@ $^
libcalc.so: src/calc.c
\t$(CC) -shared -fPIC -fvisibility=default -Wl,-z,defs $^ -o $@
";

#[test]
fn make_is_found_and_each_program_is_a_test() {
    let project = project(&[("Makefile", MAKEFILE)]);
    project.glasstest(&["cover"]).succeeded();
    let report = project.report();
    assert_eq!([report.tests_of("up"), report.tests_of("down")], [["static"], ["shared"]]);
    let result = fs::read_to_string(project.root.join("result.txt")).unwrap();
    assert_eq!(result, format!("ran in {}\n", project.root.display()));
    assert_eq!(project.snapshot().len(), SOURCES.len() + 2);
}

#[test]
fn a_project_that_is_already_built_is_rebuilt_apart() {
    let project = project(&[("Makefile", &format!("CC = /usr/bin/gcc\n{MAKEFILE}"))]);
    project.plain(&["make"]).succeeded();
    let before = project.snapshot();
    assert_eq!(cover(&project, "make").figures("down", "function"), [1, 1]);
    // A command that only runs a program gets that program rebuilt.
    project.cover(&["./static", "up"]);
    assert_eq!(["up", "down"].map(|it| project.report().figures(it, "function")), [[1, 1], [0, 1]]);
    assert!(project.snapshot() == before, "the project's files changed");
    project.write("src/calc.c", SOURCES[1].1.replace("a + STEP", "a ? a + STEP : 0"));
    project.cover(&["./static", "up"]);
    assert_eq!(project.report().figures("up", "branch"), [1, 2]);
}

#[test]
fn only_what_has_changed_is_compiled_again() {
    let project = project(&[("Makefile", MAKEFILE)]);
    let compiles = || project.cover(&["make"]).stdout.lines().filter(|it| it.contains(" -c ")).count();
    assert_eq!([compiles(), compiles()], [2, 0]);
    assert_eq!(project.report().tests_of("up"), ["static"]);
    project.write("src/calc.c", SOURCES[1].1.replace("a + STEP", "a ? a + STEP : 0"));
    assert_eq!(compiles(), 1);
    assert_eq!(project.report().figures("up", "branch"), [1, 2]);
    // The Makefile doesn't name the header, but objects made from its old text can't be used.
    project.write("src/calc.h", SOURCES[0].1.replace("STEP 1", "STEP (a < 9 ? 1 : 2)"));
    assert_eq!(compiles(), 2);
    assert_eq!(project.report().figures("down", "branch"), [1, 2]);
}

#[test]
fn objects_are_reused_by_a_command_that_always_compiles() {
    let project = project(&[("bin/cc", "#!/bin/sh\necho \"$*\" >> \"$LOG\"\nexec gcc \"$@\"\n")]);
    project.plain(&["chmod", "+x", "bin/cc"]).succeeded();
    let log = project.cache.with_file_name("log");
    let project = project.with_variable("LOG", &log);
    let line = format!("{}/bin/cc -Isrc src/calc.c tests/check.c -o out && ./out up", project.root.display());
    let compiles = || {
        fs::write(&log, "").unwrap();
        assert_eq!(cover(&project, &line).figures("up", "function"), [1, 1]);
        fs::read_to_string(&log).unwrap().lines().filter(|it| it.contains(" -c ")).count()
    };
    assert_eq!([compiles(), compiles()], [2, 0]);
}

const CMAKE: &str = r#"
cmake_minimum_required(VERSION 3.20)
project(calc C)
add_library(calc SHARED src/calc.c)
target_include_directories(calc PUBLIC src)
add_executable(check tests/check.c)
target_link_libraries(check calc)
enable_testing()
add_test(NAME rises COMMAND check up)
add_test(NAME falls COMMAND sh -c "'$<TARGET_FILE:check>' down && true")
add_test(NAME fails COMMAND false)
"#;

#[test]
fn ctest_gives_each_test_its_own_coverage_and_its_reports_arrive() {
    let project = project(&[("CMakeLists.txt", CMAKE)]);
    let report = cover(
        &project,
        "cmake -B build && cmake --build build && ! ctest --test-dir build -j3 --output-junit junit.xml",
    );
    assert_per_test(&project, &report);
    assert_eq!(report.tests(), [("fails", "failed"), ("falls", "passed"), ("rises", "passed")]);
    assert!(fs::read_to_string(project.root.join("build/junit.xml")).unwrap().contains("rises"));
    assert!(!project.root.join("build/CMakeCache.txt").exists());
}

#[test]
fn a_cmake_build_that_exists_is_measured_by_ctest_alone() {
    let mut project = project(&[("CMakeLists.txt", CMAKE)]);
    let awkward = project.root.with_file_name("my é project");
    fs::rename(std::mem::replace(&mut project.root, awkward.clone()), awkward).unwrap();
    project.plain(&["sh", "-c", "CC=clang cmake -B build -G Ninja && cmake --build build"]).succeeded();
    assert_per_test(&project, &cover(&project, "ctest --test-dir build -E fails"));
    assert!(project.plain(&["ninja", "-C", "build"]).succeeded().stdout.contains("no work to do"));
}

#[test]
fn meson_gives_each_test_its_own_coverage() {
    let description = "project('calc', 'c')
check = executable('check', 'tests/check.c', include_directories: 'src', link_with: library('calc', 'src/calc.c'))
test('rises', check, args: ['up'])
test('falls', check, args: ['down'])
";
    let project = project(&[("meson.build", description)]);
    project.plain(&["sh", "-c", "meson setup build && ninja -C build"]).succeeded();
    project.glasstest(&["cover"]).succeeded();
    assert_per_test(&project, &project.report());
    assert!(project.root.join("build/meson-logs/testlog.junit.xml").exists());
    assert!(project.plain(&["ninja", "-C", "build"]).succeeded().stdout.contains("no work to do"));
}

#[test]
fn autotools_with_libtool_is_measured() {
    let configure = "AC_INIT([calc], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nLT_INIT\n\
                     AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    let automake = "AM_CPPFLAGS = -I$(srcdir)/src\nlib_LTLIBRARIES = libcalc.la\nlibcalc_la_SOURCES = src/calc.c\n\
                    check_PROGRAMS = falls\nfalls_SOURCES = tests/check.c\nfalls_LDADD = libcalc.la\nTESTS = falls\n";
    let project = project(&[("configure.ac", configure), ("Makefile.am", automake)]);
    project.plain(&["sh", "-c", "autoreconf -i && ./configure && make"]).succeeded();
    assert_eq!(cover(&project, "make check").tests_of("down"), ["falls"]);
    assert!(fs::read_to_string(project.root.join("test-suite.log")).unwrap().contains("PASS:  1"));
    project.plain(&["make", "check"]).succeeded();
    assert_eq!(instrumented_files(&project), [] as [&std::path::Path; 0]);
}

#[test]
fn cpp_is_compiled_as_usual_and_listed() {
    let project =
        project(&[("src/main.cpp", "extern \"C\" int up(int);\nint main() { auto a = up(-1); return a; }\n")]);
    let report = cover(&project, "gcc -c src/calc.c src/main.cpp && g++ calc.o main.o -o out && ./out");
    assert_eq!(report.figures("up", "function"), [1, 1]);
    assert!(matches!(report.skipped("file")[..], [it] if it["path"] == "src/main.cpp"), "{}", report.0["skipped"]);
}

#[test]
fn a_program_built_outside_the_project_is_not_left_there() {
    let project = project(&[]);
    let program = project.cache.with_file_name("program");
    let report = cover(&project, &format!("cc -Isrc src/calc.c tests/check.c -o {0} && {0} up", program.display()));
    assert_eq!(report.tests_of("up"), ["program"]);
    assert!(!program.exists());
}

const SCRIPT: (&str, &str) = ("main.js", "function here() { return process.cwd() }\nconsole.log(here())\n");

#[test]
fn one_command_measures_c_and_another_language() {
    let project = project(&[SCRIPT]);
    let report = cover(&project, "cc -Isrc src/calc.c tests/check.c -o out && ./out up && node main.js");
    assert_eq!(["up", "here"].map(|it| report.figures(it, "function")), [[1, 1], [1, 1]]);
    project.write(
        "tests/run.js",
        "require('child_process').execSync('cc -Isrc src/calc.c tests/check.c && ./a.out down')",
    );
    assert_eq!(cover(&project, "node tests/run.js").figures("down", "function"), [1, 1]);
}

#[test]
fn a_command_that_builds_no_c_runs_in_the_project_itself() {
    let project = project(&[SCRIPT, ("Makefile", "test:\n\t@node main.js\n")]);
    for command in [["node", "main.js"], ["make", "test"]] {
        assert_eq!(project.cover(&command).stdout.trim_end(), project.root.to_str().unwrap());
        assert_eq!(project.report().figures("up", "function"), [0, 1]);
    }
}

#[test]
fn python_that_is_imported_from_the_users_own_folder_is_measured_too() {
    let project = project(&[("binding.py", "import ctypes\ndef rise():\n    return ctypes.CDLL('./calc.so').up(1)\n")]);
    // As an editable install does.
    project.write(
        "tests/run.py",
        format!("import sys\nsys.path.insert(0, {:?})\nimport binding\nbinding.rise()\n", project.root),
    );
    let report = cover(&project, "cc -shared -fPIC src/calc.c -o calc.so && python3 -B tests/run.py");
    assert_eq!(["up", "rise"].map(|it| report.figures(it, "function")), [[1, 1], [1, 1]]);
}

#[test]
fn c_that_a_crates_build_script_compiles_is_measured() {
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let line = format!("cc -fPIC -c sign.c -o {out}/sign.o && ar rcs {out}/libsign.a {out}/sign.o");
        assert!(std::process::Command::new("sh").args(["-c", &line]).status().unwrap().success());
        println!("cargo:rerun-if-changed=build.rs\ncargo:rustc-link-search={out}\ncargo:rustc-link-lib=static=sign");
    }"#;
    let lib = "extern \"C\" { fn sign(n: i32) -> i32; }\npub fn up() -> i32 { unsafe { sign(1) } }
        #[test] fn rises() { assert_eq!(up(), 1) }";
    let project = Project::new(&[
        ("Cargo.toml", "[package]\nname = \"sign\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        ("build.rs", script),
        ("src/lib.rs", lib),
        ("sign.c", "int sign(int n) { return n > 0 ? 1 : 0; }\n"),
    ]);
    for _ in 0..2 {
        project.cover(&["cargo", "test", "--lib"]);
        assert_eq!(project.report().figures("sign", "branch"), [1, 2]);
    }
    // Cargo itself would not notice this.
    project.write("sign.c", "int sign(int n) { return n > 9 ? 9 : n > 0 ? 1 : 0; }\n");
    project.cover(&["cargo", "test", "--lib"]);
    assert_eq!(project.report().figures("sign", "branch"), [2, 4]);
    assert!(!project.root.join("target").exists());
}

#[test]
fn of_a_function_that_is_built_in_two_ways_those_that_ran_count() {
    let sign = "int sign(int n) {\n#ifdef WIDE\n  if (n > 9) return 9;\n#endif\n  return n > 0;\n}\n";
    let main = "int sign(int);\nint main(void) { return sign(0); }\n";
    let project = Project::new(&[("sign.c", sign), ("test_sign.c", main)]);
    for (run, versions) in [("./plain", 1), ("./wide", 1), ("./plain && ./wide", 2)] {
        let report = cover(&project, &format!("cc *.c -o plain && cc -DWIDE *.c -o wide && {run}"));
        let calls: Vec<_> = report.functions().map(|it| &it["coverage"]["function"]["covered"]).collect();
        assert_eq!(calls, vec![1; versions], "{run}");
        assert_eq!(report.skipped("criterion").len(), versions - 1, "{run}");
    }
}
