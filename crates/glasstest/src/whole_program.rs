//! Reads all of a project's source in one language, for the commands that follow values between files.

use std::path::PathBuf;

use anyhow::{Result, bail};
use glasstest_model::{Language, Skip, Source};
use glasstest_project::Project;
use glasstest_slice::File;
use rayon::prelude::*;

/// More unreadable files than this are only counted.
const MOST_WARNINGS: usize = 5;

/// Sorted by path. The files that are `named` are taken even if they are tests, and must be readable.
pub fn read(project: &Project, language: usize, named: &[String]) -> Result<Vec<File>> {
    let mut paths = project.sources(&[])?.by_language.swap_remove(language);
    paths.extend_from_slice(named);
    paths.sort();
    paths.dedup();
    let language = project.languages[language];
    let read: Vec<_> = paths.par_iter().with_max_len(1).map(|path| lower(project, language, path)).collect();
    let (mut files, mut warnings) = (Vec::new(), Vec::new());
    for (path, file) in paths.iter().zip(read) {
        match file {
            Ok(file) => files.push(file),
            Err(skip) if named.contains(path) => bail!("{path}:{}: {}", skip.line, skip.reason),
            Err(skip) => warnings.push(format!("{path}:{} is left out: {}", skip.line, skip.reason)),
        }
    }
    for file in &files {
        let unread = file.module.functions.iter().filter(|it| it.body.is_none());
        let lines = || glasstest_model::Lines::of(&file.source.text);
        warnings.extend(unread.filter_map(|it| {
            Some(format!(
                "{}:{}: `{}` is left out: {}",
                file.source.path,
                lines().line(it.head.start),
                it.name,
                it.unmeasured.as_ref()?.1
            ))
        }));
    }
    warnings.iter().take(MOST_WARNINGS).for_each(|it| crate::say(&format!("warning: {it}")));
    if let Some(more @ 1..) = warnings.len().checked_sub(MOST_WARNINGS) {
        crate::say(&format!("warning: {more} more are left out"));
    }
    Ok(files)
}

fn lower(project: &Project, language: &dyn Language, path: &str) -> Result<File, Skip> {
    let source =
        Source { path: path.to_string(), text: glasstest_cover::read_source(&project.root.join(path), language)? };
    Ok(File { module: language.lower(&source)?, source })
}

/// The text of the project's tests and scripts in a language, which are not among `files`.
pub fn other_code(project: &Project, language: usize, files: &[File]) -> Vec<String> {
    let is_read = |path: &String| files.binary_search_by(|it| it.source.path.cmp(path)).is_ok();
    let paths: Vec<PathBuf> =
        project.all_files(language).iter().filter(|it| !is_read(it)).map(|it| project.root.join(it)).collect();
    paths.par_iter().filter_map(|it| glasstest_cover::read_source(it, project.languages[language]).ok()).collect()
}
