//! The part of the results that a report is about.

use anyhow::{Result, bail};
use glasstest_criteria::{Coverage, Criteria, FileResult};
use glasstest_model::{Skip, Source, Span};
use glasstest_store::{MeasuredFile, Results};
use rayon::prelude::*;

/// A file or folder, relative to the project, and perhaps one function in it.
#[derive(Clone, Debug)]
pub struct Target {
    pub path: String,
    /// Bare, or qualified by some or all of its scope.
    pub function: Option<String>,
}

pub struct Report<'r> {
    pub results: &'r Results,
    pub criteria: Criteria,
    pub files: Vec<FileReport<'r>>,
    pub coverage: Coverage,
    /// Whether every target is a file or a function, so that text shows the source.
    pub is_close_up: bool,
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
    /// With no targets it is about everything, and with no criteria about all that were measured.
    pub fn select(
        results: &'r Results,
        targets: &[Target],
        criteria: Option<Criteria>,
        has_changed: &(dyn Fn(&Source) -> bool + Sync),
    ) -> Result<Self> {
        let criteria = criteria.unwrap_or(results.criteria);
        if let Some(missing) = criteria.iter().find(|&it| !results.criteria.contains(it)).map(|it| it.name()) {
            bail!("`{missing}` was not measured; run `glasstest cover --criteria default,{missing}`");
        }
        targets.iter().try_for_each(|target| target.check(results))?;
        let report_on = |stored: &'r MeasuredFile| {
            let matching: Vec<&Target> = targets.iter().filter(|it| it.includes(stored)).collect();
            let is_whole = targets.is_empty() || matching.iter().any(|it| it.function.is_none());
            let parts = (!is_whole).then(|| matching.iter().flat_map(|it| it.functions_in(stored)).collect::<Vec<_>>());
            let is_wanted = parts.as_ref().is_none_or(|parts| !parts.is_empty());
            is_wanted.then(|| FileReport::new(stored, parts, criteria, has_changed))
        };
        let files: Vec<_> = results.files.par_iter().filter_map(report_on).collect();
        let mut coverage = Coverage::empty(criteria);
        files.iter().for_each(|file| coverage += &file.coverage);
        let is_narrow = |target: &Target| target.function.is_some() || files.iter().any(|it| it.path() == target.path);
        let is_close_up = !targets.is_empty() && targets.iter().all(is_narrow);
        Ok(Self { results, criteria, files, coverage, is_close_up })
    }
}

impl<'r> FileReport<'r> {
    fn new(
        stored: &'r MeasuredFile,
        parts: Option<Vec<Span>>,
        criteria: Criteria,
        has_changed: &dyn Fn(&Source) -> bool,
    ) -> Self {
        let checklist = &stored.checklist;
        let result = FileResult::new(checklist, &stored.hits).limited_to(parts.as_deref());
        let has_changed = !checklist.functions.is_empty() && has_changed(&checklist.source);
        Self { stored, coverage: result.coverage(criteria), result, has_changed, parts }
    }

    pub fn path(&self) -> &'r str {
        &self.stored.checklist.source.path
    }

    pub fn skipped(&self) -> impl Iterator<Item = &'r Skip> {
        let lines_of = |span: &Span| self.result.lines.line(span.start)..=self.result.lines.line(span.end);
        let is_shown = move |skip: &&Skip| {
            self.parts.as_ref().is_none_or(|it| it.iter().any(|it| lines_of(it).contains(&skip.line)))
        };
        self.stored.checklist.skipped.iter().filter(is_shown)
    }
}

impl Target {
    fn includes(&self, file: &MeasuredFile) -> bool {
        std::path::Path::new(&file.checklist.source.path).starts_with(&self.path)
    }

    fn functions_in(&self, file: &MeasuredFile) -> Vec<Span> {
        let wanted = self.function.as_deref().unwrap_or_default();
        file.checklist.functions.iter().filter(|it| is_named(&it.qualified_name(), wanted)).map(|it| it.span).collect()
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
