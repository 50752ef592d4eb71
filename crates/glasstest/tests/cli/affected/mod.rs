//! `glasstest affected` and `cover --affected`.

mod changes;
mod measuring;
mod runners;
mod state;

use serde_json::Value;

use crate::support::Project;

const UNITTEST: &[&str] = &["python3", "-B", "-m", "unittest"];
/// What [`Project::affected`] gives when no test can be left out.
const ALL: &str = "all";

/// A unittest file that imports `lib`, from each test's name and one line of code.
fn unit_tests(tests: &[(&str, &str)]) -> String {
    let tests: String = tests.iter().map(|(name, code)| format!("    def test_{name}(self): {code}\n")).collect();
    format!("import unittest, lib\nclass Tests(unittest.TestCase):\n{tests}")
}

impl Project {
    #[track_caller]
    pub fn measure(&self, command: &[&str]) {
        self.glasstest(&[&["cover", "--quiet", "--"], command].concat()).succeeded();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.root.join(path)).unwrap();
        assert!(text.contains(old), "no `{old}` in {path}");
        self.write(path, text.replacen(old, new, 1));
    }

    #[track_caller]
    fn choice(&self, options: &[&str]) -> Value {
        let output = self.glasstest(&[&["affected", "--format", "json"], options].concat()).succeeded();
        serde_json::from_str::<Value>(&output.stdout).unwrap()["runs"][0].take()
    }

    /// The last word of each chosen test's name, without any `test_`.
    #[track_caller]
    fn affected(&self, options: &[&str]) -> String {
        let choice = self.choice(options);
        let names = choice["tests"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        if choice["left_out"][0].is_null() { ALL.into() } else { short_names(names) }
    }

    /// The same for an edit, which is then undone.
    #[track_caller]
    fn affected_by(&self, path: &str, old: &str, new: &str) -> String {
        let before = std::fs::read(self.root.join(path)).unwrap();
        self.edit(path, old, new);
        let affected = self.affected(&[]);
        self.write(path, before);
        affected
    }

    /// The tests that really run under the narrowed command.
    #[track_caller]
    pub fn tests_run_for_the_change(&self) -> String {
        let (choice, store) = (self.choice(&[]), ["--store", ".glasstest/narrowed"]);
        let command = choice["command"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let output = self.glasstest(&[&["cover", "--quiet"], &store[..], &["--"], &Vec::from_iter(command)].concat());
        assert_eq!(output.status, Some(0), "{choice}\n{}\n{}", output.stdout, output.stderr);
        let report = self.glasstest(&[&["report", "--format", "json", "--by-test"], &store[..]].concat()).stdout;
        let report = crate::support::Report(serde_json::from_str(&report).unwrap());
        short_names(report.tests().into_iter().filter(|it| it.1 != "skipped").map(|it| it.0))
    }
}

fn short_names<'n>(names: impl Iterator<Item = &'n str>) -> String {
    let mut names: Vec<_> =
        names.map(|it| it.rsplit([' ', '.', ':', '#']).next().unwrap().trim_start_matches("test_")).collect();
    names.sort();
    names.join(" ")
}
