//! `glasstest check`.

use std::io::BufWriter;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use glasstest_cover::{Progress, read_source};
use glasstest_flow::check::{Finding, check};
use glasstest_model::{Language, Lines, Skip, SkipKind, Source, Span};
use glasstest_project::Project;
use glasstest_report::{Findings, counted};
use rayon::prelude::*;

use crate::arguments::Common;
use crate::say;

const FOUND_SOMETHING: i32 = 1;

#[derive(Args)]
pub struct Options {
    /// The source files or folders to check [default: the project's own source]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report only on the code changed since the merge base with this git reference
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Report functions whose complexity is over this [default: from glasstest.toml, or 10]
    #[arg(long, value_name = "N")]
    max_complexity: Option<u32>,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let sources = project.sources(&options.paths)?;
    let by_language = project.languages.iter().zip(&sources.by_language);
    let mut files: Vec<_> =
        by_language.flat_map(|(language, paths)| paths.iter().map(move |it| (it, *language))).collect();
    ensure!(!files.is_empty(), "there is no source to check here; name its files or folders");
    let changes = options.since.map(|it| project.changes_since(&it)).transpose()?;
    files.retain(|it| changes.as_ref().is_none_or(|changes| changes.contains_key(it.0)));
    files.sort_by_key(|it| it.0);

    let most_complexity = options.max_complexity.unwrap_or(project.settings.check.max_complexity);
    let bar = Progress::new(!common.quiet).bar("Checking".to_string(), files.len());
    let check_one = |&(path, language): &(&String, &dyn Language)| {
        bar.inc(1);
        let changed = changes.as_ref().map(|it| it[path].as_slice());
        check_file(project, path, language, most_complexity, changed).unwrap_or_else(|skip| {
            let mut none = Findings::none();
            none.skip(path, skip);
            none
        })
    };
    let findings = files.par_iter().with_max_len(1).map(check_one).reduce(Findings::none, Findings::append);
    drop(bar);

    findings.notices().for_each(|it| say(&format!("warning: {it}")));
    ensure!(findings.files > 0 || files.is_empty(), "no file could be checked");
    match options.format {
        Format::Text => findings.write_text(&mut BufWriter::new(anstream::stdout()))?,
        Format::Json => findings.write_json(&mut BufWriter::new(std::io::stdout()))?,
        Format::Sarif => findings.write_sarif(&project.root, &mut BufWriter::new(std::io::stdout()))?,
    }
    let (count, files) = (findings.count(), counted(findings.files, "file", "files"));
    match count {
        _ if common.quiet => {}
        0 => say(&format!("no findings in {files}")),
        _ => say(&format!("{} in {files}: {}", counted(count, "finding", "findings"), findings.by_rule())),
    }
    Ok(if count == 0 { 0 } else { FOUND_SOMETHING })
}

fn check_file(
    project: &Project,
    path: &str,
    language: &dyn Language,
    most_complexity: u32,
    changed: Option<&[RangeInclusive<u32>]>,
) -> Result<Findings, Skip> {
    let source = Source { path: path.to_string(), text: read_source(&project.root.join(path), language)? };
    let (mut module, lines) = (language.lower(&source)?, Lines::of(&source.text));
    let mut checked = check(&mut module, &source.text, &lines, language.conventions(), most_complexity);
    glasstest_criteria::remove_silenced(&mut checked.findings, &source.text, &lines, &module);
    checked.findings.retain(|it| changed.is_none_or(|changed| is_on(it, changed, &lines)));

    let mut findings = Findings::of_file(&source, &lines, checked.findings);
    let too_large = |head: Span| Skip {
        line: lines.line(head.start),
        kind: SkipKind::Function,
        reason: "the function is too large to follow its variables".to_string(),
    };
    module
        .unread(&lines)
        .into_iter()
        .chain(checked.too_large.into_iter().map(too_large))
        .for_each(|it| findings.skip(path, it));
    Ok(findings)
}

/// Whether a finding or its cause is on one of these lines.
fn is_on(finding: &Finding, changed: &[RangeInclusive<u32>], lines: &Lines) -> bool {
    [Span::at(finding.span.start)].into_iter().chain(finding.cause).any(|span| {
        let (first, last) = (lines.line(span.start), lines.line(span.end.saturating_sub(1).max(span.start)));
        changed.iter().any(|it| *it.start() <= last && first <= *it.end())
    })
}
