//! The part of a mutation run that a report is about.

pub mod data;
pub mod stryker;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glasstest_model::{Lines, Span};
use glasstest_mutants::{Judgement, Mutant, Operators, Score, Verdict};
use glasstest_store::{MutatedFile, Mutation};

use crate::audit::{Justification, State};
use crate::{FileReport, Selection, is_named};

/// So that one poor function doesn't fill a list of survivors while others have some too.
const PREFERRED_PER_FUNCTION: usize = 2;

pub struct MutationReport<'r> {
    pub results: &'r Mutation,
    pub files: Vec<FileMutants<'r>>,
    pub score: Score,
}

pub struct FileMutants<'r> {
    pub stored: &'r MutatedFile,
    pub lines: Lines,
    pub mutants: Vec<Entry<'r>>,
    pub score: Score,
    pub has_changed: bool,
}

pub struct Entry<'r> {
    pub mutant: &'r Mutant,
    /// None if the run was interrupted first.
    pub judgement: Option<&'r Judgement>,
    /// Why it is allowed to survive.
    pub justification: Option<&'r str>,
    /// Whether it survived, and is proved to do what the original does.
    pub is_equivalent: bool,
}

impl<'r> MutationReport<'r> {
    pub(crate) fn select(
        results: &'r Mutation,
        selection: &Selection<'r>,
        measured: &[FileReport],
        justifications: &mut [Justification<'r>],
    ) -> Self {
        let mut files = Vec::new();
        for stored in &results.files {
            let path = &stored.source.path;
            let targets: Vec<_> = selection.targets.iter().filter(|it| Path::new(path).starts_with(&it.path)).collect();
            let changes = selection.since.map(|since| since.changes.get(path).map_or(&[][..], Vec::as_slice));
            let has_changed = !stored.mutants.is_empty() && (selection.has_changed)(&stored.source);
            let is_shown = |it: &Entry| {
                let is_in = |name: &String| {
                    if name.parse::<u32>().is_ok() {
                        return measured.iter().any(|file| file.path() == path && file.shows_line(it.mutant.line));
                    }
                    it.mutant
                        .function
                        .match_indices('.')
                        .map(|dot| dot.0)
                        .chain([it.mutant.function.len()])
                        .any(|end| is_named(&it.mutant.function[..end], name))
                };
                (selection.targets.is_empty()
                    || targets.iter().any(|target| target.function.as_ref().is_none_or(is_in)))
                    && changes
                        .is_none_or(|lines| lines.iter().any(|lines| has_changed || lines.contains(&it.mutant.line)))
            };
            let entry = |mutant: &'r Mutant| Entry {
                mutant,
                judgement: results.judgements.get(&mutant.id),
                justification: None,
                is_equivalent: selection.equivalent.binary_search(&mutant.id).is_ok()
                    && results.judgements.get(&mutant.id).is_some_and(|it| !it.verdict.is_detected()),
            };
            let mut mutants: Vec<_> = stored.mutants.iter().map(entry).collect();
            justify(stored, &mut mutants, justifications);
            mutants.retain(is_shown);
            if !mutants.is_empty()
                || stored.mutants.is_empty()
                    && changes.is_none()
                    && (selection.targets.is_empty() || !targets.is_empty())
            {
                files.push(FileMutants {
                    stored,
                    lines: Lines::of(&stored.source.text),
                    score: score(&mutants),
                    mutants,
                    has_changed,
                });
            }
        }
        Self { results, score: score(files.iter().flat_map(|it| &it.mutants)), files }
    }

    /// The survivors that are not justified, the most useful first: those that tests came nearest to, and the gravest faults.
    pub fn survivors(&self) -> Vec<(&FileMutants<'r>, &Entry<'r>)> {
        let entries = self.files.iter().flat_map(|file| file.mutants.iter().map(move |it| (file, it)));
        let mut survivors: Vec<_> = entries.filter(|it| it.1.is_open()).collect();
        survivors.sort_by_cached_key(|(_, it)| {
            (it.verdict(), Operators::names().position(|name| name == it.mutant.operator))
        });
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        let mut ranked = Vec::new();
        for (file, entry) in survivors {
            let count = counts.entry((file.path(), &entry.mutant.function)).or_default();
            ranked
                .push(((entry.verdict() == Some(Verdict::Unreached), *count / PREFERRED_PER_FUNCTION), (file, entry)));
            *count += 1;
        }
        ranked.sort_by_key(|it| it.0);
        ranked.into_iter().map(|it| it.1).collect()
    }

    /// Tests without all of which the same mutants would be detected. None without a matrix.
    pub fn redundant_tests(&self) -> Option<Vec<&'r str>> {
        let detected = self
            .files
            .iter()
            .flat_map(|it| &it.mutants)
            .filter_map(|it| it.judgement)
            .filter(|it| it.verdict.is_detected());
        let (mut detects, mut detectors) = (BTreeMap::<&str, Vec<usize>>::new(), Vec::new());
        for judgement in detected.filter(|_| self.results.has_matrix) {
            judgement.tests.iter().for_each(|test| detects.entry(test).or_default().push(detectors.len()));
            detectors.push(judgement.tests.len());
        }
        let mut weakest_first: Vec<(&str, Vec<usize>)> = self
            .results
            .tests
            .iter()
            .map(|it| (it.as_str(), detects.remove(it.as_str()).unwrap_or_default()))
            .collect();
        weakest_first.sort_by_key(|it| it.1.len());
        let mut redundant = BTreeSet::new();
        for (test, mutants) in weakest_first {
            if mutants.iter().all(|&it| detectors[it] > 1) {
                mutants.iter().for_each(|&it| detectors[it] -= 1);
                redundant.insert(test);
            }
        }
        self.results.has_matrix.then(|| redundant.into_iter().collect())
    }
}

pub fn score<'e>(entries: impl IntoIterator<Item = &'e Entry<'e>>) -> Score {
    let mut score = Score::default();
    for entry in entries {
        match entry.is_equivalent {
            true => score.add_equivalent(),
            false => score.add(entry.verdict(), entry.justification.is_some()),
        }
    }
    score
}

fn justify<'r>(file: &MutatedFile, entries: &mut [Entry<'r>], justifications: &mut [Justification<'r>]) {
    for justification in justifications.iter_mut().filter(|it| it.is_for_a_mutant() && it.is_in(&file.source.path)) {
        let function = justification.id.rsplit_once('#').map_or("", |it| it.0);
        justification.state = match entries.iter_mut().find(|it| it.mutant.id == justification.id) {
            Some(entry) if entry.is_equivalent || entry.verdict().is_some_and(Verdict::is_detected) => State::NotNeeded,
            Some(entry) => {
                entry.justification = entry.judgement.and(Some(justification.reason));
                State::Applies
            }
            None if file.functions.iter().any(|it| it == function) => State::NotMeasured,
            None => State::Lapsed,
        };
    }
}

impl<'r> FileMutants<'r> {
    pub fn path(&self) -> &'r str {
        &self.stored.source.path
    }

    /// The lines that a mutant changes, before and after, without those at either end that stay the same.
    pub fn diff(&self, mutant: &Mutant) -> [Vec<String>; 2] {
        let (text, span) = (&self.stored.source.text, mutant.span);
        let whole = self.lines.span(self.lines.line(span.start)).cover(self.lines.span(self.lines.line(span.end)));
        let mutated = [
            Span::new(whole.start, span.start).text(text),
            &mutant.replacement,
            Span::new(span.end, whole.end).text(text),
        ]
        .concat();
        let mut sides = [whole.text(text), &mutated].map(|it| it.lines().map(String::from).collect::<Vec<_>>());
        let same = sides[0].iter().zip(&sides[1]).take_while(|it| it.0 == it.1).count();
        sides.iter_mut().for_each(|lines| drop(lines.drain(..same)));
        let same = sides[0].iter().rev().zip(sides[1].iter().rev()).take_while(|it| it.0 == it.1).count();
        sides.iter_mut().for_each(|lines| lines.truncate(lines.len() - same));
        sides
    }

    /// "`a < b` → `a <= b`".
    pub fn change(&self, mutant: &Mutant) -> String {
        let [before, after] =
            [mutant.span.text(&self.stored.source.text), &mutant.replacement].map(glasstest_criteria::quote);
        format!("{before} → {after}")
    }
}

impl Entry<'_> {
    pub fn verdict(&self) -> Option<Verdict> {
        self.judgement.map(|it| it.verdict)
    }

    /// Whether it survived, and is neither justified nor equivalent.
    pub fn is_open(&self) -> bool {
        self.verdict().is_some_and(|it| !it.is_detected()) && self.justification.is_none() && !self.is_equivalent
    }

    pub fn reason(&self) -> String {
        let Some(Judgement { verdict, tests, tests_reaching }) = self.judgement else {
            return "not judged yet".to_string();
        };
        let some_tests = |lead: &str, of: usize| match tests.as_slice() {
            [] => String::new(),
            [first, ..] if of > 1 => format!("{lead}{first} (one of {of})"),
            [first, ..] => format!("{lead}{first}"),
        };
        match verdict {
            _ if self.is_equivalent => "proved equivalent: no input tells it from the original".to_string(),
            Verdict::Unreached => "no test reached it".to_string(),
            Verdict::NeverDiffered => {
                "reached, but the value never differed".to_string()
                    + &some_tests("; add a case near ", *tests_reaching as usize)
            }
            Verdict::Unnoticed => {
                "it differed, and no assertion noticed".to_string()
                    + &some_tests("; strengthen ", *tests_reaching as usize)
            }
            Verdict::Unviable => "it doesn't compile".to_string(),
            Verdict::Killed => "killed".to_string() + &some_tests(" by ", tests.len()),
            Verdict::Runaway => "it ran without end, or ate memory".to_string() + &some_tests(", in ", tests.len()),
        }
    }
}
