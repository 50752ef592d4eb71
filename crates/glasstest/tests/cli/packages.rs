//! The packages, built from the binary under test and installed with the real installers; and shell completions.

use std::fs;
use std::path::Path;

use crate::support::{Project, assert_fails, assert_says, repository, tools};

const BINARY: &str = env!("CARGO_BIN_EXE_glasstest");

/// Gives the package's path.
fn pack(project: &Project, kind: &str) -> String {
    let script = repository().join("packages/package.py").display().to_string();
    let words = [&script, kind, "--binary", BINARY, "--output", "../packages", "--compression", "0"];
    project.plain(&words).succeeded().stdout.trim().to_string()
}

#[track_caller]
fn assert_covers_and_mutates(project: &Project, glasstest: &str) {
    let said = |command: &str| {
        let output = project.plain(&[glasstest, command]).succeeded();
        output.stdout + &output.stderr
    };
    assert_says(&said("cover"), &["18/18", "`abroad` was never true"]);
    assert_says(&said("mutate"), &["killed", "weight >= HEAVY"]);
}

#[test]
fn the_wheel_brings_z3_and_libclang_and_glasstest_finds_them() {
    let project = Project::of_example("shipping");
    let [source, wheels] = [repository(), tools().join("editor/wheels")].map(|it| it.display().to_string());
    project.plain(&["python3", "-m", "venv", "--without-pip", "../my venv"]).succeeded();
    let pip = ["python3", "-m", "pip", "--python", "../my venv/bin/python", "install", "--no-compile", "--no-index"];
    let settings = ["--config-settings", &format!("binary={BINARY}"), "--config-settings", "compression=0"];
    let pip =
        [&["env", "PYTHONDONTWRITEBYTECODE=1"], &pip[..], &settings, &["--find-links", &wheels, &source]].concat();
    project.plain(&pip).succeeded();
    // As pipx leaves it: a link, in a folder that has nothing else of the environment.
    let links = project.root.with_file_name("links");
    fs::create_dir(&links).unwrap();
    std::os::unix::fs::symlink("../my venv/bin/glasstest", links.join("glasstest")).unwrap();
    assert_covers_and_mutates(&project, "../links/glasstest");

    project.write("sign.c", "int main(int count, char **words) { return count > 1 && words[1][0]; }\n");
    let line = "cc sign.c && ./a.out && echo \"$GLASSTEST_C_LIBCLANG\" ${LIBCLANG_PATH-unset}";
    let said = project.plain(&["../links/glasstest", "cover", "sign.c", "--", "sh", "-c", line]).succeeded().stdout;
    assert_says(&said, &["/my venv/lib/", "site-packages/clang/native/libclang.so unset"]);
    assert_eq!(project.figures().figures("main", "condition"), [1, 4]);

    let python = project.plain(&["python3", "-c", "import sys; print(sys.executable)"]).stdout;
    for program in [python.trim(), "/bin/sh"].map(Path::new) {
        std::os::unix::fs::symlink(program, links.join(if program.ends_with("sh") { "sh" } else { "python3" }))
            .unwrap();
    }
    project
        .write("grade.py", "def grade(a: int, b: int):\n    if a > b and b > a + 1:\n        return 1\n    return 0\n");
    let project = project.with_variable("PATH", &links);
    assert_says(&project.glasstest(&["generate", "grade.py"]).stderr, &["Z3 was not found"]);
    let said = project.plain(&["../links/glasstest", "generate", "grade.py"]).succeeded().stderr;
    assert!(said.contains("line 2: infeasible") && !said.contains("Z3"), "{said}");
}

#[test]
fn the_npm_package_and_the_archive() {
    let project = Project::of_example("shipping");
    project.write("package.json", "{}");
    project.plain(&["npm", "install", "--offline", "--no-audit", "--no-fund", &pack(&project, "npm")]).succeeded();
    assert_covers_and_mutates(&project, "node_modules/.bin/glasstest");

    project.plain(&["tar", "-xzf", &pack(&project, "archive"), "-C", "..", "--strip-components=1"]).succeeded();
    assert_eq!(project.plain(&["../glasstest", "--version"]).stdout, project.glasstest(&["--version"]).stdout);
    assert_says(&fs::read_to_string(project.root.join("../completions/_glasstest")).unwrap(), &["#compdef glasstest"]);
}

#[test]
fn a_program_that_is_missing_is_named() {
    let script = repository().join("packages/package.py").display().to_string();
    let output = Project::new(&[]).plain(&[&script, "wheel", "--binary", "nowhere", "--output", "."]);
    assert_fails(output, 1, &["can't pack glasstest", "nowhere"]);
}

#[test]
fn bash_completes_commands_options_and_values() {
    // Settings that don't parse must not break a shell's start.
    let project = Project::new(&[("glasstest.toml", "[")]);
    project.write("complete.bash", project.glasstest(&["completions", "bash"]).succeeded().stdout);
    let script = r#". ./complete.bash; COMP_WORDS=("$0" "$@") COMP_CWORD=$#
        _glasstest "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    let completed = |words: &[&str]| project.plain(&[&["bash", "-c", script, "glasstest"], words].concat()).stdout;
    assert_eq!(completed(&["mu"]), "mutate\n");
    assert_eq!(completed(&["cover", "--cri"]), "--criteria\n");
    assert_eq!(completed(&["report", "--format", "s"]), "sonar stryker sarif\n");
}
