//! `glasstest.toml`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

pub const FILE: &str = "glasstest.toml";

/// What the command line gives takes the place of these.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub(crate) command: Option<Command>,
    /// The files and folders to measure.
    pub source: Vec<PathBuf>,
    /// Patterns, as in `.gitignore`, for files to leave out.
    pub exclude: Vec<String>,
    pub criteria: Vec<String>,
    /// By criterion for the whole project, and by path for a part of it.
    pub fail_under: BTreeMap<String, Threshold>,
    pub justify: Vec<Justification>,
    /// The solver's program, if it is not `z3` on the `PATH`.
    pub z3: Option<PathBuf>,
    /// Preconditions, by `FILE::FUNCTION`.
    pub assume: BTreeMap<String, String>,
    pub check: Check,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Check {
    pub max_complexity: u32,
}

/// McCabe's own limit.
impl Default for Check {
    fn default() -> Self {
        Self { max_complexity: 10 }
    }
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a percentage, or for a path a table of percentages by criterion")]
pub enum Threshold {
    Percent(f64),
    ByCriterion(BTreeMap<String, f64>),
}

/// Why a gap is left open.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Justification {
    pub id: String,
    pub reason: String,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a shell line, or a list of words")]
pub(crate) enum Command {
    ShellLine(String),
    Words(Vec<String>),
}

impl Command {
    pub fn words(&self) -> Vec<String> {
        match self {
            Command::ShellLine(line) => ["sh", "-c", line].map(String::from).into(),
            Command::Words(words) => words.clone(),
        }
    }
}

impl Settings {
    pub(crate) fn read(project: &Path) -> Result<Self> {
        let bytes = match std::fs::read(project.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.with_context(|| format!("can't read {FILE}"))?,
        };
        let text = glasstest_model::decode_utf8(bytes).map_err(|it| anyhow!("{FILE}:{}: {}", it.line, it.reason))?;
        let settings: Self =
            toml::from_str(&text).map_err(|error| anyhow!("{FILE}: {}", error.to_string().trim_end()))?;
        match settings.justify.iter().find(|it| it.reason.trim().is_empty()) {
            Some(empty) => Err(anyhow!("{FILE}: give a reason for justifying {}", empty.id)),
            None => Ok(settings),
        }
    }
}
