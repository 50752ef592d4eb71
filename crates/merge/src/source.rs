//! Refuses results that were made from different source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, bail};
use glasstest_store::{Results, hash_of_text};

use crate::Named;
use crate::mutation::Judged;

const MOST_NAMED: usize = 20;
/// In place of a hash.
const ABSENT: u64 = 0;

pub fn ensure_same_in_coverage(all: &[Named<Results>]) -> Result<()> {
    let mut versions = Versions::default();
    for (store, results) in all {
        let sources = results.files.iter().map(|it| &it.checklist.source);
        // A file that couldn't be read is stored with no text.
        sources.filter(|it| !it.text.is_empty()).for_each(|it| versions.add(&it.path, hash_of_text(&it.text), store));
    }
    // A file that one job measured, and another's checkout didn't have at all, though it isn't ignored.
    let footings = || all.iter().filter_map(|(store, results)| Some((*store, results.runs.last()?.footing.as_ref()?)));
    let checked_in = footings().flat_map(|(_, it)| {
        it.sources.iter().map(|it| &it.0).filter(|path| it.files.get(*path).is_some_and(|it| !it.is_output))
    });
    for path in checked_in.collect::<BTreeSet<_>>() {
        footings().filter(|it| !it.1.files.contains_key(path)).for_each(|it| versions.add(path, ABSENT, it.0));
    }
    versions.ensure_one_of_each()
}

pub fn ensure_same_in_mutation(all: &[Named<Judged>]) -> Result<()> {
    let mut versions = Versions::default();
    for (store, (mutation, _)) in all {
        let mutated = mutation.files.iter().map(|it| (&it.source.path, hash_of_text(&it.source.text)));
        let listed = mutation.part.iter().flat_map(|it| &it.sources).map(|(path, hash)| (path, *hash));
        let unread = hash_of_text("");
        mutated.chain(listed).filter(|it| it.1 != unread).for_each(|(path, hash)| versions.add(path, hash, store));
    }
    versions.ensure_one_of_each()
}

/// For each file, the first store with each version of it.
#[derive(Default)]
struct Versions<'v>(BTreeMap<&'v str, Vec<(u64, &'v Path)>>);

impl<'v> Versions<'v> {
    fn add(&mut self, path: &'v str, hash: u64, store: &'v Path) {
        let versions = self.0.entry(path).or_default();
        if versions.iter().all(|it| it.0 != hash) {
            versions.push((hash, store));
        }
    }

    fn ensure_one_of_each(self) -> Result<()> {
        let describe = |(path, versions): (&str, Vec<(u64, &Path)>)| match versions[..] {
            [(_, first), (_, second), ..] => Some(format!("{path} ({} and {})", first.display(), second.display())),
            _ => None,
        };
        let mut differing: Vec<String> = self.0.into_iter().filter_map(describe).collect();
        if differing.len() > MOST_NAMED {
            differing[MOST_NAMED] = format!("and {} more", differing.len() - MOST_NAMED);
            differing.truncate(MOST_NAMED + 1);
        }
        if !differing.is_empty() {
            bail!(
                "the stores were made from different source; run every job on the same commit. These files differ:\n  {}",
                differing.join("\n  ")
            );
        }
        Ok(())
    }
}
