//! The action that generates tests. In each language they must land where they run, and close the gap.

use std::fs;

use serde_json::{Value, json};

use super::client::{Editor, uri};
use super::{FEE, TEST_FEE, UNITTEST, measured, run};
use crate::support::{Project, assert_says, search_path_with};

/// Opens a source after a run of `command`, and takes the action at its first gap.
fn generate_in(project: &Project, path: &str, command: &str) -> Editor {
    run(project, &["cover"], &["sh", "-c", command]);
    let able = json!({ "workspace": { "applyEdit": true }, "window": { "showDocument": { "support": true } } });
    let (mut editor, file) = (Editor::start(project, able), project.root.join(path));
    let gaps = editor.open(&uri(&file), &fs::read_to_string(&file).unwrap());
    let actions = editor.actions(&uri(&file), gaps[0]["range"]["start"]["line"].as_u64().unwrap());
    editor.ask("workspace/executeCommand", actions[0].clone());
    editor
}

#[track_caller]
fn assert_closed_by(project: &Project, command: &str) {
    run(project, &["cover"], &["sh", "-c", command]);
    assert_eq!(project.figures().figures("fee", "mcdc"), [2, 2]);
}

#[test]
fn python_tests_take_a_new_name_and_need_the_source_saved() {
    let project = measured();
    project.write("test_fee_fee.py", TEST_FEE);
    let literals = json!({ "textDocument": { "codeAction": { "codeActionLiteralSupport": {} } } });
    let (mut editor, file) = (Editor::start(&project, literals), uri(&project.root.join("fee.py")));
    editor.open(&file, &format!("{FEE}# unsaved\n"));
    assert!(editor.actions(&file, 1).is_empty());
    let action = editor.actions(&file, 5).remove(0);
    assert_eq!(
        (&action["title"], &action["kind"]),
        (&json!("Generate the missing tests of `fee`"), &json!("quickfix"))
    );
    let refusal = editor.request("workspace/executeCommand", action["command"].clone());
    assert_says(refusal["error"]["message"].as_str().unwrap(), &["save fee.py first"]);

    editor.change(&file, FEE);
    let all = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 8, "character": 0 } });
    let on_save = json!({ "textDocument": { "uri": file }, "range": all, "context": { "only": ["source.fixAll"] } });
    assert_eq!(editor.ask("textDocument/codeAction", on_save), json!([]));
    editor.ask("workspace/executeCommand", action["command"].clone());
    assert_says(editor.messages()[0], &["wrote", "test_fee_fee_2.py", "1 test meets"]);
    assert_eq!(fs::read_to_string(project.root.join("test_fee_fee.py")).unwrap(), TEST_FEE);
    assert_closed_by(&project, "python3 -m unittest");
}

#[test]
fn survivors_have_an_action_of_their_own() {
    let project = measured();
    run(&project, &["mutate"], &UNITTEST);
    let (mut editor, file) = (Editor::start(&project, json!({})), uri(&project.root.join("fee.py")));
    editor.open(&file, FEE);
    let action = editor.actions(&file, 5).remove(1);
    assert_eq!(action["title"], "Generate tests that kill the survivors in `fee`");
    editor.ask("workspace/executeCommand", action);
    run(&project, &["mutate", "--fail-under", "100"], &UNITTEST);
}

#[test]
fn a_function_that_is_left_alone_says_why() {
    let project = Project::new(&[(
        "log.py",
        "def log(name: str):\n    open(name, 'w').close()\n\ndef each(f: type):\n    f()\n",
    )]);
    run(&project, &["cover"], &["python3", "log.py"]);
    let (mut editor, file) = (Editor::start(&project, json!({})), project.root.join("log.py"));
    let before = project.snapshot();
    editor.open(&uri(&file), &fs::read_to_string(&file).unwrap());
    assert_eq!(editor.actions(&uri(&file), 3), Vec::<Value>::new());
    let action = editor.actions(&uri(&file), 0).remove(0);
    let refusal = editor.request("workspace/executeCommand", action);
    assert_says(refusal["error"]["message"].as_str().unwrap(), &["no tests were generated", "left alone", "open"]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_shutdown_ends_the_generation_and_all_that_it_started() {
    let project = Project::new(&[]);
    let pipe = project.root.with_file_name("pipe");
    project.write("slow.py", "def f(n: int):\n    return n\n");
    run(&project, &["cover"], &["python3", "slow.py"]);
    // In place of the interpreter: it holds the pipe open for as long as it lives.
    project.write("../bin/python3", format!("#!/bin/sh\nexec sleep 600 3> '{}'\n", pipe.display()));
    project.plain(&["sh", "-c", "mkfifo ../pipe && chmod +x ../bin/python3"]).succeeded();
    let path = search_path_with(&project.root.with_file_name("bin"));
    let project = project.with_variable("PATH", path);

    let (mut editor, file) = (Editor::start(&project, json!({})), project.root.join("slow.py"));
    editor.open(&uri(&file), &fs::read_to_string(&file).unwrap());
    let action = editor.actions(&uri(&file), 0).remove(0);
    editor.send(json!({ "id": "first", "method": "workspace/executeCommand", "params": action }));
    let pipe = fs::File::open(pipe).unwrap();
    let refusal = editor.request("workspace/executeCommand", action);
    assert_says(refusal["error"]["message"].as_str().unwrap(), &["still being generated"]);
    editor.ask("shutdown", Value::Null);
    assert_eq!(editor.exit(), Some(0));
    assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
}

#[test]
fn javascript() {
    let source = "export function fee(age, member) {\n  return age < 18 || member ? 5 : 9;\n}\n";
    let project =
        Project::new(&[("my lib/priceList.mjs", source), ("test/a.mjs", "import '../my lib/priceList.mjs';")]);
    let editor = generate_in(&project, "my lib/priceList.mjs", "node test/a.mjs");
    let shown = format!("file://{}/test/price-list-fee.test.mjs", project.root.display());
    assert_eq!(editor.told("window/showDocument")[0]["uri"], shown);
    assert_closed_by(&project, "node test/price-list-fee.test.mjs");
}

#[test]
fn java() {
    let source = "package shop;\npublic class Till {\n    static int fee(int age, boolean member) {\n        \
        return age < 18 || member ? 5 : 9;\n    }\n    public static void main(String[] words) {}\n}\n";
    let project = Project::new(&[("src/main/java/shop/Till.java", source)]);
    generate_in(
        &project,
        "src/main/java/shop/Till.java",
        "javac -d out src/main/java/shop/*.java && java -cp out shop.Till",
    );
    assert!(project.root.join("src/test/java/shop/TillFeeTest.java").exists());
    assert_closed_by(&project, &crate::generate::junit());
}

#[test]
fn c() {
    let source =
        "int fee(int age, int member) {\n    return age < 18 || member ? 5 : 9;\n}\nint main(void) { return 0; }\n";
    let project = Project::new(&[("till.c", source)]);
    generate_in(&project, "till.c", "cc till.c && ./a.out");
    assert_closed_by(&project, "cc tests/test_till_fee.c && ./a.out");
}

#[test]
fn rust_tests_are_an_edit_at_the_end_of_the_source() {
    let source = "pub fn fee(age: u8, member: bool) -> u8 {\n    if age < 18 || member { 5 } else { 9 }\n}\n\
        #[cfg(test)]\nmod generated_tests {\n    #[test]\n    fn child() {\n        super::fee(1, false);\n    }\n}\n";
    let manifest = "[package]\nname = 'till'\nedition = '2021'\n[lib]\ndoctest = false\n";
    let project = Project::new(&[("src/lib.rs", source), ("Cargo.toml", manifest)]);
    let editor = generate_in(&project, "src/lib.rs", "cargo test");
    let edit = &editor.told("workspace/applyEdit")[0]["edit"]["changes"][uri(&project.root.join("src/lib.rs"))][0];
    assert_eq!(edit["range"]["start"], json!({ "line": 10, "character": 0 }));
    project.write("src/lib.rs", format!("{source}{}", edit["newText"].as_str().unwrap()));
    assert_closed_by(&project, "cargo test");
}
