//! What a coverage run stood on, from which it can later be told which of its tests a change affects.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::sqlite::{bytes_of, flags_of, pack, rows, unpack};
use crate::{Results, Run, Store};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footing {
    /// All the project's files, by path, as the run left them.
    pub files: BTreeMap<String, FileState>,
    /// The files that were to be measured, in order, each with the [`crate::hash_of_text`] of the text that was.
    pub sources: Vec<(String, u64)>,
    /// In order.
    pub tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    pub hash: u64,
    /// While the file's size and times give this, it need not be read again. None if it was too new to tell by.
    pub stamp: Option<u64>,
    /// It changed during the run, so the tests may have seen something else.
    pub is_unsure: bool,
    /// It was last written during this run or an earlier one.
    pub is_output: bool,
}

impl Store {
    /// The command that the stored coverage is of, if there is just one run.
    pub fn only_command(&self) -> Option<Vec<String>> {
        let runs = rows::<(Vec<u8>,)>(&self.connection, "SELECT run FROM coverage_runs").ok()?;
        let [(run,)] = &runs[..] else { return None };
        unpack::<Run>(run).ok().map(|it| it.command)
    }

    /// That of the latest coverage run, if it can be read.
    pub fn footing(&self) -> Option<Footing> {
        let (footings,) = rows::<(Vec<u8>,)>(&self.connection, "SELECT footings FROM coverage_footing").ok()?.pop()?;
        unpack::<Vec<Option<Footing>>>(&footings).ok()?.pop()?
    }
}

pub(crate) fn read(connection: &Connection, results: &mut Results) -> Result<()> {
    let stored: Vec<(Vec<u8>, Vec<u8>)> = rows(connection, "SELECT footings, outside_tests FROM coverage_footing")?;
    for (footings, outside_tests) in stored {
        let footings: Vec<Option<Footing>> = unpack(&footings)?;
        results.runs.iter_mut().zip(footings).for_each(|(run, footing)| run.footing = footing);
        results.outside_tests = flags_of(&outside_tests, &[])?;
    }
    Ok(())
}

pub(crate) fn write(connection: &Connection, results: &Results) -> Result<()> {
    let footings: Vec<_> = results.runs.iter().map(|it| &it.footing).collect();
    let values = params![pack(&footings)?, bytes_of(&results.outside_tests, &[])?];
    Ok(connection.execute("INSERT OR REPLACE INTO coverage_footing VALUES (1, ?, ?)", values).map(drop)?)
}
