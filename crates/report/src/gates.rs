//! Thresholds that fail a run.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, bail};
use glasstest_criteria::{Criterion, Gap, Tally};
use glasstest_store::Results;

use crate::selection::{FileReport, best_gaps};

const GAPS_SUGGESTED: usize = 3;

#[derive(Clone, Debug)]
pub struct Gate {
    /// The file or folder that it holds for, relative to the project; empty for all of it.
    pub path: String,
    pub criterion: Criterion,
    pub percent: f64,
}

impl Gate {
    pub fn new(path: String, criterion: &str, percent: f64) -> Result<Self, String> {
        if !(0.0..=100.0).contains(&percent) {
            return Err(format!("{percent} is no percentage; give a number from 0 to 100"));
        }
        Ok(Self { path, criterion: criterion.parse()?, percent })
    }

    pub(crate) fn judge<'r>(&'r self, results: &Results, files: &[FileReport<'r>]) -> Result<GateResult<'r>> {
        let holds_for = |path: &str| Path::new(path).starts_with(&self.path);
        if !self.path.is_empty() && !results.files.iter().any(|it| holds_for(&it.checklist.source.path)) {
            bail!(
                "glasstest.toml has a gate for {}, where nothing was measured; correct the path, or measure it",
                self.path
            );
        }
        let files: Vec<_> = files.iter().filter(|it| holds_for(it.path())).collect();
        let criteria = [self.criterion].into_iter().collect();
        let mut result = GateResult { gate: self, tally: Tally::default(), suggestions: Vec::new() };
        files.iter().flat_map(|file| file.result.coverage(criteria).0).for_each(|(_, tally)| result.tally += tally);
        if !result.passed() {
            result.suggestions = best_gaps(&files, criteria, GAPS_SUGGESTED).0;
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
    /// The gaps to close first, if it was missed.
    suggestions: Vec<(&'r str, Gap)>,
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
        let (Gate { path, criterion, percent }, tally) = (self.gate, self.tally);
        let met = tally.covered + tally.justified;
        let tenths = (u64::from(met) * 1000).checked_div(tally.feasible().into()).unwrap_or(1000);
        let place = if path.is_empty() { String::new() } else { format!(" in {path}") };
        let figure =
            format!("{}{place} is {}.{}% ({met}/{})", criterion.name(), tenths / 10, tenths % 10, tally.feasible());
        if self.passed() {
            return format!("{figure}, which meets {percent}%");
        }
        let start: String =
            self.suggestions.iter().map(|(path, gap)| format!("\n  {path}:{}: {}", gap.line, gap.message)).collect();
        let lead = if start.is_empty() { "" } else { ". Start with" };
        format!("{figure}, under {percent}%; covering {} more would pass{lead}{start}", self.shortfall())
    }
}
