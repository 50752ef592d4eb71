//! Joins the results of shards, platforms and separate test jobs. Stores hold only relative paths, so it doesn't matter
//! where each project was checked out.

mod mutation;
mod shards;
mod source;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use glasstest_store::{Contents, FOLDER, Results, Store};

/// Something from a store, with the name that the user gave the store.
type Named<'n, T> = (&'n Path, T);

pub struct Merged {
    pub contents: Contents,
    pub warnings: Vec<String>,
}

pub fn merge(stores: &[PathBuf]) -> Result<Merged> {
    let (mut coverage, mut mutation, mut proofs) = (Vec::new(), Vec::new(), BTreeSet::new());
    for store in stores {
        let contents = read(store)?;
        coverage.extend(contents.coverage.map(|it| (store.as_path(), it)));
        mutation.extend(contents.mutation.map(|it| (store.as_path(), it)));
        proofs.extend(contents.proofs);
    }
    source::ensure_same_in_coverage(&coverage)?;
    source::ensure_same_in_mutation(&mutation)?;
    let runs = coverage.iter().filter_map(|it| it.1.runs.last());
    let warnings = [commits_differ(runs), commits_differ(mutation.iter().map(|it| &it.1.0.run))];
    let contents = Contents {
        coverage: join_coverage(coverage)?,
        mutation: mutation::join(shards::complete_runs(mutation)?),
        proofs: proofs.into_iter().collect(),
    };
    Ok(Merged { contents, warnings: BTreeSet::from(warnings).into_iter().flatten().collect() })
}

/// A store may also be named by the project that holds it, or by its file.
fn read(named: &Path) -> Result<Contents> {
    let holder = named.parent().filter(|_| named.is_file() && named.extension().is_some_and(|it| it == "sqlite"));
    let store = match Store::open(holder.unwrap_or(named))? {
        Some(store) => Some(store),
        None => Store::open(&named.join(FOLDER))?,
    };
    let contents = store.map(|mut it| it.contents()).transpose()?;
    contents.filter(|it| it.coverage.is_some() || it.mutation.is_some()).with_context(|| {
        format!(
            "there are no results in {}; name the {FOLDER} folder of a run of `glasstest cover` or `mutate`. If that run \
             was killed early, run it again",
            named.display()
        )
    })
}

fn join_coverage(all: Vec<Named<Results>>) -> Result<Option<Results>> {
    let Some((first, criteria)) = all.first().map(|it| (it.0, it.1.criteria)) else { return Ok(None) };
    for (store, results) in &all {
        ensure!(
            results.criteria == criteria,
            "{} measured {criteria}, but {} measured {}; run them with the same --criteria",
            first.display(),
            store.display(),
            results.criteria
        );
    }
    Ok(Some(glasstest_cover::join(criteria, all.into_iter().map(|it| it.1).collect())))
}

fn commits_differ<'r>(runs: impl Iterator<Item = &'r glasstest_store::Run>) -> Option<String> {
    let commits: BTreeSet<&str> = runs.filter_map(|it| it.commit.as_ref()?.get(..10)).collect();
    let commits = Vec::from_iter(commits);
    (commits.len() > 1)
        .then(|| format!("the source is the same, but the runs were at different commits ({})", commits.join(", ")))
}
