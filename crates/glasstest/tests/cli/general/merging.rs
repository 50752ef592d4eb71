//! `glasstest merge`, for coverage.

use crate::support::{Project, assert_fails};

const CODE: &str = "def f(a, b):\n    if a and b:\n        return 1\n    return 0\n";
const TESTS: &str = "import os, unittest, lib\nclass T(unittest.TestCase):\n    \
    def test_both(self): assert lib.f(1, 1) and 'BROKEN' not in os.environ\n    def test_first(self): lib.f(1, 0)\n";

fn job(code: &str, options: &[&str], test: &str) -> (Project, String) {
    let project = Project::new(&[("lib.py", code), ("test_lib.py", TESTS)]);
    project.glasstest(&[&["cover"], options, &["--", "python3", "-m", "unittest", "-k", test]].concat()).succeeded();
    let store = project.root.join(".glasstest").to_str().unwrap().to_string();
    (project, store)
}

#[test]
fn separate_jobs_give_the_figures_of_one_run() {
    let all = ["--criteria", "all"];
    let (whole, _) = job(CODE, &all, "test");
    let (both, first) = (job(CODE, &all, "both"), job(&CODE.replace('\n', "\r\n"), &all, "first"));
    let joined = Project::new(&[("lib.py", CODE)]);
    joined.glasstest(&["merge", &both.1, first.0.root.to_str().unwrap(), &both.1]).succeeded();
    assert_eq!(joined.report().0["files"], whole.report().0["files"]);
    assert_eq!(joined.report().figures("f", "mcdc"), [1, 2]);

    // A test that failed on one platform has failed.
    let broken = both.0.with_variable("BROKEN", "1");
    broken.glasstest(&["cover", "--criteria", "all", "--", "python3", "-m", "unittest"]);
    joined.glasstest(&["merge", ".glasstest", &both.1]).succeeded();
    assert_eq!(joined.report().tests(), [("test_lib.T.test_both", "failed"), ("test_lib.T.test_first", "passed")]);
}

#[test]
fn stores_that_do_not_fit_are_refused_and_nothing_changes() {
    let (project, _) = job(CODE, &[], "both");
    let (before, (other, store)) = (project.report().0, job(&CODE.replace("1", "2"), &[], "both"));
    assert_fails(project.glasstest(&["merge", ".glasstest", &store]), 2, &["different source", "lib.py"]);
    assert_fails(project.glasstest(&["merge", ".glasstest", "nowhere"]), 2, &["no results in nowhere"]);
    let lines = job(CODE, &["--criteria", "line"], "both");
    assert_fails(project.glasstest(&["merge", ".glasstest", &lines.1]), 2, &["the same --criteria"]);

    let upgrade = "import sqlite3; sqlite3.connect('.glasstest/results.sqlite').execute('PRAGMA user_version = 99')";
    other.plain(&["python3", "-c", upgrade]).succeeded();
    let bytes = || std::fs::read(other.root.join(".glasstest/results.sqlite")).unwrap();
    let newer = bytes();
    assert_fails(project.glasstest(&["merge", &store]), 2, &["newer glasstest"]);
    assert_fails(other.glasstest(&["merge", &lines.1]), 2, &["newer glasstest"]);
    assert!(bytes() == newer && project.report().0 == before);
}
