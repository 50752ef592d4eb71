//! The results of mutation. Verdicts are stored as they come, and outlast their run so that later ones can reuse them.

use std::collections::HashMap;

use anyhow::{Context, Result};
use glasstest_model::{Skip, Source};
use glasstest_mutants::{Judgement, Mutant, Verdict};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use crate::sqlite::{check, pack, rows, unpack};
use crate::{Run, Store};

#[derive(Debug, Serialize, Deserialize)]
pub struct Mutation {
    pub run: Run,
    /// By path.
    pub files: Vec<MutatedFile>,
    /// Those that can detect a mutant, by name.
    pub tests: Vec<String>,
    /// Whether each judgement lists all the tests that detect its mutant.
    pub has_matrix: bool,
    /// If the run was a shard, and so has only some of the mutants.
    #[serde(default)]
    pub part: Option<Part>,
    /// By the mutant's id. A run that was interrupted has fewer than it has mutants.
    #[serde(skip)]
    pub judgements: HashMap<String, Judgement>,
}

/// A shard's place in the whole run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    /// From 1.
    pub number: u32,
    pub count: u32,
    /// A hash of the ids of all the shards' mutants.
    pub whole: u64,
    /// Of its own mutants among those.
    pub positions: Vec<u32>,
    /// The [`crate::hash_of_text`] of each source file, whether or not it has mutants.
    pub sources: Vec<(String, u64)>,
}

impl Mutation {
    pub fn without_unviable(mut self) -> Self {
        let is_viable = |id: &String| self.judgements.get(id).is_none_or(|it| it.verdict != Verdict::Unviable);
        self.files.iter_mut().for_each(|file| file.mutants.retain(|it| is_viable(&it.id)));
        self.judgements.retain(|_, it| it.verdict != Verdict::Unviable);
        self
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MutatedFile {
    pub source: Source,
    pub language: String,
    /// What the ids in each of its functions start with.
    pub functions: Vec<String>,
    /// In source order.
    pub mutants: Vec<Mutant>,
    pub skipped: Vec<Skip>,
}

/// Hashes of what a verdict rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grounds {
    /// Of the command and every file.
    pub everything: u64,
    /// Of the command, the files that are not source, the code that runs outside tests, and the tests that reach it.
    pub setting: u64,
    /// Of each other function that ran.
    pub functions: Vec<u32>,
}

pub struct Finding {
    pub id: String,
    pub judgement: Judgement,
    pub grounds: Grounds,
}

impl Store {
    /// None if nothing was ever mutated.
    pub fn mutation(&mut self) -> Result<Option<Mutation>> {
        self.reading(|connection| {
            check(connection, "mutation_verdicts")?;
            let Some(run) = read_run(connection)? else { return Ok(None) };
            let judged: Vec<(String, Vec<u8>)> =
                rows(connection, "SELECT id, judgement FROM mutation_verdicts WHERE is_current")?;
            let judgements = judged.into_iter().map(|(id, it)| Ok((id, unpack(&it)?))).collect::<Result<_>>()?;
            Ok(Some(Mutation { judgements, ..run }.without_unviable()))
        })
    }

    /// The same without its verdicts, and so with any mutants that turned out not to compile.
    pub fn mutation_without_verdicts(&mut self) -> Result<Option<Mutation>> {
        self.reading(read_run)
    }

    /// The latest verdict on a mutant, from whichever run.
    pub fn finding(&self, id: &str) -> Option<Finding> {
        let mut query =
            self.connection.prepare_cached("SELECT judgement, grounds FROM mutation_verdicts WHERE id = ?").ok()?;
        let (judgement, grounds): (Vec<u8>, Vec<u8>) = query.query_row([id], |row| row.try_into()).ok()?;
        Some(Finding { id: id.to_string(), judgement: unpack(&judgement).ok()?, grounds: unpack(&grounds).ok()? })
    }

    /// Makes these the latest results, with no verdict yet. Verdicts are forgotten if their mutant `is_gone`.
    pub fn begin_mutation(&mut self, mutation: &Mutation, is_gone: impl Fn(&str) -> bool) -> Result<()> {
        self.writing(|connection| {
            connection.execute("UPDATE mutation_verdicts SET is_current = 0 WHERE is_current", [])?;
            for (id,) in
                rows::<(String,)>(connection, "SELECT id FROM mutation_verdicts")?.iter().filter(|it| is_gone(&it.0))
            {
                connection.prepare_cached("DELETE FROM mutation_verdicts WHERE id = ?")?.execute([id])?;
            }
            write_run(connection, mutation)
        })
    }

    /// Records how the run that was begun has ended.
    pub fn end_mutation(&mut self, mutation: &Mutation) -> Result<()> {
        self.writing(|connection| write_run(connection, mutation))
    }

    pub fn add_findings(&mut self, findings: &[Finding]) -> Result<()> {
        self.writing(|connection| write_findings(connection, findings))
    }
}

pub(crate) fn write_findings(connection: &rusqlite::Connection, findings: &[Finding]) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT OR REPLACE INTO mutation_verdicts VALUES (?, 1, ?, ?)")?;
    findings.iter().try_for_each(|it| Ok(_ = insert.execute(params![it.id, pack(&it.judgement)?, pack(&it.grounds)?])?))
}

pub(crate) fn read_run(connection: &rusqlite::Connection) -> Result<Option<Mutation>> {
    rows::<(Vec<u8>,)>(connection, "SELECT run FROM mutation_run")?.pop().map(|it| unpack(&it.0)).transpose()
}

pub(crate) fn write_run(connection: &rusqlite::Connection, mutation: &Mutation) -> Result<()> {
    connection
        .execute("INSERT OR REPLACE INTO mutation_run VALUES (1, ?)", [pack(mutation)?])
        .map(drop)
        .context("can't write the run")
}
