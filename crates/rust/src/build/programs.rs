//! The test programs that ran in a recording for mutation.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use glasstest_model::{Launch, Manner, TestProgram};

use super::protocol;

/// In the order in which they started.
pub fn read(run_folder: &Path) -> Vec<TestProgram> {
    let entries = fs::read_dir(run_folder.join(protocol::PROGRAMS_FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|it| it.path()).collect();
    files.sort();
    files.iter().filter_map(|it| parse(&fs::read(it).ok()?)).filter(|it| !it.tests.is_empty()).collect()
}

fn parse(bytes: &[u8]) -> Option<TestProgram> {
    let mut fields = bytes.split(|&it| it == 0);
    let manner = match fields.next()? {
        b"once" => Manner::Once,
        manner => Manner::Whole { succeeds: manner == b"succeeds" },
    };
    let (program, folder) = (OsStr::from_bytes(fields.next()?), OsStr::from_bytes(fields.next()?));
    let variable = |field: &[u8]| {
        let (name, value) = field.split_at(field.iter().position(|&it| it == b'=')?);
        Some((OsStr::from_bytes(name).into(), OsStr::from_bytes(&value[1..]).into()))
    };
    let environment = fields.by_ref().map_while(variable).collect();
    let mut names: Vec<String> =
        fields.filter(|it| !it.is_empty()).map(|it| String::from_utf8_lossy(it).into()).collect();
    // The harness runs them in the order of their paths in the crate.
    names.sort_by_cached_key(|name| name.split_once("::").map(|it| it.1.to_string()));
    let launch = Launch { command: vec![program.into()], folder: folder.into(), environment };
    Some(TestProgram { launch, tests: names.into_iter().map(|it| (it.clone(), it)).collect(), manner })
}
