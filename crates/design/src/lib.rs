//! Derives tests from a specification. It reads no program source.

mod combine;
mod constraints;
mod datum;
mod decimal;
mod input;
mod options;
mod output;
mod pict;
mod sheet;
mod suite;

use anyhow::Result;

use input::Input;
pub use options::Options;
use suite::{Finding, Measure, Suite};

#[derive(Default)]
pub struct Design {
    suite: Suite,
    findings: Vec<Finding>,
    measures: Vec<Measure>,
}

impl Design {
    pub fn of(options: &Options) -> Result<Self> {
        pict::design(&Input::read(&options.model)?, options)
    }

    /// Whether there are no findings, and the existing tests miss nothing.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.measures.iter().all(|it| it.missing.is_empty())
    }
}
