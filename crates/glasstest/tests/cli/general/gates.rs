//! What fails a run: gates, on all the code or on what has changed, and losses against a baseline.

use super::{FEES, assert_fails, fees, tests_of_fees};

#[test]
fn a_missed_gate_names_what_would_pass_it() {
    let project = fees();
    let phrases = ["branch is 50.0% (2/4), under 75%; covering 1 more would pass", "src/fees.js:8"];
    assert_fails(project.cover_fees(&["--fail-under", "branch=75"]), 1, &phrases);
    project.glasstest(&["report", "--fail-under", "branch=50", "--fail-under", "line=80"]).succeeded();
    assert_fails(project.glasstest(&["report", "--fail-under", "line=80.1"]), 1, &["line is 80.0%"]);
    assert_fails(project.glasstest(&["report", "--fail-under", "80"]), 2, &["as in branch=80"]);
    assert_fails(project.cover_fees(&["--fail-under", "all-uses=1"]), 2, &["not among the measured"]);
}

#[test]
fn the_settings_gate_folders_and_files() {
    let project = fees();
    project.write("tools/a.js", "f();");
    project.write("glasstest.toml", "[fail-under]\nline = 60\n'src/' = { line = 80 }\n");
    project.cover_fees(&[]).succeeded();
    project.write("glasstest.toml", "[fail-under]\n'tools/a.js' = { line = 1 }\n");
    assert_fails(project.glasstest(&["report"]), 1, &["line in tools/a.js is 0.0%"]);
    project.write("glasstest.toml", "[fail-under]\nlib = { line = 1 }\n");
    assert_fails(project.glasstest(&["report"]), 2, &["a gate for lib, where nothing was measured"]);
}

#[test]
fn since_counts_committed_uncommitted_and_untracked_changes_alone() {
    let project = fees();
    project.commit_all();
    project.plain(&["git", "branch", "base"]).succeeded();
    let gate = ["--since", "base", "--fail-under", "line=100"];
    project.write("src/fees.js", FEES.replace("return 5", "return 6"));
    project.commit_all();
    project.cover_fees(&gate).succeeded();

    project.write("src/fees.js", FEES.replace("return 5", "return 6").replace("30", "60"));
    project.write("src/nouveau é.js", "f();\n");
    assert_fails(project.cover_fees(&gate), 1, &["line is 33.3% (1/3)"]);
    assert_fails(project.glasstest(&["report", "--since", "nowhere"]), 2, &["git knows no `nowhere`", "fetch"]);
    assert_fails(fees().cover_fees(&gate), 2, &["not in a repository"]);
}

#[test]
fn deleting_a_test_fails_against_the_baseline() {
    let project = fees();
    project.cover_fees(&["--store", "before"]).succeeded();
    project.write("src/fees.js", format!("// Moving a function loses nothing.\n{FEES}"));
    project.cover_fees(&[]).succeeded();
    project.glasstest(&["report", "--baseline", "before"]).succeeded();

    project.write("test/fees.js", tests_of_fees(&[("child", "fee(5, false)")]));
    project.cover_fees(&[]).succeeded();
    let phrases = ["coverage was lost", "src/fees.js:3: `age < 18 || member` was never false"];
    assert_fails(project.glasstest(&["report", "--baseline", "before"]), 1, &phrases);
    assert_fails(project.glasstest(&["report", "--baseline", "missing"]), 2, &["no results in missing"]);
}
