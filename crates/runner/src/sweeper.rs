//! Stops what is left of the commands if glasstest is killed outright. A mutant in an endless loop would never end.
//!
//! The sweeper is a shell that waits for a pipe from this process to close, and then becomes `glasstest hook sweep`. The
//! commands are orphans by then, so it knows them by a mark in their environment, which only Linux shows.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use libc::{SIGKILL, SIGTERM, pid_t};

use crate::family;

pub const HOOK: &str = "sweep";
const MARK_VARIABLE: &str = "GLASSTEST_OWNER";
const PAUSE: Duration = Duration::from_millis(50);
/// How many pauses a process has between SIGTERM and SIGKILL.
const PATIENCE: usize = 20;

struct Sweeper {
    process: Child,
    mark: String,
}

fn current() -> MutexGuard<'static, Option<Sweeper>> {
    static SWEEPER: Mutex<Option<Sweeper>> = Mutex::new(None);
    SWEEPER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does nothing if there is one. Commands run just as well if it can't be started.
pub(crate) fn start() {
    let mut sweeper = current();
    let (None, Ok(program)) = (&*sweeper, std::env::current_exe()) else { return };
    let mark = format!("{}-{}", family::own_id(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos());
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"read _; exec "$@""#, "sh"]).arg(program).args(["hook", HOOK, &mark]);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    *sweeper = shell.spawn().ok().map(|process| Sweeper { process, mark });
}

pub(crate) fn id() -> Option<pid_t> {
    current().as_ref().map(|it| it.process.id() as pid_t)
}

pub(crate) fn mark(command: &mut Command) {
    command.envs(current().as_ref().map(|it| (MARK_VARIABLE, &it.mark)));
}

/// Call it before exiting, so that a daemon which a command has left on purpose stays.
pub fn dismiss() {
    // A command may have killed it already, and its id may then be another's.
    if let Some(Sweeper { mut process, .. }) = current().take()
        && process.try_wait().is_ok_and(|status| status.is_none())
    {
        process.kill().and_then(|()| process.wait()).ok();
    }
}

/// Serves the hook.
pub fn sweep(mark: &str) {
    let setting = format!("{MARK_VARIABLE}={mark}");
    // Killing is repeated because a process may fork as the signal arrives.
    for round in 0..2 * PATIENCE {
        let left = family::with_variable(&setting);
        if left.is_empty() {
            return;
        }
        for process in left {
            // One that is known only by its parent could not be found again.
            if round >= PATIENCE || !process.has_variable(&setting) {
                family::send(process.id, SIGKILL);
            } else if round == 0 {
                family::send(process.id, SIGTERM);
            }
        }
        std::thread::sleep(PAUSE);
    }
}
