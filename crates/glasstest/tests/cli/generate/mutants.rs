//! Tests for the mutants that survived, and proofs of those that are equivalent. `mutate` itself checks each claim.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{gaps, generated};
use crate::support::{Project, assert_fails, assert_says};

const PRICES: &str = "
LIMIT = 100

def clamp(x: int, low: int):
    if low < 0:
        raise ValueError('low')
    if x < low:
        return low
    return x

def largest(items: list[int]):
    best = 0
    for item in items:
        if item > best:
            best = item
    return best

def guessed(a, b):
    return a if a > b else b

def rare(n: int, loudly: bool):
    if loudly:
        print('checking')
    return n * 7 == -86415 or n > LIMIT
";

/// The ids of the mutants that are not detected, and the score.
fn survivors(project: &Project, command: &[&str]) -> (BTreeSet<String>, Value) {
    project.glasstest(&[&["mutate", "--quiet", "--"], command].concat()).succeeded();
    let mutation = project.figures().0["mutation"].take();
    let mutants = mutation["files"].as_array().unwrap().iter().flat_map(|it| it["mutants"].as_array().unwrap());
    let open = mutants.filter(|it| it["verdict"] != "killed" && it["verdict"] != "runaway");
    (open.map(|it| it["id"].as_str().unwrap().into()).collect(), mutation["score"].clone())
}

/// Writes the tests. Just the mutants that they were said to kill must then be killed. Gives the JSON report.
fn check(project: &Project, source: &str, output: &str, command: &[&str]) -> Value {
    let before = survivors(project, command).0;
    let kept = std::fs::read(project.root.join(".glasstest/results.sqlite")).unwrap();
    let report = generated(project, &[source, "--criteria", "mutants"]);
    project.write(".glasstest/results.sqlite", kept);
    project.glasstest(&["generate", source, "--criteria", "mutants", "--output", output]).succeeded();
    let kills = report["tests"].as_array().unwrap().iter().flat_map(|it| it["kills"].as_array().unwrap());
    let claimed: BTreeSet<String> = kills.map(|it| it.as_str().unwrap().into()).collect();
    assert_eq!(&before - &survivors(project, command).0, claimed, "{report:#}");
    assert!(claimed.len() > 5 && report["tests"].as_array().unwrap().len() < claimed.len(), "{report:#}");
    report
}

#[test]
fn python_survivors_are_killed_or_leave_the_score() {
    let weak = "import prices\ndef test_it():\n    prices.clamp(1, 0), prices.largest([1]), prices.guessed(1, 2)\n";
    let project = crate::python::project(&[("prices.py", PRICES), ("test_weak.py", weak)]);
    let aim = ["generate", "prices.py", "--criteria", "mutants"];
    assert_fails(project.glasstest(&aim), 2, &["run `glasstest mutate` first"]);
    let report = check(&project, "prices.py", "test_more.py", &["pytest", "-q"]);
    assert_eq!(report["unsolved"], serde_json::json!([]));
    assert_eq!(
        gaps(&report, "infeasible", "mutants"),
        ["clamp: `x < low` → `x <= low`", "largest: `item > best` → `item >= best`", "guessed: `a > b` → `a >= b`"]
    );
    assert_says(&report["infeasible"][2]["assuming"].to_string(), &["`a` is an integer"]);

    // The proof that rests on a guess doesn't count.
    let score = &project.figures().0["mutation"]["score"];
    assert_eq!((&score["equivalent"], &score["survived"]), (&2.into(), &1.into()), "{score}");
    assert_says(&project.glasstest(&["report"]).stdout, &["2 proved equivalent", "1 survivor"]);
    project.write("prices.py", PRICES.replace("a if a > b else b", "max(a, b)"));
    assert_fails(project.glasstest(&aim), 2, &["prices.py has changed since it was mutated"]);
    project
        .glasstest(&["mutate", "--quiet", "--fail-under", "100", "prices.py:1-17", "--", "pytest", "-q"])
        .succeeded();
}

#[test]
fn javascript_survivors_are_killed_through_what_is_exported() {
    let text = "function band(n) { return n >= 250 ? 'high' : 'low'; }\n\
        export function mark(n, seen) { if (n % 2 === 1) seen.push(band(n + 1)); return n * 0; }\n";
    let weak =
        "import { test } from 'node:test';\nimport { mark } from '../mark.mjs';\ntest('it', () => { mark(1, []); });";
    let project = Project::new(&[("mark.mjs", text), ("test/weak.test.mjs", weak)]);
    let report = check(&project, "mark.mjs", "test/more.test.mjs", &["node", "--test"]);
    assert!(report["tests"].as_array().unwrap().iter().all(|it| it["function"] == "mark"), "{report:#}");
    assert_eq!(report["infeasible"], serde_json::json!([]));
}
