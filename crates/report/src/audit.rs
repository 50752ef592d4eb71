//! What a reader must know to trust the figures: where they came from, and what was excused or left out.

use glasstest_criteria::{Criteria, Criterion, FileResult, MCDC_VARIANT, Status};
use glasstest_model::TestOutcome;
use glasstest_store::Run;
use serde::Serialize;

use crate::Report;
use crate::text::{counted, printable};

#[derive(Serialize)]
pub struct Justification<'r> {
    pub id: &'r str,
    pub reason: &'r str,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Applies,
    /// The requirement is met, or infeasible.
    NotNeeded,
    /// Its function has changed or gone.
    Lapsed,
    /// Its file or its criterion is not in these results.
    NotMeasured,
}

impl State {
    pub fn name(self) -> &'static str {
        ["applies", "not needed", "lapsed", "not measured"][self as usize]
    }
}

impl<'r> Justification<'r> {
    pub(crate) fn unmatched(entries: &[(&'r str, &'r str)]) -> Vec<Self> {
        entries.iter().map(|&(id, reason)| Self { id, reason, state: State::NotMeasured }).collect()
    }

    pub(crate) fn is_in(&self, path: &str) -> bool {
        self.id.strip_prefix(path).is_some_and(|rest| rest.starts_with("::"))
    }

    pub(crate) fn is_for_a_mutant(&self) -> bool {
        self.id.rsplit_once('#').is_some_and(|it| it.1.starts_with("mutation:"))
    }

    /// Applies those that are about this file, and notes how they stand.
    pub(crate) fn apply(all: &mut [Self], file: &mut FileResult, measured: Criteria) {
        let criterion = |id: &str| Criterion::named(id.rsplit_once('#')?.1.split_once(':')?.0);
        let own: Vec<_> = all
            .iter_mut()
            .filter(|it| {
                it.is_in(&file.checklist.source.path)
                    && !it.is_for_a_mutant()
                    && criterion(it.id).is_none_or(|it| measured.contains(it))
            })
            .collect();
        let statuses = file.justify(measured, &own.iter().map(|it| it.id).collect::<Vec<_>>());
        for (entry, status) in own.into_iter().zip(statuses) {
            entry.state = match status {
                Some(Status::Missed | Status::Justified) => State::Applies,
                Some(Status::Met | Status::Infeasible) => State::NotNeeded,
                None => State::Lapsed,
            };
        }
    }
}

/// Code that a marker or a setting keeps out of the totals.
#[derive(Serialize)]
pub struct Excluded<'r> {
    /// For a setting, its pattern.
    pub path: &'r str,
    /// The first and the last; None for a setting.
    pub lines: Option<[u32; 2]>,
    pub marker: &'r str,
}

impl Excluded<'_> {
    pub fn place(&self) -> String {
        match self.lines {
            None => self.path.to_string(),
            Some([first, last]) if first >= last => format!("{}:{first}", self.path),
            Some([first, last]) => format!("{}:{first}-{last}", self.path),
        }
    }
}

impl Report<'_> {
    pub(crate) fn excluded(&self) -> Vec<Excluded<'_>> {
        let mut patterns: Vec<&str> =
            self.results.runs.iter().flat_map(|run| &run.excluded).map(String::as_str).collect();
        patterns.sort();
        patterns.dedup();
        let by_settings = patterns.into_iter().map(|path| Excluded { path, lines: None, marker: "glasstest.toml" });
        let by_markers = self.files.iter().flat_map(|file| {
            let line = |offset| file.result.lines.line(offset);
            file.exclusions().map(move |it| Excluded {
                path: file.path(),
                lines: Some([line(it.span.start), line(it.span.end.saturating_sub(1).max(it.span.start))]),
                marker: &it.marker,
            })
        });
        by_settings.chain(by_markers).collect()
    }

    /// "12 tests, 1 failed".
    pub(crate) fn test_outcomes(&self) -> String {
        let tests = &self.results.tests;
        let kinds = [
            (TestOutcome::Failed, "failed"),
            (TestOutcome::Skipped, "skipped"),
            (TestOutcome::Unknown, "with no known outcome"),
        ];
        let counts = kinds.map(|(outcome, name)| (tests.iter().filter(|it| it.outcome == outcome).count(), name));
        let details: String =
            counts.iter().filter(|it| it.0 > 0).map(|(count, name)| format!(", {count} {name}")).collect();
        counted(tests.len(), "test", "tests") + &details
    }

    pub(crate) fn mcdc_variant(&self) -> Option<&'static str> {
        self.criteria.find("mcdc").map(|_| MCDC_VARIANT)
    }
}

/// The command as a shell would take it.
pub fn command_line(run: &Run) -> String {
    shlex::try_join(run.command.iter().map(String::as_str)).unwrap_or_else(|_| run.command.join(" "))
}

/// When a run was made, on what, and how it ended.
pub fn circumstances(run: &Run) -> String {
    let commit = run.commit.as_ref().map(|it| format!(", commit {}", it.get(..12).unwrap_or(it))).unwrap_or_default();
    let ending = match run.status {
        _ if run.interrupted => ", interrupted".to_string(),
        0 => String::new(),
        status => format!(", failed with status {status}"),
    };
    format!("at {}{commit}, glasstest {}{ending}", run.started, run.version)
}

/// Reasons to doubt the figures.
pub fn notices(report: &Report) -> Vec<String> {
    let runs: Vec<_> = report.results.runs.iter().chain(report.mutation.iter().map(|it| &it.results.run)).collect();
    let mut notices: Vec<String> = runs.iter().flat_map(|run| run.warnings.clone()).collect();
    if runs.iter().any(|run| run.interrupted) {
        notices.push("the run was interrupted; the results are what it had recorded by then".to_string());
    }
    if let Some(part) = report.mutation.as_ref().and_then(|it| it.results.part.as_ref()).filter(|it| it.count > 1) {
        let (number, count) = (part.number, part.count);
        notices
            .push(format!("these are only the mutants of shard {number}/{count}; `glasstest merge` joins the shards"));
    }
    let measured: Vec<&str> = report.files.iter().filter(|it| it.has_changed).map(|it| it.path()).collect();
    let mutated: Vec<&str> =
        report.mutation.iter().flat_map(|it| &it.files).filter(|it| it.has_changed).map(|it| it.path()).collect();
    for (changed, command) in [(measured, "cover"), (mutated, "mutate")] {
        let Some(first) = changed.first() else { continue };
        let others =
            if changed.len() > 1 { format!(" and {} more have", changed.len() - 1) } else { " has".to_string() };
        notices.push(format!(
            "{first}{others} changed since the run; the results are for the source as it was. Run `glasstest {command}` again"
        ));
    }
    for lapsed in report.justifications.iter().filter(|it| it.state == State::Lapsed) {
        notices.push(format!(
            "the justification of {} has lapsed, as its function has changed; renew or remove it in glasstest.toml",
            lapsed.id
        ));
    }
    notices.iter().map(|it| printable(it)).collect()
}
