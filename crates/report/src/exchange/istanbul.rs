//! Istanbul's `coverage-final.json`.

use std::io::{Result, Write};

use glasstest_criteria::FileResult;
use glasstest_model::Span;
use glasstest_model::graph::Form;
use serde::{Serialize, Serializer};

use super::lines::outcomes;
use crate::Report;

/// A list that is written as an object keyed by position.
struct Numbered<T>(Vec<T>);

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Serialize> Serialize for Numbered<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().enumerate())
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct File {
    path: String,
    statement_map: Numbered<Range>,
    fn_map: Numbered<Function>,
    branch_map: Numbered<Branch>,
    s: Numbered<u8>,
    f: Numbered<u8>,
    b: Numbered<Vec<u8>>,
}

#[derive(Serialize)]
struct Function {
    name: String,
    decl: Range,
    loc: Range,
    line: u32,
}

#[derive(Serialize)]
struct Branch {
    r#type: &'static str,
    loc: Range,
    locations: Vec<Range>,
    line: u32,
}

#[derive(Serialize)]
struct Range {
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: u32,
    column: usize,
}

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    write!(out, "{{")?;
    super::write_each(&report.files_with_code(), ",\n", out, |file, out| {
        let file = describe(&file.result, report.project.join(file.path()).to_string_lossy().into_owned());
        serde_json::to_writer(&mut *out, &file.path)?;
        out.push(b':');
        Ok(serde_json::to_writer(out, &file)?)
    })?;
    writeln!(out, "}}")
}

fn describe(result: &FileResult, path: String) -> File {
    let range = |span: Span| {
        let [start, end] = [span.start, span.end]
            .map(|it| super::position(&result.checklist.source.text, &result.lines, it))
            .map(|(line, column)| Position { line, column });
        Range { start, end }
    };
    let mut file = File { path, ..File::default() };
    for function in result.functions() {
        if result.shows(function.head) {
            let (name, line) = (function.qualified_name(), function.line());
            file.fn_map.0.push(Function { name, decl: range(function.head), loc: range(function.span), line });
            file.f.0.push(function.holds(function.entered).into());
        }
        for statement in function.statements.iter().filter(|it| result.shows(it.span)) {
            file.statement_map.0.push(range(statement.span));
            file.s.0.push(function.holds(statement.began).into());
        }
        for decision in &function.decisions {
            let (mut locations, mut taken): (Vec<_>, Vec<_>) =
                outcomes(&function, decision).map(|it| (range(it.0), u8::from(it.1))).unzip();
            let r#type = match decision.form {
                _ if taken.is_empty() => continue,
                Form::Switch { .. } => "switch",
                _ => "cond-expr",
            };
            // Istanbul lists true before false.
            if matches!(decision.form, Form::Test | Form::LoopTest) {
                locations.reverse();
                taken.reverse();
            }
            file.branch_map.0.push(Branch {
                r#type,
                loc: range(decision.span),
                locations,
                line: result.line(decision.span),
            });
            file.b.0.push(taken);
        }
    }
    file
}
