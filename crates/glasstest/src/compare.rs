//! `glasstest compare`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use glasstest_compare::{Side, Table, writing};
use glasstest_generate::caller::Interrupted;
use glasstest_project::Project;
use glasstest_runner::cache::ProjectCache;

use crate::arguments::Common;
use crate::generate::{choose, warn_without_z3};

#[derive(Args)]
pub struct Options {
    /// FILE::FUNCTION, REF:FILE::FUNCTION at a git revision, or a command that takes the arguments and prints the result
    a: String,
    /// The same, to set against A
    b: String,
    /// Try the rows of this table, which has a column for each parameter, and nothing else
    #[arg(long, value_name = "TABLE")]
    inputs: Option<PathBuf>,
    /// A precondition on the parameters, in the language of the first function
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    assume: Vec<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Also call functions that can write files, start processes or reach the network
    #[arg(long)]
    allow_effects: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

/// A side as it is written.
enum Named<'n> {
    Function { revision: Option<&'n str>, target: &'n str },
    Command(&'n str),
}

impl<'n> Named<'n> {
    fn read(project: &Project, text: &'n str) -> Self {
        let Some((place, _)) = text.split_once("::") else { return Named::Command(text) };
        let is_source = project.language_of(place).is_some();
        match place.split_once(':') {
            _ if project.root.join(place).is_file() => Named::Function { revision: None, target: text },
            Some((revision, _)) if is_source && !revision.contains(' ') => {
                Named::Function { revision: Some(revision), target: &text[revision.len() + 1..] }
            }
            None if !place.contains(' ') => Named::Function { revision: None, target: text },
            _ => Named::Command(text),
        }
    }

    /// The project as it was at the side's revision, if it names one.
    fn earlier_project(&self, project: &Project) -> Result<Option<Project>> {
        let Named::Function { revision: Some(revision), target } = *self else { return Ok(None) };
        let folder = project.export(revision, &ProjectCache::open(&project.root)?.folder().join("revisions"))?;
        let file = target.split_once("::").map_or(target, |it| it.0);
        ensure!(folder.join(file).is_file(), "there is no {file} at {revision}; give its path there, from this folder");
        Project::open(&folder, project.languages).map(Some)
    }
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    attempt(project, common, &options).or_else(|error| error.downcast().map(|Interrupted(status)| status))
}

fn attempt(project: &Project, common: &Common, options: &Options) -> Result<i32> {
    let named = [&options.a, &options.b].map(|it| Named::read(project, it));
    let earlier = [named[0].earlier_project(project)?, named[1].earlier_project(project)?];
    let mut assume = options.assume.clone();
    let [a, b] = [0, 1].map(|at| match named[at] {
        Named::Command(line) => Ok(Side::Command(project, line.into())),
        Named::Function { target, .. } => {
            let home = earlier[at].as_ref().unwrap_or(project);
            let choice = choose(home, &[target.into()])?.remove(0);
            ensure!(choice.functions.len() == 1, "{target} names several functions; name one, with its class");
            let request = glasstest_generate::Options {
                assume: std::mem::take(&mut assume),
                allows_effects: options.allow_effects,
                apart: vec![project.root.join(&common.store)],
                shows_progress: !common.quiet,
                ..Default::default()
            };
            Ok(Side::Function(home, choice.into(), request))
        }
    });
    let sides = [a?, b?];
    ensure!(assume.is_empty(), "--assume needs a function on one side; leave such rows out of the table");
    if options.inputs.is_none() {
        warn_without_z3(&glasstest_generate::solver(project)?);
    }
    let read = |names: Option<&[String]>| {
        glasstest_design::read_table(options.inputs.as_deref().unwrap_or(Path::new("")), names)
    };
    let comparison = glasstest_compare::compare(sides, options.inputs.is_some().then_some(&read as Table))?;
    match options.format {
        Format::Text => write!(std::io::stdout(), "{}", writing::text(&comparison))?,
        Format::Json => writeln!(std::io::stdout(), "{:#}", writing::json(&comparison))?,
    }
    Ok(i32::from(!comparison.differences.is_empty()))
}
