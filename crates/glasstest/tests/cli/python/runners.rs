//! Per-test results under pytest and unittest.

use super::{VERSIONS, project, python};

const LIBRARY: &str = "def first(): return 1\ndef second(): return 2\ndef child(): return 3\ndef fixture(): return 4\n";
const PYTEST_TESTS: &str = r#"
import os, subprocess, sys, unittest
import pytest
import lib
@pytest.fixture
def resource():
    yield
    lib.fixture()
@pytest.mark.parametrize("n", [1, 2])
def test_first(n): assert lib.first() == n
def test_child(resource): subprocess.run([sys.executable, "-m", "pytest", "-q", "inner.py"], check=True)
@pytest.mark.skip
def test_skipped(): pass
class Old(unittest.TestCase):
    def test_second(self): lib.second()
"#;

#[test]
fn pytest_records_each_test_with_or_without_xdist() {
    let inner = "import lib\ndef test_inner(): lib.child()\n";
    let project = project(&[("lib.py", LIBRARY), ("test_lib.py", PYTEST_TESTS), ("inner.py", inner)]);
    for command in [&["pytest"][..], &["python", "-m", "pytest", "-n", "2"]] {
        let output = project.glasstest(&[&["cover", "--quiet", "lib.py", "--"], command].concat());
        assert_eq!(
            (output.status, output.stdout.contains("1 failed, 3 passed, 1 skipped")),
            (Some(1), true),
            "{output:?}"
        );
        let report = project.report();
        let expected = [
            ("test_lib.py::Old::test_second", "passed"),
            ("test_lib.py::test_child", "passed"),
            ("test_lib.py::test_first[1]", "passed"),
            ("test_lib.py::test_first[2]", "failed"),
            ("test_lib.py::test_skipped", "skipped"),
        ];
        assert_eq!(report.tests(), expected);
        assert_eq!(report.tests_of("first"), ["test_lib.py::test_first[1]", "test_lib.py::test_first[2]"]);
        assert_eq!(["child", "fixture"].map(|it| report.tests_of(it)), [["test_lib.py::test_child"]; 2]);
    }
}

#[test]
fn a_test_that_kills_its_runner_keeps_what_it_reached() {
    let tests = "import os, lib\ndef test_a(): lib.first()\ndef test_b(): lib.second(); os._exit(7)\n";
    let project = project(&[("lib.py", LIBRARY), ("test_lib.py", tests)]);
    assert_eq!(project.glasstest(&["cover", "--", "pytest"]).status, Some(7));
    let report = project.report();
    assert_eq!(report.tests(), [("test_lib.py::test_a", "passed"), ("test_lib.py::test_b", "unknown")]);
    assert_eq!(report.tests_of("second"), ["test_lib.py::test_b"]);
}

#[test]
fn pytest_still_explains_assertions_in_measured_files() {
    let project = project(&[
        ("checks.py", "def check(a, b):\n    assert a == 1 and len(b) == 2\n"),
        ("conftest.py", "import pytest\npytest.register_assert_rewrite('checks')\n"),
        ("test_a.py", "import checks\ndef test_a(): checks.check(1, [5])\n"),
    ]);
    let command = ["pytest", "-qq"];
    let measured = [(); 2].map(|()| project.glasstest(&[&["cover", "--"], command.as_slice()].concat()).stdout);
    assert!(project.snapshot().keys().all(|path| !path.to_string_lossy().contains("__pycache__/checks")));
    let plain = project.plain(&command).stdout;
    assert!(plain.contains("where 1 = len([5])"), "{plain}");
    assert_eq!(measured, [plain.clone(), plain]);
    assert_eq!(project.report().figures("check", "condition"), [2, 4]);
}

#[test]
fn unittest_records_each_test() {
    let tests = r#"
import unittest, lib
class T(unittest.TestCase):
    def test_fails_in_part(self):
        for n in (2, 1):
            with self.subTest(n): self.assertEqual(lib.first(), n)
    def test_passes(self): lib.second()
    @unittest.skip("no")
    def test_skipped(self): pass
"#;
    let project = project(&[("lib.py", LIBRARY), ("test_lib.py", tests)]);
    for version in VERSIONS {
        assert_eq!(project.glasstest(&["cover", "--", &python(version), "-m", "unittest"]).status, Some(1));
        let report = project.report();
        assert_eq!(report.tests().iter().map(|it| it.1).collect::<Vec<_>>(), ["failed", "passed", "skipped"]);
        assert_eq!(report.tests_of("second"), ["test_lib.T.test_passes"]);
    }
}

#[test]
fn the_test_command_and_the_source_are_found() {
    let case = "import unittest, lib\nclass T(unittest.TestCase):\n    def test(self): lib.first()\n";
    let runner = "import unittest  # As for django.\nunittest.main(None, argv=['', 'discover', 'tests'])\n";
    let layouts = [
        (&[("tests/test_a.py", case)][..], "python3 -m unittest discover -s tests"),
        (&[("tests/test_a.py", case), ("tests/__init__.py", "")], "python3 -m unittest"),
        (&[("tests/test_a.py", case), ("pyproject.toml", "[tool.pytest.ini_options]")], "python3 -m pytest"),
        (&[("tests/test_a.py", case), ("runtests.py", runner)], "python3 runtests.py"),
        (&[("lib_test.py", "import lib\ndef test(): lib.first()\n")], "python3 -m pytest"),
    ];
    for (files, command) in layouts {
        let project = project(&[files, &[("lib.py", LIBRARY), ("setup.py", "x = 1")]].concat());
        assert!(
            project.glasstest(&["cover"]).succeeded().stderr.contains(&format!("running `{command}`")),
            "{command}"
        );
        let report = project.report();
        assert_eq!((report.0["files"].as_array().unwrap().len(), report.tests_of("first").len()), (1, 1));
    }
}
