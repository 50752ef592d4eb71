//! Whether an earlier verdict still holds.

use std::collections::{BTreeSet, HashSet};
use std::hash::{Hash, Hasher};

use glasstest_store::Grounds;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Job;
use crate::baseline::{Baseline, Reach};

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The project as it is now.
pub struct State {
    pub everything: u64,
    /// Of the command and of every file but the source, since any of them may be a test or something that a test reads.
    surroundings: u64,
    functions: HashSet<u32>,
}

impl State {
    pub fn of(job: &Job) -> Self {
        let is_tracked = |path: &std::path::Path| {
            let file = path.to_str().and_then(|path| job.inventory.find(path));
            file.is_some_and(|it| !job.inventory.files[it].functions.is_empty())
        };
        let others: Vec<_> = job.contents.files().map(|it| it.0).filter(|path| !is_tracked(path)).collect();
        let others: Vec<u64> =
            others.par_iter().map(|path| hash_of((path, std::fs::read(job.project.root.join(path)).ok()))).collect();
        let declarations: Vec<u64> = job.inventory.files.iter().filter_map(|it| it.outside_functions).collect();
        let surroundings = hash_of((&job.build, job.given.words(), job.matrix, others, declarations));
        let functions = || job.inventory.files.iter().flat_map(|file| &file.functions);
        let everything = hash_of((surroundings, functions().collect::<Vec<_>>()));
        Self { everything, surroundings, functions: functions().map(|it| hash_of(it) as u32).collect() }
    }

    /// Adds the code that the clean run ran outside tests, on which every verdict rests.
    pub fn with_baseline<'s>(&'s self, job: &'s Job, baseline: &'s Baseline) -> Setting<'s> {
        let outside = baseline.outside_tests.iter().chain(&baseline.raised_while_building);
        let unseen = baseline.casualties.unseen_functions(job);
        let loaded: BTreeSet<_> = baseline.layout.functions(job.inventory, outside).chain(unseen).collect();
        Setting { state: self, hash: hash_of((self.surroundings, &loaded)), loaded }
    }
}

pub struct Setting<'s> {
    state: &'s State,
    loaded: BTreeSet<&'s String>,
    hash: u64,
}

impl Setting<'_> {
    /// `functions` are those that ran while the mutant was judged.
    pub fn grounds<'f>(&self, reach: &Reach, functions: impl Iterator<Item = &'f String>) -> Grounds {
        let functions: BTreeSet<_> =
            functions.filter(|it| !self.loaded.contains(it)).map(|it| hash_of(it) as u32).collect();
        Grounds {
            everything: self.state.everything,
            setting: self.hash_with(reach),
            functions: functions.into_iter().collect(),
        }
    }

    pub fn upholds(&self, grounds: &Grounds, reach: &Reach) -> bool {
        grounds.setting == self.hash_with(reach) && grounds.functions.iter().all(|it| self.state.functions.contains(it))
    }

    fn hash_with(&self, reach: &Reach) -> u64 {
        let tests: BTreeSet<_> =
            reach.tests.iter().map(|(test, differs)| (&test.name, test.is_trusted, differs)).collect();
        hash_of((self.hash, tests, reach.outside_tests))
    }
}
