//! What the user can ask of a design.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};

const PICT: &str = "For PICT models";
const TABLES: &str = "For decision tables";
const STATES: &str = "For state models";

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
    /// [default: tsv, or svg for a picture]
    #[arg(long)]
    format: Option<Format>,
    /// The function that --format source writes tests of
    #[arg(long, value_name = "FILE::FUNCTION", required_if_eq("format", "source"))]
    pub function: Option<String>,
    /// What to print [default: the tests; in SVG, the graph if the model is one]
    #[arg(long, value_name = "WHAT")]
    pub show: Option<Show>,
    /// What the tests must reach [default: boundaries, or transitions]
    #[arg(long, value_name = "WHAT")]
    pub cover: Option<Cover>,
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

    /// Merge the rules that can be merged
    #[arg(long, help_heading = TABLES)]
    pub collapse: bool,
    /// The headings of the actions, if the table doesn't mark them
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = TABLES)]
    pub actions: Vec<String>,

    /// Add this many steps that are taken at random
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000), help_heading = STATES)]
    pub random_steps: Option<u32>,
    /// How long the adapter may take over a step
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = factor, help_heading = STATES)]
    pub timeout: f64,
    /// A program that takes each step in the real system
    #[arg(last = true, value_name = "ADAPTER", help_heading = STATES)]
    pub adapter: Vec<OsString>,
}

impl Options {
    pub(crate) fn format(&self) -> Format {
        self.format
            .or(self.function.as_ref().map(|_| Format::Source))
            .unwrap_or(if matches!(self.show, Some(Show::Graph | Show::Fishbone)) { Format::Svg } else { Format::Tsv })
    }

    /// The function to write tests of, if that is what is asked for.
    pub fn tested_function(&self) -> Option<&str> {
        self.function.as_deref().filter(|_| self.format() == Format::Source && !self.statistics)
    }

    /// The picture to draw of a model that is a graph.
    pub(crate) fn picture(&self) -> Option<Show> {
        let shown = self.show.unwrap_or(Show::Graph);
        (self.format() == Format::Svg && matches!(shown, Show::Graph | Show::Fishbone)).then_some(shown)
    }

    /// Refuses the options that mean nothing for this kind of model.
    pub(crate) fn allow(&self, allowed: &[&str], kind: &str) -> Result<()> {
        let flags = [
            ("--strength", self.strength.is_some()),
            ("--orthogonal", self.orthogonal),
            ("--seed-rows", self.seed_rows.is_some()),
            ("--case-sensitive", self.case_sensitive),
            ("--collapse", self.collapse),
            ("--actions", !self.actions.is_empty()),
            ("--random-steps", self.random_steps.is_some()),
            ("an adapter", !self.adapter.is_empty()),
        ];
        let show = self.show.filter(|it| *it != Show::Tests).and_then(|it| it.to_possible_value());
        let choices = [("--show", show), ("--cover", self.cover.and_then(|it| it.to_possible_value()))];
        let choices = choices.into_iter().filter_map(|(name, value)| Some(format!("{name} {}", value?.get_name())));
        let mut given = flags.into_iter().filter(|it| it.1).map(|it| it.0.to_string()).chain(choices);
        if let Some(stray) = given.find(|it| !allowed.contains(&it.as_str())) {
            bail!("{stray} is not for {kind}, which takes {}", crate::suite::listed(allowed));
        }
        let is_picture = matches!(self.show, Some(Show::Graph | Show::Fishbone));
        ensure!(!is_picture || self.format() == Format::Svg, "a picture can only be SVG; leave out --format");
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Show {
    Tests,
    /// The rules of a decision table or a cause-effect graph
    Table,
    /// A picture of a cause-effect graph or a state model
    Graph,
    /// A picture of each effect with its causes
    Fishbone,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Cover {
    /// One value of each class
    Classes,
    /// Both ends of each class
    Boundaries,
    /// Both ends of each class, and the value next to each
    Neighbours,
    States,
    Transitions,
    /// Each transition straight after each that can come before it
    Pairs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Tsv,
    Csv,
    Json,
    Markdown,
    Svg,
    /// Tests of the function that --function names
    Source,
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
