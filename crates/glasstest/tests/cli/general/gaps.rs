//! Gaps in words, each cause once.

use super::{FEES, assert_fails, assert_says, fees};
use crate::support::Project;

/// Each gap of a program, as "LINE: MESSAGE".
fn gaps(program: &str) -> Vec<String> {
    gaps_in("default,all-uses", program)
}

fn gaps_in(criteria: &str, program: &str) -> Vec<String> {
    let project = Project::new(&[("a.js", program)]);
    project.glasstest(&["cover", "--criteria", criteria, "--", "node", "a.js"]).succeeded();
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
fn each_form_of_decision_has_its_words() {
    let program = "function f(a, b) {\n switch (a) {\n case 1: return b?.c;\n case 2: return 0;\n }\n}
        function g(a) { return a ?? 1; }
        function h(a) { if (a.b) return 1; }
        f(1, {}); g(); try { h(); } catch {}";
    assert_eq!(
        gaps_in("branch", program),
        [
            "2: `a` always matched some arm",
            "3: `b` was never null or undefined",
            "4: `case 2` was never chosen",
            "7: `a` was always null or undefined",
            "8: `a.b` was never evaluated to the end",
        ]
    );
}

#[test]
fn a_gap_is_left_to_a_simpler_criterion_only_if_that_explains_it() {
    let definitions = "function f(a) {\n let b = 1;\n if (a) b = 2;\n if (a) return b;\n}
        function g(c) {\n const d = 1;\n if (c) return d;\n}\nf(1); g(0);";
    assert_eq!(
        gaps_in("statement,all-defs", definitions),
        ["2: the value of `b` set on line 2 was never used", "8: `return d;` never ran"]
    );
    assert_eq!(
        gaps_in("condition,boundary", "function f(a) {\n return a < 5 ? 1 : 0;\n}\nf(1);"),
        ["2: `a < 5` was never false", "2: `a` was never one less than `5`"]
    );
    assert_eq!(
        gaps_in("loop,path", "function f(n) {\n while (n > 0) n--;\n}\nf(1);"),
        ["2: the loop never ran zero times", "2: the loop never ran more than once"]
    );
    assert_eq!(
        gaps_in(
            "branch,statement",
            "function f(a) {\n if (a.b) {\n  a.c.d;\n  f(a);\n }\n}\nf({ b: 0 });\ntry { f({ b: 1 }); } catch {}"
        ),
        ["4: `f(a);` never ran"]
    );
}

#[test]
fn each_count_of_a_bounded_loop_is_named() {
    assert_eq!(
        gaps_in("loop-bounds", "function f(stop) {\n for (let i = 0; i < 3; i++) if (i === stop) break;\n}"),
        ["its least count, 1", "a count between 1 and 3", "its greatest count, 3"]
            .map(|it| format!("2: the loop never ran {it}"))
    );
}

#[test]
fn a_loop_with_fixed_rounds_is_asked_for_no_other_count() {
    let other_counts = |head: &str, body: &str| {
        let program = format!("function f(stop) {{\n for ({head}) {{ {body} }}\n}}\nf(-9);");
        gaps_in("loop", &program).join("; ").replace("2: the loop never ran ", "")
    };
    for head in ["let i = 2; i >= 2; i--", "let i = 2; i > 2; i--", "let i = -1; i <= 4; i += 2", "const it of [1]"] {
        assert_eq!(other_counts(head, ""), "", "{head}");
    }
    assert_eq!(other_counts("let i = 3; i > 0; i -= 2", "if (i === stop) break;"), "exactly once");
    assert_eq!(other_counts("let i = 2; i > 0; i -= 2", "if (i === stop) break;"), "");
    assert_eq!(other_counts("let i = 0; i < 3; i++", "if (i === stop) i++;"), "zero times; exactly once");
}

#[test]
fn missed_complexity_counts_the_ways_not_taken_beyond_the_first() {
    let program = "function idle(a) { return a ? 1 : 2; }
        function f(a, b) {
            switch (a) { case 1: return 1; case 2: return 2; }
            if (a && b) return b > 1 ? 3 : 4;
            try { return a.b; } catch { return 5; }
        }
        f(0, 0);";
    let project = Project::new(&[("a.js", program)]);
    project.cover(&["node", "a.js"]).succeeded();
    let report = project.report();
    assert_eq!(["idle", "f"].map(|it| report.function(it)["missed_complexity"].clone()), [2, 6]);
}

#[test]
fn a_path_is_told_by_its_turns() {
    let program = "function f(all) {\n for (const it of all) {\n  try { it(); } catch { }\n }\n}
        function g() {}\nf([]); f([g]); f([f]);";
    assert_eq!(
        gaps_in("path", program),
        [
            "2: no call ran once round from line 3 with no exception in the `try` on line 3, an item on line 2",
            "2: no call ran once round from line 3 with an exception in the `try` on line 3, an item on line 2",
            "3: no call ran once round from line 3 with an item on line 2, no exception in the `try` on line 3",
        ]
    );
    assert_eq!(gaps_in("path", "function f() {}"), ["1: no call ran from the entry to the exit"]);
}

#[test]
fn a_marker_reaches_as_far_as_in_its_own_tool() {
    let program = "function f(a) {\n a(); /* c8 ignore next */\n a();\n /* c8 ignore next */\n a();
        a(); // istanbul ignore next\n a();\n // Stryker disable next-line all\n a();\n}";
    assert_eq!(gaps_in("line", program), [3, 7, 9].map(|it| format!("{it}: this line never ran")));
}

#[test]
fn of_gaps_that_are_worth_the_same_the_summary_has_the_first() {
    let functions = (0..40).map(|it| format!("function f{it}() {{ return 1; }}\n"));
    let project = Project::new(&[("a.js", &(String::from_iter(functions) + "0;"))]);
    let summary = project.glasstest(&["cover", "--", "node", "a.js"]).succeeded().stderr;
    assert_says(&summary, &["of 40 gaps\n  a.js:1: `f0` was never called"]);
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
    assert_eq!(project.glasstest(&["report", "src/fees.js::3"]).succeeded().stdout, output.stdout);
    assert_says(&output.stderr, &["src/fees.js has changed since the run"]);
    assert_fails(
        project.glasstest(&["report", "src/fees.js::fe"]),
        2,
        &["no measured function `fe`", "nearest are fee"],
    );
    assert_fails(project.glasstest(&["report", "--criteria", "all-uses"]), 2, &["--criteria default,all-uses"]);
}
