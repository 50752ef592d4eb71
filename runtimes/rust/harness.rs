//! Stands in for the crate `test` in each test program, to tell the recorder when tests begin and how they end.
//!
//! `rustc --test` writes a `main` that passes every test, whichever macro made it, to `test::test_main_static`. All else
//! is the real crate's. The user's own compiler builds this file, with loader.rs as `__glasstest`.

#![feature(test)]

extern crate test as libtest;

use std::any::Any;
use std::cell::Cell;
use std::collections::HashMap;
use std::mem::transmute;
use std::panic::catch_unwind;
use std::thread;

use __glasstest::{Enter, Unit};
pub use libtest::*;

type Verdict = Result<(), String>;
type RunTest = unsafe extern "C" fn(*const u8, usize, extern "C" fn(*mut u8, usize) -> u8, *mut u8);

struct Attempt {
    test: fn() -> Verdict,
    should_panic: ShouldPanic,
    ending: thread::Result<Verdict>,
}

thread_local! {
    /// From the process's lane to that of this thread's test. Here, in the program itself, it takes one instruction to
    /// read; in the recorder it would take a call.
    static LANE_SHIFT: Cell<usize> = const { Cell::new(0) };
}

unsafe extern "C" fn enter(unit: *mut Unit) -> *mut u8 {
    // SAFETY: units are static.
    unsafe {
        match (*unit).flags {
            0 => enter_unplaced(unit),
            flags => flags.wrapping_add(LANE_SHIFT.with(Cell::get)) as *mut u8,
        }
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn enter_unplaced(unit: *mut Unit) -> *mut u8 {
    // SAFETY: the recorder has loaded, and this is the function's type there.
    unsafe {
        let unread = transmute::<*mut u8, Enter>(__glasstest::symbol("glasstest_enter\0"))(unit);
        if (*unit).flags == 0 { unread } else { enter(unit) }
    }
}

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    let arguments: Vec<String> = std::env::args().collect();
    let [open, run] = ["glasstest_open_tests\0", "glasstest_run_test\0"].map(__glasstest::symbol);
    if open.is_null() || arguments.iter().any(|it| it == "--list") {
        return libtest::test_main_static(tests);
    }
    let is_listed = std::env::var_os("GLASSTEST_SERVED").is_some_and(|it| it == "listed");
    // SAFETY: these are the types in recorder.rs, and `main` has started no thread.
    let run = unsafe {
        transmute::<*mut u8, unsafe extern "C" fn(Enter)>(open)(enter);
        transmute::<*mut u8, RunTest>(run)
    };
    if is_listed {
        return run_listed(tests, run, &arguments[0]);
    }
    test_main(&arguments, tests.iter().map(|test| recorded(test, run, false)).collect(), None)
}

/// Runs the tests that a line of input names, one after another.
fn run_listed(tests: &[&TestDescAndFn], run: RunTest, program: &str) {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).ok();
    let mut words = line.trim_end().split('\t');
    let bails = words.next() == Some("bail");
    let by_name: HashMap<String, _> = tests.iter().map(|test| (name_of(&test.desc), test)).collect();
    let listed = words.filter_map(|name| by_name.get(name)).map(|test| recorded(test, run, bails)).collect();
    test_main(&[program, "--include-ignored", "--test-threads=1", "--quiet"].map(String::from), listed, None)
}

fn name_of(test: &TestDesc) -> String {
    format!("{}::{}", test.source_file, test.name)
}

/// If it `bails`, a failure ends the program.
fn recorded(original: &TestDescAndFn, run: RunTest, bails: bool) -> TestDescAndFn {
    let desc = original.desc.clone();
    let (name, should_panic) = (name_of(&desc), desc.should_panic);
    let testfn = match original.testfn {
        StaticTestFn(test) => DynTestFn(Box::new(move || {
            let mut attempt = Attempt { test, should_panic, ending: Ok(Ok(())) };
            // SAFETY: the name and the attempt outlive the call.
            unsafe { run(name.as_ptr(), name.len(), make_attempt, &mut attempt as *mut Attempt as *mut u8) };
            if bails && !attempt.has_passed() {
                std::process::exit(101);
            }
            attempt.ending.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })),
        StaticBenchFn(benchmark) => StaticBenchFn(benchmark),
        _ => unreachable!("the compiler makes only static tests"),
    };
    TestDescAndFn { desc, testfn }
}

/// Gives the outcome as a lane's log has it.
extern "C" fn make_attempt(attempt: *mut u8, lane_shift: usize) -> u8 {
    // SAFETY: the recorder passes back what `recorded` gave it.
    let attempt = unsafe { &mut *(attempt as *mut Attempt) };
    let test = attempt.test;
    LANE_SHIFT.with(|it| it.set(lane_shift));
    attempt.ending = catch_unwind(|| __rust_begin_short_backtrace(test));
    LANE_SHIFT.with(|it| it.set(0));
    if attempt.has_passed() { b'P' } else { b'F' }
}

impl Attempt {
    fn has_passed(&self) -> bool {
        match (&self.ending, self.should_panic) {
            (Ok(Ok(())), ShouldPanic::No) | (Err(_), ShouldPanic::Yes) => true,
            (Err(panic), ShouldPanic::YesWithMessage(expected)) => message(&**panic).contains(expected),
            _ => false,
        }
    }
}

/// A backtrace is printed only as far as a function of this name, so it shows nothing of glasstest's.
#[inline(never)]
fn __rust_begin_short_backtrace(test: impl FnOnce() -> Verdict) -> Verdict {
    std::hint::black_box(test())
}

fn message(panic: &(dyn Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("")
}
