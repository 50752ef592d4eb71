//! A side that is a command. It takes the arguments as words, and prints its result.

use std::ffi::OsString;
use std::io::{Read, Seek};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use glasstest_generate::caller::Interrupted;
use glasstest_model::Launch;
use glasstest_project::Project;
use glasstest_runner::background::{Background, Supervisor};
use serde_json::Value as Json;

use crate::Outcome;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const MOST_OUTPUT: u64 = 1 << 20;
/// The statuses with which a shell says that it can't run a command, or can't find it.
const NOT_RUN: [i32; 2] = [126, 127];

pub struct Command {
    line: String,
    launch: Launch,
    supervisor: Supervisor,
}

impl Command {
    pub fn new(project: &Project, line: &str) -> Result<Self> {
        // The arguments are the shell's own, so they stay words whatever they hold. Its errors are not part of the result.
        let command = ["sh", "-c", &format!("exec 2> /dev/null\n{line} \"$@\""), "sh"].map(OsString::from).into();
        let launch = Launch { command, folder: project.root.clone(), environment: Default::default() };
        Ok(Self { line: line.into(), launch, supervisor: Supervisor::start()? })
    }

    /// None if the arguments can't be words.
    pub fn run(&self, arguments: &[Json]) -> Result<Option<Outcome>> {
        let words: Vec<String> =
            arguments.iter().map(|it| it.as_str().map_or_else(|| it.to_string(), String::from)).collect();
        if words.iter().any(|it| it.contains('\0')) {
            return Ok(None);
        }
        let (mut launch, mut output) = (self.launch.clone(), tempfile::tempfile()?);
        launch.command.extend(words.into_iter().map(OsString::from));
        let (mut process, started) = (Background::start(&launch, Some(&output))?, Instant::now());
        let status = loop {
            if let Some(status) = self.supervisor.interruption() {
                return Err(Interrupted(status).into());
            }
            match process.status()? {
                Some(status) => break status,
                None if started.elapsed() > TIME_LIMIT || output.metadata()?.len() > MOST_OUTPUT => {
                    return Ok(Some(Outcome::Endless));
                }
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        };
        if NOT_RUN.contains(&status) {
            bail!("can't run `{}`; give a command, FILE::FUNCTION or REF:FILE::FUNCTION", self.line);
        }
        let mut bytes = Vec::new();
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        Ok(Some(match status {
            0 => Outcome::Printed(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).into()),
            _ => Outcome::Failed { kind: format!("status {status}"), message: String::new() },
        }))
    }
}
