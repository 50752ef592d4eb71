//! The loop that answers the editor, and notices when a run has saved its results.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use glasstest_model::Span;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::buffer::{Buffer, Position, Range};
use crate::client::{Client, Severity, path_of, uri_of};
use crate::document::Document;
use crate::generation::{self, Aim, Generation, Tests};
use crate::projects::Projects;

/// How often stores are looked at, and how long typing must pause before diagnostics follow it. Asking the editor to watch
/// would not do: many leave out what git ignores, or can't watch at all.
const TICK: Duration = Duration::from_millis(250);
/// Reading a store that keeps changing, as it does under `mutate`, takes no more than one part in this many of the time.
const REST_FACTOR: u32 = 10;

pub struct Server {
    client: Client,
    projects: Projects,
    /// By URI, as the editor spells it.
    documents: BTreeMap<String, Document>,
    /// With the request that awaits it, and its document's URI.
    generation: Option<(RequestId, String, Generation)>,
    next_tick: Instant,
    next_refresh: Instant,
    is_shut_down: bool,
}

/// What the messages about a document have between them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About {
    text_document: TextDocument,
    #[serde(default)]
    content_changes: Vec<Change>,
    #[serde(default)]
    position: Position,
    #[serde(default)]
    range: Range,
    #[serde(default)]
    context: Value,
}

#[derive(Deserialize)]
struct TextDocument {
    uri: String,
    version: Option<i64>,
    #[serde(default)]
    text: String,
}

#[derive(Deserialize)]
struct Change {
    text: String,
}

#[derive(Deserialize)]
struct Execution {
    command: String,
    arguments: (String, String, Aim),
}

impl Server {
    pub fn new(client: Client, projects: Projects) -> Self {
        let (documents, now) = (BTreeMap::new(), Instant::now());
        Self { client, projects, documents, generation: None, next_tick: now, next_refresh: now, is_shut_down: false }
    }

    /// Gives whether the editor asked for a shutdown before it left.
    pub fn run(mut self) -> bool {
        while let Ok(message) = self.client.receive(self.next_tick) {
            match message {
                Some(Message::Notification(it)) if it.method == "exit" => break,
                Some(Message::Notification(it)) => self.note(it),
                Some(Message::Request(it)) => self.answer(it),
                Some(Message::Response(_)) | None => {}
            }
            if Instant::now() >= self.next_tick {
                self.finish_generation();
                self.refresh();
                self.publish();
                self.next_tick = Instant::now() + TICK;
            }
        }
        self.is_shut_down
    }

    fn note(&mut self, Notification { method, params }: Notification) {
        let Ok(About { text_document, mut content_changes, .. }) = serde_json::from_value(params) else { return };
        let (uri, version) = (text_document.uri, text_document.version.unwrap_or_default());
        let encoding = self.client.encoding;
        match method.as_str() {
            _ if self.is_shut_down => {}
            "textDocument/didOpen" => self.open(uri, Buffer::new(text_document.text, encoding), version),
            "textDocument/didChange" => {
                if let Some((document, change)) = self.documents.get_mut(&uri).zip(content_changes.pop()) {
                    document.edit(Buffer::new(change.text, encoding), version);
                    self.next_tick = Instant::now() + TICK;
                }
            }
            "textDocument/didClose" if self.documents.remove(&uri).is_some() => {
                self.client.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }));
            }
            _ => {}
        }
    }

    /// Anything but a source file is passed over.
    fn open(&mut self, uri: String, buffer: Buffer, version: i64) {
        let Some(file) = path_of(&uri).map(|it| without_links(&it)) else { return };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let Some(&language) = self.projects.languages.iter().find(|it| it.role(&name).is_some()) else { return };
        let snapshot = self.projects.snapshot(self.projects.stamp(&file), &mut self.client);
        self.documents.insert(uri, Document::new(file, language, snapshot, (buffer, version), &mut self.client));
        self.publish();
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let invalid = |error: serde_json::Error| (ErrorCode::InvalidParams, format!("{method}: {error}"));
        let with_document = |answer: &dyn Fn(&Document, About) -> Value| {
            let about = About::deserialize(&params).map_err(invalid)?;
            Ok(self.documents.get(&about.text_document.uri).map_or(Value::Null, |document| answer(document, about)))
        };
        let result = match method.as_str() {
            _ if self.is_shut_down => Err((ErrorCode::InvalidRequest, "the server has been shut down".into())),
            "textDocument/hover" => with_document(&|document, about| document.hover(about.position).into()),
            "textDocument/codeLens" => with_document(&|document, _| document.lenses().into()),
            "textDocument/codeAction" => with_document(&|document, about| self.actions(document, about).into()),
            "workspace/executeCommand" => match Execution::deserialize(&params).map(|it| self.execute(&id, it)) {
                Ok(Ok(())) => return,
                Ok(Err(error)) => Err((ErrorCode::RequestFailed, format!("{error:#}"))),
                Err(error) => Err(invalid(error)),
            },
            "shutdown" => {
                if let Some((id, ..)) = self.generation.take() {
                    self.respond(id, Err((ErrorCode::RequestCanceled, "the server was shut down".into())));
                }
                self.documents.clear();
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            _ => Err((ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        };
        self.respond(id, result);
    }

    fn respond(&self, id: RequestId, result: Result<Value, (ErrorCode, String)>) {
        self.client.send(match result {
            Ok(value) => Response::new_ok(id, value),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn actions(&self, document: &Document, about: About) -> Vec<Value> {
        // An editor that runs some kinds of action on every save must not be given this one.
        if about.context["only"].as_array().is_some_and(|kinds| kinds.iter().all(|it| it != "quickfix" && it != "")) {
            return Vec::new();
        }
        let as_literal = self.client.can("/textDocument/codeAction/codeActionLiteralSupport");
        let uri = &about.text_document.uri;
        let for_aim = |aim| {
            let functions = document.functions_lacking_tests(about.range, aim).into_iter();
            functions.map(move |it| generation::action(uri, it, aim, as_literal))
        };
        [Aim::Gaps, Aim::Survivors].into_iter().flat_map(for_aim).collect()
    }

    /// The request is answered when the tests are written.
    fn execute(
        &mut self,
        id: &RequestId,
        Execution { command, arguments: (uri, target, aim) }: Execution,
    ) -> Result<()> {
        ensure!(command == generation::COMMAND, "there is no command {command}");
        ensure!(self.generation.is_none(), "other tests are still being generated; try again when they are done");
        let document = self.documents.get(&uri).with_context(|| format!("{uri} is not open"))?;
        self.generation = Some((id.clone(), uri, Generation::start(document, &target, aim, &self.projects.store)?));
        Ok(())
    }

    fn finish_generation(&mut self) {
        let Some(outcome) = self.generation.as_mut().and_then(|it| it.2.outcome()) else { return };
        let Some((id, uri, _)) = self.generation.take() else { return };
        let result = outcome.and_then(|(tests, said)| {
            let news = self.deliver(tests, &uri)?;
            self.client.say(Severity::Information, &(news + &said));
            Ok(Value::Null)
        });
        self.respond(id, result.map_err(|error| (ErrorCode::RequestFailed, format!("{error:#}"))));
    }

    /// Gives a line that says where the tests are, if there are any.
    fn deliver(&mut self, tests: Tests, uri: &str) -> Result<String> {
        match tests {
            Tests::None => Ok(String::new()),
            Tests::InFile(file) => {
                if self.client.can("/window/showDocument/support") {
                    self.client.request("window/showDocument", json!({ "uri": uri_of(&file), "takeFocus": true }));
                }
                Ok(format!("wrote {}\n", file.display()))
            }
            Tests::ToAppend(tests) => {
                let document = self.documents.get(uri).filter(|_| self.client.can("/workspace/applyEdit"));
                let Document { buffer, file, .. } = document.context(
                    "the tests belong in the source, which is closed or can't be edited; use `glasstest generate`",
                )?;
                let gap = if buffer.text.ends_with('\n') { "\n" } else { "\n\n" };
                let line_end = if buffer.lines.span(1).text(&buffer.text).ends_with("\r\n") { "\r\n" } else { "\n" };
                let text = format!("{gap}{tests}").replace('\n', line_end);
                let edit = json!({ "range": buffer.range(Span::at(buffer.text.len() as u32)), "newText": text });
                let news = format!("added tests to the end of {}\n", file.display());
                let edit = json!({ "label": "Generate tests", "edit": { "changes": { uri: [edit] } } });
                self.client.request("workspace/applyEdit", edit);
                Ok(news)
            }
        }
    }

    fn refresh(&mut self) {
        let (started, mut has_news) = (Instant::now(), false);
        if started < self.next_refresh {
            return;
        }
        for document in self.documents.values_mut() {
            let stamp = self.projects.stamp(&document.file);
            if stamp != document.snapshot.stamp {
                document.refresh(self.projects.snapshot(stamp, &mut self.client), &mut self.client);
                has_news = true;
            }
        }
        if has_news {
            self.publish();
            if self.client.can("/workspace/codeLens/refreshSupport") {
                self.client.request("workspace/codeLens/refresh", Value::Null);
            }
            self.next_refresh = started + started.elapsed() * REST_FACTOR;
        }
    }

    fn publish(&mut self) {
        for (uri, document) in self.documents.iter_mut().filter(|it| !it.1.is_published) {
            let news = json!({ "uri": uri, "version": document.version, "diagnostics": document.diagnostics() });
            self.client.notify("textDocument/publishDiagnostics", news);
            document.is_published = true;
        }
    }
}

/// The file need not have been saved yet.
fn without_links(file: &Path) -> PathBuf {
    let in_real_folder = || Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?));
    file.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| file.into())
}
