//! The report's files. Each starts with a mark, and only files that have it are ever replaced or deleted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

const PAGE_MARK: &str = "<!doctype html><!-- Written by glasstest, which replaces this file. -->\n";
const CHUNK_MARK: &str = "// Written by glasstest, which replaces this file.\n";
const CHUNK_FOLDER: &str = "glasstest-data";

/// Rules for narrow windows come after those that they override.
const STYLE: &str = concat!(
    include_str!("page/frame.css"),
    include_str!("page/panels.css"),
    include_str!("page/tables.css"),
    include_str!("page/inspector.css"),
    include_str!("page/flow.css"),
    include_str!("page/mutants.css"),
    include_str!("page/slices.css"),
    include_str!("page/file.css"),
);
/// Browsers load no modules from disk, so these share one scope.
const SCRIPT: &str = concat!(
    include_str!("page/elements.js"),
    include_str!("page/data.js"),
    include_str!("page/figures.js"),
    include_str!("page/tables.js"),
    include_str!("page/overview.js"),
    include_str!("page/run.js"),
    include_str!("page/syntax.js"),
    include_str!("page/listing.js"),
    include_str!("page/flow.js"),
    include_str!("page/decision.js"),
    include_str!("page/inspector.js"),
    include_str!("page/workbench.js"),
    include_str!("page/file.js"),
    include_str!("page/mutants.js"),
    include_str!("page/slices.js"),
    include_str!("page/search.js"),
    include_str!("page/main.js"),
);

pub struct Site {
    page: PathBuf,
    /// None if the chunks go in the page.
    folder: Option<PathBuf>,
    embedded: Mutex<BTreeMap<String, String>>,
    /// Keeps other reports out of the folder until this one is written.
    _turn: Option<File>,
}

impl Site {
    /// Clears away an earlier report, once it is certain that nothing else is in the way.
    pub fn open(output: &Path) -> Result<Self> {
        let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
        let is_one_file = ["html", "htm"].contains(&extension.to_str().unwrap_or_default()) && !output.is_dir();
        let (page, folder) = match is_one_file {
            true => (output.to_path_buf(), None),
            false => (output.join("index.html"), Some(output.join(CHUNK_FOLDER))),
        };
        let home = if is_one_file { page.parent().unwrap_or(output) } else { output };
        let unwritable = |it: &Path| format!("can't write in {}; choose another --output", it.display());
        fs::create_dir_all(home).with_context(|| unwritable(home))?;
        let turn = File::open(Path::new(".").join(home)).and_then(|it| it.lock().map(|()| it)).ok();
        let entries = folder.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let chunks = entries.filter(|path| is_named_like_a_chunk(path)).map(|path| (path, CHUNK_MARK));
        let earlier: Vec<_> =
            chunks.chain(page.symlink_metadata().is_ok().then(|| (page.clone(), PAGE_MARK))).collect();
        for (path, mark) in &earlier {
            ensure!(
                starts_with(path, mark),
                "{} is in the way, and glasstest didn't write it; move it, or choose another --output",
                path.display()
            );
        }
        folder.iter().try_for_each(|it| fs::create_dir_all(it).with_context(|| unwritable(it)))?;
        for (path, _) in &earlier {
            fs::remove_file(path).with_context(|| unwritable(home))?;
        }
        Ok(Self { page, folder, embedded: Mutex::default(), _turn: turn })
    }

    pub fn add(&self, name: &str, chunk: &impl Serialize) -> Result<()> {
        let Some(folder) = &self.folder else {
            let element = embed(name, chunk)?;
            self.embedded.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_string(), element);
            return Ok(());
        };
        let mut script = format!("{CHUNK_MARK}receiveChunk(\"{name}\", ").into_bytes();
        serde_json::to_writer(&mut script, chunk)?;
        script.extend(b");\n");
        create(&folder.join(format!("{name}.js")), [script.as_slice()])
    }

    pub fn finish(self, project: &impl Serialize) -> Result<PathBuf> {
        let embedded = self.embedded.into_inner().unwrap_or_else(PoisonError::into_inner);
        let head = format!("{PAGE_MARK}{}<style>\n{STYLE}</style>\n", include_str!("page/head.html"));
        let tail = format!("{}<script>\n\"use strict\";\n{SCRIPT}</script>\n", embed("project", project)?);
        create(&self.page, [&head].into_iter().chain(embedded.values()).chain([&tail]).map(|it| it.as_bytes()))?;
        Ok(self.page)
    }
}

/// In JSON a `<` can only be inside a string, where its escape means the same and can't end the element.
fn embed(name: &str, chunk: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(chunk)?.replace('<', "\\u003c");
    Ok(format!("<script type=\"application/json\" id=\"chunk-{name}\">{json}</script>\n"))
}

fn create<'p>(path: &Path, parts: impl IntoIterator<Item = &'p [u8]>) -> Result<()> {
    let write = |mut file: File| parts.into_iter().try_for_each(|part| file.write_all(part));
    File::create_new(path).and_then(write).with_context(|| format!("can't write {}", path.display()))
}

fn is_named_like_a_chunk(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".js")).unwrap_or_default();
    ["functions", "tests", "omissions", "slices"].contains(&name)
        || matches!(name.split_once('-'), Some(("file" | "mutants" | "slices", number)) if number.parse::<usize>().is_ok())
}

/// False for anything but a plain file. True for one that a kill or a full disk has cut short within the mark.
fn starts_with(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    path.symlink_metadata().is_ok_and(|it| it.is_file())
        && File::open(path).and_then(|file| file.take(mark.len() as u64).read_to_end(&mut start)).is_ok()
        && mark.as_bytes().starts_with(&start)
}
