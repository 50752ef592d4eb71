//! `glasstest mutate`.

mod c;
mod frameworks;
mod hazards;
mod java;
mod javascript;
mod operators;
mod pages;
mod python;
mod reports;
mod reuse;
mod rust;
mod shards;

use serde_json::Value;

use crate::support::{Output, Project, tools};

const UNITTEST: &[&str] = &["python", "-m", "unittest"];
const PYTEST: &[&str] = &["python", "-m", "pytest", "-q"];

/// A project that has pytest. Bytecode is off, because it can't tell two mutants of one size and second apart.
fn python_project(files: &[(&str, &str)]) -> Project {
    let path = format!("{}:{}", tools().join("python/venv/bin").display(), std::env::var("PATH").unwrap());
    Project::new(files).with_variable("PATH", path).with_variable("PYTHONDONTWRITEBYTECODE", "1")
}

/// A unittest file that imports everything in `lib.py`, from each test's name and one line of code.
fn unit_tests(tests: &[(&str, &str)]) -> String {
    let tests: String =
        tests.iter().map(|(name, code)| format!("    def test_{name}(self):\n        {code}\n")).collect();
    format!("import os, unittest\nfrom lib import *\nclass Tests(unittest.TestCase):\n{tests}")
}

fn library(code: &str, tests: &[(&str, &str)]) -> Project {
    python_project(&[("lib.py", code), ("test_lib.py", &unit_tests(tests))])
}

impl Project {
    fn mutate(&self, options: &[&str], command: &[&str]) -> Output {
        self.glasstest(&[&["mutate"], options, &["--"], command].concat())
    }

    /// As in the JSON report.
    fn mutants(&self) -> Vec<Value> {
        let report = self.report();
        report.0["mutation"]["files"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["mutants"].as_array().unwrap().clone())
            .collect()
    }

    #[track_caller]
    fn mutant(&self, original: &str, replacement: &str) -> Value {
        let mutants = self.mutants();
        let found = mutants.iter().find(|it| it["original"] == original && it["replacement"] == replacement);
        found.unwrap_or_else(|| panic!("no `{original}` → `{replacement}` in {mutants:#?}")).clone()
    }

    /// Each is a mutant's original text, its replacement and its verdict.
    #[track_caller]
    fn assert_verdicts(&self, expected: &[(&str, &str, &str)]) {
        for &(original, replacement, verdict) in expected {
            assert_eq!(self.mutant(original, replacement)["verdict"], verdict, "{original} → {replacement}");
        }
    }

    /// The text of a file under each mutant that ends, with whether that was killed.
    fn mutated_texts(&self) -> Vec<(String, bool)> {
        let mut texts = Vec::new();
        self.with_each_mutant(|path, mutant| {
            if mutant["status"] != "Timeout" {
                texts.push((std::fs::read_to_string(self.root.join(path)).unwrap(), mutant["status"] == "Killed"));
            }
        });
        texts
    }

    /// Puts each mutant of the Stryker report in its file, and gives what `check` makes of it then.
    fn with_each_mutant(&self, mut check: impl FnMut(&str, &Value)) {
        let report: Value =
            serde_json::from_str(&self.glasstest(&["report", "--format", "stryker"]).succeeded().stdout).unwrap();
        assert!(!report["files"].as_object().unwrap().is_empty());
        for (path, file) in report["files"].as_object().unwrap() {
            let (source, original) = (file["source"].as_str().unwrap(), std::fs::read(self.root.join(path)).unwrap());
            let offset = |position: &Value| {
                let [line, column] = ["line", "column"].map(|it| position[it].as_u64().unwrap() as usize - 1);
                let start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
                start
                    + String::from_utf16(&source[start..].encode_utf16().take(column).collect::<Vec<_>>())
                        .unwrap()
                        .len()
            };
            for mutant in file["mutants"].as_array().unwrap() {
                let [start, end] = ["start", "end"].map(|it| offset(&mutant["location"][it]));
                self.write(path, [&source[..start], mutant["replacement"].as_str().unwrap(), &source[end..]].concat());
                check(path, mutant);
            }
            self.write(path, original);
        }
    }

    /// Mutates, and checks each verdict against the plain command. No mutant may run for ever.
    #[track_caller]
    fn assert_true_verdicts(&self, options: &[&str], command: &[&str]) {
        let before = self.snapshot();
        self.mutate(options, command).succeeded();
        assert!(self.snapshot() == before, "the project's files changed");
        self.with_each_mutant(|_, mutant| {
            assert_eq!(mutant["status"] == "Killed", self.plain(command).status != Some(0), "{mutant}");
        });
    }
}

fn sh(line: &str) -> [&str; 3] {
    ["sh", "-c", line]
}

/// `printed` has a line for each of the mutated texts, which says whether its tests passed.
#[track_caller]
fn assert_agree(texts: &[(String, bool)], printed: &str) {
    assert_eq!(printed.lines().count(), texts.len(), "{printed}");
    for ((text, is_detected), passed) in texts.iter().zip(printed.lines()) {
        assert_eq!(*is_detected, passed == "false", "{text}");
    }
}
