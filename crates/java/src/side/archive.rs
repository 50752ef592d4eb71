//! Jars, and the applications that are packed in them with their libraries.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use glasstest_runner::files;
use rawzip::{CompressionMethod, ZipArchive};
use tempfile::TempDir;

/// Visits the wanted files of a jar. What is not a jar has none.
pub fn for_each_file(
    jar: &Path,
    is_wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, Vec<u8>) -> Result<()>,
) -> Result<()> {
    let Ok(jar) = ZipArchive::from_slice(fs::read(jar)?) else { return Ok(()) };
    let mut entries = jar.entries();
    while let Some(entry) = entries.next_entry()? {
        let path: String = match entry.file_path().try_normalize() {
            Ok(path) if !entry.is_dir() && is_wanted(path.as_ref()) => path.into(),
            _ => continue,
        };
        let data = jar.get_entry(entry.wayfinder())?.data();
        let bytes = match entry.compression_method() == CompressionMethod::DEFLATE {
            true => miniz_oxide::inflate::decompress_to_vec(data).map_err(|_| anyhow!("{path} is damaged"))?,
            false => data.to_vec(),
        };
        visit(&path, bytes)?;
    }
    Ok(())
}

/// An executable jar or war as Spring Boot lays them out, unpacked so that javac can read it.
pub struct Application {
    _folder: TempDir,
    pub classes: PathBuf,
    pub libraries: Vec<PathBuf>,
}

impl Application {
    /// None if `location` is something else.
    pub fn unpack(location: &Path, scratch: &Path) -> Result<Option<Self>> {
        if !location.is_file() {
            return Ok(None);
        }
        let (folder, mut libraries) = (tempfile::tempdir_in(scratch)?, Vec::new());
        for_each_file(
            location,
            |path| inner_path(path).is_some(),
            |path, bytes| {
                let file = folder.path().join(inner_path(path).unwrap_or(path));
                libraries.extend(path.ends_with(".jar").then(|| file.clone()));
                files::write_atomically(&file, &bytes)
            },
        )?;
        let classes = folder.path().join("classes");
        Ok(classes.is_dir().then_some(Self { _folder: folder, classes, libraries }))
    }
}

fn inner_path(path: &str) -> Option<&str> {
    let is_code = path.ends_with(".class") || path.ends_with(".jar");
    ["BOOT-INF/", "WEB-INF/"]
        .iter()
        .find_map(|root| path.strip_prefix(root))
        .filter(|it| is_code && !it.starts_with('/'))
}
