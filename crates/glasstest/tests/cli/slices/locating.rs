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
    assert_eq!(suspects.iter().map(|it| it["line"].as_u64().unwrap()).collect::<Vec<_>>(), [4, 2, 6, 1, 3, 5]);
    assert!(suspects.iter().all(|it| it["ochiai"] == 0.5 || it["line"] == 1));
    assert_eq!(project.report().0, before);
    let text = project.glasstest(&["locate", "--no-slices"]).succeeded().stdout;
    assert_says(
        &text,
        &["1 test failed and 3 passed", " 1. 0.50  shop.py:2  total = sum(prices)", "run by 1 failing and 3 passing"],
    );

    project.write("shop.py", SHOP.replace("/ 2", "/ len(prices)"));
    assert_fails(project.glasstest(&["locate"]), 2, &["shop.py has changed"]);
    project.glasstest(&["cover", "--quiet", "--", &python(), "-m", "pytest", "-q"]).succeeded();
    assert_fails(project.glasstest(&["locate"]), 2, &["no test failed"]);
}
