//! `glasstest paths`.

use std::io::BufWriter;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use glasstest_criteria::paths::{Listing, Wanted};
use glasstest_criteria::{Criterion, FileResult};
use glasstest_flow::paths::MOST_PATHS;
use glasstest_generate::Choice;
use glasstest_model::{FunctionId, Lines};
use glasstest_project::{Code, Project};
use glasstest_report::{PathsReport, counted};
use glasstest_store::Store;

use crate::arguments::Common;
use crate::graph::functions_named;
use crate::say;

/// How many functions an error offers to choose from.
const MOST_CHOICES: usize = 10;

#[derive(Args)]
pub struct Options {
    /// A source file, or `-` for standard input, and the name or a line of a function in it
    #[arg(value_name = "FILE::FUNCTION")]
    target: String,
    #[arg(long, default_value = "basis")]
    kind: Kind,
    /// List few paths from the entry to the exit that meet this criterion between them
    #[arg(long = "for", value_name = "CRITERION", conflicts_with = "kind")]
    criterion: Option<Criterion>,
    /// Follow paths into the file's own functions where they are called
    #[arg(long)]
    inline_calls: bool,
    /// List no more paths than this
    #[arg(long, value_name = "N", default_value_t = MOST_PATHS as u32, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    limit: u32,
    /// Don't call the function, and so give no arguments
    #[arg(long)]
    no_run: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// The code's language or usual extension [default: from the file's name]
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// As many independent paths as the complexity
    Basis,
    /// The simple paths that are part of no other
    Prime,
    /// Each variable's def-use chains, and the simple paths along them
    Du,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let (file, name) = options.target.split_once("::").map_or((&*options.target, None), |it| (it.0, Some(it.1)));
    let code = project.read_code(file, options.language.as_deref())?;
    let id = one_function(&code, name)
        .inspect_err(|_| code.unread().iter().for_each(|it| say(&format!("warning: not read: {it}"))))?;
    let choice = Choice { code, functions: vec![id], is_named: true };
    let code = &choice.code;
    let wanted = match (options.criterion, options.kind) {
        (Some(criterion), _) => Wanted::For(criterion),
        (None, Kind::Basis) => Wanted::Basis,
        (None, Kind::Prime) => Wanted::Prime,
        (None, Kind::Du) => Wanted::Du,
    };
    let name = &code.module.functions[id.index()].name;
    let listing = Listing::of(&code.module, id, wanted, options.inline_calls, options.limit as usize)
        .with_context(|| format!("`{name}` is too large to analyse; split it"))?;
    let mut report = PathsReport::of(&listing, &code.source, code.added_lines);
    if listing.network.frames.len() == 1 {
        mark_covered(&mut report, &listing, code, id, common)?;
        let apart = (!options.no_run).then(|| project.root.join(&common.store));
        let (answers, note) = glasstest_generate::paths::solve(project, &choice, &listing, apart)?;
        note.filter(|_| !common.quiet).into_iter().for_each(|it| say(&it));
        for (path, answer) in report.paths.iter_mut().zip(answers) {
            (path.condition, path.feasible, path.args) = (answer.condition, answer.feasible, answer.arguments);
            (path.contradiction, path.assuming) = (answer.contradiction, answer.provisos);
        }
    }
    match options.format {
        Format::Text => report.write_text(&mut BufWriter::new(anstream::stdout()))?,
        Format::Json => report.write_json(&mut BufWriter::new(std::io::stdout()))?,
    }
    let (total, listed, complexity) = (listing.total, listing.paths.len(), listing.network.view.complexity());
    if !listing.is_complete {
        let what = if options.criterion.is_some() { "paths to run along" } else { "paths" };
        say(&format!("`{name}` has {total} {what}; stopped at the limit of {}, which --limit sets", options.limit));
    } else if listing.wanted == Wanted::Basis && listed < complexity {
        let listed = counted(listed, "independent path", "independent paths");
        say(&format!("`{name}` has only {listed}, because no path takes some of its outcomes"));
    }
    Ok(0)
}

fn one_function(code: &Code, name: Option<&str>) -> Result<FunctionId> {
    let found = name.map_or_else(|| Ok(code.functions.clone()), |name| functions_named(code, name))?;
    if let [only] = found[..] {
        return Ok(only);
    }
    let lines = Lines::of(&code.source.text);
    let choice = |id: &FunctionId| {
        let function = &code.module.functions[id.index()];
        format!(
            "{} (line {})",
            function.qualified_name(),
            lines.line(function.head.start).saturating_sub(code.added_lines)
        )
    };
    let more = if found.len() > MOST_CHOICES { ", …" } else { "" };
    let choices = found.iter().take(MOST_CHOICES).map(choice).collect::<Vec<_>>().join(", ");
    let (path, named) = (&code.source.path, name.map(|it| format!(" named `{it}`")).unwrap_or_default());
    bail!(
        "{path} has {} functions{named}; choose one with {path}::NAME or {path}::LINE from {choices}{more}",
        found.len()
    )
}

/// Results count for as long as the function's own text is the same.
fn mark_covered(
    report: &mut PathsReport,
    listing: &Listing,
    code: &Code,
    id: FunctionId,
    common: &Common,
) -> Result<()> {
    let Some(results) = Store::open(&common.store)?.map(|mut store| store.load(false)).transpose()?.flatten() else {
        return Ok(());
    };
    let Some(file) = results.files.iter().find(|it| it.checklist.source.path == code.source.path) else {
        return Ok(());
    };
    let function = &code.module.functions[id.index()];
    let hash =
        code.module.functions_in_order(&code.source.text).into_iter().find(|it| it.0 == id.index()).map(|it| it.1);
    let result = FileResult::new(&file.checklist, &file.hits);
    let namesakes = || result.functions().filter(|it| it.qualified_name() == function.qualified_name());
    let same = namesakes().filter(|it| Some(it.body_hash) == hash && listing.is_measured_by(it));
    match same.min_by_key(|it| it.span.start.abs_diff(function.span.start)) {
        Some(measured) => report.mark(listing.covered(&measured), &results.runs),
        None if namesakes().next().is_some() => {
            say(&format!("`{}` has changed since it was measured; run `glasstest cover` again", function.name));
        }
        None => {}
    }
    Ok(())
}
