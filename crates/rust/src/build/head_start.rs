//! Fills a new target folder with the dependencies that the user has built already, so that a first run needn't.
//!
//! Cargo checks what it finds as it always does, and builds whatever is missing or out of date.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::slot::{Slot, copy_entry};

/// A target folder keeps every version that it has ever built. Past this many bytes, the older ones are left.
const MOST_BYTES: u64 = 4 << 30;
/// The folders of a profile in which each unit of compilation has entries named `NAME-HASH`, with any extension.
const PARTS: [&str; 3] = ["deps", "build", ".fingerprint"];

#[derive(Deserialize)]
struct LockFile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// None for one that is named by its path, and so may get probes.
    source: Option<String>,
}

/// `project` is the user's own, and `named` the target folder in their environment.
pub fn take(slot: &Slot, project: &Path, named: Option<PathBuf>) {
    let Some(workspace) = project.ancestors().find(|it| it.join("Cargo.lock").is_file()) else { return };
    let (from, to) = (named.map_or(workspace.join("target"), |it| project.join(it)), slot.target());
    if to.exists() || !from.is_dir() {
        return;
    }
    let copy = || -> io::Result<()> {
        let (packages, unfinished) = (outside_packages(workspace)?, tempfile::tempdir_in(slot.folder())?);
        copy_units(&from.join("debug"), &unfinished.path().join("debug"), &packages)?;
        fs::rename(unfinished.path(), &to)
    };
    // Without it the build only takes longer.
    copy().ok();
}

fn outside_packages(workspace: &Path) -> io::Result<HashSet<String>> {
    let text = fs::read_to_string(workspace.join("Cargo.lock"))?;
    let packages = toml::from_str::<LockFile>(&text).map_err(io::Error::other)?.package;
    let own: HashSet<_> = packages.iter().filter(|it| it.source.is_none()).map(|it| it.name.clone()).collect();
    Ok(packages.into_iter().map(|it| it.name).filter(|it| !own.contains(it)).collect())
}

fn copy_units(from: &Path, to: &Path, packages: &HashSet<String>) -> io::Result<()> {
    // Cargo holds this while it builds.
    let lock = File::open(from.join(".cargo-lock"))?;
    lock.try_lock_shared()?;
    let (mut units, mut wanted) = (HashMap::<String, Vec<_>>::new(), Vec::new());
    for part in PARTS {
        fs::create_dir_all(to.join(part))?;
        for entry in fs::read_dir(from.join(part))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some((package, hash)) = name.split('.').next().and_then(|it| it.rsplit_once('-')) else { continue };
            if part == ".fingerprint" && packages.contains(package) {
                wanted.push((Reverse(entry.metadata()?.modified()?), hash.to_string()));
            }
            units.entry(hash.into()).or_default().push((entry, to.join(part).join(&name)));
        }
    }
    wanted.sort();
    let mut bytes = 0;
    for (_, hash) in wanted {
        for (entry, copy) in &units[&hash] {
            bytes += copy_entry(entry, copy, &|_| true)?;
        }
        if bytes > MOST_BYTES {
            break;
        }
    }
    Ok(())
}
