//! Code that is too large or too deep is answered or refused, and never brings a command down.

use crate::support::{Project, assert_fails, assert_says};

/// A function `f` of `a`, on one line, that returns the expression.
fn returning(expression: &str) -> [(&'static str, String); 5] {
    [
        ("a.py", format!("def f(a): return {expression}\n")),
        ("a.js", format!("function f(a) {{ return {expression}; }}\n")),
        ("A.java", format!("class A {{ int f(int a) {{ return {expression}; }} }}\n")),
        ("a.c", format!("int f(int a) {{ return {expression}; }}\n")),
        ("a.rs", format!("fn f(a: i32) -> i32 {{ {expression} }}\n")),
    ]
}

fn in_brackets(depth: usize) -> String {
    format!("{}a{}", "(".repeat(depth), ")".repeat(depth))
}

#[track_caller]
fn assert_all_refuse(path: &str, text: &str, reason: &str) {
    let (project, function, line) = (Project::new(&[(path, text)]), format!("{path}::f"), format!("{path}:1"));
    for command in [["check", path], ["graph", &function], ["paths", &function], ["slice", &line]] {
        assert_fails(project.glasstest(&command), 2, &[path, reason]);
    }
}

#[test]
fn every_command_refuses_a_file_that_is_too_deep_or_too_large() {
    for (path, text) in returning(&in_brackets(10_000)) {
        assert_all_refuse(path, &text, "more than 5000 brackets deep");
    }
    assert_all_refuse("a.py", &"a = 1\n".repeat(3 << 20), "larger than 16 MB");
}

#[test]
fn c_is_refused_before_it_overflows_the_stack_of_libclang() {
    let with_body = |body: &str| format!("int f(int a) {{ {body} return a; }}\n");
    assert_all_refuse("a.c", &with_body(&format!("a = {};", in_brackets(4_900))), "line 1 nests too deep");
    let repeated = [("!", 10_000), ("(int)", 10_000), ("a + ", 100_000)];
    let statements = repeated.map(|(part, times)| format!("a = {}a;", part.repeat(times)));
    for body in statements.into_iter().chain(["if (a) a--; else ".repeat(20_000) + ";"]) {
        assert_fails(Project::new(&[("a.c", &with_body(&body))]).glasstest(&["check"]), 2, &["nests too deep"]);
    }
    let long = format!(
        "a = {}; a = {}a; {}",
        in_brackets(900),
        "(int)(a) + -".repeat(1_500),
        "if (a) a--; else a++; ".repeat(10)
    );
    Project::new(&[("a.c", &with_body(&long))]).glasstest(&["check", "--max-complexity", "99"]).succeeded();
}

#[test]
fn a_decision_of_a_thousand_conditions_is_analysed_but_not_drawn() {
    let conditions: Vec<_> = (0..1_000).map(|it| format!("a == {it}")).collect();
    let project = Project::new(&[(
        "a.py",
        &format!("def f(a):\n    if {}:\n        a = 0\n    return a\n", conditions.join(" or ")),
    )]);
    assert_fails(project.glasstest(&["graph", "a.py"]), 2, &["too many long edges", "another --format"]);
    assert_says(&project.glasstest(&["graph", "a.py", "--format", "dot"]).succeeded().stdout, &["a == 999"]);
    assert_says(&project.glasstest(&["check"]).stdout, &["a complexity of 1001"]);
    assert_says(&project.glasstest(&["slice", "a.py:4", "--format", "json"]).succeeded().stdout, &["[1,2,3,4]"]);
}

#[test]
fn a_switch_of_ten_thousand_cases_has_no_basis_listed() {
    let cases: String = (0..10_000).map(|it| format!("case {it}: return {it};\n")).collect();
    let project = Project::new(&[("a.js", &format!("function f(a) {{ switch (a) {{\n{cases}}} }}\n"))]);
    assert_fails(project.glasstest(&["paths", "a.js::f"]), 2, &["`f` is too large"]);
    assert_fails(project.glasstest(&["graph", "a.js::f"]), 2, &["a picture holds 3000"]);
}
