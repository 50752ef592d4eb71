//! Calls a file's functions on the real runtime, in a private copy of the project, and sees what they do.

mod reply;
mod workshop;

use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use glasstest_cover::Probed;
use glasstest_criteria::{Checklist, Hits};
use glasstest_model::{Ending, Launch, Observation, Value};
use glasstest_runner::background::Background;
use glasstest_runner::disk;

pub use reply::{Reply, UNDEFINED};
use reply::{cause_of_death, if_writable, observation};
pub use workshop::{Interrupted, Workshop};

/// One call's budget. The clock only ends a call that waits.
const PROCESSOR_TIME: Duration = Duration::from_millis(500);
const WAITING_TIME: Duration = Duration::from_secs(10);
const MOST_BYTES: u64 = 2 << 30;
/// For loading the file, which for some languages includes compiling it.
const TIME_TO_LOAD: Duration = Duration::from_secs(120);
/// A script's budget includes the start of its runtime. It is also stopped if it prints this much.
const SCRIPT_TIME: Duration = Duration::from_secs(3);
const FLOOD: u64 = 1 << 16;

pub struct Caller<'w> {
    workshop: &'w Workshop<'w>,
    process: Option<Process>,
    probed: Probed,
    launch: Launch,
    pipes: PathBuf,
    /// Harnesses pass it on to whatever their language does at random, such as the order of a set.
    seed: u32,
    pub checklist: Checklist,
    /// For a script, each call of which is a process: what the last one wrote to standard error.
    pub errors: Option<String>,
}

struct Process {
    running: Background,
    requests: File,
    replies: File,
    output: File,
    errors: File,
}

fn fresh_file(path: &Path) -> Result<File> {
    File::create(path)?;
    Ok(OpenOptions::new().read(true).append(true).open(path)?)
}

/// What has been written to a file, which is then emptied.
fn text_of(file: &mut File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    Read::take(&*file, 1 << 16).read_to_end(&mut bytes)?;
    file.set_len(0)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Open at both ends, so that neither side waits for the other to open it.
fn pipe(path: &Path) -> Result<File> {
    fs::remove_file(path).ok();
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends in a null character.
    ensure!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) } == 0, "can't make a pipe at {}", path.display());
    Ok(OpenOptions::new().read(true).write(true).open(path)?)
}

impl Caller<'_> {
    /// The next call will be the first of a new process.
    pub fn start_afresh(&mut self) {
        (self.process, self.seed) = (None, self.seed + 1);
    }

    fn start(&mut self) -> Result<()> {
        fs::create_dir_all(&self.pipes)?;
        let [requests, replies] = [pipe(&self.pipes.join("requests"))?, pipe(&self.pipes.join("replies"))?];
        let [output, errors] = [fresh_file(&self.pipes.join("output"))?, fresh_file(&self.pipes.join("errors"))?];
        self.launch.set("GLASSTEST_CALLS_SEED", self.seed.to_string());
        let mut process =
            Process { running: Background::start(&self.launch, Some(&errors))?, requests, replies, output, errors };
        match process.reply(self.workshop, [TIME_TO_LOAD, 10 * TIME_TO_LOAD])? {
            Ok(_) => {}
            Err(Some(status)) => {
                let said = text_of(&mut process.errors)?;
                let last: Vec<&str> = said.lines().rev().take(12).collect::<Vec<_>>().into_iter().rev().collect();
                bail!("the program ended with status {status} before any call\n{}", last.join("\n"));
            }
            Err(None) => bail!("its top-level code doesn't end"),
        }
        process.output.set_len(0)?;
        self.process = Some(process);
        self.attach()
    }

    fn attach(&mut self) -> Result<()> {
        self.checklist = self.probed.attach()?;
        self.probed.take_hits().map(drop)
    }

    /// The flags that it raises are left to be taken.
    fn run_script(&mut self, input: &str) -> Result<Reply> {
        fs::create_dir_all(&self.pipes)?;
        fs::write(self.pipes.join("input"), input)?;
        let [mut output, mut errors] =
            [fresh_file(&self.pipes.join("output"))?, fresh_file(&self.pipes.join("errors"))?];
        self.launch.set("GLASSTEST_CALLS_SEED", self.seed.to_string());
        let (mut running, started, mut waits) =
            (Background::start(&self.launch, Some(&errors))?, Instant::now(), 0_u32);
        let status = loop {
            if let Some(status) = running.status()? {
                break status;
            }
            std::thread::sleep(Duration::from_millis(1));
            waits += 1;
            if output.metadata()?.len() + errors.metadata()?.len() > FLOOD {
                return Ok(Reply::Rejected);
            } else if waits % 64 == 0 {
                self.workshop.check_interruption()?;
                let usage = running.usage(None);
                if usage.processor_time > SCRIPT_TIME
                    || usage.resident_bytes > MOST_BYTES
                    || started.elapsed() > 6 * WAITING_TIME
                {
                    return Ok(Reply::OverBudget);
                }
            }
        };
        disk::ensure_room(&self.pipes)?;
        let (printed, said) = (text_of(&mut output)?, self.errors.insert(text_of(&mut errors)?));
        let is_a_signal = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGABRT, libc::SIGILL, libc::SIGKILL]
            .contains(&(status - 128));
        if is_a_signal || status != 0 && cause_of_death(status, said).starts_with(UNDEFINED) {
            return Ok(Reply::Crashed(cause_of_death(status, said)));
        }
        let seen =
            Observation { ending: Ending::Returned(Value::Integer(status.into())), changed: Vec::new(), printed };
        Ok(Reply::Ran(seen, Hits::new()))
    }

    /// `function` is a position among those that it was made for.
    pub fn call(&mut self, function: usize, arguments: &[Value]) -> Result<Reply> {
        self.workshop.check_interruption()?;
        if self.errors.is_some() {
            let reply = self.run_script(&arguments.first().map(crate::script::text_of).unwrap_or_default())?;
            let hits = self.probed.take_hits()?;
            return Ok(if let Reply::Ran(seen, _) = reply { if_writable(Some(seen), hits) } else { reply });
        }
        if self.process.is_none() {
            self.start()?;
        }
        let mut process = self.process.take().context("there is no process")?;
        process
            .requests
            .write_all(format!("{function} {}\n", Value::List(arguments.into()).to_wire().trim_end()).as_bytes())?;
        let line = match process.reply(self.workshop, [PROCESSOR_TIME, WAITING_TIME])? {
            Ok(line) => line,
            Err(Some(status)) => {
                disk::ensure_room(&self.pipes)?;
                return Ok(Reply::Crashed(cause_of_death(status, &text_of(&mut process.errors)?)));
            }
            Err(None) => return Ok(Reply::OverBudget),
        };
        let (hits, size) = (self.probed.take_hits()?, process.output.metadata()?.len());
        let printed = if size > 0 { text_of(&mut process.output)? } else { String::new() };
        process.errors.set_len(0)?;
        self.process = Some(process);
        Ok(if_writable(observation(&line, arguments, printed), hits))
    }

    /// The time that a call may take.
    pub fn budget(&self) -> Duration {
        if self.errors.is_some() { SCRIPT_TIME } else { PROCESSOR_TIME }
    }

    /// Says why the file's functions raise no flags.
    pub fn failure(&self) -> anyhow::Error {
        self.probed.failure()
    }
}

impl Process {
    /// The next line. Or else the status with which the process ended, or None if it is past a limit.
    fn reply(
        &mut self,
        workshop: &Workshop,
        [processor_time, waiting_time]: [Duration; 2],
    ) -> Result<Result<String, Option<i32>>> {
        let (mut line, mut buffer, started, mut used_before) = (Vec::new(), [0; 4096], Instant::now(), None);
        for waits in 1_u32.. {
            let mut wanted = libc::pollfd { fd: self.replies.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: it is given one valid `pollfd`.
            if unsafe { libc::poll(&mut wanted, 1, 3) } > 0 {
                let count = self.replies.read(&mut buffer)?;
                line.extend(&buffer[..count]);
                if line.ends_with(b"\n") {
                    break;
                }
            } else if let Some(status) = self.running.status()? {
                return Ok(Err(Some(status)));
            }
            if waits % 16 == 0 {
                workshop.check_interruption()?;
                let usage = self.running.usage(None);
                let used = usage.processor_time.saturating_sub(*used_before.get_or_insert(usage.processor_time));
                if used > processor_time || usage.resident_bytes > MOST_BYTES || started.elapsed() > waiting_time {
                    return Ok(Err(None));
                }
            }
        }
        Ok(Ok(String::from_utf8_lossy(&line).into_owned()))
    }
}
