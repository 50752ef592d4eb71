//! The shared library through which measured Rust code records. loader.rs opens it, so a process has one however many
//! crates it holds, and it doesn't depend on the user's compiler.
//!
//! Each running test has a lane to itself, which its thread's functions fetch on entry. Other threads and child
//! processes write to the process's lane, whose flags go to every test that is running.

#[path = "../native/lane.rs"]
mod lane;
mod protocol;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, OsStr, OsString, c_char};
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};
use std::sync::{Mutex, Once, PoisonError};

use lane::Lane;

/// In place of a flag, asks for a new call's number.
const OPEN_TRACE: u32 = !0;

/// One source file of one build.
#[repr(C)]
pub struct Unit {
    /// In the process's lane. Null until the unit is placed.
    flags: AtomicPtr<u8>,
    /// Flags that nobody reads, for a unit that can't be placed.
    unread: AtomicPtr<u8>,
    length: usize,
    key: u64,
    build: u64,
}

struct Run {
    shared: Lane,
    /// Names `shared` to child processes even from inside another run, which has its own `GLASSTEST_LANE`.
    variable: OsString,
    /// Lanes whose tests are running, and those whose tests have ended.
    busy: Vec<Lane>,
    idle: Vec<Lane>,
    /// The run's table of units as far as it has been read, and how many bytes that is.
    bases: BTreeMap<u64, usize>,
    table_read: u64,
    announced: BTreeSet<u64>,
    /// The file that lists this program's tests, if it is to be run again for mutants.
    roster: Option<PathBuf>,
}

/// None outside a run.
static RUN: Mutex<Option<Run>> = Mutex::new(None);

type Enter = extern "C" fn(&Unit) -> *mut u8;

/// The [`Enter`] that every measured function calls first.
#[unsafe(export_name = "glasstest_entrance")]
pub static ENTRANCE: AtomicPtr<()> = AtomicPtr::new(glasstest_enter as *mut ());

fn with_run<T>(act: impl FnOnce(&mut Run) -> io::Result<T>) -> Option<T> {
    act(RUN.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?).ok()
}

/// For a process whose environment was cleared. Under `mutate` several lanes share a build, so it has no default.
fn parents_value(variable: &OsStr) -> Option<OsString> {
    let variables = fs::read(format!("/proc/{}/environ", std::os::unix::process::parent_id())).ok()?;
    let mut values =
        variables.split(|&it| it == 0).filter_map(|it| it.strip_prefix(variable.as_bytes())?.strip_prefix(b"="));
    values.next().map(|it| OsStr::from_bytes(it).into())
}

impl Run {
    fn join(variable: &OsStr, default_lane: &Path) -> io::Result<Run> {
        // Cargo runs build scripts only now and then, so what they do would make one run differ from the next.
        let program = std::env::current_exe().unwrap_or_default();
        if program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"build-script-")) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let named = std::env::var_os(variable).or_else(|| parents_value(variable).filter(|_| !default_lane.exists()));
        let own = fs::canonicalize(named.map_or(default_lane.into(), PathBuf::from))?;
        let inherited = std::env::var_os(lane::LANE_VARIABLE).map(PathBuf::from);
        let shared = Lane::open(inherited.filter(|it| it.parent() == own.parent()).unwrap_or(own))?;
        let (busy, idle, bases, announced) = Default::default();
        Ok(Run { shared, variable: variable.into(), busy, idle, bases, table_read: 0, announced, roster: None })
    }

    /// Units enter the run's table when they first run, because an up-to-date build compiles nothing.
    fn place(&mut self, unit: &Unit) -> io::Result<usize> {
        let folder = self.shared.run_folder();
        if self.announced.insert(unit.build) {
            protocol::announce(folder, format!("{:016x}", unit.build).as_ref())?;
        }
        if let Some(&base) = self.bases.get(&unit.key) {
            return Ok(base);
        }
        let mut table = OpenOptions::new().read(true).append(true).open(folder.join(lane::UNITS_FILE))?;
        table.lock()?;
        io::Seek::seek(&mut table, io::SeekFrom::Start(self.table_read))?;
        let mut added = String::new();
        self.table_read += table.read_to_string(&mut added)? as u64;
        self.bases.extend(added.lines().filter_map(|line| {
            let mut fields = line.split(' ');
            Some((u64::from_str_radix(fields.next()?, 16).ok()?, fields.next()?.parse::<usize>().ok()?))
        }));
        if let Some(&base) = self.bases.get(&unit.key) {
            return Ok(base);
        }
        let extent = OpenOptions::new().write(true).open(folder.join(lane::EXTENT_FILE))?;
        let base = extent.metadata()?.len() as usize;
        if base + unit.length > lane::CAPACITY {
            self.shared.note(&["warn", "the Rust source needs too many flags; name a part of it to measure"])?;
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        extent.set_len((base + unit.length) as u64)?;
        table.write_all(format!("{:016x} {base} {}\n", unit.key, unit.length).as_bytes())?;
        Ok(base)
    }
}

/// Joins the run, once. Called before anything else.
///
/// # Safety
/// Both are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glasstest_connect(variable: *const c_char, default_lane: *const c_char) {
    static CONNECTED: Once = Once::new();
    CONNECTED.call_once(|| {
        // SAFETY: as the caller promises.
        let [variable, lane] =
            [variable, default_lane].map(|it| OsStr::from_bytes(unsafe { CStr::from_ptr(it) }.to_bytes()));
        let run = Run::join(variable, lane.as_ref()).ok();
        *RUN.lock().unwrap_or_else(PoisonError::into_inner) = run;
    });
}

/// The unit's flags in the process's lane.
#[unsafe(no_mangle)]
pub extern "C" fn glasstest_enter(unit: &Unit) -> *mut u8 {
    let flags = unit.flags.load(Relaxed);
    if flags.is_null() { enter_unplaced(unit) } else { flags }
}

#[cold]
#[inline(never)]
fn enter_unplaced(unit: &Unit) -> *mut u8 {
    if unit.unread.load(Relaxed).is_null() {
        if let Some(flags) = with_run(|run| Ok(run.shared.flags().wrapping_add(run.place(unit)?))) {
            unit.flags.store(flags, Relaxed);
            return flags;
        }
        unit.unread.store(vec![0; unit.length].leak().as_mut_ptr(), Relaxed);
    }
    unit.unread.load(Relaxed)
}

#[unsafe(no_mangle)]
pub extern "C" fn glasstest_trace(unit: &Unit, call: usize, flag: u32) -> usize {
    if flag == OPEN_TRACE {
        return lane::next_call() as usize;
    }
    with_run(|run| run.place(unit).and_then(|base| run.shared.trace(call as u32, base as u32 + flag)));
    call
}

/// # Safety
/// `counts` points to `length` numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glasstest_finish(flag: &AtomicU8, counts: *const usize, length: usize) {
    // SAFETY: as the caller promises.
    let given = unsafe { std::slice::from_raw_parts(counts, length) };
    lane::counts::with_room(length, |counts| {
        counts.iter_mut().zip(given).for_each(|(count, given)| *count = *given as u64);
        if lane::counts::are_new(flag, counts) {
            with_run(|run| {
                run.busy.iter().chain(&run.idle).chain([&run.shared]).try_for_each(|it| it.log_counts(flag, counts))
            });
        }
    });
}

/// Readies a test program, whose `enter` moves flags to the lane of the thread's test.
///
/// # Safety
/// It changes the environment, so no other thread may have started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glasstest_open_tests(enter: Enter) {
    ENTRANCE.store(enter as *mut (), Relaxed);
    with_run(|run| {
        protocol::announce(run.shared.run_folder(), std::env::current_exe()?.as_os_str())?;
        if run.shared.is_for_mutation() && !run.shared.is_sole() {
            run.roster = Some(protocol::describe_program(run.shared.run_folder(), "once", &std::env::current_exe()?)?);
        }
        run.shared.make_own()?;
        // A child that is a test program too has no list to read.
        let served =
            std::env::var_os(lane::SERVED_VARIABLE).map(|_| (lane::SERVED_VARIABLE.into(), Some("child".into())));
        let lanes =
            [lane::LANE_VARIABLE.into(), run.variable.clone()].map(|name| (name, Some(run.shared.path().into())));
        for (name, value) in protocol::users_variables().into_iter().chain(lanes).chain(served) {
            // SAFETY: as the caller promises.
            match value {
                Some(value) => unsafe { std::env::set_var(name, value) },
                None => unsafe { std::env::remove_var(name) },
            }
        }
        Ok(())
    });
}

/// Records a test that `body` runs on this thread. `body` is told how far the test's lane is from the process's. It
/// gives the outcome, and must not unwind.
///
/// # Safety
/// `name` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glasstest_run_test(
    name: *const u8,
    length: usize,
    body: extern "C" fn(*mut u8, usize) -> u8,
    context: *mut u8,
) {
    // SAFETY: as the caller promises.
    let name = unsafe { std::slice::from_raw_parts(name, length) };
    if with_run(|run| run.shared.is_sole().then(|| run.shared.begin_test(name)).transpose()).flatten().is_some() {
        let outcome = body(context, 0);
        with_run(|run| run.shared.end_test(name, outcome));
        return;
    }
    let own = with_run(|run| {
        run.roster.iter().try_for_each(|roster| lane::append(roster, &[name, b"\0"].concat()))?;
        let own = run.idle.pop().map_or_else(|| run.shared.sibling(), Ok)?;
        own.begin_test(name)?;
        run.shared.begin_test(name)?;
        let flags = own.flags() as usize;
        run.busy.push(own);
        Ok((flags.wrapping_sub(run.shared.flags() as usize), flags))
    });
    let outcome = body(context, own.as_ref().map_or(0, |it| it.0));
    let Some((_, flags)) = own else { return };
    with_run(|run| {
        let own = run.busy.iter().position(|it| it.flags() as usize == flags).ok_or(io::ErrorKind::NotFound)?;
        let own = run.busy.swap_remove(own);
        own.end_test(name, outcome)?;
        run.idle.push(own);
        run.shared.end_test(name, outcome)
    });
}
