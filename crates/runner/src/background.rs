//! Commands that run out of the terminal's reach, several at a time, and leave nothing behind.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use glasstest_model::Launch;
use libc::{SIGKILL, pid_t};

use crate::{family, process, sweeper};

/// While it lives, signals that would end this process are only noted. When it is dropped, all descendants are killed.
pub struct Supervisor(Arc<AtomicUsize>);

impl Supervisor {
    pub fn start() -> Result<Self> {
        sweeper::start();
        let received = Arc::new(AtomicUsize::new(0));
        for signal in process::interrupting_signals() {
            signal_hook::flag::register_usize(signal, received.clone(), signal as usize)?;
        }
        // What crashes under it is expected to, and must leave no core file.
        // SAFETY: the limit outlives the call.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        Ok(Self(received))
    }

    /// The status that a shell would give for the interrupting signal, if there has been one.
    pub fn interruption(&self) -> Option<i32> {
        Some(self.0.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0).map(|signal| 128 + signal)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // Killing is repeated because a process may fork as the signal arrives.
        for _ in 0..100 {
            // SAFETY: `waitpid` accepts a null status.
            while unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } > 0 {}
            if family::descendants(family::own_id()).is_empty() {
                return;
            }
            family::signal_descendants(family::own_id(), SIGKILL);
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Runs a command to its end, with no output, and kills what it leaves in its process group.
/// `started` is told the command's id.
pub fn run_to_end(launch: &Launch, input: &str, started: impl FnOnce(u32)) -> Result<i32> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child =
        process::spawn(launch, |it| _ = it.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0))?;
    started(child.id());
    child.stdin.take().map(|mut it| it.write_all(input.as_bytes()));
    let (status, group) = (child.wait()?, -(child.id() as pid_t));
    family::send(group, SIGKILL);
    // SAFETY: `waitpid` accepts a null status.
    while unsafe { libc::waitpid(group, std::ptr::null_mut(), 0) } > 0 {}
    Ok(process::shell_status(status))
}

/// A command in a process group of its own. It is killed, with all that it started, when dropped.
pub struct Background(Child);

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub processor_time: Duration,
    pub resident_bytes: u64,
    pub written_bytes: u64,
}

impl Usage {
    /// Of a process and those that it started.
    pub fn of_family(leader: u32) -> Self {
        family::of_leader(leader as pid_t).iter().fold(Usage::default(), |sum, it| Usage {
            processor_time: sum.processor_time + it.processor_time,
            resident_bytes: sum.resident_bytes + it.resident_bytes,
            written_bytes: sum.written_bytes + it.written_bytes(),
        })
    }
}

impl Background {
    /// Both its outputs go to `output`, or nowhere. The calling thread must outlive it.
    pub fn start(launch: &Launch, output: Option<&File>) -> Result<Self> {
        let stream = || output.map_or(Ok(Stdio::null()), |file| file.try_clone().map(Stdio::from));
        let (out, error) = (stream()?, stream()?);
        process::spawn(launch, |it| _ = it.stdin(Stdio::null()).stdout(out).stderr(error).process_group(0)).map(Self)
    }

    /// With pipes to its input and from its output. Its errors go where this process's do, or nowhere.
    pub fn piped(launch: &Launch, shows_errors: bool) -> Result<(Self, ChildStdin, ChildStdout)> {
        let errors = if shows_errors { Stdio::inherit() } else { Stdio::null() };
        let mut child = process::spawn(launch, |it| {
            _ = it.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).process_group(0)
        })?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        Ok((Self(child), input, output))
    }

    /// As a shell would give it; None while it runs.
    pub fn status(&mut self) -> Result<Option<i32>> {
        Ok(self.0.try_wait()?.map(process::shell_status))
    }

    pub fn wait(&mut self) -> Result<i32> {
        Ok(process::shell_status(self.0.wait()?))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    /// Of the whole family, or of one member with those that it started.
    pub fn usage(&self, member: Option<u32>) -> Usage {
        Usage::of_family(member.unwrap_or(self.id()))
    }

    /// Kills one process of the family, and those that it started.
    pub fn kill_member(&self, id: u32) {
        if family::of_leader(self.0.id() as pid_t).iter().any(|it| it.id == id as pid_t) {
            family::of_leader(id as pid_t).iter().for_each(|it| family::send(it.id, SIGKILL));
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let leader = self.0.id() as pid_t;
        let family = family::of_leader(leader);
        family::send(-leader, SIGKILL);
        family.iter().for_each(|it| family::send(it.id, SIGKILL));
        self.0.wait().ok();
        // The rest are orphans now, and so this process's to wait for.
        for member in family.iter().filter(|it| it.id != leader) {
            // SAFETY: `waitpid` accepts a null status.
            unsafe { libc::waitpid(member.id, std::ptr::null_mut(), 0) };
        }
    }
}
