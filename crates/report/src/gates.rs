//! Thresholds that fail a run.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use glasstest_criteria::{Criterion, Tally};
use glasstest_store::Results;

use crate::mutation::MutationReport;
use crate::selection::{FileReport, best_gaps};

const MUTATION: &str = "mutation";
const GAPS_SUGGESTED: usize = 3;

#[derive(Clone, Debug)]
pub struct Gate {
    /// The file or folder that it holds for, relative to the project; empty for all of it.
    pub path: String,
    /// None for the mutation score.
    pub criterion: Option<Criterion>,
    pub percent: f64,
}

impl Gate {
    pub fn new(path: String, criterion: &str, percent: f64) -> Result<Self, String> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(format!("{percent} is no percentage; give a number from 0 to 100"));
        }
        let is_mutation = criterion.trim().eq_ignore_ascii_case(MUTATION);
        Ok(Self { path, criterion: (!is_mutation).then(|| criterion.parse()).transpose()?, percent })
    }

    /// Reads a percentage.
    pub fn for_mutation(percent: &str) -> Result<Self, String> {
        format!("{MUTATION}={}", percent.trim_start_matches("mutation="))
            .parse()
            .map_err(|_| "give a number from 0 to 100".into())
    }

    pub fn is_for_mutation(&self) -> bool {
        self.criterion.is_none()
    }

    pub fn name(&self) -> &'static str {
        self.criterion.map_or(MUTATION, Criterion::name)
    }

    pub(crate) fn judge<'r>(
        &'r self,
        results: &Results,
        files: &[FileReport<'r>],
        mutation: Option<&MutationReport<'r>>,
    ) -> Result<GateResult<'r>> {
        let holds_for = |path: &str| Path::new(path).starts_with(&self.path);
        let mut result = GateResult { gate: self, tally: Tally::default(), suggestions: Vec::new() };
        let Some(criterion) = self.criterion else {
            let report = mutation
                .context("there is a gate for `mutation`, and no mutants were judged; run `glasstest mutate` first")?;
            report.files.iter().filter(|it| holds_for(it.path())).for_each(|it| result.tally += it.score.tally());
            let survivors = report.survivors().into_iter().filter(|it| holds_for(it.0.path())).take(GAPS_SUGGESTED);
            result.suggestions =
                survivors.map(|(file, it)| (file.path(), it.mutant.line, file.change(it.mutant))).collect();
            return Ok(result);
        };
        if !self.path.is_empty() && !results.files.iter().any(|it| holds_for(&it.checklist.source.path)) {
            bail!(
                "glasstest.toml has a gate for {}, where nothing was measured; correct the path, or measure it",
                self.path
            );
        }
        let files: Vec<_> = files.iter().filter(|it| holds_for(it.path())).collect();
        let criteria = [criterion].into_iter().collect();
        files.iter().flat_map(|file| file.result.coverage(criteria).0).for_each(|(_, tally)| result.tally += tally);
        if !result.passed() {
            let gaps = best_gaps(&files, criteria, GAPS_SUGGESTED).0.into_iter();
            result.suggestions = gaps.map(|(path, gap)| (path, gap.line, gap.message)).collect();
        }
        Ok(result)
    }
}

/// Reads `CRITERION=PERCENT`.
impl FromStr for Gate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split_once('=')
            .and_then(|(name, percent)| Some((name, percent.trim().trim_end_matches('%').parse().ok()?)));
        let (criterion, percent) = parts.ok_or("give a criterion and a percentage, as in branch=80")?;
        Gate::new(String::new(), criterion, percent)
    }
}

pub struct GateResult<'r> {
    pub gate: &'r Gate,
    pub tally: Tally,
    /// The gaps to close first, if it was missed: each a path, a line and a message.
    suggestions: Vec<(&'r str, u32, String)>,
}

impl GateResult<'_> {
    /// How many more requirements must be met. Justified ones count as met.
    pub fn shortfall(&self) -> u32 {
        // The allowance keeps a share such as 0.7 × 10 from rounding up to 8.
        let needed = (self.gate.percent * f64::from(self.tally.feasible()) / 100.0 - 1e-9).ceil() as u32;
        needed.saturating_sub(self.tally.covered + self.tally.justified)
    }

    pub fn passed(&self) -> bool {
        self.shortfall() == 0
    }

    pub fn describe(&self) -> String {
        let (Gate { path, percent, .. }, tally) = (self.gate, self.tally);
        let met = tally.covered + tally.justified;
        let tenths = (u64::from(met) * 1000).checked_div(tally.feasible().into()).unwrap_or(1000);
        let place = if path.is_empty() { String::new() } else { format!(" in {path}") };
        let figure =
            format!("{}{place} is {}.{}% ({met}/{})", self.gate.name(), tenths / 10, tenths % 10, tally.feasible());
        if self.passed() {
            return format!("{figure}, which meets {percent}%");
        }
        let start: String =
            self.suggestions.iter().map(|(path, line, message)| format!("\n  {path}:{line}: {message}")).collect();
        let verb = if self.gate.is_for_mutation() { "killing" } else { "covering" };
        let lead = if start.is_empty() { "" } else { ". Start with" };
        format!("{figure}, under {percent}%; {verb} {} more would pass{lead}{start}", self.shortfall())
    }
}
