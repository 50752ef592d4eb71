//! `glasstest.toml`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;

const FILE: &str = "glasstest.toml";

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
        toml::from_str(&text).map_err(|error| anyhow!("{FILE}: {}", error.to_string().trim_end()))
    }
}
