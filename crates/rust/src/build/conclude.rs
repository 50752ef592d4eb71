//! After the command, makes every source count: through the builds that ran, or else as missed or listed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use glasstest_model::{Module, Mutating, Session, Skip, Source, UnitKey};
use glasstest_runner::sealed;

use super::record::{self, Fate, Record};
use super::slot::Slot;
use super::{expansion, protocol};
use crate::cfg::{Cfg, Standing};
use crate::modules::{self, SetApart};
use crate::{lower, syntax};

pub fn account_for_sources(session: &dyn Session, slot: &Slot) -> Result<()> {
    let builds = builds_that_ran(session, slot);
    builds.iter().filter_map(|it| it.warning.as_deref()).for_each(|warning| session.warn(warning));
    expansion::replay(session, builds.iter().flat_map(|it| &it.expansion))?;
    let mut fates: BTreeMap<&str, Vec<&Fate>> = BTreeMap::new();
    builds.iter().flat_map(|it| &it.files).for_each(|(path, fate)| fates.entry(path).or_default().push(fate));
    for (path, fates) in &fates {
        account_for_built(session, path, fates)?;
    }
    let set_apart: Vec<&SetApart> = builds.iter().flat_map(|it| &it.set_apart).collect();
    account_for_unbuilt(session, |path| !fates.contains_key(path), &set_apart)
}

/// Under `mutate`, says which files the builds that ran gave no probes.
pub fn list_casualties(session: &dyn Session, mutating: &dyn Mutating, slot: &Slot) {
    let builds = builds_that_ran(session, slot);
    builds.iter().filter_map(|it| it.warning.as_deref()).for_each(|warning| session.warn(warning));
    let fates = || builds.iter().flat_map(|it| &it.files);
    let measured: BTreeSet<_> = fates().filter(|it| matches!(it.1, Fate::Measured { .. })).map(|it| it.0).collect();
    for (path, fate) in fates() {
        match fate {
            Fate::Skipped(skip) => session.skip(path, skip.clone()),
            Fate::Test if !measured.contains(path) => mutating.disown(path),
            _ => {}
        }
    }
}

/// Those that were announced, and all that they were built from.
pub fn builds_that_ran(session: &dyn Session, slot: &Slot) -> Vec<Record> {
    let announced = fs::read(session.run_folder().join(protocol::BUILDS_FILE)).unwrap_or_default();
    let mut pending: Vec<&Path> = announced.split(|&byte| byte == 0).map(|it| OsStr::from_bytes(it).as_ref()).collect();
    let records = if announced.is_empty() { Vec::new() } else { record::all(slot) };
    let mut named = BTreeMap::new();
    for record in &records {
        named.extend(
            record.outputs.iter().cloned().chain([format!("{:016x}", record.id).into()]).map(|it| (it, record)),
        );
    }
    let mut ran = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if let Some(record) = named.get(name).filter(|record| ran.insert(record.id)) {
            pending.extend(record.libraries.iter().map(|it| it.as_path()));
        }
    }
    records.into_iter().filter(|record| ran.contains(&record.id)).collect()
}

fn account_for_built(session: &dyn Session, path: &str, fates: &[&Fate]) -> Result<()> {
    let mut never_built: Option<Vec<Skip>> = None;
    for fate in fates {
        match fate {
            Fate::Measured { unit, left_out } => {
                session.register(UnitKey(*unit), 1)?;
                never_built.get_or_insert_with(|| left_out.clone()).retain(|it| left_out.contains(it));
            }
            Fate::Skipped(skip) => session.skip(path, skip.clone()),
            Fate::Test => {}
        }
    }
    never_built.into_iter().flatten().for_each(|skip| session.skip(path, skip));
    match fates.iter().all(|it| matches!(it, Fate::Test)) {
        true => register_as_empty(session, path),
        false => Ok(()),
    }
}

/// Files that no build of this run read are lowered with no knowledge of `cfg`, unless a declaration sets them apart.
fn account_for_unbuilt(
    session: &dyn Session,
    is_unbuilt: impl Fn(&str) -> bool + Sync,
    known: &[&SetApart],
) -> Result<()> {
    if !session.sources().iter().any(|path| is_unbuilt(path)) {
        return Ok(());
    }
    let surveyed = Mutex::new(Vec::new());
    session.for_each_source(&|source| {
        if is_unbuilt(&source.path) {
            let survey = survey(session, &source)?;
            surveyed.lock().unwrap_or_else(PoisonError::into_inner).push((source.path, survey));
        }
        Ok(())
    })?;
    let surveyed = surveyed.into_inner().unwrap_or_else(PoisonError::into_inner);
    let declared = surveyed.iter().flat_map(|it| &it.1).flat_map(|it| &it.1).filter(|it| it.standing == Standing::Test);
    let set_apart: Vec<&SetApart> = declared.chain(known.iter().copied()).collect();
    for (path, survey) in &surveyed {
        match (modules::standing_of(path, set_apart.iter().copied()), survey) {
            (Standing::Test, _) => register_as_empty(session, path)?,
            (Standing::LeftOut(cause), _) => session.skip(path, lower::left_out(1, &cause)),
            _ if modules::is_build_script(path) => {
                session.skip(path, Skip::file(1, "it is a build script, which Cargo runs only now and then"));
            }
            (_, Ok((key, _))) => drop(session.register(*key, 1)?),
            (_, Err(skip)) => session.skip(path, skip.clone()),
        }
    }
    Ok(())
}

/// Plans a file's unit and finds the modules that it sets apart, unless both are in the cache.
fn survey(session: &dyn Session, source: &Source) -> Result<Result<(UnitKey, Vec<SetApart>), Skip>> {
    let key = session.key(source, b"unbuilt");
    let cached = session.cache().join("modules").join(key.to_string());
    if let Some(set_apart) = sealed::load(&cached).filter(|_| session.is_planned(key)) {
        return Ok(Ok((key, set_apart)));
    }
    let (file, edition) = match syntax::parse(&source.text, None) {
        Ok(parsed) => parsed,
        Err(skip) => return Ok(Err(skip)),
    };
    session.plan(key, source, &lower::lower(&source.text, &file, edition, &Cfg::default()).module)?;
    let set_apart = modules::set_apart(&source.path, &file, false, &Cfg::default());
    sealed::save(&cached, &set_apart)?;
    Ok(Ok((key, set_apart)))
}

/// A file of tests has nothing to cover, and is not listed either.
fn register_as_empty(session: &dyn Session, path: &str) -> Result<()> {
    let Some(source) = session.read(path) else { return Ok(()) };
    let key = session.key(&source, b"tests");
    if session.register(key, 1)?.is_none() {
        session.plan(key, &source, &Module::default())?;
        session.register(key, 1)?;
    }
    Ok(())
}
