//! `glasstest lsp`.

mod action;
mod client;
mod marks;
mod neovim;
mod troubles;

use serde_json::Value;

use crate::support::Project;

const FEE: &str = "\
def double(n: int) -> int:
    return n * 2


def fee(age: int, member: bool) -> int:
    if age < 18 or member:
        return 5
    return 9
";

const TEST_FEE: &str = "\
import unittest
from fee import double, fee

class FeeTest(unittest.TestCase):
    def test_fee(self):
        self.assertEqual([double(3), fee(10, False), fee(30, False)], [6, 5, 9])
";

const UNITTEST: [&str; 3] = ["python3", "-m", "unittest"];

fn unmeasured() -> Project {
    Project::new(&[("fee.py", FEE), ("test_fee.py", TEST_FEE)])
}

/// Its one gap is that `member` was never true.
fn measured() -> Project {
    let project = unmeasured();
    run(&project, &["cover"], &UNITTEST);
    project
}

#[track_caller]
fn run(project: &Project, words: &[&str], command: &[&str]) {
    project.glasstest(&[words, &["--quiet", "--"], command].concat()).succeeded();
}

/// Each diagnostic as "LINE:FROM-TO CODE", counted from 0.
fn places(diagnostics: &[Value]) -> Vec<String> {
    let spell = |it: &Value| {
        let (start, end) = (&it["range"]["start"], &it["range"]["end"]);
        assert_eq!(start["line"], end["line"]);
        format!("{}:{}-{} {}", start["line"], start["character"], end["character"], it["code"].as_str().unwrap())
    };
    diagnostics.iter().map(spell).collect()
}
