//! The native methods of `glasstest.Agent`.

use std::ffi::c_void;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicU8;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::jvm::{Jni, NativeMethod, Object};
use crate::lane::{self, Lane};
use crate::{AGENT, Agent};

pub struct Lanes {
    pub main: Lane,
    is_own: bool,
    /// Of the threads that run tests side by side.
    others: Vec<Lane>,
}

impl Lanes {
    pub fn new(main: Lane) -> Mutex<Self> {
        Mutex::new(Self { main, is_own: false, others: Vec::new() })
    }

    /// Once this JVM is known to run tests.
    pub fn make_own(&mut self) {
        if !std::mem::replace(&mut self.is_own, true) && self.main.make_own().is_ok() {
            // SAFETY: where the variable is already set, this swaps one pointer and frees nothing.
            std::env::var_os(lane::LANE_VARIABLE)
                .inspect(|_| unsafe { std::env::set_var(lane::LANE_VARIABLE, self.main.path()) });
        }
    }

    fn distance_to(&self, lane: &Lane) -> i64 {
        (lane.flags() as i64).wrapping_sub(self.main.flags() as i64)
    }
}

impl Agent {
    pub fn lanes(&self) -> MutexGuard<'_, Lanes> {
        self.lanes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn methods() -> [NativeMethod; 8] {
    [
        (c"boundary", c"(JC[B)V", boundary as *const c_void),
        (c"openLane", c"()J", open_lane as *const c_void),
        (c"laneAddress", c"()J", lane_address as *const c_void),
        (c"lanePath", c"()[B", lane_path as *const c_void),
        (c"libraryPath", c"()[B", library_path as *const c_void),
        (c"finish", c"(J[JI)V", finish as *const c_void),
        (c"openTrace", c"()I", open_trace as *const c_void),
        (c"trace", c"(IJ)V", trace as *const c_void),
    ]
    .map(|(name, descriptor, function)| NativeMethod(name.as_ptr(), descriptor.as_ptr(), function))
}

fn with_lanes<T: Default>(act: impl FnOnce(&mut Lanes) -> T) -> T {
    AGENT.get().map(|agent| act(&mut agent.lanes())).unwrap_or_default()
}

/// A run that has ended leaves nowhere to record, and the tests must go on all the same.
extern "C" fn boundary(jni: Jni, _: Object, distance: i64, outcome: u16, name: Object) {
    let name = jni.bytes_of(name);
    with_lanes(|lanes| {
        lanes.make_own();
        let lane = lanes.others.iter().find(|it| lanes.distance_to(it) == distance).unwrap_or(&lanes.main);
        if outcome == 0 { lane.begin_test(&name) } else { lane.end_test(&name, outcome as u8) }.ok();
    });
}

extern "C" fn open_lane(_: Jni, _: Object) -> i64 {
    with_lanes(|lanes| {
        let Some(Ok(lane)) = (!lanes.main.is_sole()).then(|| lanes.main.sibling()) else { return 0 };
        let distance = lanes.distance_to(&lane);
        lanes.others.push(lane);
        distance
    })
}

extern "C" fn lane_address(_: Jni, _: Object) -> i64 {
    with_lanes(|lanes| lanes.main.flags() as i64)
}

extern "C" fn lane_path(jni: Jni, _: Object) -> Object {
    jni.array_of(&with_lanes(|lanes| lanes.main.path().as_os_str().as_bytes().to_vec()))
}

extern "C" fn library_path(jni: Jni, _: Object) -> Object {
    jni.array_of(AGENT.get().map_or(&[], |agent| agent.library.as_os_str().as_bytes()))
}

extern "C" fn finish(jni: Jni, _: Object, address: i64, array: Object, length: i32) {
    // SAFETY: probes are given the addresses of flags, in mappings that are never removed.
    let flag = unsafe { AtomicU8::from_ptr(address as *mut u8) };
    lane::counts::with_room(length as usize, |counts| {
        jni.read_longs(array, counts);
        if lane::counts::are_new(flag, counts) {
            with_lanes(|it| it.others.iter().chain([&it.main]).for_each(|lane| _ = lane.log_counts(flag, counts)));
        }
    });
}

extern "C" fn open_trace(_: Jni, _: Object) -> i32 {
    lane::next_call() as i32
}

extern "C" fn trace(_: Jni, _: Object, call: i32, address: i64) {
    with_lanes(|lanes| lanes.main.trace(call as u32, (address - lanes.main.flags() as i64) as u32).ok());
}
