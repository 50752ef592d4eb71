//! SARIF 2.1.0. Each criterion is a rule, and each gap is a result; so are mutation, and each survivor.

use std::io::{Result, Write};
use std::path::Path;

use glasstest_model::{Lines, Source};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::annotations::{MUTATION, Mark};
use crate::{Report, audit};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let names = report.criteria.iter().map(|it| it.name()).chain(report.mutation.iter().map(|_| MUTATION));
    let rules = names.map(|name| (name, format!("A gap in {name} coverage")));
    head(rules, audit::notices(report).into_iter(), report.project, out)?;
    let mutated = report.mutation.iter().flat_map(|it| &it.files).map(Err);
    let files: Vec<_> = report.files.iter().map(Ok).chain(mutated).collect();
    super::write_each(&files, ",\n", out, |file, out| match file {
        Ok(file) => file
            .marks(report.criteria)
            .try_for_each(|mark| result(&file.stored.checklist.source, &file.result.lines, mark, out)),
        Err(file) => file.marks().try_for_each(|mark| result(&file.stored.source, &file.lines, mark, out)),
    })?;
    writeln!(out, "\n]}}]}}")
}

/// Writes a log up to the opening of its list of results. Each rule comes with its description.
pub fn head(
    rules: impl Iterator<Item = (&'static str, String)>,
    notices: impl Iterator<Item = String>,
    project: &Path,
    out: &mut dyn Write,
) -> Result<()> {
    let rules: Vec<_> = rules.map(|(name, text)| json!({ "id": name, "shortDescription": { "text": text } })).collect();
    let tool = json!({ "driver": { "name": "glasstest", "version": env!("CARGO_PKG_VERSION"), "rules": rules } });
    let root = format!("file://{}/", uri(&project.to_string_lossy()).trim_end_matches('/'));
    let notices: Vec<_> = notices.map(|it| json!({ "message": { "text": literal(&it) } })).collect();
    let invocations = json!([{ "executionSuccessful": true, "toolExecutionNotifications": notices }]);
    write!(
        out,
        r#"{{"version":"2.1.0","runs":[{{"tool":{tool},"invocations":{invocations},"columnKind":"utf16CodeUnits","#
    )?;
    writeln!(out, r#""originalUriBaseIds":{},"results":["#, json!({ "SRCROOT": { "uri": root } }))
}

/// Adds one to a file's results.
fn result(source: &Source, lines: &Lines, mark: Mark, out: &mut Vec<u8>) -> Result<()> {
    let (rule, level, uri) = (mark.rule, if mark.is_warning { "warning" } else { "note" }, uri(&source.path));
    let (message, id) = (json!(literal(&mark.message)), json!(mark.id));
    let [start, end] = [mark.span.start, mark.span.end].map(|offset| super::position(&source.text, lines, offset));
    if !out.is_empty() {
        out.extend(b",\n");
    }
    write!(
        out,
        r#"{{"ruleId":"{rule}","level":"{level}","message":{{"text":{message}}},"partialFingerprints":{{"gap/v1":{id}}},"#
    )?;
    write!(out, r#""locations":[{{"physicalLocation":{{"artifactLocation":{{"uri":"{uri}","uriBaseId":"SRCROOT"}},"#)?;
    write!(
        out,
        r#""region":{{"startLine":{},"startColumn":{},"endLine":{},"endColumn":{}}}}}}}]}}"#,
        start.0,
        start.1 + 1,
        end.0,
        end.1 + 1
    )
}

pub fn uri(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string()
}

/// In a message, braces mark placeholders and `[text](target)` is a link.
pub fn literal(message: &str) -> String {
    message.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
