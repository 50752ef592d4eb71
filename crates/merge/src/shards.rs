//! Checks that every shard of a split run is there, and has ended.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use glasstest_store::Part;

use crate::Named;
use crate::mutation::Judged;

const MOST_NAMED: usize = 20;

/// Gives the runs, without any that was cut short and has been made again.
pub fn complete_runs(all: Vec<Named<Judged>>) -> Result<Vec<Judged>> {
    // By the number of shards and the hash of all their mutants. A run that was not split stands alone.
    let mut splits: BTreeMap<(u32, u64), Vec<&Named<Judged>>> = BTreeMap::new();
    for run in &all {
        part_of(run).into_iter().for_each(|part| splits.entry((part.count, part.whole)).or_default().push(run));
    }
    let faults: Vec<String> = splits.iter().flat_map(|(split, shards)| faults(split.0, shards)).collect();
    if splits.len() > 1 && !faults.is_empty() {
        let stores: Vec<_> = splits.values().map(|it| it[0].0.display().to_string()).collect();
        bail!(
            "{} are shards of different runs; give every shard the same source, paths, options and N. {}",
            stores.join(" and "),
            faults.join(". ")
        );
    } else if !faults.is_empty() {
        bail!("{}", faults.join(". "));
    }
    Ok(all.into_iter().filter(|it| part_of(it).is_none() || unjudged(&it.1) == 0).map(|it| it.1).collect())
}

fn part_of<'r>(run: &'r Named<Judged>) -> Option<&'r Part> {
    run.1.0.part.as_ref()
}

fn faults(count: u32, shards: &[&Named<Judged>]) -> Vec<String> {
    let mut by_number: BTreeMap<u32, Vec<&Named<Judged>>> = BTreeMap::new();
    for shard in shards {
        by_number.entry(part_of(shard).map_or(0, |it| it.number)).or_default().push(shard);
    }
    let mut faults = Vec::new();
    let missing: Vec<_> =
        (1..=count).filter(|it| !by_number.contains_key(it)).map(|it| format!("{it}/{count}")).collect();
    match &missing[..] {
        [] => {}
        [only] => faults.push(format!("shard {only} is missing; name its store too, or run `glasstest mutate --shard {only}`")),
        _ => faults.push(format!(
            "shards {}{} are missing; name their stores too. Shards that run in one checkout each need a --store of their own",
            missing[..missing.len().min(MOST_NAMED)].join(", "),
            if missing.len() > MOST_NAMED { " and more" } else { "" }
        )),
    }
    for (number, copies) in &by_number {
        if let Some((left @ 1.., store)) =
            copies.iter().map(|it| (unjudged(&it.1), it.0.display())).min_by_key(|it| it.0)
        {
            faults.push(format!(
                "shard {number}/{count} in {store} is unfinished, with {left} of its mutants left; run it again, and it resumes"
            ));
        }
    }
    faults
}

fn unjudged((mutation, findings): &Judged) -> usize {
    let judged: HashSet<&String> = findings.iter().map(|it| &it.id).collect();
    mutation.files.iter().flat_map(|it| &it.mutants).filter(|it| !judged.contains(&it.id)).count()
}
