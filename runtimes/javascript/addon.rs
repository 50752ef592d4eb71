//! A Node-API addon that gives JavaScript a lane, and control of processes. lane.d.ts describes what it exports.

#[cfg(target_os = "linux")]
#[path = "addon/fork.rs"]
mod fork;
#[path = "../native/lane.rs"]
mod lane;
#[cfg(target_os = "linux")]
#[path = "addon/platform.rs"]
mod platform;
#[path = "addon/processes.rs"]
mod processes;

use std::ffi::{CStr, c_char, c_void};
use std::process::Command;
use std::ptr::{null, null_mut};

use lane::Lane;

/// An environment, a value or a call, as Node hands them out.
type Handle = *mut c_void;
type Callback = unsafe extern "C" fn(Handle, Handle) -> Handle;

const OK: i32 = 0;
const FLOAT64_ARRAY: i32 = 8;
/// A flag, the number of counts, and the most counts that a function can have.
const SHARED_NUMBERS: usize = 2 + 1024;

unsafe extern "C" {
    fn napi_get_cb_info(
        env: Handle,
        call: Handle,
        count: *mut usize,
        values: *mut Handle,
        this: *mut Handle,
        data: *mut *mut c_void,
    ) -> i32;
    fn napi_get_value_string_utf8(env: Handle, value: Handle, text: *mut u8, room: usize, length: *mut usize) -> i32;
    fn napi_get_value_uint32(env: Handle, value: Handle, number: *mut u32) -> i32;
    fn napi_create_uint32(env: Handle, number: u32, value: *mut Handle) -> i32;
    fn napi_create_string_utf8(env: Handle, text: *const u8, length: usize, value: *mut Handle) -> i32;
    fn napi_create_object(env: Handle, value: *mut Handle) -> i32;
    fn napi_create_function(
        env: Handle,
        name: *const c_char,
        length: usize,
        callback: Callback,
        data: *mut c_void,
        value: *mut Handle,
    ) -> i32;
    fn napi_create_external_arraybuffer(
        env: Handle,
        bytes: *mut u8,
        length: usize,
        finalize: *const c_void,
        hint: *mut c_void,
        value: *mut Handle,
    ) -> i32;
    #[cfg(target_os = "linux")]
    fn napi_get_uv_event_loop(env: Handle, event_loop: *mut Handle) -> i32;
    fn napi_create_typedarray(
        env: Handle,
        kind: i32,
        length: usize,
        buffer: Handle,
        offset: usize,
        value: *mut Handle,
    ) -> i32;
    fn napi_set_named_property(env: Handle, object: Handle, name: *const c_char, value: Handle) -> i32;
}

/// A lane, and the numbers that JavaScript shares with `finish`. It starts with the lane, so a pointer serves for both.
#[repr(C)]
struct Opened {
    lane: Lane,
    shared: [f64; SHARED_NUMBERS],
}

/// One call from JavaScript. Node checks every handle that it is given, so a wrong argument reads as empty or 0.
struct Call {
    env: Handle,
    arguments: [Handle; 3],
    lane: *mut Lane,
}

impl Call {
    unsafe fn new(env: Handle, call: Handle) -> Self {
        let (mut count, mut arguments, mut data) = (3, [null_mut(); 3], null_mut());
        unsafe { napi_get_cb_info(env, call, &mut count, arguments.as_mut_ptr(), null_mut(), &mut data) };
        Self { env, arguments, lane: data.cast() }
    }

    fn text(&self, index: usize) -> String {
        let mut length = 0;
        // SAFETY: Node writes no more than the room that it is told of.
        unsafe {
            napi_get_value_string_utf8(self.env, self.arguments[index], null_mut(), 0, &mut length);
            let mut bytes = vec![0; length + 1];
            napi_get_value_string_utf8(self.env, self.arguments[index], bytes.as_mut_ptr(), bytes.len(), &mut length);
            String::from_utf8_lossy(&bytes[..length]).into_owned()
        }
    }

    fn string(&self, bytes: &[u8]) -> Handle {
        // SAFETY: Node copies the bytes.
        made(|value| unsafe { napi_create_string_utf8(self.env, bytes.as_ptr(), bytes.len(), value) })
    }

    fn number(&self, index: usize) -> u32 {
        let mut number = 0;
        // SAFETY: the handles are this call's.
        unsafe { napi_get_value_uint32(self.env, self.arguments[index], &mut number) };
        number
    }

    fn count(&self, number: u32) -> Handle {
        // SAFETY: the environment is this call's.
        made(|value| unsafe { napi_create_uint32(self.env, number, value) })
    }

    /// From the first two arguments: its words, and its variables as `NAME=VALUE`. Both are joined by null characters.
    fn command(&self) -> Command {
        let (words, variables) = (self.text(0), self.text(1));
        let mut words = words.split('\0');
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).env_clear().envs(variables.split('\0').filter_map(|it| it.split_once('=')));
        command
    }
}

/// The value that a Node-API function makes; `undefined` if it fails.
fn made(make: impl FnOnce(*mut Handle) -> i32) -> Handle {
    let mut value = null_mut();
    if make(&mut value) == OK { value } else { null_mut() }
}

unsafe fn define(env: Handle, object: Handle, name: &CStr, callback: Callback, lane: *mut Lane) {
    unsafe {
        let function = made(|value| napi_create_function(env, null(), 0, callback, lane.cast(), value));
        napi_set_named_property(env, object, name.as_ptr(), function);
    }
}

/// Declares a method of a lane. The lane is never freed, and only the thread that opened it has its methods.
macro_rules! method {
    ($name:ident, |$call:ident, $lane:ident| $body:expr) => {
        unsafe extern "C" fn $name(env: Handle, call: Handle) -> Handle {
            let $call = unsafe { Call::new(env, call) };
            let $lane = unsafe { &mut *$call.lane };
            // A run that has ended, or a full disk, must not disturb the program.
            let result: std::io::Result<Handle> = $body;
            result.unwrap_or(null_mut())
        }
    };
}

method!(begin_test, |call, lane| lane.begin_test(call.text(0).as_bytes()).map(|()| null_mut()));
method!(end_test, |call, lane| lane.end_test(call.text(0).as_bytes(), call.number(1) as u8).map(|()| null_mut()));
method!(enter_group, |call, lane| lane.enter_group(call.text(0).as_bytes()).map(|()| null_mut()));
method!(trace, |call, lane| lane.trace(call.number(0), call.number(1)).map(|()| null_mut()));
method!(make_own, |call, lane| lane.make_own().map(|()| call.string(lane.path().as_os_str().as_encoded_bytes())));

unsafe extern "C" fn finish(env: Handle, call: Handle) -> Handle {
    let Opened { lane, shared: [flag, length, numbers @ ..] } = unsafe { &*Call::new(env, call).lane.cast() };
    lane::counts::with_room((*length as usize).min(numbers.len()), |counts| {
        counts.iter_mut().zip(numbers).for_each(|(count, number)| *count = *number as u64);
        let flag = lane.flag(*flag as usize);
        lane::counts::are_new(flag, counts).then(|| lane.log_counts(flag, counts));
    });
    null_mut()
}

/// Declares a function that gives `undefined` when it fails.
macro_rules! function {
    ($name:ident, |$call:ident| $body:expr) => {
        unsafe extern "C" fn $name(env: Handle, call: Handle) -> Handle {
            let $call = unsafe { Call::new(env, call) };
            let result: std::io::Result<Handle> = $body;
            result.unwrap_or(null_mut())
        }
    };
}

function!(read, |call| std::fs::read(call.text(0)).map(|bytes| call.string(&bytes)));
function!(append, |call| lane::append(call.text(0).as_ref(), call.text(1).as_bytes()).map(|()| null_mut()));
function!(next_call, |call| Ok(call.count(lane::next_call())));
function!(connect, |call| processes::connect(&call.text(0)).map(|file| call.count(file as u32)));
function!(socket_pair, |call| processes::socket_pair().map(|it| call.string(format!("{it:?}").as_bytes())));
#[cfg(target_os = "linux")]
function!(count_idle_threads, |call| fork::count_idle_threads().map(|count| call.count(count as u32)));
function!(wait, |call| processes::wait(call.number(0) as i32).map(|status| call.count(status as u32)));
function!(replace_with, |call| Err(processes::replace_with(&mut call.command())));
function!(start, |call| {
    let files = call.text(2).split(',').filter_map(|it| it.parse().ok()).collect();
    processes::start(&mut call.command(), files).map(|child| call.count(child as u32))
});
#[cfg(target_os = "linux")]
function!(fork, |call| {
    // SAFETY: workers/forks.cjs sees to it that no other thread matters.
    let child = unsafe { fork::fork(made(|event_loop| napi_get_uv_event_loop(call.env, event_loop))) };
    child.map(|child| call.count(child as u32))
});

unsafe extern "C" fn exit(env: Handle, call: Handle) -> Handle {
    processes::exit(unsafe { Call::new(env, call) }.number(0) as i32)
}

/// The buffer is no longer than it must be, because V8 counts its size towards the next garbage collection.
unsafe extern "C" fn open(env: Handle, call: Handle) -> Handle {
    let call = unsafe { Call::new(env, call) };
    let Ok(lane) = Lane::open(call.text(0).into()) else { return null_mut() };
    let (flags, length) = (lane.flags(), (call.number(1) as usize).min(lane::CAPACITY));
    let opened = Box::into_raw(Box::new(Opened { lane, shared: [0.0; SHARED_NUMBERS] }));
    let methods: [(&CStr, Callback); 7] = [
        (c"beginTest", begin_test),
        (c"endTest", end_test),
        (c"enterGroup", enter_group),
        (c"finish", finish),
        (c"makeOwn", make_own),
        (c"nextCall", next_call),
        (c"trace", trace),
    ];
    // SAFETY: the mapping lasts as long as the process.
    unsafe {
        let object = made(|value| napi_create_object(env, value));
        let buffer_over = |bytes, length| {
            made(|value| napi_create_external_arraybuffer(env, bytes, length, null(), null_mut(), value))
        };
        let shared = buffer_over((&raw mut (*opened).shared).cast(), size_of::<[f64; SHARED_NUMBERS]>());
        let counts = made(|value| napi_create_typedarray(env, FLOAT64_ARRAY, SHARED_NUMBERS, shared, 0, value));
        let buffer = buffer_over(flags, length);
        methods.into_iter().for_each(|(name, callback)| define(env, object, name, callback, opened.cast()));
        napi_set_named_property(env, object, c"counts".as_ptr(), counts);
        if napi_set_named_property(env, object, c"flags".as_ptr(), buffer) == OK { object } else { null_mut() }
    }
}

/// # Safety
/// Only Node may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn napi_register_module_v1(env: Handle, exports: Handle) -> Handle {
    let functions: &[(&CStr, Callback)] = &[
        (c"append", append),
        (c"connect", connect),
        #[cfg(target_os = "linux")]
        (c"countIdleThreads", count_idle_threads),
        (c"exit", exit),
        #[cfg(target_os = "linux")]
        (c"fork", fork),
        (c"open", open),
        (c"read", read),
        (c"replaceWith", replace_with),
        (c"socketPair", socket_pair),
        (c"start", start),
        (c"wait", wait),
    ];
    functions.iter().for_each(|&(name, callback)| unsafe { define(env, exports, name, callback, null_mut()) });
    exports
}
