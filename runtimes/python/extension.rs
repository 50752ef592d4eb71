//! The native part of the Python runtime: the objects that probes operate on, and the lane that they write to.
//!
//! It uses only CPython's stable ABI, and learns the size of an object's header when it is loaded, so one build serves
//! every version from 3.10, free-threaded or not. _glasstest/_native.pyi describes it from Python's side.

#[path = "../native/lane.rs"]
mod lane;

use std::cell::RefCell;
use std::ffi::{CStr, OsStr, c_char, c_int, c_long, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use lane::Lane;

type Object = *mut c_void;

#[repr(C)]
struct Slot(c_int, *const c_void);

#[repr(C)]
struct TypeSpec {
    name: *const c_char,
    size: c_int,
    item_size: c_int,
    flags: c_uint,
    slots: *const Slot,
}

#[repr(C)]
struct Method {
    name: *const c_char,
    function: Option<unsafe extern "C" fn(Object, Object) -> Object>,
    flags: c_int,
    doc: *const c_char,
}

unsafe extern "C" {
    static mut _Py_TrueStruct: c_void;
    static mut _Py_FalseStruct: c_void;
    static mut _Py_NoneStruct: c_void;
    static PyExc_OSError: Object;
    fn Py_GetVersion() -> *const c_char;
    fn Py_IncRef(object: Object);
    fn Py_DecRef(object: Object);
    fn Py_BuildValue(format: *const c_char, ...) -> Object;
    fn PyArg_ParseTuple(arguments: Object, format: *const c_char, ...) -> c_int;
    fn PyBytes_FromStringAndSize(bytes: *const u8, length: isize) -> Object;
    fn PyErr_Fetch(kind: *mut Object, value: *mut Object, traceback: *mut Object);
    fn PyErr_Restore(kind: Object, value: Object, traceback: Object);
    fn PyErr_SetString(kind: Object, message: *const c_char);
    fn PyEval_EvalCode(code: Object, globals: Object, locals: Object) -> Object;
    fn PyLong_AsLong(number: Object) -> c_long;
    fn PyLong_AsUnsignedLongLongMask(number: Object) -> u64;
    fn PyLong_FromLong(number: c_long) -> Object;
    fn PyModuleDef_Init(definition: *mut usize) -> Object;
    fn PyObject_CallNoArgs(callable: Object) -> Object;
    fn PyObject_IsTrue(object: Object) -> c_int;
    fn PyTuple_GetItem(tuple: Object, index: isize) -> Object;
    fn PyTuple_Size(tuple: Object) -> isize;
    fn PyType_FromSpec(spec: *const TypeSpec) -> Object;
    fn PyType_GenericAlloc(kind: Object, items: isize) -> Object;
}

// From CPython's typeslots.h, methodobject.h and moduleobject.h.
const SUBSCRIPT: c_int = 5;
const INVERT: c_int = 27;
const NEGATIVE: c_int = 30;
const POSITIVE: c_int = 32;
const CONTAINS: c_int = 41;
const TAKES_TUPLE: c_int = 1;
const MULTIPLE_INTERPRETERS: c_int = 3;
const GIL: c_int = 4;

static LANE: Mutex<Option<Lane>> = Mutex::new(None);
/// Set before any probe is made.
static FLAGS: AtomicPtr<AtomicU8> = AtomicPtr::new(null_mut());
/// The words in an object's header. A probe or a keeper has one more, its number.
static HEADER: AtomicUsize = AtomicUsize::new(2);

thread_local! {
    /// The values that keepers have set aside. Only probes run before one is taken back, so nothing can come between
    /// but a signal handler or a finaliser, which takes back its own first.
    static KEPT: RefCell<Vec<Object>> = const { RefCell::new(Vec::new()) };
}

/// A keeper's number is the truth on which it keeps a value, or this.
const KEEPS_ANY: usize = 2;

// SAFETY, for all that follows: CPython calls these functions with live objects, and the slots with objects of their type.

unsafe fn number_of(object: Object) -> *mut usize {
    unsafe { object.cast::<usize>().add(HEADER.load(Relaxed)) }
}

unsafe fn owned(object: Object) -> Object {
    unsafe { Py_IncRef(object) };
    object
}

unsafe fn none() -> Object {
    unsafe { owned(&raw mut _Py_NoneStruct) }
}

unsafe fn raise(probe: Object, offset: c_long) {
    unsafe {
        let flag = (*number_of(probe)).wrapping_add(offset as usize) % lane::CAPACITY;
        (*FLAGS.load(Relaxed).add(flag)).store(1, Relaxed);
    }
}

unsafe extern "C" fn mark<const RESULT: bool>(probe: Object) -> Object {
    unsafe {
        raise(probe, 0);
        owned(if RESULT { &raw mut _Py_TrueStruct } else { &raw mut _Py_FalseStruct })
    }
}

unsafe extern "C" fn read(probe: Object) -> Object {
    unsafe { PyLong_FromLong((*FLAGS.load(Relaxed).add(*number_of(probe) % lane::CAPACITY)).load(Relaxed).into()) }
}

unsafe extern "C" fn tick(_: Object, _: Object) -> Object {
    unsafe {
        let rounds = &*FLAGS.load(Relaxed).cast::<AtomicU32>();
        rounds.store(rounds.load(Relaxed).saturating_add(1), Relaxed);
        none()
    }
}

unsafe extern "C" fn mark_at(probe: Object, offset: Object) -> c_int {
    unsafe { raise(probe, PyLong_AsLong(offset)) };
    1
}

unsafe extern "C" fn count_and_mark(probe: Object, rounds: Object) -> Object {
    unsafe {
        let before = PyLong_AsLong(rounds);
        raise(probe, (before + 1).min(2));
        if before == 2 { owned(rounds) } else { PyLong_FromLong(before + 1) }
    }
}

unsafe extern "C" fn keep(keeper: Object, value: Object) -> c_int {
    unsafe {
        let wanted = *number_of(keeper);
        let truth = if wanted == KEEPS_ANY { 1 } else { PyObject_IsTrue(value) };
        if wanted == KEEPS_ANY || truth as usize == wanted {
            KEPT.with_borrow_mut(|kept| kept.push(owned(value)));
        }
        truth
    }
}

unsafe extern "C" fn peek(_keeper: Object) -> Object {
    unsafe { KEPT.with_borrow(|kept| kept.last().map_or_else(|| none(), |&value| owned(value))) }
}

unsafe extern "C" fn take(_keeper: Object, _truth: Object) -> Object {
    KEPT.with_borrow_mut(Vec::pop).unwrap_or_else(|| unsafe { none() })
}

/// Unpacks a function's arguments into variables, or returns with the error set.
macro_rules! parse {
    ($arguments:ident, $format:literal, $($name:ident: $kind:ty),*) => {
        $(let mut $name: $kind = Default::default();)*
        if unsafe { PyArg_ParseTuple($arguments, $format.as_ptr(), $(&raw mut $name),*) } == 0 {
            return null_mut();
        }
    };
}

/// Gives what `act` gives, or raises `OSError`.
unsafe fn with_lane(act: impl FnOnce(&mut Option<Lane>) -> std::io::Result<Object>) -> Object {
    let result = act(&mut LANE.lock().unwrap_or_else(PoisonError::into_inner));
    result.unwrap_or_else(|error| {
        unsafe { PyErr_SetString(PyExc_OSError, format!("{error}\0").as_ptr().cast()) };
        null_mut()
    })
}

fn opened(lane: &mut Option<Lane>) -> std::io::Result<&mut Lane> {
    lane.as_mut().ok_or(std::io::ErrorKind::NotConnected.into())
}

unsafe fn bytes<'b>(text: *const c_char) -> &'b [u8] {
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

unsafe extern "C" fn open_lane(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"y", path: *const c_char);
    let new_type = |name: &'static CStr, slots: &[Slot]| {
        let size = ((HEADER.load(Relaxed) + 1) * size_of::<usize>()) as c_int;
        unsafe {
            PyType_FromSpec(&TypeSpec { name: name.as_ptr(), size, item_size: 0, flags: 0, slots: slots.as_ptr() })
        }
    };
    let probe = [
        Slot(NEGATIVE, mark::<false> as _),
        Slot(INVERT, mark::<true> as _),
        Slot(POSITIVE, read as _),
        Slot(CONTAINS, mark_at as _),
        Slot(SUBSCRIPT, count_and_mark as _),
        Slot(0, null()),
    ];
    let keeper = [Slot(CONTAINS, keep as _), Slot(INVERT, peek as _), Slot(SUBSCRIPT, take as _), Slot(0, null())];
    unsafe {
        // Subinterpreters share the process's lane.
        let opened = with_lane(|lane| {
            if lane.is_none() {
                FLAGS.store(lane.insert(Lane::open(OsStr::from_bytes(bytes(path)).into())?).flags().cast(), Relaxed);
            }
            Ok(&raw mut _Py_NoneStruct)
        });
        if opened.is_null() {
            return opened;
        }
        Py_BuildValue(c"NN".as_ptr(), new_type(c"_glasstest.Probe", &probe), new_type(c"_glasstest.Keeper", &keeper))
    }
}

unsafe extern "C" fn make(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"On", kind: Object, number: isize);
    unsafe {
        let object = PyType_GenericAlloc(kind, 0);
        if !object.is_null() {
            *number_of(object) = number as usize;
        }
        object
    }
}

unsafe extern "C" fn number(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"O", object: Object);
    unsafe { PyLong_FromLong(*number_of(object) as c_long) }
}

unsafe extern "C" fn make_own_lane(_: Object, _: Object) -> Object {
    unsafe {
        with_lane(|lane| {
            let lane = opened(lane)?;
            lane.make_own()?;
            let path = lane.path().as_os_str().as_bytes();
            Ok(PyBytes_FromStringAndSize(path.as_ptr(), path.len() as isize))
        })
    }
}

unsafe extern "C" fn begin_test(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"y", name: *const c_char);
    unsafe { with_lane(|lane| opened(lane)?.begin_test(bytes(name)).map(|()| none())) }
}

unsafe extern "C" fn end_test(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"yc", name: *const c_char, outcome: u8);
    unsafe { with_lane(|lane| opened(lane)?.end_test(bytes(name), outcome).map(|()| none())) }
}

unsafe extern "C" fn next_call(_: Object, _: Object) -> Object {
    unsafe { PyLong_FromLong(lane::next_call().into()) }
}

unsafe extern "C" fn trace(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"IO", call: c_uint, probe: Object);
    unsafe { with_lane(|lane| opened(lane)?.trace(call, *number_of(probe) as u32).map(|()| none())) }
}

/// Takes a probe and a call's counts. A run that has ended must not disturb the program.
unsafe extern "C" fn finish(_: Object, arguments: Object) -> Object {
    unsafe {
        let flag = &*FLAGS.load(Relaxed).add(*number_of(PyTuple_GetItem(arguments, 0)) % lane::CAPACITY);
        lane::counts::with_room(PyTuple_Size(arguments) as usize - 1, |counts| {
            for (count, index) in counts.iter_mut().zip(1..) {
                *count = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(arguments, index));
            }
            if lane::counts::are_new(flag, counts) {
                LANE.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(|lane| lane.log_counts(flag, counts));
            }
        });
        none()
    }
}

/// Being native, it puts no frame under the script's. It ignores the arguments that are meant for `runpy`.
unsafe extern "C" fn run_script(_: Object, arguments: Object) -> Object {
    parse!(arguments, c"OOOO|OO", start: Object, code: Object, globals: Object, finish: Object, _a: Object, _b: Object);
    unsafe {
        let started = PyObject_CallNoArgs(start);
        if started.is_null() {
            return started;
        }
        Py_DecRef(started);
        let result = PyEval_EvalCode(code, globals, globals);
        let [mut kind, mut value, mut traceback] = [null_mut(); 3];
        PyErr_Fetch(&mut kind, &mut value, &mut traceback);
        Py_DecRef(PyObject_CallNoArgs(finish));
        PyErr_Restore(kind, value, traceback);
        result
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PyInit__native() -> Object {
    let version = unsafe { CStr::from_ptr(Py_GetVersion()) }.to_string_lossy();
    let minor: u32 = version.split('.').nth(1).and_then(|minor| minor.parse().ok()).unwrap_or(0);
    let header = if version.contains("free-threading") { 4 } else { 2 };
    HEADER.store(header, Relaxed);

    let method = |name: &CStr, function| Method { name: name.as_ptr(), function, flags: TAKES_TUPLE, doc: null() };
    let methods = vec![
        method(c"open_lane", Some(open_lane)),
        method(c"make", Some(make)),
        method(c"number", Some(number)),
        method(c"make_own_lane", Some(make_own_lane)),
        method(c"begin_test", Some(begin_test)),
        method(c"end_test", Some(end_test)),
        method(c"next_call", Some(next_call)),
        method(c"tick", Some(tick)),
        method(c"trace", Some(trace)),
        method(c"finish", Some(finish)),
        method(c"run_script", Some(run_script)),
        Method { name: null(), function: None, flags: 0, doc: null() },
    ];
    // It works in interpreters that have a lock of their own, and with no lock at all.
    let abilities = [(12, Slot(MULTIPLE_INTERPRETERS, 2 as _)), (13, Slot(GIL, 1 as _)), (0, Slot(0, null()))];
    let slots: Vec<Slot> = abilities.into_iter().filter(|it| it.0 <= minor).map(|it| it.1).collect();

    // A `PyModuleDef`: the header, three words for the interpreter, name, doc, size, methods, slots and three callbacks.
    let mut definition = vec![0; header + 3];
    definition.extend([c"_native".as_ptr() as usize, 0, 0, methods.leak().as_ptr() as _, slots.leak().as_ptr() as _]);
    definition.extend([0; 3]);
    unsafe { PyModuleDef_Init(definition.leak().as_mut_ptr()) }
}
