//! Runs the user's command with its input and output untouched, and sees that an interrupted one leaves nothing behind.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use glasstest_model::Launch;
use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, c_int, pid_t};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};

use crate::{family, sweeper};

/// A signal that a program sent may have gone to the whole group. It is passed on only if the command outlives this.
const RELAY_DELAY: Duration = Duration::from_millis(250);
/// How long an interrupted command has to end by itself, unless it is interrupted again.
const GRACE: Duration = Duration::from_secs(5);
/// How long what is left has between SIGTERM and SIGKILL.
const LAST_CHANCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    /// As a shell would give it: 128 plus the number of a fatal signal.
    pub status: i32,
    pub interrupted: bool,
}

/// Orphans of the command become this process's children, and are reaped here. So no other thread may wait for a child
/// until this returns. From then on the interrupting signals are ignored, so that the results get saved.
pub fn run_in_foreground(launch: &Launch) -> Result<Ending> {
    run_redirected(launch, |_| {})
}

/// As [`run_in_foreground`], with the streams that `redirect` sets.
pub fn run_redirected(launch: &Launch, redirect: impl FnOnce(&mut Command)) -> Result<Ending> {
    sweeper::start();
    let signals = listen()?;
    let child = spawn(launch, redirect)?;
    let mut family = Family { command: child.id() as pid_t, status: None, signals };
    let interruption = family.wait(None, Family::command_ended);
    // A terminal signals the command too, and the command can be the quicker to act on it.
    let interruption = interruption.or_else(|| family.signals.try_iter().find(|it| it.signal != SIGCHLD));
    if let Some(origin) = &interruption {
        family.wind_up(origin);
    }
    Ok(Ending { status: family.status.map_or(128 + SIGKILL, shell_status), interrupted: interruption.is_some() })
}

pub(crate) fn spawn(launch: &Launch, set_up: impl FnOnce(&mut Command)) -> Result<Child> {
    let (program, arguments) = launch.command.split_first().context("the command is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(&launch.folder).envs(&launch.environment);
    sweeper::mark(&mut command);
    adopt_orphans_of(&mut command);
    set_up(&mut command);
    let name = program.to_string_lossy();
    command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("can't run `{name}`: there is no such program; check its name, and your PATH"),
        _ => anyhow!("can't run `{name}`: {error}"),
    })
}

pub(crate) fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(SIGKILL))
}

pub(crate) fn interrupting_signals() -> impl Iterator<Item = c_int> {
    [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal))
}

fn listen() -> Result<Receiver<Origin>> {
    let mut signals = SignalsInfo::<WithOrigin>::new(interrupting_signals().chain([SIGCHLD]))?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || signals.forever().for_each(|origin| drop(sender.send(origin))));
    Ok(receiver)
}

/// Under `nohup` a signal is ignored, and must stay so for the command.
pub(crate) fn is_ignored(signal: c_int) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The command and all that it started.
struct Family {
    command: pid_t,
    status: Option<ExitStatus>,
    signals: Receiver<Origin>,
}

impl Family {
    fn command_ended(&self) -> bool {
        self.status.is_some()
    }

    fn is_gone(&self) -> bool {
        self.command_ended() && family::descendants(family::own_id()).is_empty()
    }

    /// Waits until `done`, the time limit, or an interrupting signal, which it returns.
    fn wait(&mut self, limit: Option<Duration>, done: fn(&Self) -> bool) -> Option<Origin> {
        let deadline = limit.map(|limit| Instant::now() + limit);
        loop {
            self.reap();
            if done(self) {
                return None;
            }
            let origin = match deadline {
                Some(deadline) => self.signals.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok()?,
                None => self.signals.recv().ok()?,
            };
            if origin.signal != SIGCHLD {
                return Some(origin);
            }
        }
    }

    fn reap(&mut self) {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        while let child @ 1.. = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
            if child == self.command {
                self.status = Some(ExitStatus::from_raw(status));
            }
        }
    }

    fn wind_up(&mut self, origin: &Origin) {
        if matches!(origin.cause, Cause::Sent(_)) {
            self.wait(Some(RELAY_DELAY), Self::command_ended);
            family::signal_descendants(family::own_id(), origin.signal);
        }
        self.wait(Some(GRACE), Self::command_ended);
        // Killing is repeated because a process may fork as the signal arrives.
        for signal in [SIGTERM, SIGKILL, SIGKILL, SIGKILL] {
            family::signal_descendants(family::own_id(), signal);
            self.wait(Some(LAST_CHANCE), Self::is_gone);
        }
    }
}

/// Also has the command told to stop if this process is killed.
#[cfg(target_os = "linux")]
fn adopt_orphans_of(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: neither `prctl` takes a pointer, and the second is safe to call between fork and exec.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, SIGTERM);
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn adopt_orphans_of(_: &mut Command) {}
