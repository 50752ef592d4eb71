//! The editor: what it can do, and how to talk to it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use lsp_server::{Connection, Message, Notification, ProtocolError, Request, Response};
use serde_json::{Value, json};

use crate::buffer::Encoding;
use crate::generation;

/// The editor is to send the whole text with each change.
const FULL_TEXT: u8 = 1;

/// Of a message or a diagnostic, as the protocol numbers them.
#[derive(Clone, Copy)]
pub enum Severity {
    Error = 1,
    Warning = 2,
    Information = 3,
}

pub struct Client {
    connection: Connection,
    capabilities: Value,
    pub encoding: Encoding,
    /// Those that it had open at the start, free of symbolic links.
    pub folders: Vec<PathBuf>,
    requests_sent: i32,
    said: HashSet<String>,
}

/// The editor has closed the connection.
pub struct Gone;

impl Client {
    pub fn greet(connection: Connection) -> Result<Self, ProtocolError> {
        let (id, mut parameters) = connection.initialize_start()?;
        let capabilities = parameters.get_mut("capabilities").map(Value::take).unwrap_or_default();
        let offered = capabilities["general"]["positionEncodings"].as_array().into_iter().flatten();
        let encoding = offered.filter_map(|it| serde_json::from_value(it.clone()).ok()).next().unwrap_or_default();
        let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|it| &it["uri"]);
        let folders =
            folders.chain([&parameters["rootUri"]]).filter_map(|it| path_of(it.as_str()?)?.canonicalize().ok());
        let folders = folders.collect();
        let own = json!({
            "positionEncoding": encoding,
            "textDocumentSync": { "openClose": true, "change": FULL_TEXT },
            "hoverProvider": true,
            "codeLensProvider": { "resolveProvider": false },
            "codeActionProvider": true,
            "executeCommandProvider": { "commands": [generation::COMMAND] },
        });
        let about = json!({ "name": "glasstest", "version": env!("CARGO_PKG_VERSION") });
        let client = Self { connection, capabilities, encoding, folders, requests_sent: 0, said: HashSet::new() };
        client.send(Response::new_ok(id, json!({ "capabilities": own, "serverInfo": about })));
        Ok(client)
    }

    /// Takes a JSON pointer into its capabilities.
    pub fn can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability).is_some_and(|it| !it.is_null() && it != false)
    }

    /// None at the deadline.
    pub fn receive(&self, deadline: Instant) -> Result<Option<Message>, Gone> {
        match self.connection.receiver.recv_deadline(deadline) {
            Err(error) if error.is_disconnected() => Err(Gone),
            received => Ok(received.ok()),
        }
    }

    /// If the editor has gone, [`Self::receive`] says so.
    pub fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    /// Nothing waits for the answer.
    pub fn request(&mut self, method: &str, params: Value) {
        self.requests_sent += 1;
        self.send(Request { id: self.requests_sent.into(), method: method.into(), params });
    }

    pub fn say(&self, severity: Severity, message: &str) {
        self.notify(
            "window/showMessage",
            json!({ "type": severity as u8, "message": format!("glasstest: {message}") }),
        );
    }

    pub fn say_once(&mut self, severity: Severity, message: &str) {
        if self.said.insert(message.into()) {
            self.say(severity, message);
        }
    }
}

/// None for anything but a file on this machine.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = ["//localhost", "//"].iter().find_map(|host| rest.strip_prefix(host)).unwrap_or(rest);
    path.starts_with('/').then(|| OsString::from_vec(percent_encoding::percent_decode_str(path).collect()).into())
}

pub fn uri_of(path: &Path) -> String {
    format!("file://{}", glasstest_report::uri_path(&path.to_string_lossy()))
}
