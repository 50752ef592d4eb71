//! Gaps in words, each cause once.

use super::{FEES, assert_fails, assert_says, fees};
use crate::support::Project;

/// Each gap of a program, as "LINE: MESSAGE".
fn gaps(program: &str) -> Vec<String> {
    let project = Project::new(&[("a.js", program)]);
    project.cover(&["node", "a.js"]);
    let report = project.report();
    let gaps = report.0["files"][0]["gaps"].as_array().unwrap().iter();
    gaps.map(|gap| format!("{}: {}", gap["line"], gap["message"].as_str().unwrap())).collect()
}

#[test]
fn a_branch_that_was_never_taken_stands_for_all_behind_it() {
    let program = "function f(a) {\n if (a > 0) {\n  for (const b of a) if (b) f(b);\n }\n}\nf(0);";
    assert_eq!(gaps(program), ["2: `a > 0` was never true, so 3 statements never ran"]);
}

#[test]
fn a_function_that_was_never_called_stands_for_all_in_it() {
    let program = "function f(a) {\n if (a) return () => a && 1;\n}";
    assert_eq!(gaps(program), ["1: `f` was never called, so 3 statements never ran"]);
}

#[test]
fn a_missing_pair_comes_with_the_test_to_try() {
    let program =
        "function f(a, b, c) {\n if (a && b || c) return 1;\n}\nf(1, 1, 0); f(0, 0, 0); f(1, 0, 1); f(0, 0, 1);";
    assert_eq!(gaps(program), ["2: no two tests show that `b` alone decides this: try `a` true, `b` false, `c` false"]);
}

#[test]
fn loops_and_values_have_words_of_their_own() {
    let program =
        "function f(n) {\n let sum = 0;\n while (n > 0) {\n  sum += n;\n  n -= 1;\n }\n return sum;\n}\nf(3);";
    assert_eq!(
        gaps(program),
        [
            "3: the loop never ran zero times",
            "3: the loop never ran exactly once",
            "3: the value passed as `n` never made `n > 0` false on line 3",
            "7: the value of `sum` set on line 2 never reached line 7",
        ]
    );
}

#[test]
fn the_summary_has_a_table_and_the_best_gaps_first() {
    let summary = fees().cover_fees(&[]).succeeded().stderr;
    let row = summary.lines().find(|line| line.starts_with("src/fees.js ")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["src/fees.js", "4/5", "80%", "2/4", "50%", "1/3", "33%"]);
    let gaps = "Gaps\n  src/fees.js:7: `refund` was never called, so 1 statement never ran\n  src/fees.js:2: `member` was never true\n";
    assert_says(&summary, &[gaps]);
}

#[test]
fn a_function_is_shown_as_it_was_measured() {
    let project = fees();
    project.cover_fees(&[]).succeeded();
    project.write("src/fees.js", format!("// A new line.\n{FEES}"));
    let output = project.glasstest(&["report", "src/fees.js::fee"]).succeeded();
    let listing =
        " 2 ~   if (age < 18 || member) {\n                       ^^^^^^ `member` was never true\n 3 ✓     return 5;";
    assert_says(&output.stdout, &[listing]);
    assert!(!output.stdout.contains("refund"));
    assert_says(&output.stderr, &["src/fees.js has changed since the run"]);
    assert_fails(
        project.glasstest(&["report", "src/fees.js::fe"]),
        2,
        &["no measured function `fe`", "nearest are fee"],
    );
    assert_fails(project.glasstest(&["report", "--criteria", "all-uses"]), 2, &["--criteria default,all-uses"]);
}
