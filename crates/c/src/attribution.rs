//! Says which test each of the runtime's lanes belongs to.
//!
//! Under ctest and Meson the runtime takes a lane for each process that the runner starts, and notes its command. The
//! runner's own log has that command with the test's name and outcome. Any other lane is a program's, and named after it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use glasstest_model::Session;
use glasstest_runner::lane::{self, outcome};
use glasstest_runner::recording::credit_lane;

const CTEST_LOG: &str = "Testing/Temporary/LastTest.log";

struct Owner {
    lane: PathBuf,
    /// The start time and id of the test's process.
    started: Vec<u64>,
    /// The first measured program to use the lane.
    program: PathBuf,
    /// The folder and command of the test's process, if a runner started it.
    test: Option<(PathBuf, Vec<String>)>,
}

pub struct LoggedTest {
    pub name: String,
    pub command: Vec<String>,
    folder: Option<PathBuf>,
    /// The folder of the build that has it.
    pub build: PathBuf,
    /// Its entry in Meson's log; null under ctest.
    pub entry: serde_json::Value,
    pub outcome: u8,
    /// Tests are started in this order.
    rank: f64,
    has_lane: bool,
}

/// `outside` has the programs that were built outside the private copy.
pub fn credit_tests(session: &dyn Session, outside: &BTreeSet<PathBuf>) -> Result<()> {
    let mut owners: Vec<_> =
        fs::read_dir(session.run_folder())?.flatten().filter_map(|it| Owner::read(&it.path())).collect();
    owners.sort_by(|a, b| a.started.cmp(&b.started));
    let mut logged = if owners.iter().any(|it| it.test.is_some()) { logged_tests(session)? } else { Vec::new() };
    for owner in &owners {
        let likeness = |test: &LoggedTest| Some((owner.likeness(test)?, !test.has_lane));
        // Of equals, `max_by_key` takes the last.
        let test =
            logged.iter_mut().rev().filter_map(|it| Some((likeness(it)?, it))).max_by_key(|it| it.0).map(|it| it.1);
        if let Some(test) = test {
            test.has_lane = true;
            credit_lane(&owner.lane, &test.name, test.outcome)?;
        } else if let Some(name) = program_name(&owner.program, session.project(), outside) {
            credit_lane(&owner.lane, &name, outcome::UNKNOWN)?;
        }
    }
    for test in logged.iter().filter(|it| !it.has_lane) {
        credit_lane(&lane::create_lane(session.run_folder())?.0, &test.name, test.outcome)?;
    }
    Ok(())
}

/// Those that ctest and Meson have run since the run began.
pub fn logged_tests(session: &dyn Session) -> Result<Vec<LoggedTest>> {
    let (began, mut logged) = (session.run_folder().join("setup").metadata()?.modified()?, Vec::new());
    read_logs(session.project(), began, &mut logged);
    Ok(logged)
}

/// None for a program that only loads the project's code, such as an interpreter.
fn program_name(program: &Path, project: &Path, outside: &BTreeSet<PathBuf>) -> Option<String> {
    let outside = program.file_name().filter(|_| outside.contains(program)).map(Path::new);
    // Libtool keeps the real program apart from the script that bears its name.
    Some(
        program
            .strip_prefix(project)
            .ok()
            .or(outside)?
            .to_string_lossy()
            .replace(".libs/lt-", "")
            .replace(".libs/", ""),
    )
}

impl Owner {
    fn read(path: &Path) -> Option<Self> {
        let lane = path.extension().filter(|it| *it == "owner").map(|_| path.with_extension(lane::FLAGS_EXTENSION));
        let (lane, text) =
            (lane.filter(|it| it.exists())?, String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
        let mut fields = text.split_terminator('\0');
        Some(Self {
            lane,
            started: path.file_stem()?.to_str()?.split('-').flat_map(str::parse).collect(),
            program: fields.next()?.into(),
            test: fields.next().map(|folder| (folder.into(), fields.map(String::from).collect())),
        })
    }

    /// How surely the process is that of a logged test: by its command, then by its folder.
    fn likeness(&self, test: &LoggedTest) -> Option<(u8, bool)> {
        let (folder, command) = self.test.as_ref()?;
        let (own, logged) = (command.join(" "), test.command.join(" "));
        let by_command = if *command == test.command {
            3
        } else if command.ends_with(&test.command) || test.command.ends_with(command) {
            // A script gains its interpreter; `env` and its like give way to what they run.
            2
        } else if format!("{logged} ").contains(&format!("{own} ")) || own.len() > 1000 && logged.starts_with(&own) {
            // A shell gives way to the last command of its line; the runtime cuts a long command short.
            1
        } else {
            return None;
        };
        Some((by_command, test.folder.as_ref() == Some(folder)))
            .filter(|_| !command.is_empty() && !test.command.is_empty())
    }
}

/// Finds the logs written since `began`.
fn read_logs(folder: &Path, began: SystemTime, tests: &mut Vec<LoggedTest>) {
    let read = |path: &Path| {
        let is_new = path.metadata().ok()?.modified().ok()? >= began;
        Some(String::from_utf8_lossy(&fs::read(path).ok().filter(|_| is_new)?).into_owned())
    };
    let mut found = read(&folder.join(CTEST_LOG)).map_or(Vec::new(), |log| ctest_tests(&log));
    for log in fs::read_dir(folder.join("meson-logs")).into_iter().flatten().flatten().map(|it| it.path()) {
        let log = log.extension().filter(|it| *it == "json").and_then(|_| read(&log)).unwrap_or_default();
        found.extend(log.lines().filter_map(meson_test));
    }
    found.sort_by(|a, b| a.rank.total_cmp(&b.rank));
    tests.extend(found.into_iter().map(|it| LoggedTest { build: folder.into(), ..it }));
    let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    entries.retain(|it| it.file_type().is_ok_and(|it| it.is_dir()) && it.file_name() != "CMakeFiles");
    entries.sort_by_key(fs::DirEntry::file_name);
    entries.iter().for_each(|entry| read_logs(&entry.path(), began, tests));
}

/// Each test has the lines `2/5 Test: NAME`, `Command: "A" "B"` and `Directory: D`, then its output, then its verdict.
fn ctest_tests(log: &str) -> Vec<LoggedTest> {
    let test = |section: &str| {
        let (before, after) = section.split_once("\nCommand: \"")?;
        let (position, name) = before.rsplit('\n').next()?.split_once(" Test: ")?;
        let (command, after) = after.split_once("\"\nDirectory: ")?;
        let verdict = after.rsplit("<end of output>").next().unwrap_or_default();
        let failed = !verdict.contains("\nTest Passed.") && !verdict.contains("\nTest Pass Reason:");
        let skipped = after.contains("\nSkip regular expression found");
        Some(LoggedTest {
            name: name.to_string(),
            command: command.split("\" \"").map(String::from).collect(),
            folder: after.lines().next().map(PathBuf::from),
            build: PathBuf::new(),
            entry: serde_json::Value::Null,
            outcome: if skipped {
                outcome::SKIPPED
            } else if failed {
                outcome::FAILED
            } else {
                outcome::PASSED
            },
            rank: position.split('/').next()?.parse().ok()?,
            has_lane: false,
        })
    };
    log.split_inclusive("\" time elapsed: ").filter_map(test).collect()
}

fn meson_test(line: &str) -> Option<LoggedTest> {
    let entry: serde_json::Value = serde_json::from_str(line).ok()?;
    Some(LoggedTest {
        name: entry["name"].as_str()?.to_string(),
        command: entry["command"].as_array()?.iter().filter_map(|it| Some(it.as_str()?.to_string())).collect(),
        folder: None,
        outcome: match entry["result"].as_str()? {
            "OK" | "EXPECTEDFAIL" => outcome::PASSED,
            "SKIP" => outcome::SKIPPED,
            _ => outcome::FAILED,
        },
        rank: entry["starttime"].as_f64()?,
        build: PathBuf::new(),
        entry,
        has_lane: false,
    })
}
