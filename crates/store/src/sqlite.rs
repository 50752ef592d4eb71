//! The store's file. Every change is one transaction, so runs at the same time take turns and a kill changes nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glasstest_criteria::{Criteria, Hits};
use rayon::prelude::*;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, ffi, params};

use crate::footing;
use crate::proofs::with_proofs;
use crate::results::{MeasuredFile, Results, Test};

/// The store's usual place in a project.
pub const FOLDER: &str = ".glasstest";
const FILE: &str = "results.sqlite";
/// How long to wait for another run to finish writing.
const PATIENCE: Duration = Duration::from_secs(300);

/// Step N takes a store from format N to format N + 1. Never change a step that has been released.
const MIGRATIONS: [&str; 3] = ["
    CREATE TABLE coverage_runs (id INTEGER PRIMARY KEY, criteria TEXT NOT NULL, run BLOB NOT NULL);
    CREATE TABLE coverage_files (path TEXT PRIMARY KEY, base INTEGER NOT NULL, hits BLOB NOT NULL, checklist BLOB NOT NULL);
    CREATE TABLE coverage_tests (name TEXT PRIMARY KEY, outcome BLOB NOT NULL, flags BLOB NOT NULL);
    CREATE TABLE mutation_run (id INTEGER PRIMARY KEY, run BLOB NOT NULL);
    CREATE TABLE mutation_verdicts (id TEXT PRIMARY KEY, is_current INTEGER NOT NULL, judgement BLOB NOT NULL, grounds BLOB NOT NULL);
", "
    CREATE TABLE proofs (id TEXT PRIMARY KEY, path TEXT NOT NULL, file_hash INTEGER);
", "
    CREATE TABLE IF NOT EXISTS coverage_footing (id INTEGER PRIMARY KEY, footings BLOB NOT NULL, outside_tests BLOB NOT NULL);
"];

pub struct Store {
    file: PathBuf,
    pub(crate) connection: Connection,
    /// Where a damaged store that was in its place has been moved to.
    pub damaged: Option<PathBuf>,
}

impl Store {
    /// Opens a store to write to, making it if need be. One that is damaged is moved aside.
    pub fn create(folder: &Path) -> Result<Self> {
        let unwritable = || format!("can't write to {}; keep the results elsewhere with --store DIR", folder.display());
        fs::create_dir_all(folder).with_context(unwritable)?;
        let is_own = fs::read_dir(folder).with_context(unwritable)?.next().is_none() || folder.ends_with(FOLDER);
        if is_own && !fs::read(folder.join(".gitignore")).is_ok_and(|it| it == b"*\n") {
            fs::write(folder.join(".gitignore"), "*\n").with_context(unwritable)?;
        }
        // Of two runs that find it damaged, the second must not move the first one's new store.
        let _turn = fs::File::open(folder).and_then(|it| it.lock().map(|()| it));
        let file = folder.join(FILE);
        let store =
            match Self::connect(&file, OpenFlags::default()).and_then(|it| check(&it.connection, "1").map(|()| it)) {
                Err(error) if is_damage(&error) => {
                    let aside = file.with_extension("damaged");
                    fs::rename(&file, &aside).with_context(unwritable)?;
                    Self { damaged: Some(aside), ..Self::connect(&file, OpenFlags::default())? }
                }
                Err(error) if code_of(&error) == Some(ErrorCode::CannotOpen) => bail!(unwritable()),
                store => store?,
            };
        Ok(store)
    }

    /// Fails now if saving would, rather than after the tests have run.
    pub fn ensure_writable(&mut self) -> Result<()> {
        let set_format = format!("PRAGMA user_version = {}", MIGRATIONS.len());
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate);
        transaction.and_then(|it| it.execute_batch(&set_format)).map_err(|error| unsaved(&self.file, error.into()))
    }

    /// None if there is no store in the folder.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(FILE);
        file.exists().then(|| Self::connect(&file, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)).transpose()
    }

    /// The file that every change to the store in a folder is written to.
    pub fn file_in(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    fn connect(file: &Path, flags: OpenFlags) -> Result<Self> {
        let opened = Connection::open_with_flags(file, flags - OpenFlags::SQLITE_OPEN_URI);
        let mut connection = opened.with_context(|| format!("can't open {}", file.display()))?;
        connection.busy_timeout(PATIENCE)?;
        let format = migrate(&mut connection)
            .map_err(|it| if is_damage(&it) { it.context(unusable(file)) } else { unsaved(file, it) })?;
        if format > MIGRATIONS.len() {
            bail!("{} was written by a newer glasstest (store format {format}); upgrade to read it", file.display());
        }
        Ok(Self { file: file.into(), connection, damaged: None })
    }

    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(&self.file)
    }

    /// The criteria of the stored coverage, if there is any.
    pub fn criteria(&self) -> Result<Option<Criteria>> {
        read_criteria(&self.connection).with_context(|| unusable(&self.file))
    }

    /// None if no coverage is stored. Each test's flags are read only `with_test_flags`.
    pub fn load(&mut self, with_test_flags: bool) -> Result<Option<Results>> {
        self.reading(|connection| read(connection, with_test_flags)?.map(|it| with_proofs(connection, it)).transpose())
    }

    /// Replaces the coverage with what `make` gives. It is handed the stored coverage if `keep` asks for that.
    pub fn save(&mut self, keep: bool, make: impl FnOnce(Option<Results>) -> Result<Results>) -> Result<Results> {
        let unusable = unusable(&self.file);
        self.writing(|connection| {
            let results = make(if keep { read(connection, true).context(unusable)? } else { None })?;
            write(connection, &results).and_then(|()| with_proofs(connection, results))
        })
    }

    pub(crate) fn reading<T>(&mut self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let transaction = self.connection.transaction()?;
        read(&transaction).with_context(|| unusable(&self.file))
    }

    pub(crate) fn writing<T>(&mut self, write: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let attempt = || -> Result<T> {
            let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let written = write(&transaction)?;
            transaction.commit()?;
            Ok(written)
        };
        attempt().map_err(|error| unsaved(&self.file, error))
    }
}

fn unusable(file: &Path) -> String {
    format!("can't read {}; delete it and run `glasstest cover` again", file.display())
}

fn unsaved(file: &Path, error: anyhow::Error) -> anyhow::Error {
    let remedy = match code_of(&error) {
        _ if is_damage(&error) => "; delete it and run again",
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "; free some space, or keep them elsewhere with --store DIR"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => "; keep them elsewhere with --store DIR",
        _ => "",
    };
    error.context(format!("can't save the results in {}, which is as it was{remedy}", file.display()))
}

/// Has SQLite check its own structures, where damage can hide a row. `scope` is a table, or 1 for all of them.
pub(crate) fn check(connection: &Connection, scope: &str) -> Result<()> {
    let verdict: String = connection.query_row(&format!("PRAGMA integrity_check({scope})"), [], |row| row.get(0))?;
    let damage = rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some("it is damaged".into()));
    if verdict == "ok" { Ok(()) } else { Err(damage.into()) }
}

fn code_of(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

/// The statements are sound, so an error in one, or a value of another type, means damage too.
fn is_damage(error: &anyhow::Error) -> bool {
    error.is::<rusqlite::Error>()
        && matches!(
            code_of(error),
            None | Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt | ErrorCode::Unknown)
        )
}

/// Brings an older store up to date, and gives the format that it had.
fn migrate(connection: &mut Connection) -> Result<usize> {
    let format =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0));
    let found = format(connection)?;
    if found < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (step, statements) in MIGRATIONS.iter().enumerate().skip(format(&transaction)?) {
            transaction.execute_batch(statements)?;
            transaction.pragma_update(None, "user_version", step + 1)?;
        }
        transaction.commit()?;
    }
    Ok(found)
}

fn read_criteria(connection: &Connection) -> Result<Option<Criteria>> {
    let names: Option<String> =
        connection.query_row("SELECT criteria FROM coverage_runs", [], |row| row.get(0)).optional()?;
    names.map(|names| names.parse().map_err(|error: String| anyhow!(error))).transpose()
}

pub(crate) fn read(connection: &Connection, with_test_flags: bool) -> Result<Option<Results>> {
    ["coverage_runs", "coverage_files"]
        .into_iter()
        .chain(with_test_flags.then_some("coverage_tests"))
        .try_for_each(|table| check(connection, table))?;
    let Some(criteria) = read_criteria(connection)? else { return Ok(None) };
    let runs: Vec<(Vec<u8>,)> = rows(connection, "SELECT run FROM coverage_runs ORDER BY id")?;
    let files: Vec<(u32, Vec<u8>, Vec<u8>)> =
        rows(connection, "SELECT base, hits, checklist FROM coverage_files ORDER BY path")?;
    let flags = if with_test_flags { "flags" } else { "NULL" };
    let tests: Vec<(String, Vec<u8>, Option<Vec<u8>>)> =
        rows(connection, &format!("SELECT name, outcome, {flags} FROM coverage_tests ORDER BY name"))?;

    let file = |(base, hits, checklist): (u32, Vec<u8>, Vec<u8>)| {
        Ok(MeasuredFile { base, hits: flags_of(&hits, &base.to_le_bytes())?, checklist: unpack(&checklist)? })
    };
    let test = |(name, outcome, flags): (String, Vec<u8>, Option<Vec<u8>>)| {
        let flags = flags.map(|flags| flags_of(&flags, name.as_bytes())).transpose()?.unwrap_or_default();
        Ok(Test { name, outcome: unpack(&outcome)?, flags })
    };
    let mut results = Results {
        criteria,
        outside_tests: Hits::new(),
        runs: runs.iter().map(|run| unpack(&run.0)).collect::<Result<_>>()?,
        files: files.into_par_iter().map(file).collect::<Result<_>>()?,
        tests: tests.into_par_iter().map(test).collect::<Result<_>>()?,
    };
    if with_test_flags {
        footing::read(connection, &mut results)?;
    }
    Ok(Some(results))
}

pub(crate) fn rows<T>(connection: &Connection, query: &str) -> rusqlite::Result<Vec<T>>
where
    T: for<'row> TryFrom<&'row rusqlite::Row<'row>, Error = rusqlite::Error>,
{
    connection.prepare(query)?.query_map([], |row| T::try_from(row))?.collect()
}

pub(crate) fn write(connection: &Connection, results: &Results) -> Result<()> {
    connection.execute_batch("DELETE FROM coverage_runs; DELETE FROM coverage_files; DELETE FROM coverage_tests;")?;
    let mut insert = connection.prepare("INSERT INTO coverage_runs (criteria, run) VALUES (?, ?)")?;
    for run in &results.runs {
        insert.execute(params![results.criteria.to_string(), pack(run)?])?;
    }
    let mut insert = connection.prepare("INSERT INTO coverage_files VALUES (?, ?, ?, ?)")?;
    for files in results.files.chunks(256) {
        let checklists: Vec<_> = files.par_iter().map(|file| pack(&file.checklist)).collect::<Result<_>>()?;
        for (file, checklist) in files.iter().zip(checklists) {
            insert.execute(params![
                file.checklist.source.path,
                file.base,
                bytes_of(&file.hits, &file.base.to_le_bytes())?,
                checklist
            ])?;
        }
    }
    let mut insert = connection.prepare("INSERT INTO coverage_tests VALUES (?, ?, ?)")?;
    for test in &results.tests {
        insert.execute(params![test.name, pack(&test.outcome)?, bytes_of(&test.flags, test.name.as_bytes())?])?;
    }
    footing::write(connection, results)
}

/// MessagePack, then a checksum: SQLite doesn't notice damage inside a value.
pub(crate) fn pack(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = rmp_serde::to_vec(value)?;
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

pub(crate) fn unpack<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (value, checksum) = bytes.split_last_chunk().context("a record is cut short")?;
    ensure!(xxhash_rust::xxh3::xxh3_64(value) == u64::from_le_bytes(*checksum), "a record is damaged");
    Ok(rmp_serde::from_slice(value)?)
}

/// The bitmap, then a checksum of it and of the row's other plain value. Earlier versions neither wrote nor read that.
pub(crate) fn bytes_of(flags: &Hits, beside: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(flags.serialized_size() + 8);
    flags.serialize_into(&mut bytes)?;
    bytes.extend(checksum_of(&bytes, beside));
    Ok(bytes)
}

pub(crate) fn flags_of(bytes: &[u8], beside: &[u8]) -> Result<Hits> {
    let mut rest = bytes;
    let flags = Hits::deserialize_from(&mut rest)?;
    ensure!(rest.is_empty() || rest == checksum_of(&bytes[..bytes.len() - rest.len()], beside), "a record is damaged");
    Ok(flags)
}

fn checksum_of(bytes: &[u8], beside: &[u8]) -> [u8; 8] {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, xxhash_rust::xxh3::xxh3_64(beside)).to_le_bytes()
}
