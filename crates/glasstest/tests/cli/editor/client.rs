//! An editor's side of the protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;

/// Only a broken server takes this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    server: Child,
    incoming: Receiver<Value>,
    /// Every notification and request from the server so far.
    pub heard: Vec<Value>,
    pub capabilities: Value,
    sent: u32,
}

/// With every byte escaped but the slashes, which is as valid as any other spelling.
pub fn uri(file: &Path) -> String {
    let spell = |&byte: &u8| if byte == b'/' { "/".into() } else { format!("%{byte:02x}") };
    format!("file://{}", file.as_os_str().as_encoded_bytes().iter().map(spell).collect::<String>())
}

fn read_message(from: &mut impl BufRead) -> Option<Value> {
    let headers: Vec<String> = from.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let length: u64 = headers.iter().find_map(|it| it.strip_prefix("Content-Length: "))?.parse().ok()?;
    serde_json::from_reader(from.take(length)).ok()
}

impl Editor {
    pub fn start(project: &Project, capabilities: Value) -> Self {
        let mut command = project.command(env!("CARGO_BIN_EXE_glasstest"));
        // Not every editor starts it in the project.
        command.current_dir(project.root.parent().unwrap());
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        let mut editor = Self { server, incoming, heard: Vec::new(), capabilities: Value::Null, sent: 0 };
        let greeting = editor.ask("initialize", json!({ "rootUri": uri(&project.root), "capabilities": capabilities }));
        editor.capabilities = greeting["capabilities"].clone();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    #[track_caller]
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else { panic!("silence after {:#?}", self.heard) };
            self.heard.extend(message.get("method").map(|_| message.clone()));
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        let id = self.sent;
        self.send(json!({ "id": id, "method": method, "params": params }));
        self.wait_for(|it| it["id"] == id && it["method"].is_null())
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let response = self.request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{response}")).clone()
    }

    /// The next that are published for a document and are wanted.
    pub fn diagnostics_when(&mut self, uri: &str, is_wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let message = self.wait_for(|it| {
            it["method"] == "textDocument/publishDiagnostics" && it["params"]["uri"] == uri && is_wanted(&it["params"])
        });
        message["params"]["diagnostics"].as_array().unwrap().clone()
    }

    pub fn open(&mut self, uri: &str, text: &str) -> Vec<Value> {
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "version": 0, "text": text } }));
        self.diagnostics_when(uri, |_| true)
    }

    pub fn change(&mut self, uri: &str, text: &str) -> Vec<Value> {
        self.sent += 1;
        let version = self.sent;
        let change =
            json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", change);
        self.diagnostics_when(uri, |it| it["version"] == version)
    }

    /// Each as "LINE: TITLE", with lines counted from 0.
    pub fn lenses(&mut self, uri: &str) -> Vec<String> {
        let lenses = self.ask("textDocument/codeLens", json!({ "textDocument": { "uri": uri } }));
        let spell =
            |it: &Value| format!("{}: {}", it["range"]["start"]["line"], it["command"]["title"].as_str().unwrap());
        lenses.as_array().unwrap().iter().map(spell).collect()
    }

    pub fn hover(&mut self, uri: &str, line: u32, character: u32) -> Option<String> {
        let place = json!({ "textDocument": { "uri": uri }, "position": { "line": line, "character": character } });
        self.ask("textDocument/hover", place)["contents"]["value"].as_str().map(String::from)
    }

    pub fn actions(&mut self, uri: &str, line: u64) -> Vec<Value> {
        let start = json!({ "line": line, "character": 0 });
        let place = json!({ "textDocument": { "uri": uri }, "range": { "start": start, "end": start }, "context": {} });
        self.ask("textDocument/codeAction", place).as_array().unwrap().clone()
    }

    /// The parameters of each message with this method so far.
    pub fn told(&self, method: &str) -> Vec<&Value> {
        self.heard.iter().filter(|it| it["method"] == method).map(|it| &it["params"]).collect()
    }

    pub fn messages(&self) -> Vec<&str> {
        self.told("window/showMessage").iter().map(|it| it["message"].as_str().unwrap()).collect()
    }

    /// Gives the server's exit status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

/// The server ends when its input does.
impl Drop for Editor {
    fn drop(&mut self) {
        self.server.wait().ok();
    }
}
