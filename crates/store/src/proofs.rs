//! Requirements that have been proved infeasible, and mutants that have been proved equivalent. An id names its
//! function's text, so a proof lapses when that changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use glasstest_model::Source;
use rusqlite::{Connection, params};

use crate::sqlite::rows;
use crate::{Mutation, Results, Store};

/// A row whose id has this between two paths is no proof. It says that the first file's proofs rest on the second.
const INCLUDES: &str = "\nincludes\n";

pub struct Proof {
    pub id: String,
    /// Whether it rests on more of the file than the function, and so lapses with any change to the file or to its headers.
    pub needs_the_file: bool,
}

/// The id, the path, and the hash of the file if the proof needs that.
type Row = (String, String, Option<i64>);

/// Results don't hold every header, so those are read from the project.
fn hash_of<'h>(source: &Source, project: &Path, headers: impl Iterator<Item = &'h str>) -> i64 {
    let texts = headers.map(|it| String::from_utf8_lossy(&fs::read(project.join(it)).unwrap_or_default()).into_owned());
    crate::hash_of_text(&texts.fold(source.text.clone(), |all, it| all + "\0" + &it)) as i64
}

/// The folder that holds the store, if that is in its usual place, and otherwise the current one.
fn project_of(connection: &Connection) -> &Path {
    let folder = connection.path().and_then(|it| Path::new(it).parent());
    folder.filter(|it| it.ends_with(crate::FOLDER)).and_then(Path::parent).unwrap_or(Path::new("."))
}

impl Store {
    /// `headers` are the project's files that the source includes.
    pub fn add_proofs(&mut self, source: &Source, headers: &[String], proofs: &[Proof]) -> Result<()> {
        let headers = BTreeSet::from_iter(headers.iter().map(String::as_str));
        let (hash, path) = (hash_of(source, project_of(&self.connection), headers.iter().copied()), &source.path);
        self.writing(|connection| {
            connection.execute("DELETE FROM proofs WHERE path = ? AND instr(id, ?)", params![path, INCLUDES])?;
            let mut insert = connection.prepare("INSERT OR REPLACE INTO proofs VALUES (?, ?, ?)")?;
            for header in &headers {
                insert.execute(params![format!("{path}{INCLUDES}{header}"), path, hash])?;
            }
            proofs
                .iter()
                .try_for_each(|it| insert.execute(params![it.id, path, it.needs_the_file.then_some(hash)]).map(drop))?;
            Ok(())
        })
    }

    /// The latest mutation run, with [the mutants that are equivalent](Self::equivalent_mutants).
    pub fn mutation_with_proofs(&mut self) -> Result<(Option<Mutation>, Vec<String>)> {
        let mutation = self.mutation()?;
        let equivalent = mutation.as_ref().map(|it| self.equivalent_mutants(it)).transpose()?;
        Ok((mutation, equivalent.unwrap_or_default()))
    }

    /// The ids of those mutants that have been proved to do what the original does, in order.
    pub fn equivalent_mutants(&mut self, mutation: &Mutation) -> Result<Vec<String>> {
        let (rows, mut ids) = (self.reading(all_rows)?, Vec::new());
        for file in &mutation.files {
            let proved = holding(&self.connection, &rows, &file.source);
            ids.extend(file.mutants.iter().map(|it| &it.id).filter(|it| proved.binary_search(it).is_ok()).cloned());
        }
        ids.sort();
        Ok(ids)
    }
}

fn all_rows(connection: &Connection) -> Result<Vec<Row>> {
    Ok(rows(connection, "SELECT id, path, file_hash FROM proofs ORDER BY path, id")?)
}

/// The ids of the proofs that hold for a file with this text, in order.
fn holding(connection: &Connection, rows: &[Row], source: &Source) -> Vec<String> {
    let own = &rows[rows.partition_point(|it| it.1 < source.path)..rows.partition_point(|it| it.1 <= source.path)];
    if own.is_empty() {
        return Vec::new();
    }
    let hash = hash_of(source, project_of(connection), own.iter().filter_map(|it| Some(it.0.split_once(INCLUDES)?.1)));
    own.iter()
        .filter(|it| it.2.is_none_or(|it| it == hash) && !it.0.contains(INCLUDES))
        .map(|it| it.0.clone())
        .collect()
}

pub(crate) fn with_proofs(connection: &Connection, mut results: Results) -> Result<Results> {
    let rows = all_rows(connection)?;
    results.files.iter_mut().for_each(|it| it.checklist.proved = holding(connection, &rows, &it.checklist.source));
    Ok(results)
}
