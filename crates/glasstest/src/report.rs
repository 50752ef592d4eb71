//! `glasstest report`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use glasstest_project::Project;
use glasstest_report::{Format, Report, Target};
use glasstest_store::Store;

use crate::arguments::{self, Common};
use crate::warn_about;

pub fn run(project: &Project, common: &Common, options: arguments::Report) -> Result<i32> {
    let results = Store::open(&common.store)?.map(|mut store| store.load(options.by_test)).transpose()?.flatten();
    let results = results
        .with_context(|| format!("there are no results in {}; run `glasstest cover` first", common.store.display()))?;
    let target = |target: &String| {
        let (path, function) =
            target.split_once("::").map_or((target.as_str(), None), |it| (it.0, Some(it.1.to_string())));
        Ok(Target { path: project.relative(Path::new(path))?, function })
    };
    let targets = options.targets.iter().map(target).collect::<Result<Vec<_>>>()?;
    let report = Report::select(&results, &targets, options.criteria, &|source| project.has_changed(source))?;

    let create = |path: &Path| File::create(path).with_context(|| format!("can't write {}", path.display()));
    let out: Box<dyn Write> = match (&options.output, options.format) {
        (Some(path), Format::Text) => Box::new(anstream::StripStream::new(create(path)?)),
        (Some(path), _) => Box::new(create(path)?),
        (None, Format::Text) => Box::new(anstream::stdout()),
        (None, _) => Box::new(std::io::stdout()),
    };
    report.write(options.format, options.by_test, &mut BufWriter::with_capacity(1 << 16, out))?;
    warn_about(&report);
    Ok(0)
}
