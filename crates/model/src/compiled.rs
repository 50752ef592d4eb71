//! What mutation needs of a language that is compiled, and what it offers one.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Flag, Launch, Type};

/// A mutant must compile by itself as well as behind a switch. So it disables code and doesn't remove it, which would
/// leave a variable unused, a type unknown or an exception never thrown.
#[derive(Debug)]
pub struct Compiled {
    /// Goes around a statement that is never to run.
    pub never: [&'static str; 2],
    /// Writes an expression that gives `new` where `old` stood.
    pub instead: fn(new: &str, old: &str) -> String,
    /// The plainest values of a type, for a function to return.
    pub blank_values: fn(&Type) -> &'static [&'static str],
    /// Whether code may count on a string's length, so that a shorter one would be undefined behaviour.
    pub keeps_text_length: bool,
    /// Pairs of a type and one that holds fewer of its values.
    pub narrower_types: &'static [[&'static str; 2]],
    /// Each file's flags must start at a multiple of this.
    pub flag_alignment: fn() -> u32,
    /// Whether its builds are made in the project's tree. It then takes part only if it asks for a private copy.
    pub builds_in_tree: bool,
    /// Whether a step of a shell line, in words, does nothing but build.
    pub is_build_step: fn(&[&str]) -> bool,
    /// Whether a file that a command wrote in a copy of the project is the build's, and no output of a test.
    pub is_product: fn(copy: &Path, path: &Path) -> bool,
    /// The processor time that its runtime may spend on loading and compiling, in whichever test comes first.
    pub warming_up: Duration,
}

/// The mutants that a compiler's error is laid to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Culprit {
    /// That of a [`crate::Wrapping::Choice`].
    pub switch: Flag,
    /// Counted from 1. None for all of them.
    pub alternative: Option<u8>,
}

/// What a [`crate::Session`] adds under `mutate`, where the project is a copy that may be changed.
pub trait Mutating: Sync {
    /// Names the build that this copy runs. Copies may share one.
    fn builder(&self) -> &str;

    /// Whether that build has been made already.
    fn is_built(&self) -> bool;

    /// Drops mutants that don't compile. Later plans of the file leave them out.
    fn reject(&self, path: &str, culprit: Culprit);

    /// Drops all the mutants of a file that turns out to be no source.
    fn disown(&self, path: &str);

    /// Notes a file with probes that the build wrote outside the copy. It is removed after the run.
    fn note_stray(&self, file: &Path);
}

/// What a clean run showed of a language's build.
#[derive(Default)]
pub struct Built {
    pub programs: Vec<TestProgram>,
    /// Whether it works only in the copy that it was made in.
    pub is_bound: bool,
    /// The flags, as numbered in lanes, of code that the compiler itself ran.
    pub raised_while_building: Vec<u32>,
}

/// A way to run some tests without the build tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestProgram {
    pub launch: Launch,
    /// In their usual order: each one's name, and the word that the program knows it by.
    pub tests: Vec<(String, String)>,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Manner {
    /// It is one test, which passes if the program `succeeds` or else if it fails.
    Whole { succeeds: bool },
    /// It reads a line that lists tests, runs and logs them, and ends.
    Once,
    /// It does so for each line, and answers. docs/architecture.md gives the lines.
    Resident,
}
