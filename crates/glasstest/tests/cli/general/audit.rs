//! Tests against requirements, justifications, and the record of a run.

use super::{FEES, assert_fails, assert_says, fees, tests_of_fees};

#[test]
fn each_requirement_lists_the_tests_that_met_it() {
    let project = fees();
    project.write("test/fees.js", tests_of_fees(&[("=child", "fee(5)"), ("adult", "fee(40)"), ("late", "refund(99)")]));
    project.cover_fees(&[]).succeeded();
    let table = |format| {
        let arguments = ["report", "src/fees.js::fee", "--by-test", "--criteria", "mcdc", "--format", format];
        project.glasstest(&arguments).succeeded().stdout
    };
    let csv = table("csv");
    let rows: Vec<_> = csv.lines().map(|row| row.split(',').skip(4).collect::<Vec<_>>().join(",")).collect();
    assert_eq!(rows.len(), 4, "{csv}");
    assert_says(&rows[1], &["`age < 18` alone decides,covered,", "=child"]);
    assert_says(&rows[2], &["`age < 18` alone decides,covered,", "adult"]);
    assert_eq!(rows[3], "`member` alone decides,missed,");
    assert!(!csv.contains(",="), "a cell would be a formula");
    assert_says(&table("markdown"), &["| 2 | mcdc |", "=child`<br>`"]);
}

#[test]
fn a_justification_holds_until_its_function_changes() {
    let project = fees();
    project.cover_fees(&[]).succeeded();
    let gap = project.report().0["files"][0]["gaps"][1].clone();
    assert_eq!(gap["criterion"], "function");
    project.write("glasstest.toml", format!("[[justify]]\nid = {}\nreason = 'Tested by hand'\n", gap["id"]));
    let gate = ["--fail-under", "line=100", "--fail-under", "branch=100"];

    project.write("src/fees.js", format!("\n{}", FEES.replace("18", "16")).replace('\n', "\r\n"));
    project.cover_fees(&gate).succeeded();
    assert_says(&project.glasstest(&["report"]).stdout, &["line 4/5 (1 justified)", "Tested by hand (applies)"]);

    project.write("src/fees.js", FEES.replace("30", "60"));
    assert_fails(project.cover_fees(&gate), 1, &["has lapsed", "line is 80.0%"]);
}

#[test]
fn reports_say_where_their_figures_came_from() {
    let project = fees();
    project.write("src/fees.js", FEES.replace("0 : 0;", "0 : 0; // glasstest: ignore"));
    project.write("test/fees.js", tests_of_fees(&[("child", "fee(5)"), ("broken", "throw 1")]));
    project.commit_all();
    assert_eq!(project.cover_fees(&[]).status, Some(1));
    let commit = project.plain(&["git", "rev-parse", "HEAD"]).stdout;
    for format in ["text", "markdown"] {
        let facts =
            [&commit[..12], "node test/fees.js", env!("CARGO_PKG_VERSION"), "2 tests, 1 failed", "unique-cause"];
        let report = project.glasstest(&["report", "--format", format]).succeeded().stdout;
        assert_says(&report, &facts);
        assert_says(&report, &["src/fees.js:8", "glasstest: ignore"]);
    }
    let json = project.report().0;
    assert_eq!((&json["runs"][0]["commit"], &json["excluded"][0]["lines"][0]), (&commit.trim().into(), &8.into()));
}
