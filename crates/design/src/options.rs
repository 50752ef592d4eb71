//! What the user can ask of a design.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

const PICT: &str = "For PICT models";

#[derive(Args)]
pub struct Options {
    /// A PICT model; a .toml model; a decision table in .csv, .tsv or .md; or a GraphWalker .json
    #[arg(value_name = "MODEL")]
    pub model: PathBuf,
    /// How many parameters are combined in every way: a number, or max (PICT's /o) [default: 2, or 1 for a .toml model]
    #[arg(long, alias = "order", value_name = "N", value_parser = Strength::parse)]
    pub strength: Option<Strength>,
    /// Say what the tests in this table miss, and print only the tests to add
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["orthogonal", "seed_rows"])]
    pub measure: Option<PathBuf>,
    #[arg(long, default_value = "tsv")]
    pub format: Format,
    /// Build an orthogonal array, in which every combination appears equally often
    #[arg(long)]
    pub orthogonal: bool,
    /// Search this many times as long for fewer tests
    #[arg(long, value_name = "FACTOR", default_value = "1", value_parser = factor)]
    pub effort: f64,
    /// Make other choices: those of this seed, or of a new one (PICT's /r)
    #[arg(long, aliases = ["randomise", "random"], value_name = "SEED", num_args = 0..=1, default_missing_value = "new", value_parser = seed)]
    pub randomize: Option<u64>,
    /// Print the numbers of requirements and tests, not the tests (PICT's /s)
    #[arg(long)]
    pub statistics: bool,
    /// Exit with status 1 if there is a warning, or if the tests given to --measure miss anything
    #[arg(long)]
    pub strict: bool,

    /// What separates values: a character, space or tab (PICT's /d)
    #[arg(long, value_name = "C", default_value = ",", value_parser = character, help_heading = PICT)]
    pub value_separator: char,
    /// What separates the names of one value (PICT's /a)
    #[arg(long, value_name = "C", default_value = "|", value_parser = character, help_heading = PICT)]
    pub alias_separator: char,
    /// What marks a negative value (PICT's /n)
    #[arg(long, value_name = "C", default_value = "~", value_parser = character, help_heading = PICT)]
    pub negative_prefix: char,
    /// A table of rows, whole or partial, that must be among the tests (PICT's /e)
    #[arg(long, value_name = "FILE", help_heading = PICT)]
    pub seed_rows: Option<PathBuf>,
    /// Tell upper case from lower in names and values (PICT's /c)
    #[arg(long, help_heading = PICT)]
    pub case_sensitive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Tsv,
    Csv,
    Json,
    Markdown,
}

#[derive(Clone, Copy)]
pub enum Strength {
    Of(usize),
    Most,
}

impl Strength {
    fn parse(text: &str) -> Result<Self, &'static str> {
        match text.parse() {
            Ok(strength @ 1..) => Ok(Self::Of(strength)),
            _ if text == "max" => Ok(Self::Most),
            _ => Err("expected a number from 1 up, or max"),
        }
    }

    /// The model has `most` of `what` to combine. That lowers the usual strength, but not one that was asked for.
    pub(crate) fn resolve(asked: Option<Self>, usual: usize, most: usize, what: &str) -> Result<usize> {
        match asked {
            None => Ok(usual.min(most)),
            Some(Self::Most) => Ok(most),
            Some(Self::Of(strength)) => {
                ensure!(strength <= most, "--strength can't be more than {most}, which is the number of {what}");
                Ok(strength)
            }
        }
    }
}

fn character(text: &str) -> Result<char, &'static str> {
    match text {
        "space" => Ok(' '),
        "tab" => Ok('\t'),
        _ => text.parse().map_err(|_| "expected one character, space or tab"),
    }
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=10_000.0).contains(it)).ok_or("expected a number from 0 to 10000")
}

fn seed(text: &str) -> Result<u64, &'static str> {
    if text == "new" { Ok(fastrand::u64(1..1_000_000)) } else { text.parse().map_err(|_| "expected a whole number") }
}
