//! `glasstest hook c COMPILER ARGUMENTS…`: does what the compiler would, with probes in the measured files.

mod arguments;
mod instrument;
mod mutated;
mod object;

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use glasstest_model::{Session, Skip};
use glasstest_runner::copy::paths::as_in_project;
use glasstest_runner::files;

use crate::cargo;
use crate::last_build::{self, Compilation, Flag};
use crate::launch::OUTSIDE_FILE;
use crate::records::{self, Built, Contribution, Inputs};
use crate::shims::{self, HOOK_VARIABLE};
use arguments::{Arguments, Purpose};

const RUNTIME: [(&str, &[u8]); 2] = [
    ("runtime.h", include_bytes!("../../../../runtimes/c/runtime.h")),
    ("switches.h", include_bytes!("../../../../runtimes/c/switches.h")),
];

/// The header that goes in front of the session's probes.
pub fn runtime(session: &dyn Session) -> Result<PathBuf> {
    Ok(files::install(session.cache(), &RUNTIME)?.join(RUNTIME[usize::from(session.mutating().is_some())].0))
}

/// One call of the compiler.
struct Call<'c> {
    session: &'c dyn Session,
    compiler: &'c Path,
    arguments: Arguments,
}

pub fn serve(session: &dyn Session, words: &[OsString]) -> Result<i32> {
    let (compiler, words) = words.split_first().context("the hook needs a compiler")?;
    let call = Call { session, compiler: Path::new(compiler), arguments: Arguments::parse(words) };
    let sources: Vec<&Path> = call.arguments.words(Purpose::Source).map(Path::new).collect();
    call.note_outside_output()?;
    cargo::mark_script_run(session);
    let is_one_output_of_several =
        !call.arguments.links() && sources.len() > 1 && call.arguments.named_output().is_some();
    if call.arguments.makes_objects && shims::is_cpp_compiler(call.compiler) {
        call.list_as_cpp(&sources)?;
    } else if call.arguments.makes_objects
        && !is_one_output_of_several
        && sources.iter().any(|it| call.may_be_measured(it))
    {
        return call.build(&sources);
    }
    Err(call.command().args(words).exec()).with_context(|| format!("can't run {}", call.compiler.display()))
}

/// As a shell would give it.
fn status_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

impl Call<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new(self.compiler);
        command.env_remove(HOOK_VARIABLE);
        command
    }

    /// The session's name for a file, if it is measured. A build that glasstest could not point at the copy compiles
    /// the user's own files, which have the same text.
    fn measured_name(&self, file: &Path) -> Option<&str> {
        let (file, sources) = (file.canonicalize().ok()?, self.session.sources());
        let relative = file.strip_prefix(self.session.project()).or(file.strip_prefix(self.session.original())).ok()?;
        Some(&sources[sources.binary_search_by(|it| it.as_str().cmp(&relative.to_string_lossy())).ok()?])
    }

    /// The checks that configure a build include only system headers, and aren't worth preprocessing twice.
    fn may_be_measured(&self, source: &Path) -> bool {
        let Ok(bytes) = std::fs::read(source) else { return false };
        let is_own = |header: &str| {
            let name = header.trim_start_matches('<').split('>').next().unwrap_or(header);
            !header.starts_with('<') || self.session.sources().iter().any(|it| Path::new(it).ends_with(name))
        };
        let text = String::from_utf8_lossy(&bytes);
        let directives =
            text.lines().filter_map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#'));
        let mut headers = directives.filter_map(|it| it.trim_start().strip_prefix("include")).map(str::trim);
        self.measured_name(source).is_some() || self.arguments.has_flag("-include") || headers.any(is_own)
    }

    /// An output that is not in the private copy is removed after the run, if it has probes.
    fn note_outside_output(&self) -> Result<()> {
        let Some(output) = self.arguments.named_output().filter(|_| self.arguments.makes_objects) else {
            return Ok(());
        };
        let output = resolve(&output)?;
        if !output.starts_with(self.session.project()) && !cargo::is_in_cache(self.session, &output) {
            self.session.mutating().into_iter().for_each(|it| it.note_stray(&output));
            records::add_to_list(&self.session.run_folder().join(OUTSIDE_FILE), [output.as_os_str()])?;
        }
        Ok(())
    }

    fn list_as_cpp(&self, sources: &[&Path]) -> Result<()> {
        for (source, name) in sources.iter().filter_map(|it| Some((it, self.measured_name(it)?))) {
            let skipped = vec![(name.to_string(), Skip::file(1, "it is compiled as C++, which is not measured"))];
            let contribution = Contribution { units: Vec::new(), skipped };
            contribution.register(self.session)?;
            self.remember(source, Inputs::default(), contribution)?;
        }
        Ok(())
    }

    fn remember(&self, source: &Path, inputs: Inputs, contribution: Contribution) -> Result<()> {
        let output = resolve(&self.arguments.output_for(source))?.into();
        Built { output, inputs, contribution }.save(self.session, source)
    }

    /// Notes how a source is compiled. `files` are those that it includes.
    fn note_flags<'f>(&self, source: &Path, files: impl Iterator<Item = &'f Path>) -> Result<()> {
        let (copy, original) = (self.session.project(), self.session.original());
        let in_project = |path: &Path| {
            let path = path.canonicalize().ok()?;
            Some(path.strip_prefix(copy).or(path.strip_prefix(original)).unwrap_or(&path).to_path_buf())
        };
        let relocate = |flag| match flag {
            Flag::Path(option, path) => Some(Flag::Path(option, in_project(&path)?)),
            Flag::Plain(text) => {
                String::from_utf8(as_in_project(text.as_bytes(), copy, original)).ok().map(Flag::Plain)
            }
        };
        let files: Vec<PathBuf> = files.filter_map(in_project).filter(|it| it.is_relative()).collect();
        let generated = files.iter().filter(|it| !original.join(it).exists());
        let compilation = Compilation {
            flags: self.arguments.preprocessor_flags().into_iter().filter_map(relocate).collect(),
            main: self.measured_name(source).map(String::from),
            included: files.iter().filter_map(|it| self.measured_name(&copy.join(it))).map(String::from).collect(),
            generated: generated.filter_map(|it| it.to_str()).map(String::from).collect(),
        };
        last_build::note(self.session, &compilation)
    }

    fn build(&self, sources: &[&Path]) -> Result<i32> {
        let scratch = tempfile::tempdir_in(self.session.run_folder())?;
        let (mut objects, mut failure, mut is_clang) = (Vec::new(), None, false);
        for (index, source) in sources.iter().enumerate() {
            let object = match self.arguments.links() {
                true => scratch.path().join(format!("{index}.o")),
                false => self.arguments.output_for(source),
            };
            let made = match self.session.mutating() {
                Some(mutating) => mutated::make(self, mutating, source, &object)?,
                None => object::make(self, source, &object, scratch.path())?,
            };
            failure = failure.or(Some(made.status).filter(|&it| it != 0));
            is_clang |= made.is_clang;
            objects.push(object);
        }
        if failure.is_some() || !self.arguments.links() && self.arguments.words(Purpose::OtherInput).next().is_none() {
            return Ok(failure.unwrap_or(0));
        }
        let mut rest = self.command();
        rest.args(self.arguments.remainder(&objects)).args(is_clang.then_some("-Qunused-arguments"));
        Ok(status_code(rest.status()?))
    }
}

/// Makes a path absolute, with no symbolic link in its folder. The file needn't exist.
fn resolve(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file)?;
    let resolved =
        file.parent().zip(file.file_name()).and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    Ok(resolved.unwrap_or(file))
}
