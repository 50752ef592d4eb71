//! SARIF 2.1.0. Each criterion is a rule, and each gap is a result.

use std::io::{Result, Write};

use glasstest_criteria::Gap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::{FileReport, Report, audit};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
/// Gaps worth at least this, which is a missed branch, are warnings. Lesser ones are notes.
const WORTH_A_WARNING: u32 = 9;

pub fn write(report: &Report, out: &mut dyn Write) -> Result<()> {
    let rule = |name: &str| json!({ "id": name, "shortDescription": { "text": format!("A gap in {name} coverage") } });
    let rules: Vec<_> = report.criteria.iter().map(|it| rule(it.name())).collect();
    let tool = json!({ "driver": { "name": "glasstest", "version": env!("CARGO_PKG_VERSION"), "rules": rules } });
    let root = format!("file://{}/", uri(&report.project.to_string_lossy()).trim_end_matches('/'));
    let notices: Vec<_> =
        audit::notices(report).iter().map(|it| json!({ "message": { "text": literal(it) } })).collect();
    let invocations = json!([{ "executionSuccessful": true, "toolExecutionNotifications": notices }]);
    write!(
        out,
        r#"{{"version":"2.1.0","runs":[{{"tool":{tool},"invocations":{invocations},"columnKind":"utf16CodeUnits","#
    )?;
    writeln!(out, r#""originalUriBaseIds":{},"results":["#, json!({ "SRCROOT": { "uri": root } }))?;
    super::write_each(&report.files, ",\n", out, |file, out| {
        let uri = uri(file.path());
        for (index, gap) in file.result.gaps(report.criteria).iter().enumerate() {
            out.extend(if index == 0 { &b""[..] } else { b",\n" });
            result(file, &uri, gap, out)?;
        }
        Ok(())
    })?;
    writeln!(out, "\n]}}]}}")
}

fn result(file: &FileReport, uri: &str, gap: &Gap, out: &mut Vec<u8>) -> Result<()> {
    let (rule, level) = (gap.criterion.name(), if gap.worth >= WORTH_A_WARNING { "warning" } else { "note" });
    let (message, id) = (json!(literal(&gap.message)), json!(gap.id));
    let [start, end] = [gap.span.start, gap.span.end].map(|offset| super::position(&file.result, offset));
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

fn uri(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_PATHS).to_string()
}

/// In a message, braces mark placeholders and `[text](target)` is a link.
fn literal(message: &str) -> String {
    message.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}
