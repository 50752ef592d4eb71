//! The part of the results that a report is about.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Result, bail};
use glasstest_criteria::{Coverage, Criteria, Criterion, FileResult, Gap};
use glasstest_model::{Exclusion, Lines, Skip, Source, Span};
use glasstest_store::{MeasuredFile, Mutation, Results};
use rayon::prelude::*;

use crate::audit::Justification;
use crate::baseline::Losses;
use crate::gates::{Gate, GateResult};
use crate::mutation::MutationReport;

/// So that one poor file doesn't fill a list of gaps while others have some too.
const GAPS_PREFERRED_PER_FILE: usize = 4;

/// What to report on, and what to hold it to.
pub struct Selection<'s> {
    /// Absolute.
    pub project: &'s Path,
    /// With none, everything.
    pub targets: &'s [Target],
    /// None for all that were measured.
    pub criteria: Option<Criteria>,
    pub since: Option<&'s Since>,
    /// Each id, with its reason.
    pub justifications: Vec<(&'s str, &'s str)>,
    pub gates: &'s [Gate],
    pub baseline: Option<&'s Results>,
    pub mutation: Option<&'s Mutation>,
    /// The ids of the mutants that are proved equivalent, in order.
    pub equivalent: &'s [String],
    /// Whether a file on disk is no longer the one that was measured.
    pub has_changed: Box<dyn Fn(&Source) -> bool + Sync + 's>,
}

/// A file or folder, relative to the project, and perhaps one function in it.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: String,
    /// Bare, or qualified by some or all of its scope; or a line, for the innermost function there.
    pub function: Option<String>,
}

pub struct Since {
    pub reference: String,
    /// For each changed file, its changed lines, disjoint and in order.
    pub changes: BTreeMap<String, Vec<RangeInclusive<u32>>>,
}

pub struct Report<'r> {
    pub results: &'r Results,
    pub project: &'r Path,
    pub criteria: Criteria,
    pub files: Vec<FileReport<'r>>,
    pub coverage: Coverage,
    /// Whether every target is a file or a function, so that text shows the source.
    pub is_close_up: bool,
    /// The git reference, if only code changed since it counts.
    pub since: Option<&'r str>,
    pub(crate) justifications: Vec<Justification<'r>>,
    pub(crate) gates: Vec<GateResult<'r>>,
    pub(crate) mutation: Option<MutationReport<'r>>,
    pub(crate) losses: Option<Losses>,
}

pub struct FileReport<'r> {
    pub stored: &'r MeasuredFile,
    pub result: FileResult<'r>,
    pub coverage: Coverage,
    /// Whether the file on disk is no longer the one that was measured.
    pub has_changed: bool,
    /// The functions asked for; None for the whole file.
    pub parts: Option<Vec<Span>>,
}

impl<'r> Report<'r> {
    pub fn select(results: &'r Results, selection: &Selection<'r>) -> Result<Self> {
        let (criteria, targets) = (selection.criteria.unwrap_or(results.criteria), selection.targets);
        check_measured(results.criteria, criteria.iter().chain(selection.gates.iter().filter_map(|it| it.criterion)))?;
        let is_mutated = |target: &&Target| {
            let mut files = selection
                .mutation
                .iter()
                .flat_map(|it| &it.files)
                .filter(|it| Path::new(&it.source.path).starts_with(&target.path));
            files.any(|file| {
                file.mutants.iter().any(|it| target.function.as_ref().is_none_or(|name| is_named(&it.function, name)))
            })
        };
        targets.iter().filter(|it| !is_mutated(it)).try_for_each(|target| target.check(results))?;

        let mut justifications = Justification::unmatched(&selection.justifications);
        let mut whole_files: Vec<_> =
            results.files.par_iter().map(|it| (it, FileResult::new(&it.checklist, &it.hits))).collect();
        whole_files
            .iter_mut()
            .for_each(|(_, result)| Justification::apply(&mut justifications, result, results.criteria));
        whole_files.retain(|(stored, _)| targets.is_empty() || targets.iter().any(|it| it.includes(stored)));
        let losses =
            selection.baseline.map(|baseline| Losses::between(baseline, &whole_files, criteria)).transpose()?;

        let narrow = |(stored, result)| FileReport::narrowed(stored, result, selection, criteria);
        let files: Vec<_> = whole_files.into_par_iter().filter_map(narrow).collect();
        let mut coverage = Coverage::empty(criteria);
        files.iter().for_each(|file| coverage += &file.coverage);
        let mutation = selection.mutation.map(|it| MutationReport::select(it, selection, &files, &mut justifications));
        let is_narrow = |target: &Target| {
            target.function.is_some()
                || selection.project.join(&target.path).is_file()
                || files.iter().any(|it| it.path() == target.path)
        };
        Ok(Self {
            results,
            project: selection.project,
            criteria,
            coverage,
            is_close_up: !targets.is_empty() && targets.iter().all(is_narrow),
            since: selection.since.map(|it| it.reference.as_str()),
            justifications,
            gates: selection
                .gates
                .iter()
                .map(|gate| gate.judge(results, &files, mutation.as_ref()))
                .collect::<Result<_>>()?,
            mutation,
            losses,
            files,
        })
    }

    /// The files that have a function to report on.
    pub fn files_with_code(&self) -> Vec<&FileReport<'r>> {
        self.files.iter().filter(|file| file.result.functions().next().is_some()).collect()
    }

    /// The most useful gaps with their paths, best first, and how many gaps there are in all.
    pub fn best_gaps(&self, most: usize) -> (Vec<(&'r str, Gap)>, usize) {
        best_gaps(&self.files.iter().collect::<Vec<_>>(), self.criteria, most)
    }
}

pub(crate) fn best_gaps<'r>(
    files: &[&FileReport<'r>],
    criteria: Criteria,
    most: usize,
) -> (Vec<(&'r str, Gap)>, usize) {
    let of_files: Vec<_> = files.par_iter().map(|file| file.result.best_gaps(criteria, most)).collect();
    let total = of_files.iter().map(|it| it.1).sum();
    let mut gaps = Vec::new();
    for (file, (best, _)) in files.iter().zip(of_files) {
        gaps.extend(
            best.into_iter().enumerate().map(|(rank, gap)| (rank >= GAPS_PREFERRED_PER_FILE, file.path(), gap)),
        );
    }
    gaps.sort_by_key(|it| (it.0, std::cmp::Reverse(it.2.worth)));
    gaps.truncate(most);
    gaps.sort_by_key(|it| std::cmp::Reverse(it.2.worth));
    (gaps.into_iter().map(|(_, path, gap)| (path, gap)).collect(), total)
}

pub fn check_measured(measured: Criteria, mut wanted: impl Iterator<Item = Criterion>) -> Result<()> {
    match wanted.find(|&it| !measured.contains(it)).map(Criterion::name) {
        Some(name) => {
            bail!("`{name}` is not among the measured criteria; use `glasstest cover --criteria default,{name}`")
        }
        None => Ok(()),
    }
}

impl<'r> FileReport<'r> {
    /// None if the selection leaves nothing of the file.
    fn narrowed(
        stored: &'r MeasuredFile,
        mut result: FileResult<'r>,
        selection: &Selection,
        criteria: Criteria,
    ) -> Option<Self> {
        let (checklist, targets) = (&stored.checklist, selection.targets.iter().filter(|it| it.includes(stored)));
        let is_whole = selection.targets.is_empty() || targets.clone().any(|it| it.function.is_none());
        let parts = (!is_whole).then(|| targets.flat_map(|it| it.functions_in(stored)).collect::<Vec<_>>());
        match &parts {
            Some(parts) if parts.is_empty() => return None,
            Some(parts) => result.limit_to_parts(parts),
            None => {}
        }
        let changed_lines = match selection.since {
            Some(since) => Some(since.changes.get(&checklist.source.path)?),
            None => None,
        };
        let has_changed = !checklist.functions.is_empty() && (selection.has_changed)(&checklist.source);
        // Git's line numbers are those of the file on disk, so they are no guide to one that was measured earlier.
        if let Some(lines) = changed_lines.filter(|_| !has_changed) {
            result.limit_to_lines(lines.clone());
        }
        Some(Self { stored, coverage: result.coverage(criteria), result, has_changed, parts })
    }

    pub fn path(&self) -> &'r str {
        &self.stored.checklist.source.path
    }

    pub fn exclusions(&self) -> impl Iterator<Item = &'r Exclusion> {
        let is_shown = |it: &&Exclusion| {
            self.parts.as_ref().is_none_or(|parts| parts.iter().any(|part| part.contains(it.span.start)))
        };
        self.stored.checklist.exclusions.iter().filter(is_shown)
    }

    pub fn skipped(&self) -> impl Iterator<Item = &'r Skip> {
        self.stored.checklist.skipped.iter().filter(|it| self.shows_line(it.line))
    }

    pub(crate) fn shows_line(&self, line: u32) -> bool {
        let lines_of = |span: &Span| self.result.lines.line(span.start)..=self.result.lines.line(span.end);
        self.parts.as_ref().is_none_or(|it| it.iter().any(|it| lines_of(it).contains(&line)))
    }
}

impl Target {
    fn includes(&self, file: &MeasuredFile) -> bool {
        Path::new(&file.checklist.source.path).starts_with(&self.path)
    }

    fn functions_in(&self, file: &MeasuredFile) -> Vec<Span> {
        let (wanted, functions) = (self.function.as_deref().unwrap_or_default(), file.checklist.functions.iter());
        let Ok(line) = wanted.parse::<u32>() else {
            return functions.filter(|it| is_named(&it.qualified_name(), wanted)).map(|it| it.span).collect();
        };
        let lines = Lines::of(&file.checklist.source.text);
        let around =
            functions.map(|it| it.span).filter(|it| (lines.line(it.start)..=lines.line(it.end)).contains(&line));
        around.min_by_key(|it| it.end - it.start).into_iter().collect()
    }

    fn check(&self, results: &Results) -> Result<()> {
        let files: Vec<_> = results.files.iter().filter(|it| self.includes(it)).collect();
        if files.is_empty() && !self.path.is_empty() {
            let paths = results.files.iter().map(|it| it.checklist.source.path.clone());
            bail!("there are no results for {}{}", self.path, nearest(&self.path, paths));
        }
        match &self.function {
            Some(name) if files.iter().all(|file| self.functions_in(file).is_empty()) => {
                let names = files.iter().flat_map(|it| &it.checklist.functions).map(|it| it.qualified_name());
                bail!("{} has no measured function `{name}`{}", self.path, nearest(name, names))
            }
            _ => Ok(()),
        }
    }
}

/// Whether `wanted` is this qualified name, with some or all of its scope left off.
pub fn is_named(name: &str, wanted: &str) -> bool {
    name.strip_suffix(&wanted.replace("::", ".")).is_some_and(|scope| scope.is_empty() || scope.ends_with('.'))
}

/// The end of an error message, naming the choices most like `wanted`.
pub fn nearest(wanted: &str, choices: impl Iterator<Item = String>) -> String {
    let mut ranked: Vec<_> = choices.map(|it| (!it.ends_with(wanted), strsim::levenshtein(wanted, &it), it)).collect();
    ranked.sort();
    ranked.dedup();
    let best: Vec<_> = ranked.into_iter().take(3).map(|it| it.2).collect();
    if best.is_empty() { String::new() } else { format!("; the nearest are {}", best.join(", ")) }
}
