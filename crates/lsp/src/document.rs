//! An open file, and what the editor is shown in it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::rc::Rc;

use glasstest_model::{Language, Role, Source, Span};
use glasstest_report::annotations::{Annotations, MUTATION};
use serde_json::{Value, json};

use crate::alignment::Alignment;
use crate::buffer::{Buffer, Position, Range, on_first_line};
use crate::client::{Client, Severity};
use crate::generation::Aim;
use crate::projects::{Recorded, Snapshot};
use crate::reading::{Function, Reading};

/// For one file. Editors slow down long before anyone could read more.
const MOST_DIAGNOSTICS: usize = 1000;

pub struct Document {
    /// Absolute, and free of symbolic links.
    pub file: PathBuf,
    pub language: &'static dyn Language,
    pub snapshot: Rc<Snapshot>,
    pub buffer: Buffer,
    pub version: i64,
    /// Whether the editor has the latest diagnostics.
    pub is_published: bool,
    recorded: Recorded,
    view: OnceCell<View>,
}

/// The results and the reading, at their places in the buffer.
#[derive(Default)]
struct View {
    reading: Reading,
    diagnostics: Vec<Diagnostic>,
    /// Those about the whole file.
    remarks: Vec<String>,
    /// By line.
    lenses: BTreeMap<u32, (Span, String)>,
    truth_tables: Vec<(Span, String)>,
}

struct Diagnostic {
    span: Span,
    rule: &'static str,
    is_warning: bool,
    /// None if no test can help.
    aim: Option<Aim>,
    message: String,
}

impl Document {
    pub fn new(
        file: PathBuf,
        language: &'static dyn Language,
        snapshot: Rc<Snapshot>,
        (buffer, version): (Buffer, i64),
        client: &mut Client,
    ) -> Self {
        let recorded = snapshot.recorded(&snapshot.relative(&file), client);
        Self { file, language, snapshot, buffer, version, is_published: false, recorded, view: OnceCell::new() }
    }

    pub fn edit(&mut self, buffer: Buffer, version: i64) {
        (self.buffer, self.version, self.view, self.is_published) = (buffer, version, OnceCell::new(), false);
    }

    pub fn refresh(&mut self, snapshot: Rc<Snapshot>, client: &mut Client) {
        self.recorded = snapshot.recorded(&snapshot.relative(&self.file), client);
        (self.snapshot, self.view, self.is_published) = (snapshot, OnceCell::new(), false);
    }

    pub fn is_saved(&self) -> bool {
        let text = std::fs::read(&self.file).ok().and_then(|bytes| self.language.decode(bytes).ok());
        text.is_some_and(|text| Alignment::new(&text, &self.buffer).is_same)
    }

    pub fn diagnostics(&self) -> Vec<Value> {
        let diagnostic = |range: Range, severity: Severity, code: &str, message: &str| json!({ "range": range, "severity": severity as u8, "code": code, "source": "glasstest", "message": message });
        let view = self.view();
        let remarks = view.remarks.iter().map(|it| diagnostic(Range::default(), Severity::Information, "results", it));
        let placed = view.diagnostics.iter().map(|it| {
            let severity = if it.is_warning { Severity::Warning } else { Severity::Information };
            diagnostic(self.buffer.range(it.span), severity, it.rule, &it.message)
        });
        remarks.chain(placed).collect()
    }

    /// A lens shows the title of its command. With no name, that can't be run.
    pub fn lenses(&self) -> Vec<Value> {
        let lens = |(head, title): &(Span, String)| json!({ "range": self.buffer.range(Span::at(head.start)), "command": { "title": title, "command": "" } });
        self.view().lenses.values().map(lens).collect()
    }

    /// The truth table of the innermost decision at a position.
    pub fn hover(&self, position: Position) -> Option<Value> {
        let offset = self.buffer.offset(position);
        let (span, table) =
            self.view().truth_tables.iter().filter(|it| it.0.contains(offset)).min_by_key(|it| it.0.len())?;
        Some(json!({ "range": self.buffer.range(*span), "contents": { "kind": "markdown", "value": table } }))
    }

    /// The functions with a gap, or a survivor, on these lines, for which tests can be generated.
    pub fn functions_lacking_tests(&self, range: Range, aim: Aim) -> Vec<&Function> {
        let (view, lines) = (self.view(), range.start.line..=range.end.line);
        let marks = view.diagnostics.iter().filter(|it| it.aim == Some(aim));
        let here = marks.filter(|it| lines.contains(&(self.buffer.lines.line(it.span.start) - 1)));
        let mut functions: Vec<_> = here.filter_map(|it| view.reading.testable_at(it.span.start)).collect();
        functions.sort_by_key(|it| it.span);
        functions.dedup_by_key(|it| it.span);
        functions
    }

    pub fn function_with_target(&self, target: &str) -> Option<&Function> {
        self.view().reading.functions.iter().find(|it| it.target.as_deref() == Some(target))
    }

    fn view(&self) -> &View {
        self.view.get_or_init(|| {
            let mut view = View::of(self.read(), &self.buffer);
            for (annotations, command) in [(&self.recorded.coverage, "cover"), (&self.recorded.mutation, "mutate")] {
                annotations.iter().for_each(|it| view.add(it, command, &self.buffer));
            }
            view.shorten();
            view
        })
    }

    fn read(&self) -> Reading {
        let (project, path) = (&self.snapshot.project, self.snapshot.relative(&self.file));
        let is_measured = self.recorded.coverage.is_some() || self.recorded.mutation.is_some();
        // As `check` does, it leaves tests alone.
        if !is_measured && self.language.role(&path) != Some(Role::Source) {
            return Reading::default();
        }
        // C's headers are looked for from there.
        std::env::set_current_dir(&project.root).ok();
        let source = Source { path, text: self.buffer.text.clone() };
        // Half-typed code is where a parser is likeliest to have a fault, and the next key usually mends it.
        let read = catch_unwind(AssertUnwindSafe(|| Reading::of(&source, self.language, project)));
        read.ok().and_then(Result::ok).unwrap_or_default()
    }
}

/// Lambdas and top-level code have made-up names in angle brackets.
fn has_a_lens(name: &str) -> bool {
    !name.starts_with('<')
}

impl View {
    fn of(mut reading: Reading, buffer: &Buffer) -> Self {
        let diagnostics = reading.anomalies.drain(..).map(|it| Diagnostic {
            span: on_first_line(it.span, &buffer.text, &buffer.lines),
            rule: it.rule.name(),
            is_warning: !it.is_lesser,
            aim: None,
            message: it.message,
        });
        let diagnostics = diagnostics.collect();
        let lenses = reading
            .functions
            .iter()
            .filter(|it| has_a_lens(&it.name))
            .map(|it| (buffer.lines.line(it.head.start), (it.head, format!("complexity {}", it.complexity))));
        Self { diagnostics, lenses: lenses.collect(), reading, ..Self::default() }
    }

    /// `command` is the one that made the annotations.
    fn add(&mut self, annotations: &Annotations, command: &str, buffer: &Buffer) {
        let alignment = Alignment::new(&annotations.text, buffer);
        let carry_start = |span| alignment.carry(on_first_line(span, &annotations.text, &alignment.earlier));
        if !alignment.is_same {
            self.remarks.push(format!(
                "this file has changed since `glasstest {command}` ran, and edited lines show none of its results; run it again"
            ));
        }
        self.diagnostics.extend(annotations.marks.iter().filter_map(|it| {
            let (rule, is_warning, message) = (it.rule, it.is_warning, it.message.clone());
            let aim = Some(if rule == MUTATION { Aim::Survivors } else { Aim::Gaps });
            Some(Diagnostic { span: carry_start(it.span)?, rule, is_warning, aim, message })
        }));
        let tables = annotations.truth_tables.iter();
        self.truth_tables.extend(tables.filter_map(|(span, table)| Some((alignment.carry(*span)?, table.clone()))));
        let ends: BTreeMap<u32, u32> = self.reading.functions.iter().map(|it| (it.head.start, it.span.end)).collect();
        for function in annotations.functions.iter().filter(|it| has_a_lens(&it.name)) {
            let Some(head) = carry_start(function.head) else { continue };
            let line = buffer.lines.line(head.start);
            // Lines that were added at its end leave all of its earlier ones as they were.
            let end_now = ends.get(&head.start).map(|&it| buffer.lines.line(it));
            let is_whole = |span: Span| alignment.is_same || end_now.is_none_or(|it| it == buffer.lines.line(span.end));
            if alignment.carry(function.span).is_some_and(is_whole) {
                self.lenses.insert(line, (head, function.summary.clone()));
            } else if let Some(lens) = self.lenses.get_mut(&line).filter(|it| it.0.start == head.start) {
                lens.1 += " · edited since the run";
            }
        }
    }

    /// Keeps warnings before notes, and leaves all in source order.
    fn shorten(&mut self) {
        if self.diagnostics.len() > MOST_DIAGNOSTICS {
            self.diagnostics.sort_by_key(|it| !it.is_warning);
            let left_out = self.diagnostics.drain(MOST_DIAGNOSTICS..).count();
            self.remarks.push(format!("{left_out} more are not shown; `glasstest report` and `check` list them all"));
        }
        self.diagnostics.sort_by_key(|it| it.span.start);
    }
}
