//! Options, formats and bad input.

use super::slice;
use crate::support::{Project, assert_fails, assert_says, tools};

const SUMS: &str = "def sums(n):
    total = 0
    product = 1

    for i in range(1, n + 1):
        total += i
        product *= i
    print(total)
    print(product)
sums(4)
";

pub const GRADES: &str = "LIMIT = 50
def grade(score, bonus):
    points = score
    if bonus:
        points += 10
    note = 'none'
    if points >= LIMIT:
        result = 'pass'
    else:
        result = 'fail'
    return result
";

const GRADE_TESTS: &str = "import pytest
from grades import grade
def test_bonus():
    assert grade(45, True) == 'pass'
@pytest.mark.parametrize('score', [1, 2])
def test_low(score):
    assert grade(score, False) == 'fail'
class TestOne:
    def test_twin(self): pass
class TestTwo:
    def test_twin(self): pass
";

pub fn numbers(project: &Project, arguments: &[&str]) -> Vec<u64> {
    slice(project, arguments).into_iter().map(|it| it.1).collect()
}

pub fn python() -> String {
    tools().join("python/venv/bin/python").to_str().unwrap().to_string()
}

#[test]
fn a_variable_need_not_be_on_the_line() {
    let project = Project::new(&[("a.py", SUMS)]);
    assert_eq!(numbers(&project, &["a.py:9", "--var", "total"]), [1, 2, 5, 6, 9, 10]);
    assert_eq!(numbers(&project, &["a.py:3", "--var", "total", "--forward"]), [3, 6, 8]);
    assert_eq!(numbers(&project, &["a.py:1", "--var", "n", "--forward"]), [1, 5, 6, 7, 8, 9]);
}

#[test]
fn a_dice_leaves_out_what_affects_the_right_value_too() {
    let project = Project::new(&[("a.py", SUMS)]);
    assert_eq!(numbers(&project, &["a.py:9", "--minus", "a.py:8"]), [3, 7, 9]);
    assert_eq!(numbers(&project, &["a.py:9", "--minus", "a.py:8", "--", "python3", "a.py"]), [3, 7, 9]);
}

#[test]
fn text_and_source_are_the_same_however_the_file_was_saved() {
    let clean = Project::new(&[("é a.py", SUMS)]);
    let saved = Project::new(&[("é a.py", &format!("\u{feff}{}", SUMS.replace('\n', "\r\n")))]);
    for project in [clean, saved] {
        let text = project.glasstest(&["slice", "é a.py:8"]).succeeded().stdout;
        assert_says(
            &text,
            &["What affects é a.py:8: 6 lines in 1 file", "   6          total += i\n▶  8      print(total)\n"],
        );
        let source = project.glasstest(&["slice", "é a.py:8", "--format", "source"]).succeeded().stdout;
        let expected: String = SUMS.split_inclusive('\n').filter(|it| !it.contains("product")).collect();
        assert_eq!(source.replace('\r', ""), expected);
    }
}

#[test]
fn bad_input_names_the_nearest_choices() {
    let project = Project::new(&[("a.py", SUMS), ("broken.py", "def f(:\n"), ("notes.txt", "")]);
    let fails =
        |arguments: &[&str], phrase| assert_fails(project.glasstest(&[&["slice"], arguments].concat()), 2, &[phrase]);
    fails(&["a.py:4"], "a.py:4 has no statement; the nearest are at a.py:3 and a.py:5");
    fails(&["a.py:400"], "the nearest are at a.py:10");
    fails(&["a.py:8", "--var", "totl"], "has no variable `totl`; the nearest are total");
    fails(&["a.py"], "names no line");
    fails(&["b.py:1"], "b.py is not a file; the nearest are a.py");
    fails(&["notes.txt:1"], "is not source");
    fails(&["broken.py:1"], "broken.py:1: it doesn't parse");
    fails(&["a.py:8", "--forward", "--format", "source"], "only a whole backward slice is a program");
    fails(&["a.py:8", "--format", "source", "--output", "."], "would be overwritten");
    fails(&["a.py:8", "--", "true"], "the command ran none of the source");
    assert_says(&project.glasstest(&["slice", "a.py:8"]).succeeded().stderr, &["warning: broken.py:1 is left out"]);
}

#[test]
fn a_tests_slice_is_of_that_test_alone_and_leaves_the_results() {
    let (project, python) = (Project::new(&[("grades.py", GRADES), ("test_grades.py", GRADE_TESTS)]), python());
    project.glasstest(&["cover", "--quiet", "--", &python, "-m", "pytest", "-q"]).succeeded();
    let before = project.report().0;
    assert_eq!(numbers(&project, &["grades.py:11"]), [1, 2, 3, 4, 5, 7, 8, 10, 11]);
    assert_eq!(numbers(&project, &["grades.py:11", "--test", "test_bonus"]), [1, 2, 3, 4, 5, 7, 8, 11]);
    assert_eq!(numbers(&project, &["grades.py:11", "--test", "test_low"]), [1, 2, 3, 7, 10, 11]);
    assert_eq!(project.report().0, before);

    let fails = |line, test, phrase| assert_fails(project.glasstest(&["slice", line, "--test", test]), 2, &[phrase]);
    fails("grades.py:10", "test_bonus", "grades.py:10 did not run in `test_grades.py::test_bonus`");
    fails("grades.py:11", "test_bonsu", "there is no test `test_bonsu`; the nearest are test_grades.py::test_bonus");
    fails("grades.py:11", "test_twin", "several tests are called `test_twin`");
}

#[test]
fn tests_that_run_at_once_are_kept_apart() {
    let code = "pub fn sign(n: i32) -> i32 {
    let mut sign = 0;
    if n < 0 {
        sign = -1;
    }
    sign
}
#[test]
fn negative() { assert!((0..2000).all(|_| sign(-2) == -1)); }
#[test]
fn zero() { assert!((0..2000).all(|_| sign(0) == 0)); }
";
    let manifest = "[package]\nname = \"signs\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";
    let project = Project::new(&[("src/lib.rs", code), ("Cargo.toml", manifest)]);
    let of = |test| {
        numbers(
            &project,
            &["src/lib.rs:6", "--test", test, "--", "cargo", "test", "--lib", "--offline", "--", "--test-threads", "2"],
        )
    };
    assert_eq!(of("negative"), [1, 3, 4, 6]);
    assert_eq!(of("zero"), [1, 2, 6]);
}

#[test]
fn the_html_report_shows_a_lines_slices() {
    let project = Project::new(&[("a.py", SUMS)]);
    project.glasstest(&["cover", "--quiet", "--", "python3", "a.py"]).succeeded();
    let page = project.glasstest(&["report", "--format", "html"]).succeeded().stdout;
    crate::html::walk(&project, "slices", page.trim_end(), &["a.py", "7", "1 3 5 7 10", "7 9"]);
}
