//! Notes the state of every file in the project, so that what has changed since a run can be told without git.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use glasstest_project::Project;
use glasstest_store::FileState;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub type Files = BTreeMap<String, FileState>;

/// Once so much has been read, the larger files that are left go by their size and time.
const MOST_BYTES_READ: u64 = 128 << 20;
/// A file system's clock may tick this seldom, so a newer file can change again and keep its time.
const CLOCK_TICK: Duration = Duration::from_secs(2);
/// Stands in the list of files for the names and versions of the packages in Python's virtual environment.
pub const ENVIRONMENT: &str = "the installed packages";

/// `began` is when a run that has just ended began.
pub fn look(project: &Project, paths: BTreeSet<String>, earlier: &Files, began: Option<SystemTime>) -> Files {
    let (paths, now) = (Vec::from_iter(paths), SystemTime::now());
    let find = |path: String| {
        let file = project.root.join(&path);
        let metadata = file.metadata().ok().filter(Metadata::is_file).or_else(|| file.symlink_metadata().ok())?;
        (!metadata.is_dir()).then_some((path, metadata, false))
    };
    let mut found: Vec<_> = paths.into_par_iter().filter_map(find).collect();
    found.sort_by_key(|it| it.1.len());
    let mut bytes = 0;
    for (_, metadata, is_read) in &mut found {
        bytes += metadata.len();
        *is_read = bytes <= MOST_BYTES_READ && (metadata.is_file() || metadata.is_symlink());
    }
    let state = |(path, metadata, is_read): (String, Metadata, bool)| {
        let changed = SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
        let (stamp, earlier) = (xxh3_64(format!("{} {changed:?}", metadata.len()).as_bytes()), earlier.get(&path));
        let hash = match earlier.filter(|it| it.stamp == Some(stamp)) {
            Some(earlier) => earlier.hash,
            None => is_read.then(|| hash_of(&project.root.join(&path), &metadata)).flatten().unwrap_or(stamp),
        };
        let (is_same, was_written) = (earlier.filter(|it| it.hash == hash), began.is_some_and(|it| changed >= it));
        let state = FileState {
            hash,
            stamp: (changed + CLOCK_TICK < now).then_some(stamp),
            is_unsure: was_written && is_same.is_none(),
            is_output: was_written || is_same.is_some_and(|it| it.is_output),
        };
        (path, state)
    };
    let mut files: Files = found.into_par_iter().map(state).collect();
    files.extend(installed(project).map(|hash| (ENVIRONMENT.to_string(), FileState { hash, ..Default::default() })));
    files
}

fn hash_of(file: &Path, metadata: &Metadata) -> Option<u64> {
    let bytes = match metadata.is_symlink() {
        true => fs::read_link(file).ok()?.into_os_string().into_encoded_bytes(),
        false => fs::read(file).ok()?,
    };
    Some(xxh3_64(&bytes) ^ u64::from(metadata.mode() & 0o100))
}

fn installed(project: &Project) -> Option<u64> {
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let own = [".venv", "venv"].map(|it| project.root.join(it)).into_iter().find(|it| it.exists());
    let environment = own.or_else(|| std::env::var_os("VIRTUAL_ENV").map(Into::into))?;
    let packages = inside(&environment.join("lib")).flat_map(|it| inside(&it.join("site-packages")));
    let packages = packages.filter(|it| it.extension().is_some_and(|it| it == "dist-info"));
    let names: BTreeSet<_> = packages.filter_map(|it| Some(it.file_name()?.to_owned())).collect();
    Some(xxh3_64(format!("{names:?}").as_bytes()))
}
