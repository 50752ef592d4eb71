//! Requirements that have been proved infeasible. An id names its function's text, so a proof lapses when that changes.

use anyhow::Result;
use glasstest_model::Source;
use rusqlite::{Connection, params};

use crate::sqlite::rows;
use crate::{Results, Store};

pub struct Proof {
    pub id: String,
    /// Whether it rests on more of the file than the function, and so lapses with any change to the file.
    pub needs_the_file: bool,
}

fn hash_of(source: &Source) -> i64 {
    crate::hash_of_text(&source.text) as i64
}

impl Store {
    pub fn add_proofs(&mut self, source: &Source, proofs: &[Proof]) -> Result<()> {
        let hash = hash_of(source);
        self.writing(|connection| {
            let mut insert = connection.prepare("INSERT OR REPLACE INTO proofs VALUES (?, ?, ?)")?;
            proofs.iter().try_for_each(|it| {
                insert.execute(params![it.id, source.path, it.needs_the_file.then_some(hash)]).map(drop)
            })?;
            Ok(())
        })
    }
}

pub(crate) fn with_proofs(connection: &Connection, mut results: Results) -> Result<Results> {
    let proofs: Vec<(String, String, Option<i64>)> =
        rows(connection, "SELECT id, path, file_hash FROM proofs ORDER BY path, id")?;
    for proofs in proofs.chunk_by(|a, b| a.1 == b.1) {
        if let Some(file) = results.files.iter_mut().find(|it| it.checklist.source.path == proofs[0].1) {
            let hash = hash_of(&file.checklist.source);
            file.checklist.proved =
                proofs.iter().filter(|it| it.2.is_none_or(|it| it == hash)).map(|it| it.0.clone()).collect();
        }
    }
    Ok(results)
}
