//! Throw-away projects to run glasstest in.

#![allow(dead_code)]

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn cases() -> PathBuf {
    repository().join("tests/cases")
}

/// Where `scripts/setup` puts the test runners and other tools that the tests use.
pub fn tools() -> PathBuf {
    let tools = repository().join(".tools");
    assert!(tools.exists(), "the test tools are missing; run scripts/setup");
    tools
}

/// This process's `PATH`, with a folder in front.
pub fn search_path_with(folder: &Path) -> OsString {
    let rest = std::env::var_os("PATH").unwrap();
    std::env::join_paths([folder.to_path_buf()].into_iter().chain(std::env::split_paths(&rest))).unwrap()
}

/// A project in a temporary folder, with a cache of its own.
pub struct Project {
    _folder: TempDir,
    pub root: PathBuf,
    pub cache: PathBuf,
    environment: Vec<(OsString, OsString)>,
}

#[derive(Debug)]
pub struct Output {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Output {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "\n{}\n{}", self.stdout, self.stderr);
        self
    }
}

impl Project {
    /// Takes each file's path and text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_names(["project", "cache"], files)
    }

    /// Also takes the names of its folder and of its cache's.
    pub fn with_names(names: [&str; 2], files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("glasstest").tempdir().unwrap();
        let [root, cache] = names.map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir(&root).unwrap();
        let project = Self { _folder: folder, root, cache, environment: Vec::new() };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A project of one file from tests/cases.
    pub fn of_case(path: &Path) -> Self {
        let project = Self::new(&[]);
        fs::copy(cases().join(path), project.root.join(path.file_name().unwrap())).unwrap();
        project
    }

    /// A copy of the files in a folder under examples/.
    pub fn of_example(name: &str) -> Self {
        let project = Self::new(&[]);
        let entries = fs::read_dir(repository().join("examples").join(name)).unwrap().map(Result::unwrap);
        for entry in entries.filter(|it| it.path().is_file()) {
            fs::copy(entry.path(), project.root.join(entry.file_name())).unwrap();
        }
        project
    }

    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Any program, set to run in the project.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env("XDG_CACHE_HOME", &self.cache).stdin(Stdio::null());
        command.envs(self.environment.iter().map(|(name, value)| (name, value)));
        command
    }

    /// Runs a command without glasstest.
    pub fn plain(&self, command: &[&str]) -> Output {
        self.command(command[0]).args(&command[1..]).output().unwrap_or_else(|it| panic!("{}: {it}", command[0])).into()
    }

    pub fn glasstest(&self, arguments: &[&str]) -> Output {
        self.plain(&[&[env!("CARGO_BIN_EXE_glasstest")], arguments].concat())
    }

    /// Measures every criterion, quietly. The command must succeed.
    #[track_caller]
    pub fn cover(&self, command: &[&str]) -> Output {
        self.glasstest(&[&["cover", "--quiet", "--criteria", "all", "--"], command].concat()).succeeded()
    }

    /// The JSON report, with its requirements and tests.
    #[track_caller]
    pub fn report(&self) -> Report {
        Report(
            serde_json::from_str(&self.glasstest(&["report", "--format", "json", "--by-test"]).succeeded().stdout)
                .unwrap(),
        )
    }

    /// The JSON report, without them.
    #[track_caller]
    pub fn figures(&self) -> Report {
        Report(serde_json::from_str(&self.glasstest(&["report", "--format", "json"]).succeeded().stdout).unwrap())
    }

    pub fn commit_all(&self) {
        let commit =
            "git init -q -b main . && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm Test";
        self.plain(&["sh", "-c", commit]).succeeded();
    }

    /// Every file outside `.glasstest`, with its bytes.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|it| it.file_name() != ".glasstest") {
                match entry.file_type().unwrap() {
                    kind if kind.is_dir() => folders.push(entry.path()),
                    kind if kind.is_file() => drop(files.insert(entry.path(), fs::read(entry.path()).unwrap())),
                    _ => {}
                }
            }
        }
        files
    }
}

pub struct Report(pub Value);

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Report {
    pub fn functions(&self) -> impl Iterator<Item = &Value> {
        items(&self.0["files"]).flat_map(|file| items(&file["functions"]))
    }

    #[track_caller]
    pub fn function(&self, name: &str) -> &Value {
        self.functions()
            .find(|it| it["name"] == name)
            .unwrap_or_else(|| panic!("no `{name}`; skipped: {}", self.0["skipped"]))
    }

    /// A function's `[covered, total]`.
    #[track_caller]
    pub fn figures(&self, function: &str, criterion: &str) -> [u64; 2] {
        ["covered", "total"].map(|field| self.function(function)["coverage"][criterion][field].as_u64().unwrap())
    }

    /// The names of the tests that entered a function. Work outside any test is not among them.
    #[track_caller]
    pub fn tests_of(&self, function: &str) -> Vec<String> {
        let entered = items(&self.function(function)["requirements"]).find(|it| it["criterion"] == "function").unwrap();
        items(&entered["tests"]).map(|name| name.as_str().unwrap().to_string()).collect()
    }

    /// Each test's name and outcome.
    pub fn tests(&self) -> Vec<(&str, &str)> {
        items(&self.0["tests"]).map(|it| (it["name"].as_str().unwrap(), it["outcome"].as_str().unwrap())).collect()
    }

    /// The entries of `skipped` that are of one kind.
    pub fn skipped(&self, kind: &str) -> Vec<&Value> {
        items(&self.0["skipped"]).filter(|it| it["kind"] == kind).collect()
    }
}

/// Checks a language's textbook sample against the worked figures.
#[track_caller]
pub fn assert_textbook_figures(report: &Report) {
    let expected: Value = serde_json::from_slice(&fs::read(cases().join("textbook/expected.json")).unwrap()).unwrap();
    for (name, figures) in expected.as_object().unwrap() {
        assert_eq!(report.function(name)["complexity"], figures["complexity"], "complexity of {name}");
        for criterion in figures.as_object().unwrap().keys().filter(|it| *it != "complexity") {
            assert_eq!(
                Value::from(report.figures(name, criterion).to_vec()),
                figures[criterion],
                "{criterion} of {name}"
            );
        }
    }
}

/// Runs each behaviour case of a language alone, under the command that `command` gives for its file name. It must print
/// its `.out` and be really measured, with no function skipped except in the cases named in `may_skip`.
pub fn assert_behaviour_cases(language: &str, may_skip: &[&str], command: impl Fn(&Project, &str) -> Vec<String>) {
    let mut programs: Vec<_> =
        fs::read_dir(cases().join("behaviour").join(language)).unwrap().map(|it| it.unwrap().path()).collect();
    programs.retain(|path| path.extension().is_some_and(|it| it != "out"));
    assert!(!programs.is_empty());
    for program in programs {
        let (project, name) = (Project::of_case(&program), program.file_name().unwrap().to_str().unwrap());
        let command = command(&project, name);
        let output = project.cover(&command.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(output.stdout, fs::read_to_string(program.with_extension("out")).unwrap(), "{name}");
        let report = project.report();
        assert!(report.0["coverage"]["statement"]["covered"].as_u64().unwrap() > 0, "{name} was not measured");
        assert!(report.skipped("file").is_empty(), "{name}: {}", report.0["skipped"]);
        assert!(may_skip.contains(&name) || report.skipped("function").is_empty(), "{name}: {}", report.0["skipped"]);
    }
}

/// Runs each `$` line in the `console` blocks of a page under docs/. What follows it must be what it prints, where a line
/// of just `…` stands for any lines.
pub fn assert_page_is_true(project: &Project, page: &str) {
    let text = fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
    let blocks = text.split("```console").skip(1).map(|it| it.split("\n```").next().unwrap());
    let examples: Vec<&str> = blocks.flat_map(|it| it.split("\n$ ").skip(1)).collect();
    assert!(!examples.is_empty(), "{page}");
    for example in examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let script = format!("glasstest() {{ \"$0\" \"$@\"; }}; {{ {command}; }} 2>&1");
        let printed = project.plain(&["sh", "-c", &script, env!("CARGO_BIN_EXE_glasstest")]).stdout;
        let lines = |text: &'_ str| text.trim_end().lines().map(String::from).collect::<Vec<_>>();
        assert!(fits(&lines(shown), &lines(&printed)), "{page}: `{command}` printed:\n{printed}");
    }
}

fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [first, rest @ ..] if first == "…" => (0..=printed.len()).any(|it| fits(rest, &printed[it..])),
        [first, rest @ ..] => printed.first() == Some(first) && fits(rest, &printed[1..]),
    }
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}

#[track_caller]
pub fn assert_fails(output: Output, status: i32, phrases: &[&str]) {
    assert_eq!(output.status, Some(status), "{}", output.stderr);
    assert_says(&output.stderr, phrases);
}

/// The number of independent vectors, by Gaussian elimination in whole numbers.
pub fn rank(mut vectors: Vec<Vec<i128>>) -> usize {
    let mut rank = 0;
    while let Some(row) = vectors.pop() {
        let Some(column) = row.iter().position(|&it| it != 0) else { continue };
        for other in vectors.iter_mut().filter(|it| it[column] != 0) {
            let factor = other[column];
            other.iter_mut().zip(&row).for_each(|(value, own)| *value = *value * row[column] - own * factor);
            let divisor = other.iter().fold(0, |divisor, value| greatest_divisor(divisor, value.abs()));
            other.iter_mut().for_each(|value| *value /= divisor.max(1));
        }
        rank += 1;
    }
    rank
}

fn greatest_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}
