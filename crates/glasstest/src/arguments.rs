//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use glasstest_criteria::Criteria;
use glasstest_report::{Format, Gate};

/// Tells you what your tests don't test.
#[derive(Parser)]
#[command(
    version,
    after_help = "Start with `glasstest cover`, or give your own test command: `glasstest cover -- pytest -x`."
)]
pub struct Arguments {
    #[command(flatten)]
    pub common: Common,
    #[command(subcommand)]
    pub command: AnyCommand,
}

#[derive(Args)]
pub struct Common {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Print no summary or progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Where the results are kept
    #[arg(long, value_name = "DIR", global = true, default_value = glasstest_store::FOLDER)]
    pub store: PathBuf,
}

#[derive(Subcommand)]
pub enum AnyCommand {
    #[command(flatten)]
    InProject(Box<Command>),
    /// Show the results in an editor, as a language server on standard input and output
    Lsp {
        /// Some editors add this; there is no other way
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes glasstest's commands and options in a shell
    Completions(crate::completions::Options),
}

// Those that work on one project.
#[derive(Subcommand)]
pub enum Command {
    /// Run the tests and measure what they cover
    Cover(Cover),
    /// Find the faults that the tests would miss
    Mutate(crate::mutate::Options),
    /// Show the latest results
    Report(Report),
    /// Find unused and undefined values, dead code and complex functions, with no test run
    Check(crate::check::Options),
    /// Write the tests that are missing, and prove which gaps no test can close
    Generate(crate::generate::Options),
    /// Draw the flow graphs of functions
    Graph(crate::graph::Options),
    /// Show what affects a line, or what it affects
    Slice(crate::slice::Options),
    /// Rank the lines that may be why tests fail
    Locate(crate::locate::Options),
    /// Derive tests from a specification: combinations, boundaries, rules or states
    Design(crate::design::Options),
    /// Find the inputs on which two implementations differ
    Compare(crate::compare::Options),
    /// List the paths through a function
    Paths(crate::paths::Options),
    /// List or run the tests that a change can affect
    Affected(crate::affected::Options),
    /// Join the results of shards, platforms or separate test jobs
    Merge(crate::merge::Options),
}

#[derive(Args)]
pub struct Cover {
    /// The source files or folders to measure [default: the project's own source]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_name = "LIST", help = criteria_help("What to measure"))]
    pub criteria: Option<Criteria>,
    /// Add this run to the latest results
    #[arg(long)]
    pub append: bool,
    /// Run only the tests that the changes since this git reference can affect, and keep the others' results
    #[arg(long, value_name = "REF", conflicts_with_all = ["append", "trace"])]
    pub affected: Option<String>,
    /// Work the figures out from a full trace, to check those from flags
    #[arg(long, hide = true)]
    pub trace: bool,
    #[command(flatten)]
    pub standards: Standards,
    /// The test command [default: the project's usual one]
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Report {
    /// The files, folders or functions to report on. As text, a file or function is shown with every gap
    #[arg(value_name = "PATH[::FUNCTION]")]
    pub targets: Vec<String>,
    #[arg(long, value_name = "LIST", help = criteria_help("Which of the measured criteria to show"))]
    pub criteria: Option<Criteria>,
    /// List each requirement with the tests that met it
    #[arg(long)]
    pub by_test: bool,
    /// Give an HTML report the slices of each line, however large it is
    #[arg(long)]
    pub slices: bool,
    #[arg(long, default_value = "text", value_parser = format_parser())]
    pub format: Format,
    /// Write to this file, not to standard output. HTML takes a folder [default: html, in the store] or a .html file
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub standards: Standards,
    /// Show, and fail on, what the results in this store covered and the latest don't
    #[arg(long, value_name = "STORE")]
    pub baseline: Option<PathBuf>,
}

#[derive(Args)]
pub struct Standards {
    /// Report and gate only the code changed since the merge base with this git reference
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
    /// Exit with status 1 if a criterion's coverage is lower than this; may be repeated
    #[arg(long, value_name = "CRITERION=PCT")]
    pub fail_under: Vec<Gate>,
}

fn criteria_help(purpose: &str) -> String {
    format!("{purpose}, joined by commas: default, all, {}", Criteria::all().to_string().replace(',', ", "))
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let named = |name: String| Format::ALL.iter().find(|it| it.0 == name).map_or(Format::Text, |it| it.1);
    PossibleValuesParser::new(Format::ALL.iter().map(|it| it.0)).map(named)
}
