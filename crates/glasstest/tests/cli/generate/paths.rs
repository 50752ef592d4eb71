//! The conditions of paths, and their inputs or contradictions.

use serde_json::{Value, json};

use crate::support::{Project, assert_says};

fn paths(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let output = project.glasstest(&[&["paths", "--format", "json"], arguments].concat()).succeeded();
    serde_json::from_value(serde_json::from_str::<Value>(&output.stdout).unwrap()["paths"].take()).unwrap()
}

#[test]
fn each_input_meets_its_own_condition_and_no_other() {
    let project = Project::of_case("textbook/sample.py".as_ref());
    let listed = paths(&project, &["sample.py::factorial"]);
    let conditions: Vec<_> = listed.iter().map(|it| it["condition"].as_str().unwrap()).collect();
    assert_eq!(conditions, ["n < 0", "n >= 0 and n <= 0", "n >= 0 and n > 0 and n - 1 <= 0"]);
    assert_eq!(
        listed.iter().map(|it| json!([it["feasible"], it["args"]])).collect::<Value>(),
        json!([[true, [-1]], [true, [0]], [true, [1]]])
    );
    let unrun = paths(&project, &["sample.py::factorial", "--no-run"]);
    assert_eq!(json!([unrun[0]["condition"], unrun[0]["feasible"], unrun[0]["args"]]), json!(["n < 0", null, null]));
}

#[test]
fn an_infeasible_path_has_its_contradiction() {
    for (file, and) in [("sample.js", "&&"), ("sample.c", "&&"), ("sample.py", "and")] {
        let listed = paths(&Project::of_case(format!("textbook/{file}").as_ref()), &[&format!("{file}::grade")]);
        let (infeasible, feasible): (Vec<_>, Vec<_>) = listed.iter().partition(|it| it["feasible"] == false);
        assert!(
            !feasible.is_empty() && feasible.iter().all(|it| it["feasible"] == true && it["args"][0].is_i64()),
            "{listed:#?}"
        );
        let contradictions: Vec<_> = infeasible.iter().map(|it| it["contradiction"].as_str().unwrap()).collect();
        assert!(contradictions.contains(&&*format!("average < 90 {and} average >= 90")), "{contradictions:?}");
        assert_eq!(infeasible[0]["assuming"].is_null(), file.ends_with('c'));
    }
}

#[test]
fn unknown_code_is_quoted_and_effects_are_not_run() {
    let text = "import os\ndef kind(name: str, n: int):\n    if name.isupper() and n * 2 > 6:\n        return 1\n    return 0\n\
        def clean(n: int):\n    if n > 0:\n        os.remove('kept')\n";
    let project = Project::new(&[("kinds.py", text)]);
    let said = project.glasstest(&["paths", "kinds.py::kind"]).succeeded().stdout;
    assert_says(&said, &["when name.isupper() and n * 2 > 6", "when not (name.isupper())"]);
    assert_eq!(said.matches("with the arguments").count(), 3, "{said}");
    let output = project.glasstest(&["paths", "kinds.py::clean"]).succeeded();
    assert_says(&output.stderr, &["no arguments are given, because it can reach `os.remove`"]);
    assert!(output.stdout.contains("when n > 0") && !output.stdout.contains("arguments"));
}

#[test]
fn a_decision_before_a_call_that_branches_stays_in_the_condition() {
    let text = "def note(s):\n    if s.odd():\n        return 1\n    if s.even():\n        raise ValueError\n    return 2\n\
        def f(s, n: int):\n    if s.done():\n        return 0\n    note(s)\n    if n > 3:\n        return 1\n    return 2\n";
    let said = Project::new(&[("a.py", text)]).glasstest(&["paths", "a.py::f", "--no-run"]).succeeded().stdout;
    assert_says(&said, &["when not (s.done()) and n > 3"]);
}

#[test]
fn a_case_that_cannot_be_solved_is_quoted_with_its_subject() {
    let project =
        Project::new(&[("a.js", "function f(a) { switch (a.kind()) { case 'x': return 1; default: return 2 } }")]);
    let conditions: Vec<_> =
        paths(&project, &["a.js::f", "--no-run"]).iter().map(|it| it["condition"].clone()).collect();
    assert_eq!(conditions, ["a.kind() matches 'x'", "!(a.kind() matches 'x')"]);
}
