//! The makefile in which `rustc` lists what it read and wrote.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Debug, Default)]
pub struct DepInfo {
    /// As the compiler spelled them, so relative ones start from its folder.
    pub inputs: Vec<PathBuf>,
    /// Absolute.
    pub outputs: Vec<PathBuf>,
    /// Those that the code asked for with `env!`, and that are set.
    pub variables: Vec<(String, String)>,
}

impl DepInfo {
    /// Each output has a rule that lists all the inputs, and each input an empty rule. Only inputs have spaces escaped.
    ///
    /// Outputs in the folder `scratch` are left out.
    pub fn read(file: &Path, scratch: &Path) -> Result<Self> {
        let mut found = Self::default();
        let text = fs::read_to_string(file).with_context(|| format!("the compiler wrote no {}", file.display()))?;
        for line in text.lines() {
            if let Some(comment) = line.strip_prefix("# ") {
                let name = comment.strip_prefix("env-dep:").and_then(|it| it.split('=').next());
                found.variables.extend(name.and_then(|name| Some((name.into(), std::env::var(name).ok()?))));
            } else if let Some(input) = line.strip_suffix(':') {
                found.inputs.push(input.replace("\\ ", " ").into());
            } else if let Some((output, _)) = line.split_once(": ") {
                found.outputs.extend(Some(std::path::absolute(output)?).filter(|it| !it.starts_with(scratch)));
            }
        }
        Ok(found)
    }
}

/// Rewrites a list so that it names the files in the folder `original` in place of those in `mirrored`.
pub fn translate(file: &Path, mirrored: &Path, original: &Path) -> Result<()> {
    let [mirrored, original] = [mirrored, original].map(|it| it.join("").to_string_lossy().replace(' ', "\\ "));
    let text = fs::read_to_string(file)?.replace(&mirrored, &original);
    fs::write(file, text).with_context(|| format!("can't write {}", file.display()))
}
