//! `glasstest report`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glasstest_project::Project;
use glasstest_report::{Format, Report, Selection, Slicing, Target};
use glasstest_store::{Results, Store};

use crate::arguments::{self, Common};
use crate::standards::{self, Standards};

pub fn run(project: &Project, common: &Common, options: arguments::Report) -> Result<i32> {
    let stored = Store::open(&common.store)?.map(|mut store| store.mutation_with_proofs());
    let (mutation, equivalent) = stored.transpose()?.unwrap_or_default();
    let results = load(&common.store, options.by_test || options.format == Format::Html, mutation.is_some())?;
    let baseline = options.baseline.as_deref().map(|store| load(store, false, false)).transpose()?;
    let standards = Standards::new(project, options.standards, |it| {
        if it.is_for_mutation() { mutation.is_some() } else { !results.runs.is_empty() }
    })?;
    let target = |target: &String| {
        let (path, function) =
            target.split_once("::").map_or((target.as_str(), None), |it| (it.0, Some(it.1.to_string())));
        Ok(Target { path: project.relative(Path::new(path))?, function })
    };
    let targets = options.targets.iter().map(target).collect::<Result<Vec<_>>>()?;
    let selection = Selection {
        targets: &targets,
        criteria: options.criteria,
        baseline: baseline.as_ref(),
        mutation: mutation.as_ref(),
        equivalent: &equivalent,
        ..standards.selection(project)
    };
    let report = Report::select(&results, &selection)?;
    report.check_format(options.format, options.by_test)?;
    if options.format == Format::Html {
        let slicing = Slicing { languages: project.languages, whatever_the_size: options.slices };
        let page = report.write_html(&options.output.unwrap_or_else(|| common.store.join("html")), &slicing)?;
        writeln!(std::io::stdout(), "{}", project.root.join(page).display())?;
        return Ok(standards::conclude(&report));
    }

    let create = |path: &Path| {
        let is_source = path.is_file() && project.language_of(&path.to_string_lossy()).is_some();
        ensure!(!is_source, "{} is source, and would be overwritten; choose another --output", path.display());
        let file = std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| File::create(path));
        file.with_context(|| format!("can't write {}", path.display()))
    };
    let out: Box<dyn Write> = match (&options.output, options.format) {
        (Some(path), Format::Text) => Box::new(anstream::StripStream::new(create(path)?)),
        (Some(path), _) => Box::new(create(path)?),
        (None, Format::Text) => Box::new(anstream::stdout()),
        (None, _) => Box::new(std::io::stdout()),
    };
    let destination = options.output.as_deref().unwrap_or(Path::new("the report")).display();
    report
        .write(options.format, options.by_test, &mut BufWriter::with_capacity(1 << 16, out))
        .with_context(|| format!("can't write {destination}"))?;
    Ok(standards::conclude(&report))
}

fn load(store: &Path, with_test_flags: bool, may_be_empty: bool) -> Result<Results> {
    let results = Store::open(store)?.map(|mut store| store.load(with_test_flags)).transpose()?.flatten();
    results
        .or_else(|| may_be_empty.then(Results::default))
        .with_context(|| format!("there are no results in {}; run `glasstest cover` first", store.display()))
}
