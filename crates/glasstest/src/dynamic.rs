//! Runs a command for a dynamic slice.

use std::ffi::OsString;

use anyhow::{Context, Result, bail, ensure};
use glasstest_cover::{Followed, Following};
use glasstest_model::is_in_word;
use glasstest_project::{Project, Sources};
use glasstest_report::nearest;
use glasstest_slice::{Analysis, Direction, File, Piece, Replay};
use glasstest_store::Store;

use crate::arguments::Common;

/// A followed run, and the tests in it that are asked about.
pub struct Run {
    followed: Followed,
    /// With none, all of the run is.
    tests: Option<Vec<String>>,
}

pub fn sources_of<'f>(project: &Project, files: impl Iterator<Item = &'f File>) -> Sources {
    let mut by_language = vec![Vec::new(); project.languages.len()];
    for path in files.map(|it| &it.source.path) {
        project.language_of(path).into_iter().for_each(|it| by_language[it].push(path.clone()));
    }
    Sources { by_language }
}

impl Run {
    /// With no command, it runs that of the latest results, or else the project's usual one.
    pub fn of(
        project: &Project,
        common: &Common,
        files: &[File],
        test: Option<&str>,
        command: Vec<OsString>,
    ) -> Result<Self> {
        let (sources, shows_output) = (sources_of(project, files.iter()), test.is_none() && !common.quiet);
        let stored = || -> Result<Option<Vec<OsString>>> {
            let results = Store::open(&common.store)?.map(|mut it| it.load(false)).transpose()?.flatten();
            let runs = results.map(|it| it.runs).unwrap_or_default();
            // A command that is no test runner is a test of its own.
            let run = runs.iter().find(|it| Some(it.command.join(" ").as_str()) == test).or(runs.last());
            Ok(run.map(|it| it.command.iter().map(Into::into).collect()))
        };
        let command = if command.is_empty() { stored()?.unwrap_or_default() } else { command };
        let command = crate::test_command(project, common, command, &sources)?;
        let as_test = command.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let tests = test.into_iter().map(String::from).collect();
        let request = Following {
            sources,
            command,
            tests,
            most_steps_of_a_test: u32::MAX - 1,
            shows_output,
            show_progress: !common.quiet,
        };
        let followed = glasstest_cover::follow(project, request)?;
        followed.warnings.iter().for_each(|it| crate::say(&format!("warning: {it}")));
        let tests = test
            .filter(|&it| !followed.tests.is_empty() || it != as_test)
            .map(|it| tests_named(&followed, it))
            .transpose()?;
        Ok(Self { followed, tests })
    }

    /// Gives the slice of each criterion, and the pieces that ran. `places` names the criteria.
    pub fn slices(
        &self,
        analysis: &Analysis,
        direction: Direction,
        places: &[&String],
    ) -> Result<(Vec<Vec<Piece>>, Vec<Piece>)> {
        let all = || self.followed.tests.iter().map(|it| it.0.as_str()).collect();
        let tests: Vec<&str> = self.tests.as_ref().map_or_else(all, |it| it.iter().map(String::as_str).collect());
        let replayed = |forward| {
            let mut replay = Replay::new(analysis, tests.len(), forward);
            let is_whole = self.followed.replay(&mut replay, &tests)?;
            ensure!(
                is_whole,
                "the run takes more than 33 million steps, which is too many to follow; give a command that runs less"
            );
            replay.finish();
            Ok(replay)
        };
        let (mut replay, mut slices) = (replayed((direction == Direction::Forward).then_some(0))?, Vec::new());
        for (criterion, place) in places.iter().enumerate() {
            if criterion > 0 && direction == Direction::Forward {
                replay = replayed(Some(criterion))?;
            }
            // A line that only runs while the program loads is a part of every test's run.
            let asked = &replay.accounts()[..tests.len() + usize::from(self.tests.is_none())];
            let slice = replay.slice(criterion, asked).or_else(|| replay.slice(criterion, replay.accounts()));
            slices.push(slice.with_context(|| self.why_not(place, &replay))?);
        }
        Ok((slices, replay.ran().to_vec()))
    }

    fn why_not(&self, place: &str, replay: &Replay) -> String {
        match &self.tests {
            Some(tests) => format!(
                "{place} did not run in `{}`; `glasstest report --by-test` shows the tests that run it",
                tests[0]
            ),
            None if replay.accounts().iter().any(|it| it.has_run) => {
                format!("{place} did not run; give a command that runs it")
            }
            None => format!(
                "the command ran none of the source, and ended with status {}{}",
                self.followed.status,
                output_of(&self.followed)
            ),
        }
    }
}

fn output_of(followed: &Followed) -> String {
    if followed.output.is_empty() { String::new() } else { format!(". Its output ended:\n{}", followed.output) }
}

/// The test with this name, with some of what comes before it left off, and with any parameters.
fn tests_named(followed: &Followed, wanted: &str) -> Result<Vec<String>> {
    let names = || followed.tests.iter().map(|it| it.0.clone());
    ensure!(
        names().next().is_some(),
        "the command ran no test of a known runner, and ended with status {}{}",
        followed.status,
        output_of(followed)
    );
    if names().any(|it| it == wanted) {
        return Ok(vec![wanted.to_string()]);
    }
    // What comes before the name, if the test has it.
    let scope = |name: &str| {
        let ends = name.match_indices(['[', '(']).map(|it| it.0).chain([name.len()]);
        let mut scopes = ends.filter_map(|end| name[..end].strip_suffix(wanted));
        scopes.find(|it| !it.ends_with(is_in_word)).map(String::from)
    };
    let found: Vec<_> = names().filter(|it| scope(it).is_some()).collect();
    match found.iter().find(|it| scope(it) != scope(&found[0])) {
        _ if found.is_empty() => bail!("there is no test `{wanted}`{}", nearest(wanted, names())),
        Some(other) => {
            bail!("several tests are called `{wanted}`; give more of the name, as in `{}` or `{other}`", found[0])
        }
        None => Ok(found),
    }
}
