//! The data that is in the page from the start: the folders and files with their figures, and the run.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use glasstest_model::TestOutcome;
use glasstest_store::Run;
use serde::Serialize;

use super::file::Digest;
use super::{Figures, mutants};
use crate::Report;
use crate::audit::{self, Justification};

/// How many gaps and functions the first view names.
const HIGHLIGHTS: usize = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Project<'r> {
    name: Cow<'r, str>,
    criteria: Vec<&'static str>,
    mcdc_variant: Option<&'static str>,
    since: Option<&'r str>,
    failures: Vec<String>,
    passed_gates: Vec<String>,
    justifications: &'r [Justification<'r>],
    notices: Vec<String>,
    runs: Vec<ShownRun<'r>>,
    outcomes: BTreeMap<TestOutcome, usize>,
    /// By path; the project's own is empty.
    folders: Vec<Folder<'r>>,
    files: Vec<File<'r>>,
    riskiest: &'r [Function<'r>],
    /// Each one's path, line, criterion and message.
    gaps: Vec<(&'r str, u32, &'static str, String)>,
    gap_count: usize,
    omission_count: usize,
    mutation: Option<mutants::Overview<'r>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownRun<'r> {
    command_line: String,
    #[serde(flatten)]
    run: &'r Run,
}

#[derive(Serialize)]
struct Folder<'r> {
    path: &'r str,
    figures: Figures,
}

#[derive(Serialize)]
struct File<'r> {
    path: &'r str,
    figures: &'r Figures,
    changed: bool,
    skipped: bool,
}

#[derive(Serialize)]
pub struct Function<'r> {
    file: usize,
    /// Its position among those of its file's chunk.
    index: usize,
    name: &'r str,
    line: u32,
    figures: &'r Figures,
}

/// The most missed complexity first, and then the most complexity.
pub fn functions_by_risk(digests: &[Digest]) -> Vec<Function<'_>> {
    let mut functions = Vec::new();
    for (file, digest) in digests.iter().enumerate() {
        let listed = digest.functions.iter().enumerate();
        functions.extend(listed.map(|(index, (name, line, figures))| Function {
            file,
            index,
            name,
            line: *line,
            figures,
        }));
    }
    functions.sort_by_key(|it| Reverse((it.figures.missed_complexity, it.figures.complexity)));
    functions
}

impl<'r> Project<'r> {
    pub fn of(
        report: &'r Report,
        digests: &'r [Digest],
        functions: &'r [Function],
        mutation: Option<mutants::Overview<'r>>,
    ) -> Self {
        let mut folders = BTreeMap::from([("", Figures::empty(report.criteria))]);
        for (file, digest) in report.files.iter().zip(digests) {
            for folder in file.path().match_indices('/').map(|(end, _)| &file.path()[..end]).chain([""]) {
                folders.entry(folder).or_insert_with(|| Figures::empty(report.criteria)).add(&digest.figures);
            }
        }
        let files = report.files.iter().zip(digests).map(|(file, digest)| File {
            path: file.path(),
            figures: &digest.figures,
            changed: file.has_changed,
            skipped: file.skipped().any(|it| it.kind == glasstest_model::SkipKind::File),
        });
        let mut outcomes = BTreeMap::new();
        report.results.tests.iter().for_each(|test| *outcomes.entry(test.outcome).or_default() += 1);
        let risky = functions.iter().take(HIGHLIGHTS).take_while(|it| it.figures.missed_complexity > 0).count();
        let shown = |run| ShownRun { command_line: audit::command_line(run), run };
        let (gaps, gap_count) = report.best_gaps(HIGHLIGHTS);
        Self {
            name: report.project.file_name().map_or("project".into(), |it| it.to_string_lossy()),
            criteria: report.criteria.iter().map(|it| it.name()).collect(),
            mcdc_variant: report.mcdc_variant(),
            since: report.since,
            failures: report.failures(),
            passed_gates: report.gates.iter().filter(|it| it.passed()).map(|it| it.describe()).collect(),
            justifications: &report.justifications,
            notices: audit::notices(report),
            runs: report.results.runs.iter().map(shown).collect(),
            outcomes,
            folders: folders.into_iter().map(|(path, figures)| Folder { path, figures }).collect(),
            files: files.collect(),
            riskiest: &functions[..risky],
            gaps: gaps.into_iter().map(|(path, it)| (path, it.line, it.criterion.name(), it.message)).collect(),
            gap_count,
            omission_count: digests.iter().map(|it| it.omissions.len()).sum(),
            mutation,
        }
    }
}
