//! What a language provides, and what it may ask of the run that it takes part in.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::conventions::Conventions;
use crate::selecting::Selecting;
use crate::{Built, Calling, Lines, Module, Mutating, Notation, Plan, Skip, Source};

pub trait Language: Sync {
    /// In lower case, as reports give it and as `glasstest hook NAME` takes it.
    fn name(&self) -> &'static str;

    /// What the file at this project-relative path is, or None if it is not in this language. Folders that every
    /// language leaves out, such as `tests` and `vendor`, are dealt with elsewhere.
    fn role(&self, path: &str) -> Option<Role>;

    /// Whether the folders on the way to this file are package names, so that one called `test` or `build` means nothing.
    fn is_in_source_root(&self, _path: &str) -> bool {
        false
    }

    /// The name that reports give this file's language.
    fn dialect(&self, _path: &str) -> &'static str {
        self.name()
    }

    /// The project's usual test command, if it has one in this language.
    fn test_command(&self, project: &Path) -> Option<Vec<String>>;

    /// Turns a file's bytes into text, as the language itself would.
    fn decode(&self, bytes: Vec<u8>) -> Result<String, Skip> {
        decode_utf8(bytes)
    }

    /// Lowers a file on its own, with no build at hand.
    fn lower(&self, source: &Source) -> Result<Module, Skip>;

    fn conventions(&self) -> &'static Conventions;

    /// What to put before and after a pasted fragment that is no file as it stands, in the order to try: to make a function
    /// of bare statements, or a class of a lone method.
    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[]
    }

    /// Asks for the command to run in a private copy of the project, because it builds this language inside the tree.
    /// Every language then works on that copy.
    fn private_copy(&self, _request: &CopyRequest) -> Result<Option<Box<dyn BuildRules>>> {
        Ok(None)
    }

    fn notation(&self) -> &'static Notation;

    /// How to evaluate and call its functions, and to write tests of them.
    fn calling(&self) -> &'static dyn Calling;

    /// How its test runners are told to run only some tests.
    fn selecting(&self) -> &'static dyn Selecting;

    /// Gets the session's sources measured when `launch` runs: registers a unit for each, here or from a hook, and
    /// changes `launch` to load them. It is called whatever the command is, so it must be harmless to one that never
    /// runs this language.
    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()>;

    /// Called when the command has ended, however it ended.
    fn finish(&self, _session: &dyn Session) -> Result<()> {
        Ok(())
    }

    /// Under `mutate`, called after [`Self::finish`] for the run that made a compiled language's build.
    fn built(&self, _session: &dyn Session) -> Result<Built> {
        Ok(Built::default())
    }

    /// Under `mutate`, called once after that run, to take note of how the build compiles each source. Says whether
    /// [`Self::lower`] now reads one differently, so that the mutants must be found again.
    fn learn_from_build(&self, _session: &dyn Session) -> Result<bool> {
        Ok(false)
    }

    /// Serves `glasstest hook NAME ARGUMENTS…`, which compiler wrappers and agents call during a run. Returns the exit
    /// status.
    fn hook(&self, _session: &dyn Session, _arguments: &[OsString]) -> Result<i32> {
        bail!("{} has no hook", self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    /// Measured only when it is named: a test, a build script, a bundle.
    Support,
}

pub struct CopyRequest<'r> {
    pub project: &'r Path,
    /// What [`Session::cache`] will be.
    pub cache: &'r Path,
    pub command: &'r [OsString],
    /// Whether no other language has source to measure.
    pub is_alone: bool,
}

/// What a private copy must know about a language's builds. Paths are relative to the project.
pub trait BuildRules {
    /// `start` is the file's first eight bytes.
    fn classify(&self, path: &Path, start: &[u8]) -> BuildFile;

    /// Gives the copy's version of a description. `relocate` points the paths in a text at the copy.
    fn adapt(&self, path: &Path, bytes: &[u8], relocate: &dyn Fn(&[u8]) -> Vec<u8>) -> Vec<u8>;

    /// Whether something else that the command wrote in `copy` is the build's own, and so must stay there.
    fn is_intermediate(&self, copy: &Path, path: &Path) -> bool;

    /// What shapes a build, apart from the files and the command. When it changes, the copy's build is thrown away.
    fn settings(&self) -> Vec<u8>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildFile {
    /// An object, a library or a program.
    Product,
    /// Says how to build, and may hold absolute paths.
    Description,
    Other,
}

pub fn decode_utf8(bytes: Vec<u8>) -> Result<String, Skip> {
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        Skip::file(Lines::of(&valid).line(valid.len() as u32), "it is not UTF-8; save it as UTF-8")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// One language's view of a coverage run. It works the same in glasstest's own process and in a hook's.
///
/// A *unit* is one source file as lowered in one way, with its probes planned. Units are cached between runs.
pub trait Session: Sync {
    /// The project's folder, absolute and free of symbolic links. If the command runs in a private copy, it is that.
    fn project(&self) -> &Path;

    /// The user's own folder, which differs from [`Self::project`] only then.
    fn original(&self) -> &Path;

    /// This language's folder for this project in the user's cache. It outlasts the run, and other runs may be using it.
    fn cache(&self) -> &Path;

    /// The run's own folder, where runtimes record. It is deleted afterwards.
    fn run_folder(&self) -> &Path;

    /// This language's files to measure, relative to the project and sorted.
    fn sources(&self) -> &[String];

    /// Reads and decodes one of them. One that can't be read, or is past the limits, is listed and gives None.
    fn read(&self, path: &str) -> Option<Source>;

    /// Names a unit. The key covers the path, the text, the criteria and glasstest's own build; `variant` is whatever else
    /// changes the lowering or the spelling, such as compiler flags and roll-backs.
    fn key(&self, source: &Source, variant: &[u8]) -> UnitKey;

    /// Plans the unit's probes, and caches what the flags will mean.
    fn plan(&self, key: UnitKey, source: &Source, module: &Module) -> Result<Plan>;

    /// Whether a unit that an earlier run planned is still in the cache.
    fn is_planned(&self, _key: UnitKey) -> bool {
        true
    }

    /// Makes a unit count in this run and gives it flags, starting at a multiple of `alignment`. Registering it again
    /// gives the same answer. Gives None if the unit is not in the cache, and so must be planned first. Several units of
    /// one file are merged, function by function.
    fn register(&self, key: UnitKey, alignment: u32) -> Result<Option<Placement>>;

    /// Lists something as not measured.
    fn skip(&self, path: &str, skip: Skip);

    /// Tells the user, after the run, why figures may be lower than they should be, and what to do.
    fn warn(&self, message: &str);

    /// Runs `job` on each source, in parallel and with room for deep recursion, showing progress.
    fn for_each_source(&self, job: &(dyn Fn(Source) -> Result<()> + Sync)) -> Result<()>;

    /// None under `cover`.
    fn mutating(&self) -> Option<&dyn Mutating> {
        None
    }
}

/// Identifies a unit. It prints as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitKey(pub u64);

impl fmt::Display for UnitKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl std::str::FromStr for UnitKey {
    type Err = std::num::ParseIntError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(digits, 16).map(Self)
    }
}

/// Where a unit's flags lie in each lane of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub base: u32,
    pub length: u32,
}

/// The user's command, as it will be started.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Launch {
    pub command: Vec<OsString>,
    pub folder: PathBuf,
    /// Set on top of glasstest's own environment.
    pub environment: BTreeMap<OsString, OsString>,
}

impl Launch {
    /// The value that the command will see.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.environment.get(OsStr::new(name)).cloned().or_else(|| std::env::var_os(name))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    /// Puts `value` in front of what the variable holds, as for `PATH`.
    pub fn prepend(&mut self, name: &str, value: impl Into<OsString>, separator: &str) {
        let mut value = value.into();
        if let Some(old) = self.variable(name).filter(|old| !old.is_empty()) {
            value.push(separator);
            value.push(old);
        }
        self.set(name, value);
    }
}

/// How a test ended, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    #[default]
    Skipped,
    Passed,
    /// The runner didn't say, or the process ended first.
    Unknown,
    Failed,
}
