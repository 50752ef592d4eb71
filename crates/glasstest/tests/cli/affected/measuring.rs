//! `cover --affected`.

use super::changes::library;
use super::{UNITTEST, unit_tests};
use crate::support::{Project, assert_says};

/// Its results must be those of a whole run. They are left in place, for the next to build on.
#[track_caller]
fn assert_true_results(project: &Project, phrases: &[&str]) {
    let command = if project.root.join(".glasstest").exists() { &[] } else { UNITTEST };
    let output = project.glasstest(&[&["cover", "--affected", "HEAD", "--"], command].concat());
    assert_says(&output.succeeded().stderr, phrases);
    project.glasstest(&[&["cover", "--store", ".glasstest/whole", "--"], UNITTEST].concat()).succeeded();
    let whole = project.glasstest(&["report", "--store", ".glasstest/whole", "--format", "json", "--by-test"]).stdout;
    let (partial, whole) = (project.report().0, serde_json::from_str::<serde_json::Value>(&whole).unwrap());
    assert_eq!((&partial["files"], &partial["tests"]), (&whole["files"], &whole["tests"]));
    project.commit_all();
}

#[test]
fn the_other_tests_results_stay_true() {
    let project = library();
    project.edit("lib.py", "    return a + b", "    if a:\n        return a + b\n    return b");
    assert_true_results(&project, &["2 of 3 tests", "Ran 2 tests"]);
    project.edit("lib.py", "return LIMIT", "return LIMIT if LIMIT else 0");
    assert_true_results(&project, &["0 of 3 tests"]);
    project.write("test_more.py", unit_tests(&[("renamed", "lib.unused()")]));
    assert_true_results(&project, &["Ran 1 test"]);
    std::fs::remove_file(project.root.join("test_more.py")).unwrap();
    assert_true_results(&project, &["0 of 2 tests"]);

    // What a test file ran while it loaded goes when the file no longer does that.
    project.write("test_early.py", unit_tests(&[("early", "lib.add(0)")]) + "lib.unused()");
    assert_true_results(&project, &["Ran 1 test"]);
    project.write("test_early.py", unit_tests(&[("early", "lib.add(0)")]));
    assert_true_results(&project, &["running all the tests: `unused` in lib.py may still run outside any test"]);

    std::fs::remove_dir_all(project.root.join(".glasstest")).unwrap();
    project.write("test_early.py", "");
    assert_true_results(&project, &["running all the tests: there is no stored coverage", "Ran 2 tests"]);
}

#[test]
fn a_cache_that_an_edited_test_no_longer_fills_is_filled_by_the_next() {
    let code = "import functools\n@functools.cache\ndef kept(): return 1\ndef plain(): return 2\n";
    let [first, second] = ["a", "b"].map(|name| unit_tests(&[(name, "lib.kept(), lib.plain()")]));
    let project = Project::new(&[("lib.py", code), ("test_first.py", &first), ("test_second.py", &second)]);
    project.commit_all();
    project.measure(UNITTEST);
    project.edit("test_first.py", "lib.kept(), ", "");
    assert_true_results(&project, &["other tests may now run more of `kept`"]);
}

#[test]
fn tests_that_a_failing_run_did_not_get_to_stay_affected() {
    let project = library();
    project.measure(&[UNITTEST, &["--failfast"]].concat());
    project.edit("lib.py", "a + b", "a - b");
    assert_eq!(project.glasstest(&["cover", "--affected", "HEAD"]).status, Some(1));
    assert_eq!(project.affected(&[]), "add other");
}
