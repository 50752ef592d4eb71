//! The command line, and the wiring between the crates.

mod affected;
mod arguments;
mod check;
mod compare;
mod completions;
mod cover;
mod design;
mod dynamic;
mod examples;
mod generate;
mod graph;
mod languages;
mod locate;
mod merge;
mod mutate;
mod paths;
#[cfg(test)]
mod reference;
mod report;
mod slice;
mod standards;
mod whole_program;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use clap::FromArgMatches;
use glasstest_project::{Project, Sources};
use glasstest_runner::{disk, sweeper};
use glasstest_store::Store;

use arguments::{AnyCommand, Arguments, Command, Common};

/// The exit status when glasstest couldn't do its job.
const COULD_NOT: i32 = 2;
/// Parsers and the model recurse as deep as the source nests. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// Reading and analysing source take a fifth less time with it than with the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    disk::survive_size_limit();
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global().ok();
    let status = rayon::scope(|_| run()).unwrap_or_else(|error| {
        if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) {
            return 0;
        }
        say(&format!("error: {error:#}{}", disk::remedy(&error).map(|it| format!("; {it}")).unwrap_or_default()));
        COULD_NOT
    });
    sweeper::dismiss();
    std::process::exit(status);
}

fn run() -> Result<i32> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    // A link named `glasstest-hook-LANGUAGE-WORD` stands for those words, for tools that take a program but no arguments.
    let called = words.first().and_then(|program| Path::new(program).file_name()?.to_str()).unwrap_or_default();
    if called.starts_with("glasstest-hook-") {
        let implied: Vec<OsString> = called.split('-').map(Into::into).collect();
        words.splice(..1, implied);
    }
    // A hook's arguments are a compiler's, so they don't go through the parser.
    if let [_, hook, name, arguments @ ..] = words.as_slice()
        && hook == "hook"
    {
        if name == glasstest_mutate::serving::HOOK {
            return glasstest_mutate::serving::serve();
        }
        if let (true, [mark]) = (name == sweeper::HOOK, arguments) {
            sweeper::sweep(&mark.to_string_lossy());
            return Ok(0);
        }
        let language = languages::ALL.iter().find(|it| name == it.name()).context("there is no such language")?;
        return match glasstest_mutate::inherited_run() {
            Some(run) => glasstest_mutate::hook(&run, *language, arguments),
            None => glasstest_cover::hook(*language, arguments),
        };
    }
    let Arguments { common, command } = Arguments::from_arg_matches(&examples::command_line().get_matches_from(words))?;
    let folder = common.folder.as_deref().unwrap_or(Path::new("."));
    let command = match command {
        AnyCommand::InProject(command) => *command,
        AnyCommand::Lsp { .. } => return glasstest_lsp::serve(folder, &common.store, languages::ALL),
        AnyCommand::Completions(options) => return completions::run(options),
    };
    let project = Project::open(folder, languages::ALL)?;
    std::env::set_current_dir(&project.root).with_context(|| format!("can't enter {}", project.root.display()))?;
    match command {
        Command::Affected(options) => affected::run(&project, &common, options),
        Command::Check(options) => check::run(&project, &common, options),
        Command::Compare(options) => compare::run(&project, &common, options),
        Command::Cover(options) => cover::run(&project, &common, options),
        Command::Design(options) => design::run(&project, &common, options),
        Command::Generate(options) => generate::run(&project, &common, options),
        Command::Graph(options) => graph::run(&project, options),
        Command::Locate(options) => locate::run(&project, &common, options),
        Command::Merge(options) => merge::run(&project, &common, options),
        Command::Mutate(options) => mutate::run(&project, &common, options),
        Command::Paths(options) => paths::run(&project, &common, options),
        Command::Report(options) => report::run(&project, &common, options),
        Command::Slice(options) => slice::run(&project, &common, options),
    }
}

/// The command that was given, or else the project's usual one.
fn test_command(project: &Project, common: &Common, given: Vec<OsString>, sources: &Sources) -> Result<Vec<OsString>> {
    if !given.is_empty() {
        return Ok(given);
    }
    let usual = project.test_command(sources)?;
    if !common.quiet {
        say(&format!("running `{}`", shlex::try_join(usual.iter().map(String::as_str))?));
    }
    Ok(usual.into_iter().map(Into::into).collect())
}

fn store_to_write(common: &Common) -> Result<Store> {
    let store = Store::create(&common.store)?;
    if let Some(aside) = &store.damaged {
        say(&format!("warning: the earlier results were damaged, and have been moved to {}", aside.display()));
    }
    Ok(store)
}

/// Writes a line to standard error, if that is still open.
fn say(message: &str) {
    writeln!(std::io::stderr(), "glasstest: {message}").ok();
}
