//! The JSON report. Scripts rely on its field names.

use std::collections::BTreeMap;
use std::io::Write;

use glasstest_criteria::{Coverage, FunctionResult};
use glasstest_model::{SkipKind, TestOutcome};
use glasstest_store::Run;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::attribution::Attribution;
use crate::audit::{Excluded, Justification};
use crate::baseline::Loss;
use crate::by_test::{self, Row};
use crate::{FileReport, Report};

#[derive(Serialize)]
struct Document<'r> {
    version: u32,
    coverage: Figures,
    files: Vec<File<'r>>,
    skipped: Vec<Skipped<'r>>,
    excluded: Vec<Excluded<'r>>,
    justifications: &'r [Justification<'r>],
    gates: Vec<Gate<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost: Option<&'r [Loss]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcdc_variant: Option<&'r str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutation: Option<crate::mutation::data::Document<'r>>,
    runs: &'r [Run],
    tests: Vec<Test<'r>>,
}

struct Figures(Coverage);

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.0.iter().map(|(criterion, tally)| (criterion.name(), tally)))
    }
}

#[derive(Serialize)]
struct File<'r> {
    path: &'r str,
    language: &'r str,
    changed: bool,
    coverage: Figures,
    functions: Vec<Function<'r>>,
    gaps: Vec<Gap>,
}

#[derive(Serialize)]
struct Function<'r> {
    name: &'r str,
    scope: &'r str,
    line: u32,
    complexity: u32,
    missed_complexity: u32,
    coverage: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    requirements: Option<Vec<Row<'r>>>,
}

#[derive(Serialize)]
struct Gap {
    id: String,
    line: u32,
    criterion: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Skipped<'r> {
    path: &'r str,
    line: u32,
    kind: SkipKind,
    reason: &'r str,
}

#[derive(Serialize)]
struct Gate<'r> {
    path: &'r str,
    criterion: &'static str,
    percent: f64,
    passed: bool,
    shortfall: u32,
}

#[derive(Serialize)]
struct Test<'r> {
    name: &'r str,
    outcome: TestOutcome,
}

pub fn write(report: &Report, by_test: bool, out: &mut dyn Write) -> std::io::Result<()> {
    let attribution = by_test.then(|| Attribution::of(report.results));
    let skipped = report.files.iter().flat_map(|file| {
        file.skipped().map(|it| Skipped { path: file.path(), line: it.line, kind: it.kind, reason: &it.reason })
    });
    let gates = report.gates.iter().map(|it| Gate {
        path: &it.gate.path,
        criterion: it.gate.name(),
        percent: it.gate.percent,
        passed: it.passed(),
        shortfall: it.shortfall(),
    });
    let document = Document {
        version: 1,
        coverage: Figures(report.coverage.clone()),
        files: report.files.par_iter().map(|it| file(report, it, attribution.as_ref())).collect(),
        skipped: skipped.collect(),
        excluded: report.excluded(),
        justifications: &report.justifications,
        gates: gates.collect(),
        lost: report.losses.as_ref().map(|it| it.0.as_slice()),
        since: report.since,
        mcdc_variant: report.mcdc_variant(),
        mutation: report.mutation.as_ref().map(crate::mutation::data::of),
        runs: &report.results.runs,
        tests: report.results.tests.iter().map(|it| Test { name: &it.name, outcome: it.outcome }).collect(),
    };
    serde_json::to_writer(crate::exchange::buffered(out), &document)?;
    writeln!(out)
}

fn file<'r>(report: &'r Report, file: &'r FileReport, attribution: Option<&Attribution>) -> File<'r> {
    let mut rows: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
    for row in attribution.map(|_| by_test::rows(report, file, attribution)).unwrap_or_default() {
        rows.entry(row.function).or_default().push(row);
    }
    let function = |function: FunctionResult<'r>| Function {
        name: &function.checks.name,
        scope: &function.checks.scope,
        line: function.line(),
        complexity: function.complexity,
        missed_complexity: function.missed_complexity(),
        coverage: Figures(function.coverage(report.criteria)),
        requirements: attribution.map(|_| rows.remove(&function.index).unwrap_or_default()),
    };
    let gaps = file.result.gaps(report.criteria).into_iter();
    File {
        path: file.path(),
        language: &file.stored.checklist.language,
        changed: file.has_changed,
        coverage: Figures(file.coverage.clone()),
        functions: file.result.functions().map(function).collect(),
        gaps: gaps
            .map(|it| Gap { id: it.id, line: it.line, criterion: it.criterion.name(), message: it.message })
            .collect(),
    }
}
