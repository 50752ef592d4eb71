//! Evaluating and calling C functions, and writing tests of them.

mod harness;
mod records;
mod signatures;
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Operation::*;
use glasstest_model::{
    Calling, Evaluation, Harness, HarnessRequest, Module, Numbers, Parameter, Reading, Signature, Source,
    StandardInput, Suite, Texts, Type, listed, nearest_tests_folder,
};

use crate::C;

#[rustfmt::skip]
static EVALUATION: Evaluation = Evaluation {
    numbers: Numbers::Undefined,
    texts: Texts::Terminated,
    has_python_sequences: false,
    values_change_in_place: false,
    words: ["&&", "||", "!", "1", "0", "NULL", "strlen({})"],
    library: &[
        ("strlen", Length), ("abs", Absolute), ("labs", Absolute), ("llabs", Absolute), ("fabs", Absolute),
        ("strcmp", Compare), ("strchr", IndexOf), ("strstr", IndexOf), ("atoi", ToInteger), ("atol", ToInteger),
    ],
    effects: &[
        "fopen*", "freopen*", "open", "open64", "openat", "creat", "write", "pwrite*", "remove", "unlink*", "rename*",
        "mkdir*", "rmdir", "link", "symlink*", "truncate", "ftruncate", "chmod", "chown", "mkstemp", "mkfifo", "system",
        "popen", "fork", "vfork", "execl*", "execv*", "posix_spawn*", "kill", "killpg", "socket", "connect", "bind",
        "getaddrinfo", "gethostbyname", "dlopen", "syscall", "ioctl", "curl_*", "sqlite3_open*",
    ],
    returning_twice: &["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "__builtin_setjmp", "getcontext", "vfork"],
    samples: &[],
    input: StandardInput {
        signs: &["stdin", "scanf", "getchar", "gets"],
        readers: &[
            ("scanf", Reading::WordsInto), ("fscanf", Reading::WordsInto), ("fgets", Reading::LineInto),
            ("atoi", Reading::Tidies), ("atol", Reading::Tidies), ("atof", Reading::Tidies), ("strtol", Reading::Tidies),
        ],
        cost_of_a_run: 5,
    },
};

impl Calling for C {
    fn evaluation(&self) -> &'static Evaluation {
        &EVALUATION
    }

    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature> {
        signatures::of(source, module)
    }

    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String {
        let parameters = listed(parameters, |it| format!("{} {}", records::anonymous(it), it.name));
        let headers = ["limits", "stdint", "stdlib", "string"].map(|it| format!("#include <{it}.h>\n")).concat();
        format!("{headers}_Bool holds({parameters}) {{ return ({expression}); }}\n")
    }

    fn harness(&self, request: &HarnessRequest) -> Result<Harness> {
        harness::of(request)
    }

    fn frameworks(&self, _project: &Path) -> Vec<&'static str> {
        vec!["assert"]
    }

    fn place_for_tests(&self, project: &Path, source: &Path, subject: &str) -> Option<PathBuf> {
        Some(nearest_tests_folder(project, source).unwrap_or("tests".into()).join(format!("test_{subject}.c")))
    }

    fn write_tests(&self, suite: &Suite) -> Result<String> {
        Ok(tests::write(suite))
    }

    fn is_fault(&self, _kind: &str, _message: &str) -> bool {
        false
    }

    fn uncaught(&self, errors: &str) -> Option<(String, String)> {
        errors.contains(harness::UNREAD).then(|| (harness::UNREAD.into(), String::new()))
    }
}

/// A type with no names of the project's in it.
fn plain_spelling(declared: &Type) -> String {
    match declared {
        Type::Bool => "_Bool".into(),
        Type::Integer { bits, signed } => format!("{}int{}_t", if *signed { "" } else { "u" }, bits.unwrap_or(64)),
        Type::Float { bits: 32 } => "float".into(),
        Type::Float { .. } => "double".into(),
        Type::Pointer(item) | Type::List(item) => plain_spelling(item) + " *",
        _ => "void".into(),
    }
}
