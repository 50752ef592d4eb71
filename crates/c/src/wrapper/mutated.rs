//! Makes one object of a build for mutation, taking back the mutants that the compiler refuses.
//!
//! Objects are cached by their preprocessed text, so that the copies of a project compile each file once between them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::Result;
use glasstest_model::Mutating;
use glasstest_runner::copy::paths::as_in_project;
use glasstest_runner::{CompileError, ROUNDS_FOR_MUTANTS, RollBacks, sealed};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::arguments::Purpose;
use super::object::{Made, run};
use super::{Call, status_code};
use crate::mutation::{self, WITHOUT_PROBES};
use crate::preprocessed;

/// Warnings that a switch causes, whatever is behind it.
const OF_SWITCHES: [&str; 10] = [
    "c99-extensions",
    "comma",
    "duplicated-branches",
    "embedded-directive",
    "gnu",
    "pedantic",
    "sequence-point",
    "unreachable-code",
    "unsequenced",
    "unused-value",
];
/// Warnings that newer compilers make errors of.
const ABOUT_TYPES: [&str; 4] =
    ["conditional-type-mismatch", "implicit-function-declaration", "incompatible-pointer-types", "int-conversion"];

/// An error or a warning, with the places that it and its notes name.
struct Diagnostic<'t> {
    is_error: bool,
    message: &'t str,
    places: Vec<(&'t str, u32)>,
}

struct Job<'j> {
    call: &'j Call<'j>,
    mutating: &'j dyn Mutating,
    source: &'j Path,
    object: &'j Path,
    is_clang: bool,
}

pub fn make(call: &Call, mutating: &dyn Mutating, source: &Path, object: &Path) -> Result<Made> {
    let mut job = Job { call, mutating, source, object, is_clang: false };
    let (mut hash, cache_file) = (job.preprocess()?, job.cache_file()?);
    let cached = sealed::read(&cache_file).unwrap_or_default();
    if cached.strip_prefix(&hash.to_le_bytes()).is_some_and(|bytes| fs::write(object, bytes).is_ok()) {
        return Ok(Made { status: 0, is_clang: job.is_clang });
    }
    let (output, rounds) = job.compile()?;
    if rounds > 1 {
        hash = job.preprocess()?;
    }
    if !output.status.success() {
        std::io::stderr().write_all(&output.stderr).ok();
    } else if !call.arguments.has_side_files() && object.is_file() {
        sealed::write(&cache_file, &[&hash.to_le_bytes()[..], &fs::read(object)?].concat())?;
    }
    Ok(Made { status: status_code(output.status), is_clang: job.is_clang })
}

impl Job<'_> {
    /// Warnings are kept, but stop nothing.
    fn command(&self) -> Command {
        let mut command = self.call.command();
        let named = self.errors_by_name().map(|it| OsString::from(format!("-W{it}")));
        let stops_early = |it: &&OsString| *it == "-Wfatal-errors" || it.to_string_lossy().starts_with("-fmax-errors");
        command.args(self.call.arguments.lenient_flags().filter(|it| !stops_early(it))).args(named);
        command.args(["-fdiagnostics-color=never", "-xc"]).arg(self.source).env("LC_MESSAGES", "C");
        match self.is_clang {
            true => command.args([
                "-Qunused-arguments",
                "-fno-caret-diagnostics",
                "-ferror-limit=0",
                "-fbracket-depth=5000",
            ]),
            false => &mut command,
        };
        command
    }

    fn errors_by_name(&self) -> impl Iterator<Item = &str> {
        self.call.arguments.words(Purpose::Flag).filter_map(|it| it.to_str()?.strip_prefix("-Werror="))
    }

    fn as_in_project(&self, text: &[u8]) -> Vec<u8> {
        as_in_project(text, self.call.session.project(), self.call.session.original())
    }

    /// Gives a hash of the text. The copy's own path counts only where the program can see it.
    fn preprocess(&mut self) -> Result<u64> {
        let output =
            run(self.command().args(self.call.arguments.dependency_flags(self.source)).args(["-w", "-E", "-dD"]))?;
        self.is_clang = memchr::memmem::find(&output.stdout, b"\n#define __clang__ ").is_some();
        let included = preprocessed::included_files(&String::from_utf8_lossy(&output.stdout));
        self.call.note_flags(self.source, included.iter().map(|it| it.0.as_path()))?;
        let mut hasher = Xxh3::with_seed(output.status.success().into());
        for line in output.stdout.split_inclusive(|&it| it == b'\n') {
            match line.starts_with(b"#") && line.contains(&b'/') {
                true => hasher.update(&self.as_in_project(line)),
                false => hasher.update(line),
            }
        }
        Ok(hasher.digest())
    }

    /// One for each way of compiling a source, so that edits don't fill the cache.
    fn cache_file(&self) -> Result<PathBuf> {
        let (compiler, flags) =
            (self.call.compiler.metadata()?, Vec::from_iter(self.call.arguments.words(Purpose::Flag)));
        let way = format!(
            "{:?}",
            (self.call.compiler, flags, self.source, std::env::current_dir()?, compiler.len(), compiler.mtime())
        );
        Ok(self
            .call
            .session
            .cache()
            .join("objects")
            .join(format!("{:016x}", xxh3_64(&self.as_in_project(way.as_bytes())))))
    }

    /// Gives how the last attempt ended, and how many there were.
    fn compile(&self) -> Result<(Output, usize)> {
        let (mut last, mut rounds, mut changed) = (None, 0, BTreeSet::<String>::new());
        RollBacks::default().until_it_compiles(|roll_backs| {
            loop {
                std::mem::take(&mut changed)
                    .iter()
                    .try_for_each(|it| mutation::respell(self.call.session, it, roll_backs))?;
                let output = last.insert(run(self.command().arg("-c").arg("-o").arg(self.object))?);
                rounds += 1;
                if rounds == 1 && !output.status.success() {
                    let own = run(self.command().args(["-fsyntax-only", "-D", WITHOUT_PROBES]))?;
                    if !own.status.success() {
                        *output = own;
                        return Ok(Vec::new());
                    }
                }
                let messages = String::from_utf8_lossy(&output.stderr);
                let (rejected, errors) = self.blame(&diagnostics(&messages));
                if output.status.success() {
                    return Ok(Vec::new());
                } else if rejected.is_empty() || rounds > ROUNDS_FOR_MUTANTS {
                    changed.extend(errors.iter().map(|it| it.path.clone()));
                    return Ok(errors);
                }
                changed = rejected;
            }
        })?;
        Ok((last.expect("there is at least one attempt"), rounds))
    }

    /// Rejects the mutants that would stop the user's build. Gives their files, and the errors that are no mutant's.
    fn blame(&self, diagnostics: &[Diagnostic]) -> (BTreeSet<String>, Vec<CompileError>) {
        let (mut rejected, mut errors) = (BTreeSet::new(), Vec::new());
        for it in diagnostics.iter().filter(|it| it.is_error || self.is_fatal(it.message)) {
            let places =
                it.places.iter().filter_map(|&(file, line)| Some((self.call.measured_name(Path::new(file))?, line)));
            let places: Vec<_> = places.collect();
            match (places.iter().find_map(|&(path, line)| Some((path, mutation::culprit_on(line)?))), places.last()) {
                (Some((path, culprit)), _) => {
                    self.mutating.reject(path, culprit);
                    rejected.insert(path.to_string());
                }
                (None, Some(&(path, line))) if it.is_error => {
                    errors.push(CompileError { path: path.into(), line, message: it.message.into() })
                }
                _ => {}
            }
        }
        (rejected, errors)
    }

    /// A warning ends with its option, as in `[-Wtype-limits]`.
    fn is_fatal(&self, warning: &str) -> bool {
        let Some((_, option)) = warning.rsplit_once(" [-W") else { return warning.contains("type mismatch") };
        let option = option.trim_end_matches([']', '=']);
        let is_strict = self.call.arguments.words(Purpose::Flag).any(|it| it == "-Werror");
        ABOUT_TYPES.contains(&option)
            || (is_strict || self.errors_by_name().any(|it| it == option))
                && !OF_SWITCHES.iter().any(|it| option.starts_with(it))
    }
}

/// From lines such as `a.c:7:12: error: …`.
fn diagnostics(messages: &str) -> Vec<Diagnostic<'_>> {
    let mut found: Vec<Diagnostic> = Vec::new();
    for line in messages.lines() {
        let kinds = [": error: ", ": warning: ", ": note: "].into_iter();
        let Some((kind, (place, message))) =
            kinds.filter_map(|it| Some((it, line.split_once(it)?))).min_by_key(|it| it.1.0.len())
        else {
            continue;
        };
        if kind != ": note: " {
            found.push(Diagnostic { is_error: kind == ": error: ", message, places: Vec::new() });
        }
        let mut parts = place.split(':');
        let place = parts.next().zip(parts.next().and_then(|it| it.parse().ok()));
        found.last_mut().into_iter().for_each(|it| it.places.extend(place));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spoiled_messages_give_no_more_diagnostics_than_lines() {
        let said = "a.c: In function 'f':\na.c:7:12: error: bad: warning: x\n    7 | a\nb.h:2:1: note: here\n";
        glasstest_fuzz::text(&[said], 1000, |said| {
            let found = diagnostics(said);
            assert!(found.len() <= said.lines().count());
            found.first().is_some_and(|it| it.is_error && it.places.len() == 2)
        });
    }
}
