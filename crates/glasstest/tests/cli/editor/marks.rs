//! What is shown, and where.

use serde_json::{Value, json};

use super::client::{Editor, uri};
use super::{FEE, TEST_FEE, UNITTEST, measured, places, run, unmeasured};
use crate::support::{Project, assert_says};

const THE_GAP: &str = "5:19-25 condition";
const LENSES: [&str; 2] = ["0: complexity 1 · line 1/1", "4: complexity 3 · line 3/3 · branch 2/2 · mcdc 1/2"];

#[test]
fn a_gap_its_figures_and_its_truth_table() {
    let project = measured();
    let (mut editor, file) = (Editor::start(&project, json!({})), uri(&project.root.join("fee.py")));
    let diagnostics = editor.open(&file, FEE);
    assert_eq!(places(&diagnostics), [THE_GAP]);
    assert_eq!(diagnostics[0]["message"], "`member` was never true");
    assert_eq!(editor.lenses(&file), LENSES);
    let table = "\
```text
row  c1  c2  result  happened
1    T   -   true    yes
2    F   T   true    never
3    F   F   false   yes
```

- c1 is `age < 18`: rows 1 and 3 show that it alone decides
- c2 is `member`: not shown to decide alone; try row 2
";
    assert_eq!(editor.hover(&file, 5, 8).unwrap(), table);
    assert_eq!(
        [editor.hover(&file, 1, 6), editor.hover(&file, 5, 900), editor.hover(&file, u32::MAX, 0)],
        [None, None, None]
    );

    let tests = uri(&project.root.join("test_fee.py"));
    assert!(editor.open(&tests, TEST_FEE).is_empty() && editor.lenses(&tests).is_empty());

    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": file } }));
    assert!(editor.diagnostics_when(&file, |_| true).is_empty());
    assert!(editor.messages().is_empty());
    editor.ask("shutdown", Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn each_run_and_each_justification_shows_when_it_is_saved() {
    let project = unmeasured();
    let mut editor = Editor::start(&project, json!({ "workspace": { "codeLens": { "refreshSupport": true } } }));
    let file = uri(&project.root.join("fee.py"));
    assert!(editor.open(&file, FEE).is_empty());
    assert_eq!(editor.lenses(&file), ["0: complexity 1", "4: complexity 3"]);
    assert_says(editor.messages()[0], &["no results", "project/.glasstest", "glasstest cover"]);
    assert!(!project.root.join(".glasstest").exists());

    run(&project, &["cover"], &UNITTEST);
    assert_eq!(places(&editor.diagnostics_when(&file, |it| it["diagnostics"] != json!([]))), [THE_GAP]);
    editor.wait_for(|it| it["method"] == "workspace/codeLens/refresh");
    assert_eq!(editor.lenses(&file), LENSES);

    run(&project, &["mutate"], &UNITTEST);
    let sarif: Value = serde_json::from_str(&project.glasstest(&["report", "--format", "sarif"]).stdout).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let diagnostics = editor.diagnostics_when(&file, |it| it["diagnostics"].as_array().unwrap().len() == results.len());
    let survivor = diagnostics.iter().find(|it| it["message"].as_str().unwrap().contains("<=")).unwrap();
    assert_eq!((&survivor["code"], &survivor["range"]["start"]["line"]), (&json!("mutation"), &json!(5)));

    let justify = |it: &Value| format!("[[justify]]\nid = {}\nreason = 'known'\n", it["partialFingerprints"]["gap/v1"]);
    project.write("glasstest.toml", results.iter().map(justify).collect::<String>());
    editor.diagnostics_when(&file, |it| it["diagnostics"] == json!([]));
}

#[test]
fn results_follow_their_lines_through_edits() {
    let project = measured();
    let (mut editor, file) = (Editor::start(&project, json!({})), uri(&project.root.join("fee.py")));
    editor.open(&file, FEE);

    let longer = FEE.replace("    return n * 2", "    unused = n + 1\n    return n * 2");
    let diagnostics = editor.change(&file, &longer);
    assert_eq!(places(&diagnostics), ["0:0-0 results", "1:4-10 unused-value", "6:19-25 condition"]);
    assert_says(diagnostics[0]["message"].as_str().unwrap(), &["has changed since `glasstest cover`"]);
    let lenses = ["0: complexity 1 · edited since the run", "5: complexity 3 · line 3/3 · branch 2/2 · mcdc 1/2"];
    assert_eq!(editor.lenses(&file), lenses);
    assert!(editor.hover(&file, 5, 8).is_none() && editor.hover(&file, 6, 8).is_some());

    let changed = FEE.replace("age < 18 or member", "age < 18 or member or age > 65");
    assert_eq!(places(&editor.change(&file, &changed)), ["0:0-0 results"]);
    assert_eq!(editor.lenses(&file), [LENSES[0], "4: complexity 4 · edited since the run"]);
    assert_eq!(editor.hover(&file, 5, 8), None);

    editor.change(&file, &format!("{FEE}    print(age)\n"));
    assert_says(&editor.lenses(&file)[1], &["edited since the run"]);
    assert_eq!(places(&editor.change(&file, &format!("def half(\n{FEE}"))), ["0:0-0 results", "6:19-25 condition"]);
    assert_eq!(places(&editor.change(&file, "")), ["0:0-0 results"]);
    assert_eq!(places(&editor.change(&file, FEE.trim_end())), [THE_GAP]);
    assert_eq!(editor.lenses(&file), LENSES);
}

#[test]
fn columns_are_in_the_editors_encoding_whatever_the_files_form() {
    let text = "const f = (a, b) => (a === 'é😀' || b ? 1 : 2);\nf('é😀');\nf('');\n";
    let project = Project::new(&[("my café/größe #1.js", &format!("\u{feff}{}", text.replace('\n', "\r\n")))]);
    run(&project, &["cover", "-C", "my café"], &["node", "größe #1.js"]);
    std::os::unix::fs::symlink("my café", project.root.join("link")).unwrap();
    let [file, linked] = ["my café", "link"].map(|it| uri(&project.root.join(it).join("größe #1.js")));

    for (offered, chosen, column, mark) in [
        (json!(null), "utf-16", 36, 1),
        (json!(["utf-8", "utf-16"]), "utf-8", 39, 3),
        (json!(["x", "utf-32"]), "utf-32", 35, 1),
    ] {
        let mut editor = Editor::start(&project, json!({ "general": { "positionEncodings": offered } }));
        assert_eq!(editor.capabilities["positionEncoding"], chosen);
        let gap = |column: u32| [format!("0:{column}-{} condition", column + 1)];
        assert_eq!(places(&editor.open(&file, text)), gap(column));
        assert!(editor.hover(&file, 0, column).is_some() && editor.hover(&file, 0, column + 1).is_none());
        assert_eq!(places(&editor.open(&linked, &format!("\u{feff}{text}"))), gap(column + mark));
        assert!(editor.hover(&linked, 0, column + mark).is_some());
    }
}

#[test]
fn long_lists_and_tables_are_cut_and_say_so() {
    let pairs: Vec<String> = (0..6).map(|it| format!("(a[{it}] or b[{it}])")).collect();
    let never_called: String = (0..1100).map(|it| format!("def f{it}():\n    return {it}\n")).collect();
    let text = format!("a = b = [1] * 6\nif {}:\n    print(1)\n{never_called}", pairs.join(" and "));
    let project = Project::new(&[("wide.py", &text)]);
    run(&project, &["cover"], &["python3", "wide.py"]);
    let (mut editor, file) = (Editor::start(&project, json!({})), uri(&project.root.join("wide.py")));
    let diagnostics = editor.open(&file, &text);
    assert_eq!(diagnostics.len(), 1001);
    assert_says(diagnostics[0]["message"].as_str().unwrap(), &["more are not shown"]);
    assert_says(&editor.hover(&file, 1, 5).unwrap(), &["true    yes", "… and 95 more"]);
}
