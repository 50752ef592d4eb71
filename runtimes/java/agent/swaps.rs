//! Finds the measured twin of a class that is being loaded, and points its probes at this process's flags.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::PoisonError;

use crate::class_file::{ClassFile, fingerprint};
use crate::{Agent, protocol};

#[derive(Default)]
pub struct Swaps {
    /// By the fingerprint of the user's class; None for one that must be left as it is.
    known: HashMap<u64, Option<Twin>>,
    /// The folders and jars that glasstest has been asked about.
    asked: HashSet<Vec<u8>>,
}

#[derive(Clone)]
struct Twin {
    base: u64,
    offset: u64,
    length: u64,
    bundle: String,
}

impl Swaps {
    fn read(&mut self, folder: &Path) {
        let table = fs::read_to_string(folder.join(protocol::SWAPS_FILE)).unwrap_or_default();
        for line in table.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let mut fields = line.split(' ');
            let mut number = || fields.next()?.parse().ok();
            let (Some(class), base, offset, length) = (number(), number(), number(), number()) else { continue };
            let mut twin =
                || Some(Twin { base: base?, offset: offset?, length: length?, bundle: fields.next()?.into() });
            self.known.insert(class, twin());
        }
    }
}

impl Agent {
    /// `location` is the folder or jar that the class came from, and `ask` has glasstest compile the twins for that,
    /// or for the whole class path if it is unknown.
    /// The outer None says that the class is unknown: a library's, or an installed copy's.
    pub fn twin_of(&self, bytes: &[u8], location: &[u8], ask: impl FnOnce(Option<&OsStr>)) -> Option<Option<Vec<u8>>> {
        let (class, path) = (fingerprint(bytes), Path::new(OsStr::from_bytes(location)));
        let mut swaps = self.swaps.lock().unwrap_or_else(PoisonError::into_inner);
        if !swaps.known.contains_key(&class) && swaps.asked.insert(location.to_vec()) {
            swaps.read(&self.folder);
            let is_users = location.is_empty()
                || path.is_dir()
                || path.canonicalize().is_ok_and(|it| it.starts_with(&self.project));
            if is_users && !swaps.known.contains_key(&class) {
                ask(Some(path.as_os_str()).filter(|it| !it.is_empty()));
                swaps.read(&self.folder);
            }
        }
        let twin = swaps.known.get(&class)?.clone();
        drop(swaps);
        Some(twin.and_then(|twin| self.load(&twin)))
    }

    fn load(&self, twin: &Twin) -> Option<Vec<u8>> {
        let bundle = self.library.parent()?.with_file_name(protocol::BUNDLES_FOLDER).join(&twin.bundle);
        let mut bytes = vec![0; twin.length as usize];
        File::open(bundle).ok()?.read_exact_at(&mut bytes, twin.offset).ok()?;
        let flags: Vec<_> = ClassFile::parse(&bytes)?.flags().collect();
        let first = self.lanes().main.flags() as u64 + twin.base;
        for (at, flag) in flags {
            bytes[at..at + 8].copy_from_slice(&(first + u64::from(flag)).to_be_bytes());
        }
        Some(bytes)
    }
}
