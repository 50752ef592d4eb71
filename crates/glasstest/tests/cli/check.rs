//! `glasstest check`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, assert_fails, assert_says, cases};

const FAULTY: &str =
    "def f(a):\n    total = a * 2\n    if a:\n        total = 1\n    else:\n        total = 2\n    return total\n";

#[track_caller]
fn findings(project: &Project, arguments: &[&str]) -> Vec<Value> {
    let output = project.glasstest(&[&["check", "--format", "json"], arguments].concat());
    let found =
        serde_json::from_str::<Value>(&output.stdout).expect(&output.stderr)["findings"].as_array().unwrap().clone();
    assert_eq!(output.status, Some(i32::from(!found.is_empty())));
    found
}

/// As "3: finds unused-value x". A lesser finding `notes`.
fn summaries(found: &[Value]) -> Vec<String> {
    let summary = |it: &Value| {
        let verb = if it["severity"] == "note" { "notes" } else { "finds" };
        let [rule, variable] = ["rule", "variable"].map(|field| it[field].as_str().unwrap_or_default());
        format!("{}: {verb} {rule} {variable}", it["line"]).trim_end().to_string()
    };
    found.iter().map(summary).collect()
}

/// Each sample says in comments what is to be found on a line. Nothing else may be.
#[test]
fn each_language_has_its_faults_found_and_its_idioms_spared() {
    for sample in ["sample.py", "sample.js", "Sample.java", "sample.c", "sample.rs"] {
        let path = Path::new("check").join(sample);
        let text = fs::read_to_string(cases().join(&path)).unwrap();
        let expected = text.lines().zip(1..).filter_map(|(line, number)| {
            let start = line.find(" finds ").or(line.find(" notes "))?;
            Some(format!("{number}:{}", line[start..].trim_end_matches(" */")))
        });
        let (project, expected) = (Project::of_case(&path), expected.collect::<Vec<_>>());
        assert_eq!(summaries(&findings(&project, &["--max-complexity", "99"])), expected, "{sample}");
        project.write(sample, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(
            summaries(&findings(&project, &["--max-complexity", "99"])),
            expected,
            "{sample} as Windows saves it"
        );
    }
}

#[test]
fn a_file_that_may_run_as_a_script_has_public_names() {
    let exporting = |guard: &str| format!("var shared = Date.now();\n{guard} exports.version = 1;\n");
    let project =
        Project::new(&[("either.js", &exporting("if (typeof exports === 'object')")), ("module.js", &exporting(""))]);
    assert_eq!(findings(&project, &[]).iter().map(|it| it["path"].clone()).collect::<Value>(), json!(["module.js"]));
}

#[test]
fn jsx_uses_react() {
    let returning = |value: &str| format!("const React = require('react');\nmodule.exports = () => {value};\n");
    let project = Project::new(&[("element.js", &returning("<br />")), ("text.js", &returning("'br'"))]);
    assert_eq!(findings(&project, &[]).iter().map(|it| it["path"].clone()).collect::<Value>(), json!(["text.js"]));
}

#[test]
fn the_textbook_is_clean() {
    for sample in ["sample.py", "sample.js", "Sample.java", "sample.c", "sample.rs"] {
        let output = Project::of_case(&Path::new("textbook").join(sample)).glasstest(&["check"]).succeeded();
        assert_eq!(
            (output.stdout.as_str(), output.stderr.as_str()),
            ("", "glasstest: no findings in 1 file\n"),
            "{sample}"
        );
    }
}

#[test]
fn a_finding_shows_its_path_in_each_format() {
    let project = Project::new(&[("a b.py", FAULTY)]);
    let text = project.glasstest(&["check"]);
    let message = "the value given to `total` is replaced on line 6 before any use";
    assert_eq!(text.stdout, format!("a b.py:2: {message} [overwritten-value]\n    lines 2 → 3 (`a` false) → 6\n"));
    assert_fails(text, 1, &["1 finding in 1 file: 1 overwritten-value"]);

    let found = findings(&project, &[]).remove(0);
    let fields =
        ["rule", "path", "line", "column", "function", "variable", "message", "lines"].map(|it| found[it].clone());
    assert_eq!(json!(fields), json!(["overwritten-value", "a b.py", 2, 5, "f", "total", message, [2, 3, 6]]));

    let sarif: Value = serde_json::from_str(&project.glasstest(&["check", "--format", "sarif"]).stdout).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], result["ruleId"]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b.py");
    assert_eq!(place["region"], json!({"startLine": 2, "startColumn": 5, "endLine": 2, "endColumn": 10}));
    let flow = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert!(flow.iter().any(|it| it["location"]["message"]["text"] == "a: false"), "{flow:?}");
}

#[test]
fn the_threshold_is_ten_unless_it_is_set() {
    let function = |name: &str, ifs: usize| format!("def {name}(a):\n{}", "    if a:\n        print()\n".repeat(ifs));
    let project = Project::new(&[("a.py", &(function("ten", 9) + &function("eleven", 10)))]);
    let messages =
        |arguments: &[&str]| findings(&project, arguments).iter().map(|it| it["message"].clone()).collect::<Value>();
    assert_eq!(messages(&[]), json!(["`eleven` has a complexity of 11, which is over 10"]));
    project.write("glasstest.toml", "[check]\nmax-complexity = 11\n");
    assert_eq!(messages(&[]), json!([]));
    assert_eq!(findings(&project, &["--max-complexity", "9"]).len(), 2);
    project.write("glasstest.toml", "[check]\nmax-complexity = -1\n");
    assert_fails(project.glasstest(&["check"]), 2, &["glasstest.toml", "line 2"]);
}

#[test]
fn since_keeps_what_a_change_has_caused() {
    let clean = "def g(a):\n    a += 1\n    return a\n";
    let project = Project::new(&[("a.py", &format!("{FAULTY}{clean}")), ("b.py", FAULTY)]);
    project.commit_all();
    assert_eq!(findings(&project, &["--since", "main"]).len(), 0);
    project.write("a.py", format!("{FAULTY}{}", clean.replace("    return", "    a = 2\n    return")));
    project.write("new.py", FAULTY);
    let found = findings(&project, &["--since", "main"]);
    assert_eq!(
        found.iter().map(|it| json!([it["path"], it["line"]])).collect::<Value>(),
        json!([["a.py", 9], ["new.py", 2]])
    );
    assert_fails(project.glasstest(&["check", "--since", "nowhere"]), 2, &["git knows no `nowhere`"]);
}

#[test]
fn allowing_a_finding_excludes_nothing_from_coverage() {
    let project = Project::new(&[("a.py", "def f():\n    x = 1  # glasstest: allow unused-value\n")]);
    assert_eq!(findings(&project, &[]).len(), 0);
    project.cover(&["python3", "a.py"]);
    assert_eq!(project.report().figures("f", "statement"), [0, 1]);
}

#[test]
fn what_cant_be_read_is_named() {
    let project = Project::new(&[("good.py", "print(1)\n"), ("bad.py", "x = 1\ndef (:\n"), ("notes.txt", "")]);
    let output = project.glasstest(&["check", "--format", "json"]).succeeded();
    assert_says(&output.stderr, &["bad.py:2: not checked: it doesn't parse"]);
    assert_eq!(serde_json::from_str::<Value>(&output.stdout).unwrap()["skipped"][0]["path"], "bad.py");
    assert_fails(project.glasstest(&["check", "bad.py"]), 2, &["bad.py:2", "no file could be checked"]);
    assert_fails(project.glasstest(&["check", "gone.py"]), 2, &["can't find the source gone.py"]);
    assert_fails(Project::new(&[]).glasstest(&["check"]), 2, &["no source to check"]);
}
