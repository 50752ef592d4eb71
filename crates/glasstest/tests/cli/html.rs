//! The HTML report, walked through in a real browser by the scripts in tests/browser.

use std::fs;
use std::path::Path;

use crate::support::{Project, repository, tools};

/// Takes one of the walks in walks.cjs through a page.
#[track_caller]
pub fn walk(project: &Project, name: &str, page: &str, words: &[&str]) {
    let mut node = project.command("node");
    node.arg(repository().join("tests/browser/walks.cjs")).args([name, page]).args(words);
    let output = node.env("NODE_PATH", tools().join("html/node_modules")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Gives the path that it prints.
#[track_caller]
fn write_report(project: &Project, options: &[&str]) -> String {
    project.glasstest(&[&["report", "--format", "html"], options].concat()).succeeded().stdout.trim_end().to_string()
}

#[track_caller]
fn assert_leads_to_the_mcdc_gap(names: &[&str], command: &str) {
    let project = Project::of_case(&Path::new("textbook").join(names[0]));
    project.glasstest(&["cover", "--quiet", "--", "sh", "-c", command]).succeeded();
    walk(&project, "mcdcGap", &write_report(&project, &[]), names);
}

#[test]
fn the_overview_leads_to_an_mcdc_gap_in_javascript() {
    assert_leads_to_the_mcdc_gap(&["sample.js"], "node sample.js");
}

#[test]
fn the_overview_leads_to_an_mcdc_gap_in_java() {
    assert_leads_to_the_mcdc_gap(&["Sample.java", "Sample"], "java Sample.java");
}

#[test]
fn the_overview_leads_to_an_mcdc_gap_in_rust() {
    assert_leads_to_the_mcdc_gap(&["sample.rs"], "rustc sample.rs && ./sample");
}

#[test]
fn the_overview_leads_to_an_mcdc_gap_in_python() {
    assert_leads_to_the_mcdc_gap(&["sample.py"], "python3 sample.py");
}

#[test]
fn the_overview_leads_to_an_mcdc_gap_in_c() {
    assert_leads_to_the_mcdc_gap(&["sample.c"], "gcc sample.c -o sample && ./sample");
}

const PRICES: &str = r#"class Basket {
  total(items, label) {
    let amount = 0;
    for (const item of items)
      amount += item;
    return "é😀" === label ? label.length : amount;
  }
}
module.exports = { Basket };
// glasstest: ignore
function debug() {
  console.log("basket");
}
"#;

const PRICES_TEST: &str = r#"const assert = require("node:assert");
const test = require("node:test");
const { Basket } = require("../shop/prices.js");
test("nothing", () => assert.equal(new Basket().total([]), 0));
test("two items", () => assert.equal(new Basket().total([1, 2]), 3));
test("wrong", () => assert.equal(1, 2));
"#;

#[test]
fn tables_search_keys_tests_and_def_use_pairs_work() {
    let project = Project::new(&[
        ("shop/prices.js", &PRICES.replace('\n', "\r\n")),
        ("shop/broken.js", "function ("),
        ("shop/deep/er/unused.js", "function unused(a) {\n  if (a) return 1;\n}\nexports.unused = unused;\n"),
        ("test/prices.test.js", PRICES_TEST),
    ]);
    let run =
        project.glasstest(&["cover", "--quiet", "--criteria", "all", "--", "node", "--test", "test/prices.test.js"]);
    assert_eq!(run.status, Some(1), "{run:?}");
    walk(&project, "shop", &write_report(&project, &[]), &[]);
}

#[test]
fn markup_quotes_and_control_characters_stay_text() {
    let markup = "</script><!--<script><img src=x onerror=alert(1)>";
    let name = "<img src=x onerror=alert(1)> \"a\" 'b' #&=%41+\u{1}é.js";
    let source = format!("// {markup} \"'` \0\u{1b}\u{202e}\nexports.f = function () {{\n  return '</script>';\n}};\n");
    let [title, required] = [format!("{markup} \"'\u{7}"), format!("../{name}")].map(serde_json::Value::from);
    let test = format!("require('node:test')({title}, () => {{ require({required}).f(); }});");
    let project = Project::new(&[(name, &source), ("test/a.test.js", &test)]);
    project.cover(&["node", "--test", "test/a.test.js"]);

    let test_name = project.report().tests()[0].0.replace('\u{7}', "␇");
    assert!(test_name.contains(markup), "{test_name}");
    let shown = [name.replace('\u{1}', "␁"), format!("// {markup} \"'` ␀␛\u{fffd}"), test_name];
    for output in ["a folder #1", "one file.html"] {
        walk(
            &project,
            "awkwardText",
            &write_report(&project, &["--output", output]),
            &shown.each_ref().map(String::as_str),
        );
    }
}

#[test]
fn changed_source_is_shown_as_it_was_measured() {
    let project = Project::new(&[("app.js", "if (process.argv.length > 9)\n  process.abort();\nconsole.log(1);\n")]);
    project.cover(&["node", "app.js"]);
    project.write("app.js", "// A new line.\nconsole.log(1);\n");
    walk(&project, "changedSource", &write_report(&project, &[]), &[]);
}

#[test]
fn only_code_that_never_ran_is_marked_so_and_a_large_switch_stays_narrow() {
    let cases: String = (0..40).map(|case| format!("    case {case}: a += {case}; break;\n")).collect();
    let code = format!(
        "function f(a, b) {{\n  if (b?.c.d) {{\n    a++;\n  }}\n  switch (a) {{\n{cases}  }}\n  return a;\n}}\nf(1);\n"
    );
    let project = Project::new(&[("app.js", &code)]);
    project.cover(&["node", "app.js"]);
    walk(&project, "marksAndSwitch", &write_report(&project, &[]), &[]);
}

#[test]
fn a_macro_that_partly_ran_is_not_marked_as_never_run() {
    let code = "#define STEP(n) do { if (n > 9 && n < 99) n = n * n; } while (0)\n\
                int main(int n, char **words) {\n  STEP(n);\n  return n > 9 ? n + 1 : 0;\n}\n";
    let project = Project::new(&[("app.c", code)]);
    project.cover(&["sh", "-c", "gcc app.c -o app && ./app"]);
    walk(&project, "neverRan", &write_report(&project, &[]), &["app.c", "n + 1"]);
}

#[test]
fn an_audit_finds_the_justifications_the_exclusions_and_the_run() {
    let app = "function check(a) {\n  if (a < 0)\n    process.abort();\n  return a > 9 ? 1 : 2;\n}\ncheck(1);\n";
    let settings = "exclude = ['made/']\n";
    let project = Project::new(&[("app.js", app), ("made/b.js", "b();\n"), ("glasstest.toml", settings)]);
    let commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    let commit = project.plain(&["sh", "-c", &format!("{commit} && git rev-parse HEAD")]).succeeded().stdout;
    project.glasstest(&["cover", "--", "node", "app.js"]).succeeded();
    let report = project.report();
    let entries =
        [(&report.0["files"][0]["gaps"][0]["id"], "Callers <b>check</b>"), (&"app.js::old@0#branch:0".into(), "Old")]
            .map(|(id, reason)| format!("[[justify]]\nid = {id}\nreason = '{reason}'\n"));
    project.write("glasstest.toml", settings.to_string() + &entries.concat());

    let output = project.glasstest(&["report", "--format=html", "--fail-under=branch=100", "--fail-under=line=100"]);
    assert_eq!(output.status, Some(1), "{output:?}");
    walk(&project, "audit", output.stdout.trim_end(), &[commit.trim_end(), env!("CARGO_PKG_VERSION")]);
}

#[test]
fn a_report_in_the_project_is_not_taken_for_source() {
    let project = Project::new(&[("a.js", "console.log(1);\n")]);
    project.cover(&["node", "a.js"]);
    write_report(&project, &["--output", "site"]);
    project.cover(&["node", "a.js"]);
    assert_eq!(project.report().0["files"].as_array().unwrap().len(), 1);
}

#[test]
fn only_its_own_files_are_replaced_or_deleted() {
    let project = Project::new(&[("a.js", "require('./b.js');\n"), ("b.js", "console.log(1);\n")]);
    project.cover(&["node", "a.js"]);
    let before = project.snapshot();
    assert_eq!(Path::new(&write_report(&project, &[])), project.root.join(".glasstest/html/index.html"));
    assert!(project.snapshot() == before);

    write_report(&project, &["--output", "out"]);
    let (chunks, mine) = (project.root.join("out/glasstest-data"), ["out/notes.txt", "out/glasstest-data/mine.js"]);
    mine.iter().for_each(|path| project.write(path, "mine"));
    assert!(chunks.join("file-1.js").exists());
    write_report(&project, &["a.js", "--output", "out"]);
    assert!(chunks.join("file-0.js").exists() && !chunks.join("file-1.js").exists());
    assert_eq!(mine.map(|path| fs::read_to_string(project.root.join(path)).unwrap()), ["mine"; 2]);

    fs::create_dir(project.root.join("linked")).unwrap();
    std::os::unix::fs::symlink("../out/index.html", project.root.join("linked/index.html")).unwrap();
    ["site/index.html", "page.html", "out/glasstest-data/file-1.js"]
        .iter()
        .for_each(|path| project.write(path, "mine"));
    let before = project.snapshot();
    for output in ["site", "page.html", "out", "linked", "a.js"] {
        let refusal = project.glasstest(&["report", "--format", "html", "--output", output]);
        assert_eq!(refusal.status, Some(2), "{output}");
        assert!(refusal.stderr.contains(output) && refusal.stderr.contains("another --output"), "{}", refusal.stderr);
        assert!(project.snapshot() == before, "{output}");
    }
    assert_eq!(project.glasstest(&["report", "--output", "a.js"]).status, Some(2));
    assert!(project.snapshot() == before);
}
