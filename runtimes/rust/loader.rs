// Added to each measured crate as the module `__glasstest`, with the `@` texts filled in and a `unit!` for each file.
// It must compile in every edition, with no `std` and no prelude. It loads recorder.rs when the first function is entered.

extern crate core;

use self::core::mem::transmute;
use self::core::ops::ControlFlow;
use self::core::option::Option::{self, Some};
use self::core::result::Result::{self, Err};
use self::core::task::Poll;

const RECORDER: &str = "@recorder";
const LANE_VARIABLE: &str = "@variable";
const DEFAULT_LANE: &str = "@lane";
const RTLD_NOW: i32 = 2;

unsafe extern "C" {
    fn dlopen(path: *const u8, mode: i32) -> *mut u8;
    fn dlsym(library: *mut u8, name: *const u8) -> *mut u8;
    fn calloc(count: usize, size: usize) -> *mut u8;
}

/// Mirrors `Unit` in recorder.rs.
#[repr(C)]
pub struct Unit {
    pub flags: usize,
    unread: usize,
    length: usize,
    key: u64,
    build: u64,
}

pub type Enter = unsafe extern "C" fn(*mut Unit) -> *mut u8;

/// Gives a unit's flags for the test that this thread is running.
static mut ENTER: &Enter = &(load as Enter);

/// One of the recorder's symbols, by a name that ends in NUL. Null if the recorder is gone.
pub fn symbol(name: &str) -> *mut u8 {
    unsafe {
        let library = dlopen(RECORDER.as_ptr(), RTLD_NOW);
        if library.is_null() {
            return library;
        }
        let connect = dlsym(library, b"glasstest_connect\0".as_ptr());
        let connect = transmute::<*mut u8, unsafe extern "C" fn(*const u8, *const u8)>(connect);
        connect(LANE_VARIABLE.as_ptr(), DEFAULT_LANE.as_ptr());
        dlsym(library, name.as_ptr())
    }
}

unsafe extern "C" fn load(unit: *mut Unit) -> *mut u8 {
    let found = symbol("glasstest_entrance\0");
    unsafe {
        ENTER = if found.is_null() { &(unrecorded as Enter) } else { &*(found as *const Enter) };
        ENTER(unit)
    }
}

/// With no recorder the program still runs, with flags that nobody reads.
unsafe extern "C" fn unrecorded(unit: *mut Unit) -> *mut u8 {
    unsafe {
        if (*unit).unread == 0 {
            (*unit).unread = calloc((*unit).length, 1) as usize;
        }
        (*unit).unread as *mut u8
    }
}

type Finish = unsafe extern "C" fn(*mut u8, *const usize, usize);

static mut FINISH: Finish = load_finish;

unsafe extern "C" fn load_finish(flag: *mut u8, counts: *const usize, length: usize) {
    unsafe extern "C" fn ignore(_: *mut u8, _: *const usize, _: usize) {}
    let found = symbol("glasstest_finish\0");
    unsafe {
        FINISH = if found.is_null() { ignore } else { transmute::<*mut u8, Finish>(found) };
        FINISH(flag, counts, length)
    }
}

/// Hands over the counts that a call ends with.
#[inline(always)]
pub fn finish<const LENGTH: usize>(flag: &mut u8, counts: &[usize; LENGTH]) {
    unsafe { FINISH(flag, counts as *const [usize; LENGTH] as *const usize, LENGTH) }
}

unsafe fn trace(unit: *mut Unit, call: usize, flag: u32) -> usize {
    type Trace = unsafe extern "C" fn(*mut Unit, usize, u32) -> usize;
    let found = symbol("glasstest_trace\0");
    if found.is_null() { 0 } else { unsafe { transmute::<*mut u8, Trace>(found)(unit, call, flag) } }
}

// Indexing an array through a reference is the one store that needs neither `unsafe` nor, unoptimised, a call.
macro_rules! unit {
    ($name:ident, $length:expr, $key:expr, $build:expr) => {
        pub mod $name {
            static mut UNIT: super::Unit =
                super::Unit { flags: 0, unread: 0, length: $length, key: $key, build: $build };

            // Unoptimised, `&mut *` would check for null.
            #[allow(clippy::transmute_ptr_to_ref)]
            #[inline(always)]
            pub fn flags() -> &'static mut [u8; $length] {
                unsafe { super::transmute((*super::ENTER)(&mut UNIT)) }
            }

            pub fn trace(call: usize, flag: u32) -> usize {
                unsafe { super::trace(&mut UNIT, call, flag) }
            }
        }
    };
}

/// Counts a loop's round, at the start of the lane.
#[inline(always)]
pub fn tick(lane: &mut [u8; 16]) {
    unsafe { *(lane as *mut [u8; 16] as *mut u64) += 1 }
}

/// Where a count stands to a range, as `Rank` in the model numbers it.
pub fn rank(count: usize, least: usize, most: usize) -> usize {
    if count <= least { (count == least) as usize } else { 2 + (count >= most) as usize + (count > most) as usize }
}

/// Whether a value is an integer or a reference to one, and which. Asking for the type's name, unlike a trait, leaves
/// inference as it was and works in generic code.
fn integer<T: ?self::core::marker::Sized>(value: &T) -> (bool, i128) {
    let (mut name, mut at) = (self::core::any::type_name::<T>().as_bytes(), value as *const T as *const u8);
    let mut depth = 0;
    // Unoptimised, patterns are much quicker than the methods of `str`.
    while let [b'&', b'm', b'u', b't', b' ', ref rest @ ..] | [b'&', ref rest @ ..] = *name {
        name = rest;
        depth += 1;
    }
    macro_rules! read {
        ($($kind:ident $name:pat),*) => {$(
            if let $name = name {
                while depth > 0 {
                    at = unsafe { *(at as *const *const u8) };
                    depth -= 1;
                }
                return (true, unsafe { *(at as *const $kind) } as i128);
            }
        )*};
    }
    read!(usize b"usize", i32 b"i32", u8 b"u8", u32 b"u32", u64 b"u64", i64 b"i64", isize b"isize");
    read!(i8 b"i8", i16 b"i16", u16 b"u16", i128 b"i128", u128 b"u128");
    (false, 0)
}

pub fn left<'v, T: ?self::core::marker::Sized>(value: &'v T, held: &mut (bool, i128)) -> &'v T {
    *held = integer(value);
    value
}

/// Raises the flag for the operands' `Distance`.
pub fn right<'v, T: ?self::core::marker::Sized>(value: &'v T, left: (bool, i128), flags: &mut [u8]) -> &'v T {
    let right = integer(value);
    let distance = left.1.wrapping_sub(right.1).wrapping_add(1) as u128;
    flags[if !(left.0 && right.0) {
        4
    } else if distance < 3 {
        distance as usize
    } else {
        3
    }] = 1;
    value
}

/// Tells which way `?` will go, for each type that it takes on stable Rust.
pub trait Fallible {
    fn goes_on(&self) -> bool;
}

macro_rules! fallible {
    ($([$($parameter:ident),*] $kind:ty => $pattern:pat, $goes_on:expr;)*) => {$(
        impl<$($parameter),*> Fallible for $kind {
            #[inline(always)]
            fn goes_on(&self) -> bool {
                if let $pattern = *self { $goes_on } else { !$goes_on }
            }
        }
    )*};
}

fallible! {
    [T] Option<T> => Some(_), true;
    [T, E] Result<T, E> => Err(_), false;
    [B, C] ControlFlow<B, C> => ControlFlow::Break(_), false;
    [T, E] Poll<Result<T, E>> => Poll::Ready(Err(_)), false;
    [T, E] Poll<Option<Result<T, E>>> => Poll::Ready(Some(Err(_))), false;
}
