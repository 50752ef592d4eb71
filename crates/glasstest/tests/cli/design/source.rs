//! `design --format source`.

use crate::support::{Project, assert_fails, assert_says};

const TABLE: &str = "member,age,fee\nyes,-,0\nno,< 18,5\nno,>= 18,9\n";

#[test]
fn a_table_becomes_tests_that_hold_the_code_to_it() {
    let code = "exports.fee = function fee(age, member) { return member ? 0 : age <= 18 ? 5 : 9; };\n";
    let project = Project::new(&[("fee.csv", TABLE), ("fee.js", code)]);
    let output = project
        .glasstest(&["design", "fee.csv", "--actions", "fee", "--format", "source", "--function", "fee.js::fee"])
        .succeeded();
    assert_says(&output.stderr, &["this test will fail: the code gives 5"]);
    project.write("fee.test.js", output.stdout);
    assert_eq!(project.plain(&["node", "--test", "fee.test.js"]).status, Some(1));
    project.write("fee.js", code.replace("<=", "<"));
    project.plain(&["node", "--test", "fee.test.js"]).succeeded();
}

#[test]
fn with_no_results_in_the_model_the_tests_record_the_code() {
    let model = "[parameters]\nquantity = { min = 1, max = 5000 }\n";
    let code = "int accepts(int n) { return n >= 1 && n <= 5000; }\nint two(int a, int b) { return a + b; }\n";
    let project = Project::new(&[("order.toml", model), ("order.c", code)]);
    let tests = project.glasstest(&["design", "order.toml", "--function", "order.c::accepts"]).succeeded().stdout;
    assert_says(&tests, &["what the code does now", "accepts(0)", "accepts(1)", "accepts(5000)", "accepts(5001)"]);
    project.write("check.c", tests);
    project.plain(&["sh", "-c", "gcc check.c && ./a.out"]).succeeded();
    assert_fails(project.glasstest(&["design", "order.toml", "--function", "order.c::two"]), 2, &["takes a and b"]);
    assert_fails(project.glasstest(&["design", "order.toml", "--format", "source"]), 2, &["--function"]);
}
