//! The public mutation-testing-report-schema. A test's id is its position among the run's tests.

use std::io::{Result, Write};
use std::path::Path;

use glasstest_mutants::Verdict;
use serde_json::{Value, json};

use super::{Entry, FileMutants, MutationReport};
use crate::exchange::{position, write_each};

pub fn write(report: &MutationReport, project: &Path, out: &mut dyn Write) -> Result<()> {
    let names = &report.results.tests;
    let tests: Vec<_> =
        names.iter().enumerate().map(|(id, name)| json!({ "id": id.to_string(), "name": name })).collect();
    let framework = json!({ "name": "glasstest", "version": env!("CARGO_PKG_VERSION") });
    let (root, test_files) = (json!(project.to_string_lossy()), json!({ "": { "tests": tests } }));
    write!(out, r#"{{"schemaVersion":"2","thresholds":{{"high":80,"low":60}},"framework":{framework},"#)?;
    write!(out, r#""projectRoot":{root},"testFiles":{test_files},"files":{{"#)?;
    write_each(&report.files, ",\n", out, |file, out| {
        let mutants: Vec<_> = file.mutants.iter().map(|it| mutant(file, it, names)).collect();
        let result = json!({ "language": file.stored.language, "source": file.stored.source.text, "mutants": mutants });
        if file.mutants.is_empty() { Ok(()) } else { write!(out, "{}:{result}", json!(file.path())) }
    })?;
    writeln!(out, "}}}}")
}

fn mutant(file: &FileMutants, entry: &Entry, tests: &[String]) -> Value {
    let status = match entry.verdict() {
        _ if entry.justification.is_some() || entry.is_equivalent => "Ignored",
        None => "Pending",
        Some(Verdict::Killed) => "Killed",
        Some(Verdict::Unviable) => "CompileError",
        Some(Verdict::Runaway) => "Timeout",
        Some(Verdict::Unreached) => "NoCoverage",
        Some(Verdict::Unnoticed | Verdict::NeverDiffered) => "Survived",
    };
    let [start, end] = [entry.mutant.span.start, entry.mutant.span.end].map(|offset| {
        let (line, column) = position(&file.stored.source.text, &file.lines, offset);
        json!({ "line": line, "column": column + 1 })
    });
    let named = entry.judgement.iter().flat_map(|it| &it.tests);
    let named: Vec<_> = named.filter_map(|name| Some(tests.binary_search(name).ok()?.to_string())).collect();
    json!({
        "id": entry.mutant.id,
        "mutatorName": entry.mutant.operator,
        "replacement": entry.mutant.replacement,
        "location": { "start": start, "end": end },
        "status": status,
        "statusReason": entry.justification.map_or_else(|| entry.reason(), String::from),
        if status == "Killed" { "killedBy" } else { "coveredBy" }: named,
    })
}
