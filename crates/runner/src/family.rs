//! The processes that descend from one, and what they use.

use std::time::Duration;

use libc::{c_int, pid_t};

#[derive(Clone, Copy, Debug, Default)]
pub struct Process {
    pub id: pid_t,
    parent: pid_t,
    group: pid_t,
    /// With that of the children that it has waited for.
    pub processor_time: Duration,
    pub resident_bytes: u64,
}

impl Process {
    /// With those of the children that it has waited for. Only Linux tells.
    pub fn written_bytes(&self) -> u64 {
        let counts = std::fs::read_to_string(format!("/proc/{}/io", self.id)).unwrap_or_default();
        counts.lines().find_map(|it| it.strip_prefix("wchar: ")?.parse().ok()).unwrap_or(0)
    }

    /// Whether it was started with this `NAME=VALUE`. Only Linux tells.
    pub fn has_variable(&self, setting: &str) -> bool {
        let environment = std::fs::read(format!("/proc/{}/environ", self.id)).unwrap_or_default();
        environment.split(|&it| it == 0).any(|it| it == setting.as_bytes())
    }
}

pub fn own_id() -> pid_t {
    std::process::id() as pid_t
}

pub fn signal_descendants(ancestor: pid_t, signal: c_int) {
    descendants(ancestor).iter().for_each(|process| send(process.id, signal));
}

pub fn send(process: pid_t, signal: c_int) {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(process, signal) };
}

/// The sweeper is not among them.
pub fn descendants(ancestor: pid_t) -> Vec<Process> {
    let sweeper = crate::sweeper::id();
    gather(|it| it.parent == ancestor && Some(it.id) != sweeper)
}

/// The processes that were started with this `NAME=VALUE`, and their descendants.
pub fn with_variable(setting: &str) -> Vec<Process> {
    gather(|it| it.has_variable(setting))
}

/// A process that leads a group, the rest of the group, and their descendants.
pub fn of_leader(leader: pid_t) -> Vec<Process> {
    gather(|it| it.id == leader || it.group == leader)
}

fn gather(is_root: impl Fn(&Process) -> bool) -> Vec<Process> {
    let (mut family, mut others): (Vec<_>, Vec<_>) = all().into_iter().partition(is_root);
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|it| it.id) {
        family.extend(others.extract_if(.., |it| it.parent == parent));
        next += 1;
    }
    family
}

#[cfg(target_os = "linux")]
fn all() -> Vec<Process> {
    // SAFETY: `sysconf` takes no pointers.
    let [ticks, page] =
        [libc::_SC_CLK_TCK, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) }.max(1) as u64);
    let describe = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The line reads "PID (NAME) STATE PARENT …", and the name can hold anything.
        let fields = String::from_utf8_lossy(&stat)
            .rsplit(')')
            .next()?
            .split_whitespace()
            .map(|it| it.parse().unwrap_or(0))
            .collect::<Vec<u64>>();
        Some(Process {
            id,
            parent: *fields.get(1)? as pid_t,
            group: *fields.get(2)? as pid_t,
            processor_time: Duration::from_millis(fields.get(11..15)?.iter().sum::<u64>() * 1000 / ticks),
            resident_bytes: fields.get(21)? * page,
        })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(describe).collect()
}

#[cfg(not(target_os = "linux"))]
fn all() -> Vec<Process> {
    let listing = std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,pgid=,rss=,comm="]).output();
    let describe = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, group, kilobytes, name, ..] if name != "ps" => Some(Process {
            id: id.parse().ok()?,
            parent: parent.parse().ok()?,
            group: group.parse().ok()?,
            processor_time: Duration::ZERO,
            resident_bytes: kilobytes.parse::<u64>().ok()? << 10,
        }),
        _ => None,
    };
    String::from_utf8_lossy(&listing.map(|it| it.stdout).unwrap_or_default()).lines().filter_map(describe).collect()
}
