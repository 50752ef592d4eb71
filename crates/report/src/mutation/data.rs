//! Mutants in the JSON report.

use glasstest_model::Skip;
use glasstest_mutants::{Score, Verdict};
use glasstest_store::Run;
use serde::Serialize;

use super::{Entry, FileMutants, MutationReport};

#[derive(Serialize)]
pub struct Document<'r> {
    score: Score,
    files: Vec<File<'r>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    redundant_tests: Option<Vec<&'r str>>,
    run: &'r Run,
}

#[derive(Serialize)]
struct File<'r> {
    path: &'r str,
    changed: bool,
    score: Score,
    mutants: Vec<Mutant<'r>>,
    skipped: &'r [Skip],
}

#[derive(Serialize)]
struct Mutant<'r> {
    id: &'r str,
    line: u32,
    function: &'r str,
    operator: &'r str,
    original: &'r str,
    replacement: &'r str,
    verdict: Option<Verdict>,
    tests: &'r [String],
    justification: Option<&'r str>,
    equivalent: bool,
}

pub fn of<'r>(report: &'r MutationReport) -> Document<'r> {
    let file = |file: &'r FileMutants| {
        let mutant = |&Entry { mutant, judgement, justification, is_equivalent }: &'r Entry| Mutant {
            id: &mutant.id,
            line: mutant.line,
            function: &mutant.function,
            operator: &mutant.operator,
            original: mutant.span.text(&file.stored.source.text),
            replacement: &mutant.replacement,
            verdict: judgement.map(|it| it.verdict),
            tests: judgement.map_or(&[], |it| &it.tests),
            justification,
            equivalent: is_equivalent,
        };
        let mutants = file.mutants.iter().map(mutant).collect();
        File { path: file.path(), changed: file.has_changed, score: file.score, mutants, skipped: &file.stored.skipped }
    };
    let files = report.files.iter().map(file).collect();
    Document { score: report.score, files, redundant_tests: report.redundant_tests(), run: &report.results.run }
}
