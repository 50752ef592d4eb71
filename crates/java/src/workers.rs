//! Warm JVMs for mutants, started as the build tool started those that ran the tests.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::{Launch, Manner, Session, TestProgram};
use glasstest_runner::{files, sealed};

use crate::side::jdk::Jdk;
use crate::side::{self, Index, builds, classes};
use crate::{embedded, launch, protocol};

/// The worker, and then a driver for each framework.
const SOURCES: [(&str, &[u8]); 5] = embedded![
    "worker/Worker.java",
    "worker/Driver.java",
    "worker/JUnit4.java",
    "worker/Platform.java",
    "worker/TestNg.java"
];
/// For a JVM whose classes are loaded afresh for every mutant. The user's own options come after them.
const TUNING: [&str; 7] = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-DontCompileHugeMethods",
    "-XX:-UsePerfData",
    "-Xms128m",
];
/// The starts of options that belong to the build tool's JVM, to modules or to other agents of this kind.
const DROPPED_OPTIONS: [&str; 11] = [
    "-agentpath:",
    "-agentlib:",
    "-Djava.security.manager=worker",
    "-Djdk.module.",
    "--module-path",
    "--patch-module",
    "--add-modules",
    "--add-reads",
    "-XX:TieredStopAtLevel",
    "exit",
    "abort",
];
/// The starts of properties that each JVM sets for itself.
const OWN_PROPERTIES: [&str; 11] = [
    "java.",
    "jdk.",
    "sun.",
    "os.",
    "user.dir",
    "file.separator",
    "line.separator",
    "path.separator",
    "native.encoding",
    "std",
    "surefire.",
];

/// What one JVM wrote of itself: fields that each begin with a letter. runtimes/java/glasstest/Roster.java lists them.
struct Roster(String);

impl Roster {
    fn fields(&self, letter: char) -> impl Iterator<Item = &str> {
        self.0.split('\0').filter_map(move |it| it.strip_prefix(letter))
    }

    fn field(&self, letter: char) -> &str {
        self.fields(letter).next().unwrap_or_default()
    }

    fn options(&self) -> Vec<OsString> {
        let is_kept = |it: &&str| !DROPPED_OPTIONS.iter().any(|start| it.starts_with(start)) && !it.contains("jacoco");
        // The tests run on the class path, in the unnamed module.
        let unnamed = |option: &str| match option.rsplit_once('=') {
            Some((start, _)) if start.starts_with("--add-") => format!("{start}=ALL-UNNAMED"),
            _ => option.to_string(),
        };
        let given: Vec<String> = self.fields('A').filter(is_kept).map(unnamed).collect();
        let collector =
            (!given.iter().any(|it| it.starts_with("-XX:+Use") && it.ends_with("GC"))).then_some("-XX:+UseSerialGC");
        let limits_heap = given.iter().any(|it| it.starts_with("-Xmx"));
        let tuning =
            TUNING.into_iter().filter(|it| !(limits_heap && it.starts_with("-Xms"))).chain(collector).map(String::from);
        let properties = self.fields('P').filter(|it| !OWN_PROPERTIES.iter().any(|start| it.starts_with(start)));
        tuning.chain(given).chain(properties.map(|it| format!("-D{it}"))).map(Into::into).collect()
    }
}

pub fn test_programs(session: &dyn Session) -> Result<Vec<TestProgram>> {
    let entries = fs::read_dir(side::folder(session).join(protocol::ROSTERS_FOLDER)).into_iter().flatten().flatten();
    let mut rosters: Vec<_> = entries.map(|it| it.path()).collect();
    rosters.sort();
    let (index, mut programs) = (Index::load(session)?, Vec::new());
    for file in rosters {
        programs.extend(program_of(session, &Roster(fs::read_to_string(file)?), &index)?);
    }
    Ok(programs)
}

/// None if the drivers don't compile against its frameworks.
fn program_of(session: &dyn Session, roster: &Roster, index: &Index) -> Result<Option<TestProgram>> {
    let (home, folder, mut seen) = (Path::new(roster.field('H')), Path::new(roster.field('D')), HashSet::new());
    let entries = roster.fields('C').flat_map(|it| builds::search_path(it, folder)).flat_map(fs::canonicalize);
    let packages: BTreeSet<&str> = index.names().map(classes::package_of).collect();
    let has_source =
        |jar: &Path| classes::read(jar, &packages).is_ok_and(|it| index.names().any(|name| it.contains_key(name)));
    let (own, libraries): (Vec<PathBuf>, Vec<PathBuf>) = entries
        .filter(|it| seen.insert(it.clone()))
        .partition(|it| it.is_dir() || it.starts_with(session.project()) && has_source(it));

    // Each is a test's name, then its framework, class and id with tabs between.
    let tests: Vec<(&str, &str)> = roster.fields('N').zip(roster.fields('S')).collect();
    let frameworks: BTreeSet<&str> = tests.iter().filter_map(|it| it.1.split('\t').next()).collect();
    let Some(drivers) = drivers(session, home, &libraries, &frameworks)? else { return Ok(None) };
    let selectors = Vec::from_iter(tests.iter().map(|it| it.1)).join("\0");
    let list = files::install(&session.cache().join("tests"), &[("list", selectors.as_bytes())])?.join("list");

    let mut agent = OsString::from("-agentpath:");
    agent.push(launch::install_agent(session)?);
    let class_path = std::env::join_paths([&drivers].into_iter().chain(&libraries))?;
    let mut command = [vec![home.join("bin/java").into(), agent], roster.options()].concat();
    command.extend([
        "-cp".into(),
        class_path,
        "glasstest.worker.Worker".into(),
        list.into(),
        std::env::join_paths(own)?,
    ]);
    let environment =
        roster.fields('E').filter_map(|it| it.split_once('=')).map(|it| (it.0.into(), it.1.into())).collect();
    let tests = tests.iter().enumerate().map(|(number, it)| (it.0.to_string(), number.to_string())).collect();
    Ok(Some(TestProgram {
        launch: Launch { command, folder: folder.into(), environment },
        tests,
        manner: Manner::Resident,
    }))
}

/// Compiles the worker for these frameworks, unless that has been done. Gives the folder of its classes.
fn drivers(
    session: &dyn Session,
    home: &Path,
    libraries: &[PathBuf],
    frameworks: &BTreeSet<&str>,
) -> Result<Option<PathBuf>> {
    let class_path = std::env::join_paths(libraries)?;
    let way = format!("{:?}", (home, &class_path, frameworks));
    let folder = files::install(session.cache(), &[&SOURCES[..], &[("way", way.as_bytes())]].concat())?;
    let classes = folder.join("classes");
    let names = ["Worker", "Driver"].iter().chain(frameworks);
    let sources: Vec<_> = names.map(|name| folder.join(format!("worker/{name}.java"))).collect();
    let compile = || Jdk::open(home, session.cache())?.compile_against(&class_path, &sources, &classes);
    Ok(sealed::make_folder(&classes, compile)?.then_some(classes))
}
