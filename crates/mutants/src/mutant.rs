//! A mutant, what became of it, and how verdicts add up. Stores keep these as they keep checklists.

use glasstest_model::Span;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    /// Holds for as long as its function's own text does, whichever operators are chosen.
    pub id: String,
    pub operator: String,
    /// The program with `replacement` in place of this is the mutant.
    pub span: Span,
    pub replacement: String,
    /// Where the first change is.
    pub line: u32,
    pub function: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The value differed, and no test failed.
    Unnoticed,
    /// Tests reached it, but only where it gives what the original does.
    NeverDiffered,
    Unreached,
    /// A test failed, or the command did.
    Killed,
    /// It ran past its budget of rounds, time or memory.
    Runaway,
    /// It doesn't compile, or its file can't take probes. It is kept so that it isn't tried again, and is in no report.
    Unviable,
}

impl Verdict {
    pub fn is_detected(self) -> bool {
        matches!(self, Verdict::Killed | Verdict::Runaway)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Those that detected it; or for a survivor, the few that are best placed to.
    pub tests: Vec<String>,
    pub tests_reaching: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Score {
    pub total: u32,
    pub killed: u32,
    pub runaway: u32,
    /// Reached, and not detected.
    pub survived: u32,
    pub unreached: u32,
    /// Not judged, because the run was interrupted.
    pub pending: u32,
    /// Part of those that survived or were not reached.
    pub justified: u32,
    /// Proved to do what the original does. They count only in the total, and not in the score.
    pub equivalent: u32,
}

impl Score {
    pub fn add(&mut self, verdict: Option<Verdict>, is_justified: bool) {
        self.total += 1;
        self.justified += u32::from(is_justified);
        *match verdict {
            Some(Verdict::Killed) => &mut self.killed,
            Some(Verdict::Runaway) => &mut self.runaway,
            Some(Verdict::Unnoticed | Verdict::NeverDiffered) => &mut self.survived,
            Some(Verdict::Unreached) => &mut self.unreached,
            Some(Verdict::Unviable) | None => &mut self.pending,
        } += 1;
    }

    pub fn add_equivalent(&mut self) {
        (self.total, self.equivalent) = (self.total + 1, self.equivalent + 1);
    }

    /// Mutants as requirements, which are met when they are detected.
    pub fn tally(self) -> glasstest_criteria::Tally {
        let (covered, total, justified) = (self.killed + self.runaway, self.total, self.justified);
        glasstest_criteria::Tally { covered, total, infeasible: self.equivalent, justified }
    }
}
