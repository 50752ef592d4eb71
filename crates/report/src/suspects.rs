//! The lines that may hold a fault, as text and JSON.

use std::io::Write;

use anyhow::Result;
use glasstest_criteria::checklist::{Fact, Statement};
use glasstest_model::{Lines, Span, TestOutcome};
use glasstest_slice::{Spectrum, Suspect, Tally};
use glasstest_store::Results;
use serde_json::json;

use crate::attribution::Attribution;
use crate::text::{BOLD, DIM, counted, printable};

const SHOWN: usize = 10;

/// The results must have been loaded with their tests' flags.
pub fn spectrum(results: &Results) -> Spectrum {
    let failed = |test: &glasstest_store::Test| match test.outcome {
        TestOutcome::Failed => Some(true),
        TestOutcome::Passed => Some(false),
        TestOutcome::Skipped | TestOutcome::Unknown => None,
    };
    let (mut spectrum, attribution) = (
        Spectrum { failed: results.tests.iter().map(failed).collect(), lines: Default::default() },
        Attribution::of(results),
    );
    for file in &results.files {
        let result = glasstest_criteria::FileResult::new(&file.checklist, &file.hits);
        for function in result.functions() {
            let statements = &function.checks.statements;
            let tests = |fact: Fact| attribution.tests(file, &[(function.index, fact)]);
            let location = |it: &Statement| (file.checklist.source.path.clone(), result.line(it.span));
            let holder = |span: Span| {
                let earlier = &statements[..statements.partition_point(|it| it.span.start <= span.start)];
                earlier.iter().rfind(|it| span.start < it.span.end).filter(|it| function.holds(it.began)).map(location)
            };
            for statement in statements.iter().filter(|it| function.holds(it.began)) {
                let known = &mut spectrum.lines.entry(location(statement)).or_default().tests;
                known.extend(tests(statement.began));
                known.sort_unstable();
                known.dedup();
            }
            for (location, group) in function.instructions.iter().filter_map(|it| Some((holder(it.span)?, it))) {
                spectrum.lines.entry(location).or_default().instructions += group.count;
            }
            for (location, decision) in function.decisions.iter().filter_map(|it| Some((holder(it.span)?, it))) {
                let outcomes = decision.outcomes.iter().map(|it| it.taken);
                let verdicts = decision.conditions.iter().flat_map(|it| it.verdicts);
                let facts = outcomes.chain(verdicts).chain(decision.evaluations.iter().map(|it| it.happened));
                let ways: Vec<_> = facts.filter(|&it| function.holds(it)).map(|it| spectrum.tally(tests(it))).collect();
                spectrum.lines.entry(location).or_default().ways.extend(ways);
            }
        }
    }
    spectrum
}

pub struct SuspectReport<'r> {
    pub results: &'r Results,
    pub tests: Tally,
    /// The tests whose slices were taken.
    pub followed: Tally,
    pub suspects: Vec<Suspect>,
}

impl SuspectReport<'_> {
    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        let Tally { failing, passing } = self.tests;
        writeln!(
            out,
            "{} and {passing} passed. The likeliest places for the fault:",
            counted(failing as usize, "test failed", "tests failed")
        )?;
        for (rank, suspect) in (1..).zip(self.suspects.iter().take(SHOWN)) {
            let source = self.results.files.iter().map(|it| &it.checklist.source).find(|it| it.path == suspect.path);
            let code = source.map_or("", |it| Lines::of(&it.text).span(suspect.line).text(&it.text).trim());
            writeln!(
                out,
                "\n{rank:>2}. {:.2}  {BOLD}{}:{}{BOLD:#}  {}",
                suspect.score,
                printable(&suspect.path),
                suspect.line,
                printable(code)
            )?;
            let run = match suspect.run_by {
                Tally { failing: 0, passing: 0 } => "runs outside the tests".to_string(),
                Tally { failing, passing } => format!("run by {failing} failing and {passing} passing"),
            };
            let (sliced, followed) = (suspect.in_slices, self.followed);
            let affects = format!(
                "; in the slices of {} of {} failing and {} of {} passing that were followed",
                sliced.failing, followed.failing, sliced.passing, followed.passing
            );
            writeln!(out, "          {DIM}{run}{}{DIM:#}", if followed.failing > 0 { &affects } else { "" })?;
        }
        if let Some(more @ 1..) = self.suspects.len().checked_sub(SHOWN) {
            writeln!(out, "\n`--format json` lists {more} more.")?;
        }
        Ok(out.flush()?)
    }

    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "{}", json!({"tests": self.tests, "followed": self.followed, "suspects": self.suspects}))?;
        Ok(out.flush()?)
    }
}
