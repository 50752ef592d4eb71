//! `glasstest locate`.

use std::io::BufWriter;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use glasstest_cover::{Followed, Following};
use glasstest_project::Project;
use glasstest_report::SuspectReport;
use glasstest_slice::{Analysis, File, Piece, Program, Purpose, Replay, Role, Spectrum, TestSlice};
use glasstest_store::{Results, Store};

use crate::arguments::Common;
use crate::{dynamic, say, whole_program};

/// The rest of a longer test is not followed, and its slice is not used.
const MOST_STEPS_OF_A_TEST: u32 = 400_000;

#[derive(Args)]
pub struct Options {
    #[arg(long, default_value = "text")]
    format: Format,
    /// Rank by the stored coverage alone, and run nothing
    #[arg(long)]
    no_slices: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let results = Store::open(&common.store)?.map(|mut it| it.load(true)).transpose()?.flatten();
    let results = results
        .with_context(|| format!("there are no results in {}; run `glasstest cover` first", common.store.display()))?;
    let spectrum = glasstest_report::spectrum(&results);
    let tests = spectrum.totals();
    ensure!(
        tests.failing > 0,
        "no test failed in the latest results; run `glasstest cover` with the failing tests first"
    );
    ensure!(
        !spectrum.lines.is_empty(),
        "the latest results have no statement that ran; add `statement` to the criteria of `glasstest cover`"
    );
    if let Some(changed) =
        results.files.iter().map(|it| &it.checklist.source).find(|it| !it.text.is_empty() && project.has_changed(it))
    {
        bail!("{} has changed since the latest results; run `glasstest cover` again", changed.path);
    }
    let slices = if options.no_slices { Vec::new() } else { slices(project, common, &results, &spectrum)? };
    let followed = spectrum.tally(slices.iter().map(|it| it.test));
    if followed.failing == 0 && !options.no_slices {
        say("warning: no failing test could be followed to the same failure, so the ranking is by coverage alone");
    }
    let report = SuspectReport { results: &results, tests, followed, suspects: spectrum.suspects(&slices) };
    ensure!(
        !report.suspects.is_empty(),
        "the failing tests ran none of the measured source, so the fault is in them or in what they use"
    );
    match options.format {
        Format::Text => report.write_text(&mut BufWriter::new(anstream::stdout()))?,
        Format::Json => report.write_json(&mut BufWriter::new(std::io::stdout()))?,
    }
    Ok(0)
}

/// Runs the results' commands again, following some of the tests.
fn slices(project: &Project, common: &Common, results: &Results, spectrum: &Spectrum) -> Result<Vec<TestSlice>> {
    let measured = |language: usize| -> Vec<String> {
        let paths = results.files.iter().filter(|it| !it.hits.is_empty()).map(|it| it.checklist.source.path.clone());
        paths.filter(|it| project.language_of(it) == Some(language)).collect()
    };
    let languages = (0..project.languages.len()).map(|it| (it, measured(it))).filter(|it| !it.1.is_empty());
    let programs = languages
        .map(|(it, paths)| Ok((it, whole_program::read(project, it, &paths)?)))
        .collect::<Result<Vec<(usize, Vec<File>)>>>()?;
    let chosen = spectrum.tests_to_follow();
    let names: Vec<&str> = chosen.iter().map(|&it| results.tests[it as usize].name.as_str()).collect();

    let mut commands: Vec<_> = results.runs.iter().map(|it| &it.command).collect();
    commands.sort();
    commands.dedup();
    // A command that is no test runner is a test of its own.
    commands.retain(|it| {
        names.contains(&it.join(" ").as_str()) || results.tests.iter().all(|test| test.name != it.join(" "))
    });
    let follow = |command: &&Vec<String>| {
        if !common.quiet {
            say(&format!(
                "running `{}` again, to follow some of its tests",
                shlex::try_join(command.iter().map(String::as_str))?
            ));
        }
        let request = Following {
            sources: dynamic::sources_of(project, programs.iter().flat_map(|it| &it.1)),
            command: command.iter().map(Into::into).collect(),
            tests: names.iter().map(|it| it.to_string()).collect(),
            most_steps_of_a_test: MOST_STEPS_OF_A_TEST,
            shows_output: false,
            show_progress: !common.quiet,
        };
        Ok((command.join(" "), glasstest_cover::follow(project, request)?))
    };
    let runs = commands.iter().map(follow).collect::<Result<Vec<(String, Followed)>>>()?;

    let mut slices: Vec<TestSlice> = Vec::new();
    for (language, files) in &programs {
        let program = Program::new(files, project.languages[*language].conventions());
        let Ok(analysis) = Analysis::of(&program, &Purpose::default()) else { continue };
        let locations = |pieces: Vec<Piece>| {
            let location = |piece| {
                let file = analysis.file_of(piece);
                (files[file].source.path.clone(), program.lines[file].line(analysis.span_of(piece).start))
            };
            pieces.into_iter().filter(|it| it.is_statement()).map(location).collect::<Vec<_>>()
        };
        for (command, followed) in &runs {
            let mut replay = Replay::new(&analysis, names.len(), None);
            let is_whole = followed.replay(&mut replay, &names)?;
            replay.finish();
            for (index, &test) in chosen.iter().enumerate().filter(|_| is_whole) {
                let stored = &results.tests[test as usize];
                let (account, has_same_outcome) = match followed.tests.is_empty() && stored.name == *command {
                    true => {
                        (&replay.accounts()[names.len()], spectrum.failed[test as usize] == Some(followed.status != 0))
                    }
                    false => (
                        &replay.accounts()[index],
                        followed.tests.iter().any(|it| it.0 == stored.name && it.1 == stored.outcome),
                    ),
                };
                if account.has_run && !account.is_cut_short && has_same_outcome {
                    let known = slices.iter().position(|it| it.test == test).unwrap_or_else(|| {
                        slices.push(TestSlice { test, lines: Default::default() });
                        slices.len() - 1
                    });
                    let (lines, slice) = (&mut slices[known].lines, replay.slice_of_outputs(account));
                    for location in locations(replay.omissions(&slice)) {
                        lines.entry(location).or_insert(Role::Silent);
                    }
                    lines.extend(locations(slice).into_iter().map(|it| (it, Role::Affecting)));
                }
            }
        }
    }
    Ok(slices)
}
