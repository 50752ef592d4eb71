//! Measuring only the affected tests, with results that stay what a whole run would give.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use glasstest_cover::{Request, Rest};
use glasstest_criteria::{Hits, Renumbering};
use glasstest_model::MODULE_FUNCTION;
use glasstest_project::Project;
use glasstest_store::{Footing, Results};

use crate::measured::{Functions, Measured};
use crate::suite::Suite;
use crate::{Selection, Way, state};

pub struct Partial {
    pub selection: Selection,
    earlier: Results,
}

impl Partial {
    /// Gives the reason if the whole command must run.
    pub fn plan(
        project: &Project,
        earlier: Option<Results>,
        request: &Request,
        base: &str,
        store: &Path,
    ) -> Result<Result<Self, String>> {
        let earlier = match (crate::unusable(earlier.as_ref()), earlier) {
            (None, Some(earlier)) => earlier,
            (reason, _) => return Ok(Err(reason.unwrap_or_default().into())),
        };
        if let Some(difference) = difference(&earlier, request) {
            return Ok(Err(format!("the stored coverage is of {difference}")));
        }
        let selection = crate::choose(project, &earlier, Some(base), store)?.remove(0);
        let partial = Self { selection, earlier };
        Ok(match (&partial.selection.doubt, &partial.selection.way) {
            (Some(doubt), _) => Err(doubt.clone()),
            _ if partial.selection.left_out.is_empty() => Err("the change affects them all".into()),
            (_, Way::Whole) => Err("this command can't be told to leave tests out".into()),
            _ if partial.reruns_counted_calls() => {
                Err("`basis-path` can't tell one test's calls from another's".into())
            }
            _ => Ok(partial),
        })
    }

    pub fn rest(&self) -> Rest {
        // With nothing to run, the changed source is still to be read.
        let command =
            self.selection.command_to_run().map_or(vec!["true".into()], |it| it.iter().map(Into::into).collect());
        let (run, tests) = (self.earlier.runs[0].clone(), self.selection.left_out.clone());
        Rest { command, run, tests, outside_tests: self.lasting_outside_tests() }
    }

    fn flags_of_tests(&self, are_left_out: bool) -> Hits {
        let tests = self.earlier.tests.iter().filter(|it| self.selection.left_out.contains(&it.name) == are_left_out);
        tests.fold(Hits::new(), |all, it| all | &it.flags)
    }

    /// An edited test file may no longer run what it did while it loaded. Sure to stay is only the loading of the files
    /// that the other tests use.
    fn lasting_outside_tests(&self) -> Hits {
        if !self.selection.has_edited_tests {
            return self.earlier.outside_tests.clone();
        }
        let (measured, kept) = (Measured::of(&self.earlier), self.flags_of_tests(true));
        let used: BTreeSet<usize> = measured.functions.iter().filter(|it| it.ran_in(&kept)).map(|it| it.file).collect();
        let functions = measured.functions.iter().enumerate();
        let loading = functions.filter(|it| it.1.checks.name == MODULE_FUNCTION && used.contains(&it.1.file));
        measured.flags_of(loading.map(|it| it.0)) & &self.earlier.outside_tests
    }

    fn reruns_counted_calls(&self) -> bool {
        let rerun = self.flags_of_tests(false);
        Measured::of(&self.earlier)
            .functions
            .iter()
            .any(|it| it.checks.basis.counts_flag.is_some() && it.ran_in(&rerun))
    }

    /// Says why the results after the partial run can't be trusted: code that no longer ran may run for the other tests.
    pub fn doubt_after(&self, project: &Project, results: &Results) -> Option<String> {
        let (before, after) = (Measured::of(&self.earlier), Measured::of(results));
        let mut lost = Functions::new();
        for (file, old) in self.earlier.files.iter().enumerate() {
            let Some(new) = after.find(&old.checklist.source.path).map(|it| &results.files[it]) else { continue };
            let renumbering = Renumbering::between(&old.checklist, &new.checklist);
            for function in before.functions_in(file) {
                let flags = before.functions[function].flags.clone();
                let mut outside =
                    self.earlier.outside_tests.range(flags.clone()).filter_map(|it| renumbering.apply(it - old.base));
                if outside.any(|it| !results.outside_tests.contains(new.base + it)) {
                    return Some(format!("{} may still run outside any test", before.describe(function)));
                }
                let mut raised =
                    old.hits.range(flags.start - old.base..flags.end - old.base).filter_map(|it| renumbering.apply(it));
                lost.extend(raised.any(|it| !new.hits.contains(it)).then_some(function));
            }
        }
        let footing = self.earlier.runs[0].footing.as_ref().filter(|_| !lost.is_empty())?;
        let suite = Suite::of(project, &self.earlier, footing, &results.runs.last()?.footing.as_ref()?.files);
        let is_left_out = |&it: &usize| self.selection.left_out.contains(&suite.tests[it].stored.name);
        let reached = state::tests_reached(project, &before, &suite, lost.clone(), Vec::new());
        let is_sure = reached.is_ok_and(|it| !it.through_state.iter().any(is_left_out));
        lost.first().filter(|_| !is_sure).map(|&it| format!("other tests may now run more of {}", before.describe(it)))
    }
}

fn difference(earlier: &Results, request: &Request) -> Option<&'static str> {
    let [run] = &earlier.runs[..] else { return Some("several runs") };
    let sources: BTreeSet<&String> = request.sources.by_language.iter().flatten().collect();
    let is_of_same_source = |it: &Footing| it.sources.iter().map(|it| &it.0).eq(sources);
    match () {
        _ if !request.command.iter().map(|it| it.to_string_lossy()).eq(run.command.iter().map(String::as_str)) => {
            Some("another command")
        }
        _ if earlier.criteria != request.criteria => Some("other criteria"),
        _ if !run.footing.as_ref().is_some_and(is_of_same_source) => Some("other source files"),
        _ => None,
    }
}
