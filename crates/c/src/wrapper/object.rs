//! Makes one object, or takes it from the cache.
//!
//! The cache goes by the preprocessor's output, the project's files in it, the flags and the compiler, so it can't give a
//! stale object. What the user sees comes from compiling their own text, so messages and `-Werror` are as without probes.

use std::fs;
use std::io::{IsTerminal, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result};
use glasstest_model::Source;
use glasstest_runner::copy::paths::as_in_project;
use glasstest_runner::sealed;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::arguments::Purpose;
use super::instrument::Instrumenter;
use super::{Call, status_code};
use crate::preprocessed;
use crate::records::{Contribution, Inputs};

pub struct Made {
    pub status: i32,
    pub is_clang: bool,
}

/// A cache file holds one of these, and then the object.
#[derive(Serialize, Deserialize)]
struct Cached {
    /// Of the preprocessed text.
    hash: u64,
    inputs: Inputs,
    contribution: Contribution,
    messages: Vec<u8>,
}

struct Job<'j> {
    call: &'j Call<'j>,
    source: &'j Path,
    object: &'j Path,
    is_clang: bool,
}

pub fn make(call: &Call, source: &Path, object: &Path, scratch: &Path) -> Result<Made> {
    let runtime = super::runtime(call.session)?;
    let mut command = call.command();
    command
        .arg("-include")
        .arg(runtime)
        .args(call.arguments.lenient_flags())
        .args(call.arguments.dependency_flags(source));
    let preprocessed = run(command.args(["-w", "-E", "-dD", "-xc"]).arg(source))?;
    let text = preprocessed::text_of(&preprocessed.stdout);
    let job = Job { call, source, object, is_clang: text.contains("\n#define __clang__ ") };
    let status = match preprocessed.status.success() {
        true => job.make(&text, scratch)?,
        false => job.show(&run(job.own_compilation().arg("-c").arg("-o").arg(object))?),
    };
    Ok(Made { status, is_clang: job.is_clang })
}

pub fn run(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("can't run {}", command.get_program().display()))
}

impl Job<'_> {
    fn make(&self, text: &str, scratch: &Path) -> Result<i32> {
        let included = preprocessed::included_files(text);
        let may_change = |it: &&(PathBuf, bool)| !it.1 || self.call.measured_name(&it.0).is_some();
        let files: Vec<&Path> =
            [self.source].into_iter().chain(included.iter().filter(may_change).map(|it| it.0.as_path())).collect();
        self.call.note_flags(self.source, files[1..].iter().copied())?;
        let inputs = Inputs::of(files.iter().flat_map(std::path::absolute));
        let (hash, cache_file) = (xxh3_64(text.as_bytes()), self.cache_file()?);
        if let Some(cached) = self.restore(&cache_file, hash, &inputs)? {
            self.print(&cached.messages);
            self.call.remember(self.source, inputs, cached.contribution)?;
            return Ok(0);
        }

        let mut instrumenter = Instrumenter::new(self.call, self.source, &files, text, self.is_clang);
        let has_functions = instrumenter.has_functions();
        let mut own = self.own_compilation();
        match (has_functions, self.call.arguments.has_flag("-Werror")) {
            (false, _) => own.arg("-c").arg("-o").arg(self.object),
            // Some warnings come only from the later passes, which matters if they stop the build.
            (true, true) => own.arg("-c").arg("-o").arg(scratch.join("own.o")),
            (true, false) => own.arg("-fsyntax-only"),
        };
        let own = run(&mut own)?;
        if !own.status.success() {
            return Ok(self.show(&own));
        }
        let (contribution, is_compiled) = instrumenter.compile(self.object, scratch)?;
        let own = if has_functions && !is_compiled {
            run(self.own_compilation().arg("-c").arg("-o").arg(self.object))?
        } else {
            own
        };
        if own.status.success() {
            contribution.register(self.call.session)?;
            let cached = Cached { hash, inputs, contribution, messages: own.stderr.clone() };
            if !self.call.arguments.has_side_files() && !text.contains(".incbin") && self.object.is_file() {
                sealed::write(&cache_file, &[rmp_serde::to_vec(&cached)?, fs::read(self.object)?].concat())?;
            }
            self.call.remember(self.source, cached.inputs, cached.contribution)?;
        }
        Ok(self.show(&own))
    }

    /// The user's own command, for this source alone.
    fn own_compilation(&self) -> Command {
        let mut command = self.call.command();
        command.args(std::io::stderr().is_terminal().then_some("-fdiagnostics-color"));
        command.args((self.is_clang && self.call.arguments.links()).then_some("-Qunused-arguments"));
        command.args(self.call.arguments.words(Purpose::Flag)).arg("-xc").arg(self.source);
        command
    }

    /// One for each way of compiling a source, so that edits don't fill the cache.
    fn cache_file(&self) -> Result<PathBuf> {
        let (session, compiler) = (self.call.session, self.call.compiler.metadata()?);
        let way =
            (self.own_compilation(), std::env::current_dir()?, compiler.len(), compiler.mtime(), session.sources());
        let key = session.key(&Source { path: String::new(), text: String::new() }, format!("{way:?}").as_bytes());
        Ok(session.cache().join("objects").join(key.to_string()))
    }

    fn restore(&self, cache_file: &Path, hash: u64, inputs: &Inputs) -> Result<Option<Cached>> {
        let bytes = sealed::read(cache_file).unwrap_or_default();
        let mut object = bytes.as_slice();
        let Ok(cached) = rmp_serde::from_read::<_, Cached>(&mut object) else { return Ok(None) };
        let is_usable =
            cached.hash == hash && cached.inputs == *inputs && cached.contribution.register(self.call.session)?;
        // If the object can't be written, the compiler will say why.
        Ok((is_usable && fs::write(self.object, object).is_ok()).then_some(cached))
    }

    /// Passes on what the compiler said, and gives its status.
    fn show(&self, output: &Output) -> i32 {
        std::io::stdout().write_all(&output.stdout).ok();
        self.print(&output.stderr);
        status_code(output.status)
    }

    fn print(&self, messages: &[u8]) {
        let session = self.call.session;
        std::io::stderr().write_all(&as_in_project(messages, session.project(), session.original())).ok();
    }
}
