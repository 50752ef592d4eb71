//! Survivors, their reasons, and what can be done about them.

use super::{UNITTEST, library, unit_tests};
use crate::support::{Project, assert_fails, assert_says};

const CODE: &str = "def adult(age):\n    return age >= 18\ndef fee():\n    return 5\ndef unused():\n    return 7\n";
const TESTS: &[(&str, &str)] =
    &[("both", "assert adult(40) and not adult(3)"), ("fee", "fee()"), ("old", "assert adult(90)")];

fn judged(options: &[&str]) -> (Project, String) {
    let project = library(CODE, TESTS);
    let summary = project.mutate(options, UNITTEST).succeeded().stderr;
    (project, summary)
}

#[test]
fn each_survivor_is_a_diff_with_its_reason() {
    let (project, summary) = judged(&[]);
    let survivors = [
        "lib.py:4: it differed, and no assertion noticed; strengthen test_lib.Tests.test_fee\n    - return 5\n    + return 6\n",
        "lib.py:2: reached, but the value never differed; add a case near test_lib.Tests.test_both (one of 2)\n    \
         - return age >= 18\n    + return age > 18\n",
        "lib.py:6: no test reached it\n",
    ];
    assert_says(&summary, &survivors);
    assert!(survivors.map(|it| summary.find(it)).is_sorted());
    assert_says(
        &project.glasstest(&["report", "--format", "markdown"]).succeeded().stdout,
        &["| mutation | 20% (1/5) |", "`5` → `6`"],
    );
    let sarif: serde_json::Value =
        serde_json::from_str(&project.glasstest(&["report", "--format", "sarif"]).stdout).unwrap();
    assert_eq!(sarif["runs"][0]["results"].as_array().unwrap().len(), 4);
}

#[test]
fn the_score_is_gated_and_a_justification_counts_until_it_lapses() {
    let (project, _) = judged(&["--fail-under", "20"]);
    assert_fails(
        project.mutate(&["--fail-under", "40"], UNITTEST),
        1,
        &["mutation is 20.0% (1/5), under 40%; killing 1 more"],
    );
    project.write(
        "glasstest.toml",
        format!("[[justify]]\nid = {}\nreason = 'Any fee will do'\n", project.mutant("5", "6")["id"]),
    );
    project.glasstest(&["report", "--fail-under", "mutation=40"]).succeeded();
    project.write("lib.py", CODE.replace("return 5", "return  5"));
    assert_fails(project.mutate(&["--fail-under", "40"], UNITTEST), 1, &["has lapsed"]);
}

#[test]
fn coverage_and_mutation_keep_each_others_results() {
    let (project, _) = judged(&[]);
    assert_fails(project.glasstest(&["report", "--format", "lcov"]), 2, &["run `glasstest cover` first"]);
    project.cover(UNITTEST);
    project.mutate(&["lib.py:4"], UNITTEST).succeeded();
    assert_eq!((project.mutants().len(), project.report().figures("fee", "line")), (1, [1, 1]));
}

#[test]
fn one_mutant_can_be_shown_and_judged_again() {
    let (project, _) = judged(&[]);
    let id = project.mutant("5", "6")["id"].as_str().unwrap().to_string();
    assert_says(
        &project.glasstest(&["mutate", "--show", &id]).succeeded().stdout,
        &["no assertion noticed", "+ return 6"],
    );
    project.write("test_lib.py", unit_tests(&[("fee", "assert fee() == 5")]));
    assert_says(
        &project.glasstest(&["mutate", "--rerun", &id]).succeeded().stdout,
        &["killed by test_lib.Tests.test_fee"],
    );
    assert_eq!((project.mutants().len(), &project.mutant("5", "6")["verdict"]), (5, &"killed".into()));
    assert_fails(
        project.glasstest(&["mutate", "--show", "lib.py::gone@0#mutation:0"]),
        2,
        &["there is no mutant", "--list"],
    );
}

#[test]
fn the_matrix_names_every_killer_and_the_tests_that_add_nothing() {
    let (project, summary) = judged(&["--matrix"]);
    assert_eq!(project.mutant("age >= 18", "age < 18")["tests"].as_array().unwrap().len(), 2);
    assert_says(&summary, &["The same mutants are detected without 2 tests\n", "  test_lib.Tests.test_fee\n"]);
}
