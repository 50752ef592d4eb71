//! Evaluating and calling Rust functions, and writing tests of them.

mod forms;
mod harness;
mod signatures;
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Operation::*;
use glasstest_model::{
    Calling, Evaluation, Harness, HarnessRequest, Module, Numbers, Parameter, Reading, Signature, Source,
    StandardInput, Suite, Texts, listed,
};

use crate::Rust;

#[rustfmt::skip]
static EVALUATION: Evaluation = Evaluation {
    numbers: Numbers::Checked,
    texts: Texts::OfUnits,
    has_python_sequences: false,
    values_change_in_place: true,
    words: ["&&", "||", "!", "true", "false", "None", "{}.len()"],
    library: &[
        (".len", Length), (".count", Length), (".is_empty", IsEmpty), (".abs", Absolute), (".min", Least), (".max", Greatest),
        (".sum", Sum), (".iter", Same), (".into_iter", Same), (".copied", Same), (".cloned", Same), (".clone", Same),
        (".chars", Same), (".bytes", Same), (".as_bytes", Same), (".as_str", Same), (".to_vec", Same), (".collect", Collect),
        (".to_owned", Same), (".enumerate", Enumerate), (".rev", Reversed), ("Some", Present), ("None", Absent),
        (".is_some", IsPresent), (".is_none", IsAbsent), (".unwrap", Unwrap), (".unwrap_or", Unwrap), (".push", Append),
        (".starts_with", StartsWith), (".ends_with", EndsWith), (".contains", Contains), (".split", Split),
        (".is_ascii_digit", IsDigit), (".is_numeric", IsDigit), (".is_alphabetic", IsLetter), (".is_ascii_alphabetic", IsLetter),
        (".is_whitespace", IsSpace), (".is_uppercase", IsUpper), (".is_ascii_uppercase", IsUpper), (".is_lowercase", IsLower),
        (".is_ascii_lowercase", IsLower), ("vec!", Repeat),
    ],
    effects: &[
        "fs.write", "fs.remove_*", "fs.create_*", "fs.rename", "fs.copy", "fs.hard_link", "fs.set_permissions", "fs.symlink",
        "File.create*", "File.options", "OpenOptions", "DirBuilder", "Command.new", "TcpStream", "TcpListener", "UdpSocket",
        "UnixStream", "UnixListener", "libc", "nix", "reqwest", "ureq", "hyper", "tempfile", ".to_socket_addrs",
    ],
    returning_twice: &[],
    samples: &[],
    input: StandardInput {
        signs: &["stdin"],
        readers: &[
            ("read_line", Reading::LineInto), ("lines", Reading::Rest), ("split_whitespace", Reading::Splits),
            ("trim", Reading::Tidies), ("trim_end", Reading::Tidies), ("parse", Reading::Tidies),
            ("unwrap", Reading::Tidies), ("expect", Reading::Tidies), ("unwrap_or", Reading::Tidies),
            ("map", Reading::Tidies),
        ],
        cost_of_a_run: 3,
    },
};

impl Calling for Rust {
    fn evaluation(&self) -> &'static Evaluation {
        &EVALUATION
    }

    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature> {
        signatures::of(source, module)
    }

    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String {
        let parameters = listed(parameters, |it| format!("{}: {}", it.name, it.spelling));
        format!("fn holds({parameters}) -> bool {{ return ({expression}); }}")
    }

    fn harness(&self, request: &HarnessRequest) -> Result<Harness> {
        if request.script().is_some() { harness::of_script(request) } else { harness::of(request) }
    }

    fn frameworks(&self, _project: &Path) -> Vec<&'static str> {
        vec!["libtest"]
    }

    /// Only there can they reach what is private.
    fn place_for_tests(&self, _project: &Path, _source: &Path, _subject: &str) -> Option<PathBuf> {
        None
    }

    fn write_tests(&self, suite: &Suite) -> Result<String> {
        tests::write(suite)
    }

    fn is_fault(&self, _kind: &str, message: &str) -> bool {
        ["attempt to ", "out of bounds", "out of range", "char boundary", "called `", "slice index"]
            .iter()
            .any(|it| message.contains(it))
    }

    fn uncaught(&self, errors: &str) -> Option<(String, String)> {
        Some(("panic".into(), errors.split_once(" panicked at ")?.1.lines().nth(1)?.into()))
    }
}
