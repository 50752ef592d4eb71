//! Stores, settings and messages that are not as they should be.

use std::fs;

use serde_json::{Value, json};

use super::client::{Editor, uri};
use super::{FEE, measured, places};
use crate::support::{Project, assert_fails, assert_says};

/// Where SQLite's header has the number that a store keeps its format in.
const FORMAT_BYTE: usize = 63;

#[test]
fn a_store_that_cannot_be_read_is_named_once_and_left_alone() {
    let project = measured();
    let store = project.root.join(".glasstest/results.sqlite");
    let (sound, file) = (fs::read(&store).unwrap(), uri(&project.root.join("fee.py")));
    let mut newer = sound.clone();
    newer[FORMAT_BYTE] = 99;
    for (bytes, advice) in [(newer, "newer glasstest"), (vec![b'x'; 4096], "run `glasstest cover` again")] {
        fs::write(&store, &bytes).unwrap();
        let mut editor = Editor::start(&project, json!({}));
        assert!(editor.open(&file, FEE).is_empty());
        let draft = editor.open(&uri(&project.root.join("never saved.py")), "def f(a):\n    b = a\n");
        assert_eq!(places(&draft), ["1:4-5 unused-value"]);
        assert_eq!(editor.messages().len(), 1);
        assert_says(editor.messages()[0], &["results.sqlite", advice]);
        assert_eq!(fs::read(&store).unwrap(), bytes);

        project.write("sound", &sound);
        fs::rename(project.root.join("sound"), &store).unwrap();
        editor.diagnostics_when(&file, |it| it["diagnostics"][0]["code"] == "condition");
    }
}

#[test]
fn bad_settings_and_requests_get_errors_and_the_server_goes_on() {
    let project = measured();
    project.write("glasstest.toml", "criteria = [");
    let (mut editor, file) = (Editor::start(&project, json!({})), uri(&project.root.join("fee.py")));
    for other in ["untitled:1", &uri(&project.root.join("notes.txt"))] {
        editor.notify("textDocument/didOpen", json!({ "textDocument": { "uri": other, "version": 1, "text": "a" } }));
        assert_eq!(editor.hover(other, 0, 0), None);
    }
    editor.notify("textDocument/didChange", json!([1]));
    let mut code = |method, params| editor.request(method, params)["error"]["code"].as_i64();
    assert_eq!(code("textDocument/rename", json!({})), Some(-32601));
    assert_eq!(code("textDocument/hover", Value::Null), Some(-32602));
    assert_eq!(code("workspace/executeCommand", json!({ "command": "glasstest.generate" })), Some(-32602));
    assert_eq!(
        code("workspace/executeCommand", json!({ "command": "x", "arguments": [file, "fee", "gaps"] })),
        Some(-32803)
    );

    assert!(editor.open(&uri(&project.root.join("deep.js")), &"(".repeat(2_000_000)).is_empty());
    assert_eq!(editor.open(&file, FEE).len(), 1);
    assert_says(editor.messages()[0], &["glasstest.toml", "line 1"]);
    assert_eq!(editor.exit(), Some(1));
}

#[test]
fn someone_who_types_at_it_is_told_what_it_is_for() {
    let line = format!("echo hello | '{}' lsp", env!("CARGO_BIN_EXE_glasstest"));
    assert_fails(Project::new(&[]).plain(&["sh", "-c", &line]), 2, &["is for an editor to start"]);
}
