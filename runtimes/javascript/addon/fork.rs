//! Forks Node, on Linux. workers/forks.cjs decides when that is safe.

use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::platform::Platform;
use crate::processes;

/// How long other threads get to finish what they are doing.
const PATIENCE: Duration = Duration::from_secs(2);

mod system {
    use super::{c_int, c_void};

    unsafe extern "C" {
        pub fn fork() -> c_int;
        pub fn madvise(address: *mut c_void, length: usize, advice: c_int) -> c_int;

        pub fn uv_loop_fork(event_loop: *mut c_void) -> c_int;
        pub fn uv_loop_new() -> *mut c_void;
        pub fn uv_loop_delete(event_loop: *mut c_void);
        pub fn uv_run(event_loop: *mut c_void, mode: c_int) -> c_int;
        pub safe fn uv_req_size(kind: c_int) -> usize;
        pub fn uv_queue_work(
            event_loop: *mut c_void,
            request: *mut c_void,
            work: extern "C" fn(*mut c_void),
            after: *const c_void,
        ) -> c_int;
    }
}

/// Gives 0 in the child, which leads a process group and has an event loop of its own.
///
/// # Safety
/// The child must not wait for any thread but V8's and libuv's.
pub unsafe fn fork(event_loop: *mut c_void) -> io::Result<c_int> {
    let platform = Platform::find().ok_or(io::ErrorKind::Unsupported)?;
    share_heap()?;
    match unsafe { system::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            processes::lead_group();
            // SAFETY: it is this thread's loop, and there is no other thread.
            let is_whole = unsafe { system::uv_loop_fork(event_loop) == 0 && platform.renew_threads() };
            if is_whole { Ok(0) } else { processes::exit(1) }
        }
        child => Ok(child),
    }
}

/// V8 marks its heap to be left out of children, each time that it maps more.
fn share_heap() -> io::Result<()> {
    const MADV_DOFORK: c_int = 11;
    let maps = fs::read("/proc/self/maps")?;
    let anonymous = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        let (start, end) = fields.next()?.split_once('-')?;
        let is_anonymous = fields.nth(4).is_none_or(|name| name.starts_with("[anon"));
        usize::from_str_radix(start, 16).ok().zip(usize::from_str_radix(end, 16).ok()).filter(|_| is_anonymous)
    };
    let mut ranges: Vec<_> = String::from_utf8_lossy(&maps).lines().filter_map(anonymous).collect();
    ranges.dedup_by(|next, range| (next.0 == range.1).then(|| range.1 = next.1).is_some());
    for (start, end) in ranges {
        // SAFETY: this advice changes no memory.
        unsafe { system::madvise(start as *mut c_void, end - start, MADV_DOFORK) };
    }
    Ok(())
}

fn start_libuv_pool() -> io::Result<()> {
    const UV_WORK: c_int = 7;
    extern "C" fn rest(_: *mut c_void) {}
    let mut request = vec![0_u128; system::uv_req_size(UV_WORK).div_ceil(size_of::<u128>())];
    // SAFETY: the request has room, and outlives the loop.
    unsafe {
        let event_loop = system::uv_loop_new();
        if event_loop.is_null() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        system::uv_queue_work(event_loop, request.as_mut_ptr().cast(), rest, std::ptr::null());
        system::uv_run(event_loop, 0);
        system::uv_loop_delete(event_loop);
    }
    Ok(())
}

/// Waits until all other threads are asleep, and so hold no lock, and counts them. Those of libuv's pool are always among
/// them. Fails if one stays at work, or this Node can't be forked.
pub fn count_idle_threads() -> io::Result<usize> {
    Platform::find().ok_or(io::ErrorKind::Unsupported)?;
    start_libuv_pool()?;
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        let states = fs::read_dir("/proc/self/task")?.flatten().filter_map(|it| fs::read(it.path().join("stat")).ok());
        // The line reads "ID (NAME) STATE …", and the name can hold anything.
        let is_asleep = |line: Vec<u8>| line.rsplit(|&it| it == b')').next().is_some_and(|it| it.starts_with(b" S"));
        let (idle, busy): (Vec<bool>, Vec<bool>) = states.map(is_asleep).partition(|&it| it);
        if busy.len() == 1 {
            return Ok(idle.len());
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Err(io::ErrorKind::TimedOut.into())
}
