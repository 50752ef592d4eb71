//! All that a store holds, as it is stored, for moving it to another.

use anyhow::Result;
use rusqlite::params;

use crate::mutation::{read_run, write_findings, write_run};
use crate::sqlite::{check, read, rows, unpack, write};
use crate::{Finding, Mutation, Results, Store};

pub struct Contents {
    pub coverage: Option<Results>,
    /// The latest run, whose verdicts are not in it but beside it.
    pub mutation: Option<(Mutation, Vec<Finding>)>,
    /// Each one's id, its file, and any hash of that.
    pub proofs: Vec<(String, String, Option<i64>)>,
}

impl Store {
    pub fn contents(&mut self) -> Result<Contents> {
        self.reading(|connection| {
            check(connection, "mutation_verdicts")?;
            let findings: Vec<(String, Vec<u8>, Vec<u8>)> =
                rows(connection, "SELECT id, judgement, grounds FROM mutation_verdicts WHERE is_current")?;
            let findings = findings
                .into_iter()
                .map(|(id, judgement, grounds)| {
                    Ok(Finding { id, judgement: unpack(&judgement)?, grounds: unpack(&grounds)? })
                })
                .collect::<Result<_>>()?;
            Ok(Contents {
                coverage: read(connection, true)?,
                mutation: read_run(connection)?.map(|run| (run, findings)),
                proofs: rows(connection, "SELECT id, path, file_hash FROM proofs")?,
            })
        })
    }

    /// Makes these the latest results. A kind of result that they lack stays as it is.
    pub fn put(&mut self, contents: &Contents) -> Result<()> {
        self.writing(|connection| {
            contents.coverage.iter().try_for_each(|results| write(connection, results))?;
            if let Some((run, findings)) = &contents.mutation {
                connection.execute("UPDATE mutation_verdicts SET is_current = 0 WHERE is_current", [])?;
                write_run(connection, run)?;
                write_findings(connection, findings)?;
            }
            let mut insert = connection.prepare("INSERT OR REPLACE INTO proofs VALUES (?, ?, ?)")?;
            Ok(contents
                .proofs
                .iter()
                .try_for_each(|(id, path, hash)| insert.execute(params![id, path, hash]).map(drop))?)
        })
    }
}
