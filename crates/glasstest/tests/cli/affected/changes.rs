//! What each kind of change affects.

use super::{ALL, UNITTEST, unit_tests};
use crate::support::{Project, assert_fails, assert_says};

pub const CODE: &str = "\
LIMIT = 3

def add(a, b=0):
    \"Adds.\"
    return a + b

def scaled(factor):
    return lambda a: a * factor

def unused():
    return LIMIT

def hidden():  # pragma: no cover
    return 7
";

pub fn library() -> Project {
    let tests = unit_tests(&[("add", "assert lib.add(1, 2) == 3"), ("scaled", "assert lib.scaled(2)(3) == 6")]);
    let other = unit_tests(&[("other", "lib.add(0)")]);
    let project = Project::new(&[
        ("lib.py", CODE),
        ("test_lib.py", &tests),
        ("test_more.py", &other),
        ("tests/helper.py", "X = 1"),
        ("data.txt", "1"),
        ("README.md", "A"),
    ]);
    project.commit_all();
    project.measure(UNITTEST);
    project
}

#[test]
fn only_an_edit_inside_a_measured_body_or_of_tests_leaves_any_out() {
    let project = library();
    assert_eq!(project.affected(&["--since", "HEAD"]), "");
    for (path, old, new, expected) in [
        ("lib.py", "a + b", "a - b", "add other"),
        ("lib.py", "    return a + b", "    # Why.\n    a += 1\n    return a + b", "add other"),
        ("lib.py", "a * factor", "a", "scaled"),
        ("lib.py", "return LIMIT", "return 0", ""),
        ("lib.py", "\n", "\r\n", ""),
        ("lib.py", "return LIMIT", "return (", ALL),
        ("lib.py", "return LIMIT", "return LIMIT\nadd = None", ALL),
        ("lib.py", "return LIMIT", "yield LIMIT", ALL),
        ("lib.py", "= 3", "= 4", ALL),
        ("lib.py", "b=0", "b=1", ALL),
        ("lib.py", "Adds", "Sums", ALL),
        ("lib.py", "def unused", "@print\ndef unused", ALL),
        ("lib.py", "return 7", "return 8", ALL),
        ("test_more.py", "(0)", "(1)", "other"),
        ("tests/helper.py", "1", "2", ALL),
        ("data.txt", "1", "2", ALL),
        ("README.md", "A", "B", ""),
    ] {
        assert_eq!(project.affected_by(path, old, new), expected, "{new}");
    }

    project.edit("lib.py", "a * factor", "a");
    assert_eq!(project.glasstest(&["affected"]).succeeded().stdout, "test_lib.Tests.test_scaled\n");
    assert_fails(project.glasstest(&["affected", "--run"]), 1, &["1 of 3 tests", "Ran 1 test", "FAIL: test_scaled"]);
}

#[test]
fn files_that_come_go_and_use_one_another() {
    let project = library();
    project.plain(&["git", "mv", "test_more.py", "test_moved.py"]).succeeded();
    assert_eq!(project.glasstest(&["affected"]).stdout, "test_moved.py\n");
    assert_eq!(project.tests_run_for_the_change(), "other");

    project.edit("test_moved.py", "import", "import test_lib,");
    project.measure(UNITTEST);
    assert_eq!(project.affected_by("test_lib.py", "== 3", "== 4"), ALL);
    project.plain(&["mv", "data.txt", "moved.txt"]).succeeded();
    assert_says(&project.glasstest(&["affected"]).stderr, &["all the tests", "data.txt is gone"]);
}

#[test]
fn results_from_another_commit_count_the_changes_since_both() {
    let project = library();
    project.edit("lib.py", "a * factor", "add(a, a)");
    project.commit_all();
    project.edit("lib.py", "a + b", "b + a");
    // The stored coverage doesn't know that `scaled` now calls `add`.
    assert_eq!(project.affected(&["--since", "HEAD"]), ALL);

    project.edit("lib.py", "b + a", "a + b");
    project.measure(UNITTEST);
    assert_eq!([project.affected(&[]), project.affected(&["--since", "HEAD~"])], ["", "scaled"]);
    assert_fails(project.glasstest(&["affected", "--since", "nothing"]), 2, &["git knows no `nothing`"]);
    project
        .plain(&["git", "clone", "-q", "--depth=1", &format!("file://{}", project.root.display()), "shallow"])
        .succeeded();
    assert_fails(project.glasstest(&["-C", "shallow", "affected", "--since", "HEAD~"]), 2, &["--unshallow"]);
    assert_fails(project.glasstest(&["-C", "shallow", "affected"]), 2, &["run `glasstest cover` first"]);
    assert_says(&project.glasstest(&["-C", "shallow", "affected", "--run"]).succeeded().stderr, &["Ran 3 tests"]);
}

#[test]
fn a_test_that_failed_stays_affected_and_what_tests_write_is_no_change() {
    let tests = [("add", "open('log', 'a').write(str(lib.add(1)))"), ("scaled", "assert lib.scaled(2)(1) == 3")];
    let project = Project::new(&[("lib.py", CODE), ("test_lib.py", &unit_tests(&tests))]);
    project.glasstest(&[&["cover", "--"], UNITTEST].concat());
    project.plain(UNITTEST);
    assert_eq!(project.affected(&[]), "scaled");
}
