//! Mutants in the page. Their files are chunks of their own, since they may have been read at another time than coverage's.

use anyhow::Result;
use glasstest_mutants::{Score, Verdict};
use rayon::prelude::*;
use serde::Serialize;

use super::site::Site;
use crate::audit;
use crate::mutation::{Entry, FileMutants, MutationReport};

/// How many survivors the overview shows.
const HIGHLIGHTS: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'r> {
    command_line: String,
    score: Score,
    files: Vec<ListedFile<'r>>,
    /// The most useful first, each with its file's path.
    survivors: Vec<(&'r str, Mutant<'r>)>,
    redundant_tests: Option<Vec<&'r str>>,
}

#[derive(Serialize)]
struct ListedFile<'r> {
    path: &'r str,
    score: Score,
    changed: bool,
}

#[derive(Serialize)]
struct Chunk<'r> {
    language: &'r str,
    text: &'r str,
    mutants: Vec<Mutant<'r>>,
    /// What was not mutated: the line, and why.
    skipped: Vec<(u32, &'r str)>,
}

#[derive(Serialize)]
struct Mutant<'r> {
    id: &'r str,
    line: u32,
    operator: &'r str,
    state: &'static str,
    change: String,
    /// The lines before and after.
    diff: [Vec<String>; 2],
    reason: String,
    tests: &'r [String],
}

impl<'r> Mutant<'r> {
    fn of(file: &FileMutants, entry: &Entry<'r>) -> Self {
        let Entry { mutant, judgement, justification, is_equivalent } = *entry;
        Self {
            id: &mutant.id,
            line: mutant.line,
            operator: &mutant.operator,
            state: match entry.verdict() {
                None => "pending",
                _ if is_equivalent => "equivalent",
                _ if justification.is_some() => "justified",
                Some(Verdict::Killed | Verdict::Runaway) => "detected",
                Some(_) => "survived",
            },
            change: file.change(mutant),
            diff: file.diff(mutant),
            reason: justification.map_or_else(|| entry.reason(), |it| format!("justified: {it}")),
            tests: judgement.map_or(&[], |it| &it.tests),
        }
    }
}

/// Adds a chunk for each file.
pub fn write<'r>(report: &'r MutationReport<'r>, site: &Site) -> Result<Overview<'r>> {
    report.files.par_iter().enumerate().try_for_each(|(index, file)| {
        let chunk = Chunk {
            language: &file.stored.language,
            text: &file.stored.source.text,
            mutants: file.mutants.iter().map(|it| Mutant::of(file, it)).collect(),
            skipped: file.stored.skipped.iter().map(|it| (it.line, it.reason.as_str())).collect(),
        };
        site.add(&format!("mutants-{index}"), &chunk)
    })?;
    let listed = |it: &FileMutants<'r>| ListedFile { path: it.path(), score: it.score, changed: it.has_changed };
    let survivors = report.survivors().into_iter().take(HIGHLIGHTS);
    Ok(Overview {
        command_line: audit::command_line(&report.results.run),
        score: report.score,
        files: report.files.iter().map(listed).collect(),
        survivors: survivors.map(|(file, it)| (file.path(), Mutant::of(file, it))).collect(),
        redundant_tests: report.redundant_tests(),
    })
}
