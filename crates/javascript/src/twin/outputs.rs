//! Pairs what a twin wrote with what the real build did.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::Result;
use glasstest_model::{Session, decode_utf8};
use glasstest_runner::files;
use regex::{Captures, Regex};
use walkdir::WalkDir;

use super::{Mirror, Record, record_file};
use crate::spell;

/// A relative path to another output, in quotes.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"["'`](\.\.?/[^"'`\s]+\.[cm]?js)["'`]"#).unwrap());

/// Records all the outputs or none, because the files of two builds may not fit together.
pub fn keep(session: &dyn Session, mirror: &Mirror, since: SystemTime) -> Result<()> {
    let written = written_since(mirror, since);
    if !written.values().any(|code| code.contains(spell::BIND)) {
        return Ok(());
    }
    let Some(records) = pair(mirror, written) else {
        let cause = "it names or splits its files differently when they have probes";
        session
            .warn(&format!("the output of a build is not measured, because {cause}; have the tests import the source"));
        return Ok(());
    };
    let save = |(real, record): (PathBuf, Record)| {
        files::write_atomically(&record_file(session, &real), &serde_json::to_vec(&record)?)
    };
    records.into_iter().try_for_each(save)
}

/// The code that the twin wrote, by the path that it would have outside the mirror.
fn written_since(mirror: &Mirror, since: SystemTime) -> BTreeMap<PathBuf, String> {
    let (prefix, mut written) = (mirror.folder().to_string_lossy(), BTreeMap::new());
    let walk = WalkDir::new(mirror.folder()).into_iter().filter_entry(|it| it.file_name() != "node_modules");
    for entry in walk.flatten().filter(|it| it.file_type().is_file()) {
        let is_code = entry.path().extension().is_some_and(|it| ["js", "jsx", "cjs", "mjs"].iter().any(|js| it == *js));
        if is_code
            && entry.metadata().is_ok_and(|it| it.modified().is_ok_and(|time| time > since))
            && let (Ok(path), Some(code)) = (entry.path().strip_prefix(mirror.folder()), read(entry.path()))
        {
            written.insert(Path::new("/").join(path), code.replace(&*prefix, ""));
        }
    }
    written
}

fn read(path: &Path) -> Option<String> {
    decode_utf8(fs::read(path).ok()?).ok()
}

/// Most outputs have the same name in both builds. One that is named after its contents is found by the place where
/// another refers to it, and the reference is changed to the real name.
fn pair(mirror: &Mirror, mut written: BTreeMap<PathBuf, String>) -> Option<BTreeMap<PathBuf, Record>> {
    let renamed: Vec<PathBuf> = written.keys().filter(|path| !path.exists()).cloned().collect();
    let mut pending: Vec<_> = written.keys().filter(|it| it.exists()).map(|it| (it.clone(), it.clone())).collect();
    let mut records = BTreeMap::new();
    while let Some((twin, real)) = pending.pop() {
        let Some(code) = written.remove(&twin) else { continue };
        let original = read(&real)?;
        let references = |code| REFERENCE.captures_iter(code).map(|it| it[1].to_string()).collect::<Vec<_>>();
        let (ours, theirs) = (references(&code), references(&original));
        let mut names = BTreeMap::new();
        for (index, name) in ours.iter().enumerate() {
            let Ok(target) = mirror.path_of(&twin.with_file_name(name)).canonicalize() else { continue };
            if let Some(target) = renamed.iter().find(|it| mirror.path_of(it) == target) {
                let real_name = theirs.get(index).filter(|it| ours.len() == theirs.len() && same_stem(it, name))?;
                pending.push((target.clone(), real.with_file_name(real_name).canonicalize().ok()?));
                names.insert(name.as_str(), real_name.as_str());
            }
        }
        let rename = |it: &Captures| it[0].replace(&it[1], names.get(&it[1]).unwrap_or(&&it[1]));
        let instrumented = REFERENCE.replace_all(&code, rename).into_owned();
        let source_map = read(&mirror.path_of(&twin).with_added_extension("map"));
        records.insert(real.canonicalize().ok()?, Record { original, instrumented, source_map });
    }
    written.is_empty().then_some(records)
}

/// Whether two names are the same up to where a hash would start.
fn same_stem(a: &str, b: &str) -> bool {
    let stem = |path: &str| path.rsplit('/').next().and_then(|name| name.split(['-', '.']).next()).map(String::from);
    stem(a) == stem(b)
}
