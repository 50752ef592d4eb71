//! Splits a run's mutants among machines. The split depends only on the source, so the machines need not talk.

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glasstest_project::Project;
use glasstest_runner::cache::ProjectCache;
use glasstest_store::{Mutation, Part, hash_of_text};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::{Inventory, Request};

const MOST_SHARDS: u32 = 100_000;

/// The variables in which an engine tells a job its place.
struct Engine {
    index: &'static str,
    first: u32,
    count: Option<&'static str>,
}

/// After Slurm: Kubernetes, GitLab, CircleCI, Buildkite and Azure Pipelines.
const ENGINES: [Engine; 5] = [
    Engine { index: "JOB_COMPLETION_INDEX", first: 0, count: None },
    Engine { index: "CI_NODE_INDEX", first: 1, count: Some("CI_NODE_TOTAL") },
    Engine { index: "CIRCLE_NODE_INDEX", first: 0, count: Some("CIRCLE_NODE_TOTAL") },
    Engine { index: "BUILDKITE_PARALLEL_JOB", first: 0, count: Some("BUILDKITE_PARALLEL_JOB_COUNT") },
    Engine { index: "SYSTEM_JOBPOSITIONINPHASE", first: 1, count: Some("SYSTEM_TOTALJOBSINPHASE") },
];
/// Gives the number of shards where the engine doesn't.
const COUNT_VARIABLE: &str = "GLASSTEST_SHARDS";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    pub number: u32,
    pub count: u32,
}

/// `K/N`, or `auto`, which reads the environment.
impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if text == "auto" {
            return Self::of_job(&|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
        }
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let (number, count) = numbers.context("give K/N, as in 2/4, or `auto`")?;
        Self::new(number, count)
    }
}

impl Shard {
    fn new(number: u32, count: u32) -> Result<Self> {
        ensure!((1..=MOST_SHARDS).contains(&count), "there may be from 1 to {MOST_SHARDS} shards");
        ensure!((1..=count).contains(&number), "there is no shard {number} of {count}; they count from 1 to {count}");
        Ok(Self { number, count })
    }

    fn of_job(variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let read = |name: &str| {
            let parse = |text: String| text.parse::<u32>().map_err(|_| anyhow!("{name} is `{text}`, not a number"));
            variable(name).map(parse).transpose()
        };
        let require = |name: &str| read(name)?.with_context(|| format!("{name} is not set; set it, or give K/N"));
        if let Some(task) = read("SLURM_ARRAY_TASK_ID")? {
            let (count, step) =
                (require("SLURM_ARRAY_TASK_COUNT")?, read("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1));
            let first = require("SLURM_ARRAY_TASK_MIN")?;
            let position = |task: u32| (task.saturating_sub(first) / step).saturating_add(1);
            let is_even = read("SLURM_ARRAY_TASK_MAX")?.is_none_or(|last| position(last) == count);
            ensure!(is_even, "the job array has gaps; submit a range such as --array=1-{count}, or give K/N");
            return Self::new(position(task), count);
        }
        for engine in &ENGINES {
            if let Some(index) = read(engine.index)? {
                let count = require(engine.count.unwrap_or(COUNT_VARIABLE))?;
                return Self::new(index.saturating_add(1) - engine.first, count);
            }
        }
        if variable("GITHUB_ACTIONS").is_some() {
            bail!("GitHub doesn't tell a job its place; give it, as in `--shard ${{{{ matrix.shard }}}}/4`");
        }
        bail!("this is no Slurm array task, Kubernetes Indexed Job or parallel CI job; give K/N, as in 2/4")
    }

    /// Leaves only this shard's mutants in `mutation`, and gives their ids.
    ///
    /// Neighbours cost about the same, so they are dealt out like cards. Each round starts with another shard, or one
    /// shard might get the mutant that makes each of a row of like loops endless.
    pub(crate) fn take_share(self, inventory: &Inventory, mutation: &mut Mutation) -> HashSet<String> {
        let ids: Vec<&String> = mutation.files.iter().flat_map(|it| &it.mutants).map(|it| &it.id).collect();
        let own_card = |round: &[&String]| {
            let position = (xxh3_64(round[0].as_bytes()) >> 1) + u64::from(self.number);
            round.get((position % u64::from(self.count)) as usize).map(|it| it.to_string())
        };
        let share: HashSet<String> = ids.chunks(self.count as usize).filter_map(own_card).collect();

        let mut whole = Xxh3Default::new();
        ids.iter().for_each(|id| whole.update(id.as_bytes()));
        let sources = inventory.files.iter().map(|it| (it.source.path.clone(), hash_of_text(&it.source.text)));
        let positions = (0..).zip(ids).filter(|it| share.contains(it.1)).map(|it| it.0).collect();
        let Self { number, count } = self;
        mutation.part = Some(Part { number, count, whole: whole.digest(), positions, sources: sources.collect() });
        mutation.files.iter_mut().for_each(|file| file.mutants.retain(|it| share.contains(&it.id)));
        share
    }
}

/// Runs that share a cache take turns. So a shard with a store of its own gets a cache of its own, and needn't wait for
/// others that see the same checkout and home folder.
pub(crate) fn open_cache(project: &Project, request: &Request) -> Result<ProjectCache> {
    let store = request.store.canonicalize()?;
    match request.shard.is_some() && store != project.root.join(glasstest_store::FOLDER) {
        true => ProjectCache::open(&project.root.components().chain(store.components().skip(1)).collect::<PathBuf>()),
        false => ProjectCache::open(&project.root),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(variables: &str) -> Result<(u32, u32)> {
        let variable = |name: &str| {
            variables.split(' ').find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.to_string()))
        };
        Shard::of_job(&variable).map(|it| (it.number, it.count))
    }

    fn slurm([id, min, max, step, count]: [u32; 5]) -> Result<(u32, u32)> {
        let variables = [("ID", id), ("MIN", min), ("MAX", max), ("STEP", step), ("COUNT", count)];
        place(&variables.map(|(name, value)| format!("SLURM_ARRAY_TASK_{name}={value}")).join(" "))
    }

    #[test]
    fn each_engine_counts_in_its_own_way() {
        assert_eq!(slurm([0, 0, 3, 1, 4]).unwrap(), (1, 4));
        assert_eq!(slurm([4, 1, 4, 1, 4]).unwrap(), (4, 4));
        assert_eq!(slurm([20, 10, 30, 10, 3]).unwrap(), (2, 3));
        assert_eq!(place("JOB_COMPLETION_INDEX=0 GLASSTEST_SHARDS=3").unwrap(), (1, 3));
        assert_eq!(place("CI_NODE_INDEX=3 CI_NODE_TOTAL=3").unwrap(), (3, 3));
        assert_eq!(place("CIRCLE_NODE_INDEX=1 CIRCLE_NODE_TOTAL=2").unwrap(), (2, 2));
    }

    #[test]
    fn an_unclear_place_is_refused() {
        for (result, phrase) in [
            (slurm([3, 1, 7, 1, 3]), "has gaps"),
            (place("JOB_COMPLETION_INDEX=0"), "GLASSTEST_SHARDS is not set"),
            (place("CI_NODE_INDEX=0 CI_NODE_TOTAL=3"), "no shard 0 of 3"),
            (place("CI_NODE_INDEX=x"), "not a number"),
            (place("GITHUB_ACTIONS=true"), "${{ matrix.shard }}/4"),
            (place(""), "give K/N"),
        ] {
            assert!(result.unwrap_err().to_string().contains(phrase), "{phrase}");
        }
    }
}
