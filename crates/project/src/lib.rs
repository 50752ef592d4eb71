//! A project's settings, source files and test command.

mod code;
mod diff;
mod everything;
mod git;
mod limits;
mod settings;
mod sources;
mod undeclared;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glasstest_model::Language;

pub use code::Code;
pub use diff::Changes;
pub use limits::{check_limits, read_source};
pub use settings::{FILE as SETTINGS_FILE, Justification, Settings, Threshold};
pub use sources::Sources;

pub type Languages = &'static [&'static dyn Language];

pub struct Project {
    /// Absolute, and free of symbolic links.
    pub root: PathBuf,
    pub settings: Settings,
    pub languages: Languages,
}

impl Project {
    pub fn open(folder: &Path, languages: Languages) -> Result<Self> {
        let root = folder.canonicalize().with_context(|| format!("can't open the folder {}", folder.display()))?;
        Ok(Self { settings: Settings::read(&root)?, root, languages })
    }

    /// The position of the language that a file is in.
    pub fn language_of(&self, path: &str) -> Option<usize> {
        self.languages.iter().position(|language| language.role(path).is_some())
    }

    /// A path as the user gave it, relative to the project and with `/`. It need not exist any more.
    pub fn relative(&self, path: &Path) -> Result<String> {
        let joined = self.root.join(path);
        let absolute = joined.canonicalize().unwrap_or_else(|_| joined.components().collect());
        let Ok(inside) = absolute.strip_prefix(&self.root) else {
            let is_linked = joined.starts_with(&self.root) && !path.iter().any(|it| it == "..");
            let link = if is_linked { format!(" leads to {}, which", absolute.display()) } else { String::new() };
            bail!(
                "{}{link} is outside the project; start in a folder that holds it, or name one with -C",
                path.display()
            );
        };
        Ok(inside.to_string_lossy().into_owned())
    }

    /// The command in the settings, or else the usual one of the language with the most source files.
    pub fn test_command(&self, sources: &Sources) -> Result<Vec<String>> {
        let mut languages: Vec<_> =
            self.languages.iter().zip(&sources.by_language).filter(|it| !it.1.is_empty()).collect();
        languages.sort_by_key(|it| std::cmp::Reverse(it.1.len()));
        let usual = || languages.iter().find_map(|it| it.0.test_command(&self.root));
        self.settings.command.as_ref().map(settings::Command::words).or_else(usual).context(
            "can't tell how this project's tests are run; give the command after `--`, as in `glasstest cover -- pytest`",
        )
    }

    /// Whether a file now holds other text than this, or is gone.
    pub fn has_changed(&self, source: &glasstest_model::Source) -> bool {
        let language = self.language_of(&source.path).map(|index| self.languages[index]);
        let bytes = std::fs::read(self.root.join(&source.path)).ok();
        language.zip(bytes).is_none_or(|(language, bytes)| language.decode(bytes).is_ok_and(|text| text != source.text))
    }
}
