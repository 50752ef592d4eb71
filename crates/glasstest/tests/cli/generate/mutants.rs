//! Tests for the mutants that survived, and proofs of those that are equivalent. `mutate` itself checks each claim.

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

/// How many mutants are detected.
fn detected(project: &Project, command: &[&str]) -> u64 {
    project.glasstest(&[&["mutate", "--quiet", "--"], command].concat()).succeeded();
    let score = &project.figures().0["mutation"]["score"];
    score["killed"].as_u64().unwrap() + score["runaway"].as_u64().unwrap()
}

/// Writes the tests, which must kill as many mutants as they are said to. Gives what was said.
fn check(project: &Project, source: &str, options: &[&str], command: &[&str]) -> String {
    let before = detected(project, command);
    let said =
        project.glasstest(&[&["generate", source, "--criteria", "mutants"], options].concat()).succeeded().stderr;
    let killed = detected(project, command) - before;
    assert!(killed > 3, "{said}");
    assert_says(&said, &[&format!(" {killed} of ")]);
    said
}

#[test]
fn python_survivors_are_killed_or_leave_the_score() {
    let weak = "import prices, unittest\nclass Weak(unittest.TestCase):\n    def test_it(self):\n        \
        assert (prices.clamp(1, 0), prices.clamp(0, 1), prices.largest([2, 1]), prices.guessed(1, 2)) == (1, 1, 2, 2)\n";
    let project = crate::python::project(&[("prices.py", PRICES), ("test_weak.py", weak)]);
    let aim = ["generate", "prices.py", "--criteria", "mutants"];
    assert_fails(project.glasstest(&aim), 2, &["run `glasstest mutate` first"]);
    let options = ["--output", "test_more.py", "--framework", "unittest"];
    let said = check(&project, "prices.py", &options, &["python", "-m", "unittest"]);
    assert_says(&said, &["mutants, 3 equivalent\n", "equivalent: `x < low` → `x <= low`", "equivalent: `item > best`"]);

    // The proof that rests on a guess doesn't count, and so is made again.
    let report = generated(&project, &aim[1..]);
    assert_eq!(gaps(&report, "infeasible", "mutants"), ["guessed: `a > b` → `a >= b`"]);
    assert_says(&report["infeasible"][0]["assuming"].to_string(), &["`a` is an integer"]);
    assert_says(&project.glasstest(&["report"]).stdout, &["2 proved equivalent", "1 survivor"]);
    project.glasstest(&["report", "prices.py::clamp", "--fail-under", "mutation=100"]).succeeded();
    project.write("prices.py", PRICES.replace("a if a > b else b", "max(a, b)"));
    assert_fails(project.glasstest(&aim), 2, &["prices.py has changed since it was mutated"]);
}

#[test]
fn javascript_survivors_are_killed_through_what_is_exported() {
    let text = "function band(n) { return n >= 250; }\nexport function mark(n, seen) { seen.push(band(n)); }\n";
    let weak =
        "import { test } from 'node:test';\nimport { mark } from '../mark.mjs';\ntest('it', () => { mark(1, []); });";
    let project = Project::new(&[("mark.mjs", text), ("test/weak.test.mjs", weak)]);
    let said = check(&project, "mark.mjs", &["--output", "test/more.test.mjs"], &["node", "--test"]);
    assert!(!said.contains("unsolved") && !said.contains("equivalent"), "{said}");
}
