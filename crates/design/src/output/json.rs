//! The design as JSON. Numbers go out digit for digit, which a `serde_json::Value` can't promise.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use crate::Design;
use crate::datum::Datum;
use crate::suite::{Measure, Test};

pub fn object<'d>(fields: impl Iterator<Item = (&'d String, &'d Datum)>) -> String {
    let fields: Vec<String> = fields.map(|(name, datum)| format!("{}:{}", json!(name), datum.json())).collect();
    format!("{{{}}}", fields.join(","))
}

pub fn write(design: &Design, is_measured: bool, out: &mut dyn Write) -> Result<()> {
    let suite = &design.suite;
    let test = |test: &Test| {
        let arguments = test.arguments.iter().map(Datum::json).collect::<Vec<_>>().join(",");
        let expected = object(suite.results.iter().zip(&test.expected));
        let (invalid, covers) = (json!(test.invalid.map(|it| &suite.parameters[it])), json!(test.covers));
        format!(r#"{{"args":[{arguments}],"expected":{expected},"invalid":{invalid},"covers":{covers}}}"#)
    };
    let measure =
        |it: &Measure| (it.kind.to_string(), json!({"total": it.total, "missing": is_measured.then_some(&it.missing)}));
    let findings = design
        .findings
        .iter()
        .chain(&design.failure)
        .map(|it| json!({"kind": it.kind, "place": it.place, "message": it.message}));
    writeln!(
        out,
        r#"{{"version":1,"parameters":{},"tests":[{}],"requirements":{},"findings":{}}}"#,
        json!(suite.parameters),
        suite.tests.iter().map(test).collect::<Vec<_>>().join(","),
        serde_json::Value::Object(design.measures.iter().map(measure).collect()),
        serde_json::Value::Array(findings.collect()),
    )?;
    Ok(())
}
