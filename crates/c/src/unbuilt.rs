//! Lowers a file that no build compiled, guessing where its headers are and what their missing names mean.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::Result;
use glasstest_model::{Lines, Module, Session, Skip, SkipKind, Source, UnitKey, stray_bytes};
use glasstest_runner::{files, sealed};
use serde::{Deserialize, Serialize};

use crate::guesses::parse_guessing;
use crate::lexer::{Lexeme, Lexer};
use crate::lower::{self, Lowered};
use crate::preprocessed::{self, Preprocessed};
use crate::project;
use crate::records::{self, Inputs};
use crate::syntax::{self, MISSING_LIBCLANG};

const NOT_C: &str = "C++ is compiled as usual, but not measured";

/// Gives no graph to a function that libclang could read only in part. `built_with` are the latest build's flags.
pub fn lower_for_reading(
    source: &Source,
    project: &Path,
    built_with: &[String],
    cppflags: &str,
) -> Result<Module, Skip> {
    let is_known = |it: &String| it.len() > 2 && ["-D", "-U", "-I"].iter().any(|start| it.starts_with(start));
    let given = shlex::split(cppflags).into_iter().flatten().filter(is_known);
    let flags: Vec<String> = built_with.iter().cloned().chain(given).collect();
    let Lowered { mut module, stray_error, .. } = lower_alone(source, project, &BTreeSet::new(), &flags)?.0;
    crate::mutation::note_directives(&source.text, &mut module);
    let lines = Lines::of(&source.text);
    let mut first_error = None;
    for function in &mut module.functions {
        if let Some((_, reason)) = function.unmeasured.as_ref().filter(|it| it.1.starts_with(lower::UNREADABLE)) {
            first_error.get_or_insert_with(|| Skip::file(lines.line(function.head.start), reason));
            function.body = None;
        }
    }
    let has_any = module.functions.iter().any(|it| it.body.is_some());
    stray_error.or(first_error).filter(|_| !has_any).map_or(Ok(module), Err)
}

/// What came of a source the last time that it was lowered alone.
#[derive(Serialize, Deserialize)]
struct Remembered {
    source: u64,
    headers: Inputs,
    unit: Result<u64, Skip>,
}

/// Registers the sources that the command never compiled.
pub fn count_as_missed(session: &dyn Session) -> Result<()> {
    let compiled = records::compiled_sources(session);
    let headers = session.sources().iter().filter(|it| it.ends_with(".h"));
    let header_folders = headers.filter_map(|it| Path::new(it).parent()).map(Path::to_path_buf).collect();
    session.for_each_source(&|source| {
        if compiled.contains(Path::new(&source.path)) {
            return Ok(());
        }
        let record = session
            .cache()
            .join("unbuilt")
            .join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(source.path.as_bytes())));
        let known = sealed::load::<Remembered>(&record);
        let known = known.filter(|it| it.source == session.key(&source, &[]).0 && it.headers.are_unchanged());
        match known.map(|it| it.unit) {
            Some(Ok(key)) if session.register(UnitKey(key), 1)?.is_some() => {}
            Some(Err(skip)) => session.skip(&source.path, skip),
            _ => plan(session, &source, &header_folders, &record)?,
        }
        Ok(())
    })
}

fn plan(session: &dyn Session, source: &Source, header_folders: &BTreeSet<PathBuf>, record: &Path) -> Result<()> {
    let lowered = match may_define_functions(&source.text) || project::is_cpp(&source.path) {
        true => lower_alone(source, session.project(), header_folders, &[])
            .map(|(it, headers)| (it.into_module(source), headers)),
        false => Ok((Ok(Module::default()), Inputs::default())),
    };
    // What is missing from the machine may be there next time, so it is not remembered.
    let (module, headers) = match lowered {
        Ok(lowered) => lowered,
        Err(skip) => {
            if skip.reason == MISSING_LIBCLANG {
                session.warn(MISSING_LIBCLANG);
            }
            session.skip(&source.path, skip);
            return Ok(());
        }
    };
    let key = session.key(source, format!("{headers:?}").as_bytes());
    match &module {
        Ok(module) => drop((session.plan(key, source, module)?, session.register(key, 1)?)),
        Err(skip) => session.skip(&source.path, skip.clone()),
    }
    let remembered = Remembered { source: session.key(source, &[]).0, headers, unit: module.map(|_| key.0) };
    sealed::save(record, &remembered)
}

impl Lowered {
    /// A file of which nothing can be read is listed once. Otherwise each function counts, as far as it could be read.
    fn into_module(mut self, source: &Source) -> Result<Module, Skip> {
        let is_unread = self.module.functions.iter().all(|it| it.unmeasured.is_some());
        let has_lost =
            self.module.skipped.iter().any(|it| it.kind == SkipKind::Function) || !self.module.functions.is_empty();
        match self.stray_error.filter(|_| is_unread && has_lost) {
            Some(error) => {
                Err(Skip::file(error.line, format!("it was never compiled, and is no C on its own ({})", error.reason)))
            }
            None => {
                let lines = Lines::of(&source.text);
                for function in &mut self.module.functions {
                    if let Some((_, why)) = function.unmeasured.take() {
                        let reason =
                            format!("`{}` was never compiled, and may have more to miss: {why}", function.name);
                        self.module.skipped.push(Skip {
                            line: lines.line(function.head.start),
                            kind: SkipKind::Criterion,
                            reason,
                        });
                    }
                }
                Ok(self.module)
            }
        }
    }
}

/// Most headers have no function, and needn't be parsed.
fn may_define_functions(text: &str) -> bool {
    let words: Vec<_> = Lexer::new(text)
        .filter(|it| !matches!(it.kind, Lexeme::Comment | Lexeme::Directive))
        .map(|it| it.span.text(text))
        .collect();
    words.windows(2).any(|pair| matches!(pair, [")" | ";", "{"]))
}

/// Also gives the project's headers that were read. `header_folders` are relative to `project`.
fn lower_alone(
    source: &Source,
    project: &Path,
    header_folders: &BTreeSet<PathBuf>,
    flags: &[String],
) -> Result<(Lowered, Inputs), Skip> {
    if project::is_cpp(&source.path) {
        return Err(Skip::file(1, NOT_C));
    }
    let failure = |reason: String| Skip::file(1, reason);
    syntax::load().ok_or_else(|| failure(MISSING_LIBCLANG.into()))?;
    let scratch = tempfile::tempdir().map_err(|error| failure(format!("there is no temporary folder: {error}")))?;
    let text = preprocess(source, project, header_folders, flags, scratch.path())
        .map_err(|error| failure(format!("reading C needs a C compiler, `cc` or `clang` ({error})")))?;
    let sources = std::slice::from_ref(source);
    let places = [own_folder(scratch.path()).join(file_name(source)), project.join(&source.path)];
    let places = places.map(|it| it.canonicalize().ok());
    let is_itself = |file: &Path| {
        file.ends_with(file_name(source))
            && project.join(file).canonicalize().is_ok_and(|it| places.contains(&Some(it)))
    };
    let unit = Preprocessed::read(&text, sources, Some(0), |file| is_itself(file).then_some(0));
    let syntax = parse_guessing(&unit, &scratch.path().join("guesses.h")).map_err(failure)?;
    // A file that includes itself as a template is read as the first of its fullest inclusions.
    let inclusions = lower::lower(&unit, &syntax, sources, false).into_iter().rev();
    let mut lowered =
        inclusions.max_by_key(|it| it.module.functions.len()).ok_or_else(|| failure("it is empty".into()))?;
    let included = preprocessed::included_files(&text);
    let top = project.canonicalize().unwrap_or_default();
    let own = included.iter().filter(|it| !is_itself(&it.0)).filter_map(|(path, is_system)| {
        match path.starts_with(scratch.path()) {
            true => Some(None),
            // The project's folders are searched last, so a header that is found there counts as the system's.
            false => (path.is_relative() || !is_system)
                .then(|| path.strip_prefix(&top).unwrap_or(path).to_str().map(String::from)),
        }
    });
    (lowered.module.links.included, lowered.module.records) = (own.collect(), syntax.records);
    let headers = included.into_iter().map(|it| project.join(it.0));
    Ok((lowered, Inputs::of(headers.filter(|it| it.starts_with(project)))))
}

/// Holds the text that is read, so that it includes that if it includes itself.
fn own_folder(scratch: &Path) -> PathBuf {
    scratch.join("own")
}

fn file_name(source: &Source) -> &str {
    source.path.rsplit('/').next().unwrap_or_default()
}

/// A header that can't be found is taken to be empty.
fn preprocess(
    source: &Source,
    project: &Path,
    header_folders: &BTreeSet<PathBuf>,
    flags: &[String],
    scratch: &Path,
) -> std::io::Result<String> {
    let (input, stubs) = (own_folder(scratch).join(file_name(source)), scratch.join("stubs"));
    fs::create_dir(own_folder(scratch))?;
    fs::write(&input, stray_bytes::encode(&source.text))?;
    let near =
        Path::new(&source.path).ancestors().skip(1).flat_map(|it| ["", "include", "src"].map(|name| it.join(name)));
    let folders: Vec<_> =
        near.chain(header_folders.iter().cloned()).map(|it| project.join(it)).filter(|it| it.is_dir()).collect();
    let run = |mode: [&str; 2]| -> std::io::Result<Output> {
        let run = |compiler: &str| {
            let mut command = Command::new(compiler);
            command.arg("-iquote").arg(own_folder(scratch)).args(flags);
            // A build's flags begin with the source's own folder, and no guess may come before them.
            let is_guessing = flags.first().is_none_or(|it| it != "-iquote");
            for folder in folders.iter().chain([&stubs]) {
                if is_guessing {
                    command.arg("-iquote").arg(folder);
                }
                command.arg("-idirafter").arg(folder);
            }
            command.args(mode).args(["-w", "-xc", "-"]).current_dir(project).stdin(File::open(&input)?).output()
        };
        run("cc").or_else(|_| run("clang"))
    };
    let mut output = run(["-E", "-dD"])?;
    if !output.status.success() {
        let listed = String::from_utf8_lossy(&run(["-M", "-MG"])?.stdout).into_owned();
        for missing in listed.split_whitespace().skip(1).filter(|it| *it != "\\" && !project.join(it).exists()) {
            // One that is named from above would land outside the scratch folder.
            if !missing.starts_with('/') && !missing.contains("..") {
                files::write_atomically(&stubs.join(missing), b"").ok();
            }
        }
        output = run(["-E", "-dD"])?;
    }
    Ok(preprocessed::text_of(&output.stdout))
}
