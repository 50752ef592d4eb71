//! Evaluating and calling Python functions, and writing tests of them.

mod signatures;
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Operation::*;
use glasstest_model::{
    Calling, Evaluation, Harness, HarnessRequest, Module, Numbers, Parameter, Reading, Signature, Source,
    StandardInput, Suite, Texts, is_in_word, listed, nearest_tests_folder,
};

use crate::{Python, project};

#[rustfmt::skip]
static EVALUATION: Evaluation = Evaluation {
    numbers: Numbers::Unbounded,
    texts: Texts::OfTexts,
    has_python_sequences: true,
    values_change_in_place: false,
    words: ["and", "or", "not ", "True", "False", "None", "len({})"],
    library: &[
        ("len", Length), ("abs", Absolute), ("min", Least), ("max", Greatest), ("sum", Sum), ("int", ToInteger),
        ("list", Same), ("tuple", Same), ("iter", Same), ("enumerate", Enumerate), ("reversed", Reversed), ("ord", Code),
        (".append", Append), (".startswith", StartsWith), (".endswith", EndsWith), (".find", IndexOf), (".split", Split),
        (".isdigit", IsDigit), (".isdecimal", IsDigit), (".isalpha", IsLetter), (".isspace", IsSpace),
        (".isupper", IsUpper), (".islower", IsLower),
    ],
    effects: &[
        "open", "io.open", "codecs.open", "exec", "eval", "__import__", "subprocess", "shutil", "socket", "ssl", "tempfile",
        "multiprocessing", "urllib.request", "http.client", "http.server", "requests", "httpx", "aiohttp", "urllib3",
        "smtplib", "ftplib", "imaplib", "poplib", "telnetlib", "xmlrpc", "webbrowser", "sqlite3", "dbm", "shelve", "ctypes",
        "pty", "zipfile", "tarfile", "gzip.open", "bz2.open", "lzma.open", "boto3", "paramiko", "psycopg", "psycopg2",
        "pymysql", "redis", "sqlalchemy", "asyncio.open_connection", "asyncio.start_server", "asyncio.create_subprocess*",
        "logging.FileHandler", "os.system", "os.popen", "os.exec*", "os.spawn*", "os.posix_spawn*", "os.fork*", "os.kill*",
        "os.remove*", "os.unlink", "os.rmdir", "os.mkdir", "os.makedirs", "os.rename*", "os.replace", "os.open", "os.fdopen",
        "os.write", "os.truncate", "os.chmod", "os.chown", "os.link", "os.symlink", "os.utime", "os.mkfifo", ".write_text",
        ".write_bytes", ".unlink", ".rmdir", ".mkdir", ".touch", ".open", ".rename", ".chmod", ".symlink_to", ".to_csv",
        ".savefig", ".sendall",
    ],
    returning_twice: &[],
    samples: &["(0, 1)", "{'a': 0}", "{0}", "b'a'", "1j", "len", "int"],
    input: StandardInput {
        signs: &["input", "stdin", "sys.stdin", "fileinput.input"],
        readers: &[
            ("input", Reading::Line), ("readline", Reading::Line), ("read", Reading::Rest), ("readlines", Reading::Rest),
            ("split", Reading::Splits), ("splitlines", Reading::Tidies), ("strip", Reading::Tidies),
            ("rstrip", Reading::Tidies), ("lower", Reading::Tidies), ("float", Reading::Tidies), ("map", Reading::Tidies),
        ],
        cost_of_a_run: 10,
    },
};

const FAULTS: [&str; 7] = [
    "ZeroDivisionError",
    "IndexError",
    "KeyError",
    "AttributeError",
    "TypeError",
    "UnboundLocalError",
    "RecursionError",
];

impl Calling for Python {
    fn evaluation(&self) -> &'static Evaluation {
        &EVALUATION
    }

    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature> {
        signatures::of(source, module)
    }

    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String {
        format!("def holds({}):\n    return ({expression})\n", listed(parameters, |it| it.name.clone()))
    }

    fn harness(&self, request: &HarnessRequest) -> Result<Harness> {
        if request.script().is_some() {
            let words = [project::interpreter(request.root), format!("./{}", request.source.path)];
            return Ok(Harness { run: started(&words)?, ..Harness::default() });
        }
        let (root, module) = import_place(request.root, &request.source.path);
        let mut words = vec![project::interpreter(request.root), format!("{}/caller.py", request.folder), root, module];
        for (signature, precondition) in request.functions {
            let names = signature.parameters.iter().map(|it| it.name.clone() + if it.is_keyword { "=" } else { "" });
            words.extend([
                signature.qualified_name(),
                if signature.has_receiver { "yes" } else { "" }.into(),
                names.collect::<Vec<_>>().join(" "),
                precondition.as_ref().map_or(String::new(), |it| format!("({it})")),
            ]);
        }
        Ok(Harness {
            files: vec![("caller.py".into(), include_str!("../../../../runtimes/python/caller.py").into())],
            run: started(&words)?,
            ..Harness::default()
        })
    }

    fn frameworks(&self, project: &Path) -> Vec<&'static str> {
        let uses_unittest = project::test_command(project).is_some_and(|it| !it.contains(&"pytest".into()));
        if uses_unittest { vec!["unittest", "pytest"] } else { vec!["pytest", "unittest"] }
    }

    fn place_for_tests(&self, project: &Path, source: &Path, subject: &str) -> Option<PathBuf> {
        Some(nearest_tests_folder(project, source).unwrap_or_default().join(format!("test_{subject}.py")))
    }

    fn write_tests(&self, suite: &Suite) -> Result<String> {
        Ok(tests::write(suite))
    }

    fn is_fault(&self, kind: &str, _message: &str) -> bool {
        FAULTS.contains(&kind.trim_start_matches('*'))
    }

    fn uncaught(&self, errors: &str) -> Option<(String, String)> {
        let traceback = errors.rsplit_once("Traceback (most recent call last):\n")?.1;
        let line = traceback.lines().find(|it| !it.starts_with(' '))?;
        let (kind, message) = line.split_once(": ").unwrap_or((line, ""));
        Some((kind.into(), message.into()))
    }
}

fn started(words: &[String]) -> Result<String> {
    let command = shlex::try_join(words.iter().map(String::as_str))?;
    Ok(format!("PYTHONHASHSEED=$GLASSTEST_CALLS_SEED PYTHONIOENCODING=utf-8 exec {command}"))
}

/// The folder from which a source is imported, relative to the project, and its name from there.
fn import_place(project: &Path, path: &str) -> (String, String) {
    let is_package = |folder: &&Path| project.join(folder).join("__init__.py").exists();
    // A folder inside a package is part of it even with no `__init__.py`.
    let is_importable =
        |folder: &&Path| folder.file_name().is_some_and(|it| it.to_string_lossy().chars().all(is_in_word));
    let outermost = Path::new(path).ancestors().skip(1).take_while(is_importable).filter(is_package).last();
    let root = outermost.unwrap_or(Path::new(path)).parent().unwrap_or(Path::new(""));
    let inside = Path::new(path).strip_prefix(root).unwrap_or(root).with_extension("");
    let name = inside.to_string_lossy().trim_end_matches("/__init__").replace('/', ".");
    (Some(root.to_string_lossy().into_owned()).filter(|it| !it.is_empty()).unwrap_or(".".into()), name)
}
