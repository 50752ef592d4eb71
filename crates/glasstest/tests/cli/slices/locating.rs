//! `locate`.

use serde_json::Value;

use super::commands::python;
use crate::support::{Project, assert_fails, assert_says};

/// Line 4 should divide by `len(prices)`. Every test runs every line.
const SHOP: &str = "def summary(prices, wanted):
    total = sum(prices)
    dearest = max(prices)
    mean = total / 2
    cheapest = min(prices)
    return mean if wanted == 'mean' else dearest if wanted == 'dearest' else cheapest if wanted == 'cheapest' else total
";

const TESTS: &str = "from shop import summary
def test_total(): assert summary([1, 2, 6], 'total') == 9
def test_dearest(): assert summary([1, 2, 6], 'dearest') == 6
def test_cheapest(): assert summary([1, 2, 6], 'cheapest') == 1
def test_mean(): assert summary([1, 2, 6], 'mean') == 3
";

#[test]
fn slices_tell_apart_the_lines_that_coverage_cannot() {
    let project = Project::new(&[("shop.py", SHOP), ("test_shop.py", TESTS)]);
    assert_fails(project.glasstest(&["locate"]), 2, &["run `glasstest cover` first"]);
    assert_eq!(project.glasstest(&["cover", "--quiet", "--", &python(), "-m", "pytest", "-q"]).status, Some(1));
    let before = project.report().0;

    let ranking: Value =
        serde_json::from_str(&project.glasstest(&["locate", "--format", "json"]).succeeded().stdout).unwrap();
    let suspects = ranking["suspects"].as_array().unwrap();
    assert_eq!(suspects.iter().map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>(), [4, 6, 2, 1, 3, 5]);
    assert!(suspects.iter().all(|it| it["ochiai"] == 0.5 || it["line"] == 1));
    assert_eq!(project.report().0, before);
    let text = project.glasstest(&["locate", "--no-slices"]).succeeded().stdout;
    assert_says(
        &text,
        &["1 test failed and 3 passed", "shop.py:2  total = sum(prices)", "run by 1 failing and 3 passing"],
    );

    project.write("shop.py", SHOP.replace("/ 2", "/ len(prices)"));
    assert_fails(project.glasstest(&["locate"]), 2, &["shop.py has changed"]);
    project.glasstest(&["cover", "--quiet", "--", &python(), "-m", "pytest", "-q"]).succeeded();
    assert_fails(project.glasstest(&["locate"]), 2, &["no test failed"]);
}

/// The lines of `code`, the likeliest first, and each one's Ochiai measure.
fn ranked(code: &str, tests: &str) -> Vec<(u64, f64)> {
    let project = Project::new(&[("code_.py", code), ("test_it.py", &format!("from code_ import *\n{tests}"))]);
    assert_eq!(project.glasstest(&["cover", "--quiet", "--", &python(), "-m", "pytest", "-q"]).status, Some(1));
    let ranking: Value =
        serde_json::from_str(&project.glasstest(&["locate", "--format", "json"]).succeeded().stdout).unwrap();
    let suspects = ranking["suspects"].as_array().unwrap().iter();
    suspects.map(|it| (it["line"].as_u64().unwrap(), it["ochiai"].as_f64().unwrap())).collect()
}

#[test]
fn a_condition_is_suspect_for_the_way_that_it_went() {
    let code = "def fee(age, member):
    base = 10
    if age > 65 or member:
        return base // 2
    return base
";
    let tests = "def test_old(): assert fee(70, False) == 5
def test_older(): assert fee(80, False) == 5
def test_young(): assert fee(30, False) == 10
def test_member(): assert fee(30, True) == 10
";
    let ranking = ranked(code, tests);
    assert_eq!(ranking[..2].iter().map(|it| it.0).collect::<Vec<_>>(), [3, 4]);
    assert!(ranking[0].1 < ranking[1].1, "Ochiai puts the arm first: {ranking:?}");
}

#[test]
fn a_line_that_runs_at_load_is_suspect_for_the_tests_that_use_its_value() {
    let code = "SMALL = 1
LARGE = 3
def price(is_large):
    return LARGE if is_large else SMALL
";
    let ranking =
        ranked(code, "def test_small(): assert price(False) == 1\ndef test_large(): assert price(True) == 2\n");
    assert_eq!(ranking[0], (2, 0.0));
    assert!(ranking.iter().all(|it| it.0 != 1), "{ranking:?}");
}

#[test]
fn an_arm_that_only_failing_tests_run_stays_above_its_condition() {
    let code = "def larger(a, b):
    if a < b:
        return a
    return a
";
    let ranking =
        ranked(code, "def test_first(): assert larger(2, 1) == 2\ndef test_second(): assert larger(1, 2) == 2\n");
    assert_eq!(ranking[..2].iter().map(|it| it.0).collect::<Vec<_>>(), [3, 2]);
}
