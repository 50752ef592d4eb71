//! What is measured: finding the source, the settings, exclusions and limits.

use super::{FEES, assert_fails, assert_says, fees};
use crate::support::{Project, Report};

fn paths(report: &Report) -> Vec<&str> {
    report.0["files"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()).collect()
}

#[test]
fn only_the_projects_own_source_counts_and_all_of_it_does() {
    let project = fees();
    let others = "src/unused.js src/build/step.js src/fees.test.js vendor/a.js src/site/a.js dist/a.js node_modules/a/a.js ignored/a.js";
    others.split(' ').for_each(|path| project.write(path, "console.log(1);"));
    project.write("pom.xml", "");
    project.write(".gitignore", "ignored/\n");
    let summary = project.cover_fees(&[]).succeeded().stderr;
    assert_eq!(paths(&project.report()), ["src/build/step.js", "src/fees.js", "src/unused.js"]);
    assert_says(&summary, &["src/unused.js:1: no test loaded this file"]);

    project.cover_fees(&["src/fees.js", "vendor"]).succeeded();
    assert_eq!(paths(&project.report()), ["src/fees.js", "vendor/a.js"]);
    assert_fails(project.cover_fees(&["scr"]), 2, &["can't find the source scr"]);
}

#[test]
fn the_test_command_is_found_and_printed() {
    let project = fees();
    project.write("package.json", r#"{"scripts": {"test": "node test/fees.js"}}"#);
    assert_says(&project.glasstest(&["cover"]).succeeded().stderr, &["running `npm test`", "2 tests"]);
}

#[test]
fn settings_are_read_however_the_file_was_saved() {
    let settings =
        "command = 'node test/fees.js'\nsource = ['src']\nexclude = ['*.gen.js']\ncriteria = ['line', 'all-uses']\n";
    for text in [settings.to_string(), format!("\u{feff}{}", settings.replace('\n', "\r\n"))] {
        let project = fees();
        ["src/a.gen.js", "tool.js"].into_iter().for_each(|path| project.write(path, "f();"));
        project.write("glasstest.toml", text);
        project.glasstest(&["cover"]).succeeded();
        let report = project.report();
        assert_eq!(paths(&report), ["src/fees.js"]);
        assert!(report.0["coverage"].as_object().unwrap().keys().eq(["all-uses", "line"]));
        assert_eq!(report.0["excluded"][0]["path"], "*.gen.js");
    }
}

#[test]
fn bad_settings_are_named() {
    let project = fees();
    for (settings, phrases) in [
        ("\nsorce = ['src']", ["glasstest.toml", "line 2", "`source`"]),
        ("criteria = ['brnach']", ["glasstest.toml", "brnach", "branch"]),
        ("[fail-under]\nbranch = 180", ["glasstest.toml", "180", "0 to 100"]),
    ] {
        project.write("glasstest.toml", settings);
        assert_fails(project.cover_fees(&[]), 2, &phrases);
    }
}

#[test]
fn markers_exclude_what_their_own_tools_would() {
    let cases = [
        ("if (a) { // glasstest: ignore\n g();\n g();\n}", [1, 1], [0, 0]),
        ("// glasstest: ignore\nif (a) {\n g();\n}", [1, 1], [0, 0]),
        ("// glasstest: ignore start\ng();\ng();\n// glasstest: ignore stop\ng();", [2, 2], [0, 0]),
        ("/* istanbul ignore next */\nif (a) {\n g();\n}", [1, 1], [0, 0]),
        ("/* istanbul ignore if */\nif (a) {\n g();\n} else {\n g();\n}", [3, 3], [1, 1]),
        ("/* istanbul ignore else */\nif (!a) {\n g();\n}", [3, 3], [1, 1]),
        ("/* c8 ignore next 2 */\ng();\ng();\ng();", [2, 2], [0, 0]),
        ("/* v8 ignore start */\ng();\n/* v8 ignore stop */", [1, 1], [0, 0]),
        ("if (a) {\n g(); // LCOV_EXCL_LINE\n}", [2, 2], [1, 1]),
        ("if (!a) { // LCOV_EXCL_BR_LINE\n g();\n}", [3, 3], [0, 0]),
        ("g('glasstest: ignore');", [2, 2], [0, 0]),
    ];
    let function = |(index, case): (usize, &(&str, _, _))| {
        format!("function f{index}(a) {{\n{}\nreturn;\n}}\nf{index}();\n", case.0)
    };
    let program = "function g() {}\n".to_string() + &String::from_iter(cases.iter().enumerate().map(function));
    let project = Project::new(&[("a.js", &program)]);
    project.cover(&["node", "a.js"]);
    let report = project.report();
    for (index, (code, statements, branches)) in cases.into_iter().enumerate() {
        let figures = ["statement", "branch"].map(|criterion| report.figures(&format!("f{index}"), criterion));
        assert_eq!(figures, [statements, branches], "{code}");
    }
    assert_eq!(report.0["excluded"].as_array().unwrap().len(), cases.len() - 1);
}

#[test]
fn what_is_past_the_limits_is_listed_and_the_rest_is_measured() {
    let project = fees();
    project.write("src/broken.js", "\n\nfunction (");
    project.write("src/deep.js", format!("x = {}1{};", "(".repeat(10_000), ")".repeat(10_000)));
    project.write("src/huge.js", FEES.repeat(100_000));
    project.write("src/wide.js", format!("if ({}) f();", ["(a || b)"; 13].join(" && ")));
    assert_says(&project.cover_fees(&[]).succeeded().stderr, &["Skipped: 3 files, 1 place for some criteria"]);
    let listed = project.glasstest(&["report"]).succeeded().stdout;
    assert_says(&listed, &["src/broken.js:3", "5000 brackets", "larger than 16 MB", "more than 4096 ways"]);
    assert_eq!(project.report().figures("fee", "branch"), [2, 2]);
}
