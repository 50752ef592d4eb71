//! What warm workers need of the system, and Node doesn't offer. lane.d.ts describes each function.

use std::ffi::c_int;
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

const SIGKILL: c_int = 9;
const F_SETFD: c_int = 2;

mod system {
    use super::c_int;

    unsafe extern "C" {
        pub fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
        pub safe fn kill(process: c_int, signal: c_int) -> c_int;
        pub safe fn setpgid(process: c_int, group: c_int) -> c_int;
        pub safe fn _exit(status: c_int) -> !;
        pub fn fcntl(file: c_int, command: c_int, ...) -> c_int;
        #[cfg(target_os = "linux")]
        pub fn prctl(option: c_int, ...) -> c_int;
    }
}

pub fn connect(path: &str) -> io::Result<c_int> {
    UnixStream::connect(path).map(IntoRawFd::into_raw_fd)
}

pub fn socket_pair() -> io::Result<[c_int; 2]> {
    UnixStream::pair().map(|(a, b)| [a, b].map(IntoRawFd::into_raw_fd))
}

/// Starts a program in a group of its own, which inherits `files`.
pub fn start(command: &mut Command, files: Vec<c_int>) -> io::Result<c_int> {
    let prepare = move || {
        lead_group();
        // SAFETY: this command takes a number.
        files.iter().for_each(|&file| _ = unsafe { system::fcntl(file, F_SETFD, 0) });
        Ok(())
    };
    // SAFETY: it makes only system calls.
    Ok(unsafe { command.pre_exec(prepare) }.spawn()?.id() as c_int)
}

/// Runs a program in place of this one. Node has marked even the standard streams to be closed by that.
pub fn replace_with(command: &mut Command) -> io::Error {
    // SAFETY: this command takes a number.
    (0..3).for_each(|file| _ = unsafe { system::fcntl(file, F_SETFD, 0) });
    command.exec()
}

/// The process also ends with its parent, where the system can see to that.
pub fn lead_group() {
    system::setpgid(0, 0);
    #[cfg(target_os = "linux")]
    {
        const PR_SET_PDEATHSIG: c_int = 1;
        // SAFETY: this option takes a number.
        unsafe { system::prctl(PR_SET_PDEATHSIG, SIGKILL as usize) };
    }
}

/// Waits for a child, and kills what it leaves running. Gives its status as a shell would.
pub fn wait(child: c_int) -> io::Result<c_int> {
    let mut status = 0;
    // SAFETY: the status is a place to write to.
    while unsafe { system::waitpid(child, &mut status, 0) } == -1 {
        if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return Err(io::Error::last_os_error());
        }
    }
    system::kill(-child, SIGKILL);
    let status = ExitStatus::from_raw(status);
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}

pub fn exit(status: c_int) -> ! {
    system::_exit(status)
}
