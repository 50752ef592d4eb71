//! How a language's test runners are told to run only some tests.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Span;

pub trait Selecting: Sync {
    /// The file that holds a test, if one of this language's runners named it. `find` gives the project's one file whose
    /// path is, or ends with, the given one.
    fn file_of(&self, test: &str, find: &dyn Fn(&str) -> Option<String>) -> Option<String>;

    /// Whether a runner would take a file of this name for tests, and for nothing else.
    fn is_test_file(&self, path: &str) -> bool;

    /// Changes one command, with no shell syntax, so that it leaves tests out. It may leave out fewer than the choice
    /// does, but never more. None if it runs no runner of this language, or can't be changed safely.
    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>>;

    /// The same for a whole command that [`Self::narrow`] found no runner in, such as `make test`.
    fn narrow_indirectly(&self, _command: &[String], _choice: &Choice) -> Option<Vec<String>> {
        None
    }

    /// Where lowering is slow and functions don't nest: whatever may be a function's body, in order.
    fn bodies(&self, _text: &str) -> Option<Vec<Span>> {
        None
    }

    fn signs(&self) -> &'static Signs;
}

/// Pieces of text, in lower case, that show code to matter beyond the tests that run it.
pub struct Signs {
    /// In a function's body: something that takes effect whether or not the function runs.
    pub escaping: &'static [&'static str],
    /// A result is kept for later, by a library or a runner. Those that are the same in every language are not here.
    pub keeping: &'static [&'static str],
    /// In a test file: its tests rely on one another.
    pub ordering: &'static [&'static str],
    /// The ends of the names of files in which a fault stops the build.
    pub compiled: &'static [&'static str],
}

pub struct Choice<'c> {
    pub project: &'c Path,
    /// For files that the command is to read.
    pub scratch: &'c Path,
    /// By name.
    pub chosen: Vec<KnownTest<'c>>,
    /// By name. None of them is in one of `files`.
    pub left_out: Vec<KnownTest<'c>>,
    /// New and changed test files, with their text. All their tests must run, known or not.
    pub files: Vec<(&'c str, String)>,
    /// False if the last run may have stopped early, so that any file may have tests that are not known.
    pub knows_all: bool,
}

#[derive(Clone, Copy)]
pub struct KnownTest<'t> {
    pub name: &'t str,
    pub file: Option<&'t str>,
}

impl<'c> Choice<'c> {
    /// Those with a test that must run.
    pub fn needed_files(&self) -> BTreeSet<&'c str> {
        self.chosen.iter().filter_map(|it| it.file).chain(self.files.iter().map(|it| it.0)).collect()
    }

    /// Whether a test that is not known may have this in its name.
    pub fn may_be_new(&self, title: &str) -> bool {
        self.files.iter().any(|it| it.1.contains(title))
    }
}

/// The position of the first word that names one of these programs, by any path.
pub fn find_program(command: &[String], names: &[&str]) -> Option<usize> {
    command.iter().position(|word| names.contains(&word.rsplit('/').next().unwrap_or(word)))
}

/// Whether one of these options is given, alone or with `=`.
pub fn has_option(words: &[String], options: &[&str]) -> bool {
    words.iter().any(|word| options.contains(&word.split('=').next().unwrap_or(word)))
}

/// A regular expression for just this text, in the dialects of JavaScript, Java and CMake.
pub fn literal_pattern(text: &str) -> String {
    let mut pattern = String::new();
    for character in text.chars() {
        match character {
            '\0' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => pattern += &format!("\\u{:04x}", character as u32),
            _ if r"\^$.|?*+()[]{}".contains(character) => pattern.extend(['\\', character]),
            _ => pattern.push(character),
        }
    }
    pattern
}
