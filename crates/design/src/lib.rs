//! Derives tests from a specification. It reads no program source.

mod causes;
mod classes;
mod combine;
mod constraints;
mod datum;
mod decimal;
mod decisions;
mod document;
mod expression;
mod input;
mod interval;
mod options;
mod output;
mod pict;
mod sheet;
mod states;
mod suite;

use anyhow::Result;
use glasstest_report::picture::Picture;

use document::Item;
use input::Input;
pub use options::Options;
pub use output::calls::Call;
pub use sheet::{read_table, read_verbatim};
use suite::{Finding, Measure, Suite};

#[derive(Default)]
pub struct Design {
    suite: Suite,
    findings: Vec<Finding>,
    measures: Vec<Measure>,
    /// How much there is to run, where that isn't the number of rows.
    extent: Option<String>,
    /// Of the model, if that was asked for.
    pictures: Vec<Picture>,
    /// Where the real system departed from the model.
    failure: Option<Finding>,
}

impl Design {
    pub fn of(options: &Options) -> Result<Self> {
        let input = Input::read(&options.model)?;
        if input.has_extension(&["toml"]) {
            from_toml(&Item::root(&input, &document::parse(&input)?), options)
        } else if input.has_extension(&["json"]) {
            states::design(&states::graphwalker::read(&input)?, options)
        } else if input.has_extension(&["csv", "tsv", "md", "markdown"]) {
            decisions::from_sheet::read(&input, &options.actions)?.design(options)
        } else {
            pict::design(&input, options)
        }
    }

    pub fn has_failed(&self, options: &Options) -> bool {
        let has_flaws = !self.findings.is_empty() || self.measures.iter().any(|it| !it.missing.is_empty());
        self.failure.is_some() || (options.strict && has_flaws)
    }
}

fn from_toml(root: &Item, options: &Options) -> Result<Design> {
    let entries = root.entries()?;
    match entries.iter().map(|it| it.name).find(|it| ["parameters", "rules", "causes", "transitions"].contains(it)) {
        Some("parameters") => classes::design(root, options),
        Some("rules") => decisions::from_toml::read(root)?.design(options),
        Some("causes") => causes::design(root, options),
        Some(_) => states::design(&states::Machine::read(root)?, options),
        None => Err(root.error("a model needs one of `parameters`, `rules`, `causes` and `transitions`")),
    }
}
