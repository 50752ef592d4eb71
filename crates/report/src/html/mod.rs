//! The HTML report: one page that draws every view from data, which it loads a chunk at a time.
//!
//! `page/types.js` describes the chunks as the page sees them.

mod decisions;
mod file;
mod mutants;
mod overview;
mod site;
mod slices;
mod testers;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_criteria::{Coverage, Criteria};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::Report;
use site::Site;
pub use slices::Slicing;

impl Report<'_> {
    /// Writes into the folder `output`, or all in one file if its name ends in `.html`. Gives the page's path. The results
    /// must have been loaded with their tests' flags.
    pub fn write_html(&self, output: &Path, slicing: &Slicing) -> Result<PathBuf> {
        let site = Site::open(output)?;
        let testers = testers::of_each_file(self);
        let write_file = |(index, (file, testers)): (usize, (_, Vec<u32>))| {
            let chunk = file::Chunk::of(self, file, testers);
            site.add(&format!("file-{index}"), &chunk)?;
            Ok(chunk.into_digest())
        };
        let digests: Vec<_> = self.files.par_iter().zip(testers).enumerate().map(write_file).collect::<Result<_>>()?;

        let functions = overview::functions_by_risk(&digests);
        let tests: Vec<_> = self.results.tests.iter().map(|it| (&it.name, it.outcome)).collect();
        site.add("functions", &functions)?;
        site.add("tests", &tests)?;
        site.add("omissions", &digests.iter().map(|it| &it.omissions).collect::<Vec<_>>())?;
        slices::write(self, slicing, &site)?;
        let mutation = self.mutation.as_ref().map(|it| mutants::write(it, &site)).transpose()?;
        site.finish(&overview::Project::of(self, &digests, &functions, mutation))
    }
}

/// What a table shows of a folder, file, class or function.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    #[serde(serialize_with = "tallies")]
    tallies: Coverage,
    complexity: u32,
    missed_complexity: u32,
}

impl Figures {
    fn empty(criteria: Criteria) -> Self {
        Self { tallies: Coverage::empty(criteria), complexity: 0, missed_complexity: 0 }
    }

    /// For a whole whose coverage is not the sum of its parts', since they can share a line.
    fn of_whole<'f>(tallies: Coverage, parts: impl Iterator<Item = &'f Figures>) -> Self {
        let (complexity, missed_complexity) =
            parts.fold((0, 0), |sums, it| (sums.0 + it.complexity, sums.1 + it.missed_complexity));
        Self { tallies, complexity, missed_complexity }
    }

    fn add(&mut self, other: &Figures) {
        self.tallies += &other.tallies;
        self.complexity += other.complexity;
        self.missed_complexity += other.missed_complexity;
    }
}

fn tallies<S: Serializer>(coverage: &Coverage, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(coverage.0.iter().map(|(_, it)| [it.covered, it.feasible(), it.infeasible, it.justified]))
}
