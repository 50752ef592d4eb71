//! `glasstest merge`.

use std::io::BufWriter;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use glasstest_project::Project;
use glasstest_report::{Report, Selection};

use crate::arguments::{self, Common};
use crate::say;
use crate::standards::{self, Standards};

#[derive(Args)]
pub struct Options {
    /// The `.glasstest` folders to join. They replace the latest results, unless those are named too
    #[arg(value_name = "STORE", required = true)]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    standards: arguments::Standards,
}

pub fn run(project: &Project, common: &Common, options: Options) -> Result<i32> {
    let merged = glasstest_merge::merge(&options.stores)?;
    let (has_coverage, has_mutation) = (merged.contents.coverage.is_some(), merged.contents.mutation.is_some());
    let standards =
        Standards::new(
            project,
            options.standards,
            |it| if it.is_for_mutation() { has_mutation } else { has_coverage },
        )?;
    let mut store = crate::store_to_write(common)?;
    store.put(&merged.contents)?;
    merged.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));

    let results = if has_coverage { store.load(false)? } else { None }.unwrap_or_default();
    let (mutation, equivalent) = if has_mutation { store.mutation_with_proofs()? } else { Default::default() };
    let report = Report::select(
        &results,
        &Selection { mutation: mutation.as_ref(), equivalent: &equivalent, ..standards.selection(project) },
    )?;
    if !common.quiet {
        glasstest_report::summary(&report, &mut BufWriter::new(anstream::stderr())).ok();
    }
    Ok(standards::conclude(&report))
}
