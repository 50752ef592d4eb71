//! The JSON report. Scripts rely on its field names.

use std::io::Write;

use glasstest_criteria::{Coverage, Criterion, FunctionResult, Requirement, Status};
use glasstest_model::{SkipKind, TestOutcome};
use glasstest_store::Run;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::attribution::Attribution;
use crate::{FileReport, Report};

#[derive(Serialize)]
struct Document<'r> {
    version: u32,
    coverage: Figures,
    files: Vec<File<'r>>,
    skipped: Vec<Skipped<'r>>,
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
    /// Those that belong to no one function.
    #[serde(skip_serializing_if = "Option::is_none")]
    requirements: Option<Vec<Listed<'r>>>,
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
    requirements: Option<Vec<Listed<'r>>>,
}

#[derive(Serialize)]
struct Gap {
    line: u32,
    criterion: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Listed<'r> {
    id: String,
    criterion: &'static str,
    line: u32,
    status: &'static str,
    tests: Vec<&'r str>,
}

#[derive(Serialize)]
struct Skipped<'r> {
    path: &'r str,
    line: u32,
    kind: SkipKind,
    reason: &'r str,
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
    let document = Document {
        version: 1,
        coverage: Figures(report.coverage.clone()),
        files: report
            .files
            .par_iter()
            .map(|file| Writer { report, file, attribution: attribution.as_ref() }.file())
            .collect(),
        skipped: skipped.collect(),
        runs: &report.results.runs,
        tests: report.results.tests.iter().map(|it| Test { name: &it.name, outcome: it.outcome }).collect(),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

struct Writer<'r> {
    report: &'r Report<'r>,
    file: &'r FileReport<'r>,
    attribution: Option<&'r Attribution>,
}

impl<'r> Writer<'r> {
    fn file(&self) -> File<'r> {
        let (file, criteria) = (self.file, self.report.criteria);
        let gaps = file.result.gaps(criteria).into_iter();
        File {
            path: file.path(),
            language: &file.stored.checklist.language,
            changed: file.has_changed,
            coverage: Figures(file.coverage.clone()),
            functions: file.result.functions().map(|function| self.function(function)).collect(),
            gaps: gaps.map(|it| Gap { line: it.line, criterion: it.criterion.name(), message: it.message }).collect(),
            requirements: self
                .list(criteria.find("class").into_iter(), file.path(), |it, visit| file.result.requirements(it, visit)),
        }
    }

    fn function(&self, function: FunctionResult<'r>) -> Function<'r> {
        let owner = format!("{}::{}@{:08x}", self.file.path(), function.qualified_name(), function.body_hash as u32);
        Function {
            name: &function.checks.name,
            scope: &function.checks.scope,
            line: function.line(),
            complexity: function.complexity,
            missed_complexity: function.missed_complexity(),
            coverage: Figures(function.coverage(self.report.criteria)),
            requirements: self.list(self.report.criteria.iter(), &owner, |it, visit| function.requirements(it, visit)),
        }
    }

    fn list(
        &self,
        criteria: impl Iterator<Item = Criterion>,
        owner: &str,
        requirements: impl Fn(Criterion, &mut dyn FnMut(Requirement)),
    ) -> Option<Vec<Listed<'r>>> {
        let attribution = self.attribution?;
        let mut listed = Vec::new();
        for criterion in criteria {
            let first = listed.len();
            requirements(criterion, &mut |requirement| {
                let (status, facts) = match requirement.status {
                    Status::Met => ("covered", requirement.facts),
                    Status::Missed => ("missed", &[][..]),
                    Status::Infeasible => ("infeasible", &[][..]),
                };
                let tests = attribution.tests(self.file.stored, facts).into_iter();
                listed.push(Listed {
                    id: format!("{owner}#{}:{}", criterion.name(), listed.len() - first),
                    criterion: criterion.name(),
                    line: self.file.result.line(requirement.span),
                    status,
                    tests: tests.map(|test| self.report.results.tests[test as usize].name.as_str()).collect(),
                });
            });
        }
        Some(listed)
    }
}
