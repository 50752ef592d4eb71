//! The few JNI and JVMTI functions that the agent calls. Numbers are positions, from 0, in the tables of jni.h and
//! jvmti.h. Every `unsafe` block here calls one with the signature that its header gives.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute_copy;
use std::ptr::{null, null_mut};

pub type Object = *mut c_void;
type Table = *const *const *const c_void;

/// `F` must be the type of the function at that position.
unsafe fn function<F>(table: Table, position: usize) -> F {
    unsafe { transmute_copy(&*(*table).add(position)) }
}

macro_rules! call {
    ($table:expr, $position:literal, fn($($parameter:ty),*) $(-> $result:ty)? $(, $argument:expr)*) => {
        function::<unsafe extern "C" fn(Table $(, $parameter)*) $(-> $result)?>($table, $position)($table $(, $argument)*)
    };
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vm(Table);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(Table);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jni(Table);

#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Event {
    VmInit = 50,
    ClassFileLoad = 54,
}

#[repr(C)]
pub struct NativeMethod(pub *const c_char, pub *const c_char, pub *const c_void);

impl Vm {
    pub fn jvmti(self) -> Option<Jvmti> {
        const VERSION_1_2: i32 = 0x3001_0200;
        let mut table = null();
        let status = unsafe { call!(self.0, 6, fn(*mut Table, i32) -> i32, &mut table, VERSION_1_2) };
        (status == 0).then_some(Jvmti(table))
    }
}

impl Jvmti {
    pub fn set_callbacks(self, vm_init: *const c_void, class_file_load: *const c_void) {
        let callbacks = [vm_init, null(), null(), null(), class_file_load];
        unsafe {
            call!(self.0, 121, fn(*const *const c_void, i32) -> i32, callbacks.as_ptr(), size_of_val(&callbacks) as i32)
        };
    }

    pub fn enable(self, event: Event) {
        type Variadic = unsafe extern "C" fn(Table, i32, Event, Object, ...) -> i32;
        unsafe { function::<Variadic>(self.0, 1)(self.0, 1, event, null_mut()) };
    }

    /// Copies bytes to memory that the JVM will free.
    pub fn hand_over(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut memory = null_mut();
        let status = unsafe { call!(self.0, 45, fn(i64, *mut *mut u8) -> i32, bytes.len() as i64, &mut memory) };
        (status == 0).then(|| unsafe { memory.copy_from(bytes.as_ptr(), bytes.len()) })?;
        Some(memory)
    }

    pub fn system_property(self, name: &CStr) -> Option<Vec<u8>> {
        let mut value = null();
        let status =
            unsafe { call!(self.0, 130, fn(*const c_char, *mut *const c_char) -> i32, name.as_ptr(), &mut value) };
        (status == 0).then(|| unsafe { CStr::from_ptr(value) }.to_bytes().to_vec())
    }

    /// Exports a package from one class's module to another's.
    pub fn export(self, jni: Jni, from: Object, package: &CStr, to: Object) {
        let [from, to] = [from, to].map(|class| unsafe { call!(jni.0, 233, fn(Object) -> Object, class) });
        unsafe { call!(self.0, 94, fn(Object, *const c_char, Object) -> i32, from, package.as_ptr(), to) };
    }
}

impl Jni {
    /// None for null, and after an exception, which is dropped.
    fn checked(self, result: Object) -> Option<Object> {
        let threw = unsafe { call!(self.0, 228, fn() -> u8) } != 0;
        unsafe { call!(self.0, 17, fn()) };
        (!threw && !result.is_null()).then_some(result)
    }

    /// Defines a class in the bootstrap loader, and gives a reference that lasts.
    pub fn define_class(self, bytes: &[u8]) -> Option<Object> {
        let (start, length) = (bytes.as_ptr(), bytes.len() as i32);
        let class = unsafe {
            call!(self.0, 5, fn(*const c_char, Object, *const u8, i32) -> Object, null(), null_mut(), start, length)
        };
        self.checked(class).map(|class| unsafe { call!(self.0, 21, fn(Object) -> Object, class) })
    }

    pub fn find_class(self, name: &CStr) -> Option<Object> {
        self.checked(unsafe { call!(self.0, 6, fn(*const c_char) -> Object, name.as_ptr()) })
    }

    pub fn register_natives(self, class: Object, methods: &[NativeMethod]) -> Option<Object> {
        unsafe {
            call!(
                self.0,
                215,
                fn(Object, *const NativeMethod, i32) -> i32,
                class,
                methods.as_ptr(),
                methods.len() as i32
            )
        };
        self.checked(class)
    }

    /// Calls a static method that takes objects and gives a byte array.
    pub fn call(self, class: Object, name: &CStr, descriptor: &CStr, arguments: &[Object]) -> Option<Vec<u8>> {
        let (name, descriptor) = (name.as_ptr(), descriptor.as_ptr());
        let method =
            unsafe { call!(self.0, 113, fn(Object, *const c_char, *const c_char) -> Object, class, name, descriptor) };
        let (method, values) = (self.checked(method)?, arguments.iter().map(|&it| it as u64).collect::<Vec<_>>());
        let array =
            unsafe { call!(self.0, 116, fn(Object, Object, *const u64) -> Object, class, method, values.as_ptr()) };
        self.checked(array).map(|array| self.bytes_of(array))
    }

    pub fn bytes_of(self, array: Object) -> Vec<u8> {
        let length = unsafe { call!(self.0, 171, fn(Object) -> i32, array) };
        let mut bytes = vec![0; length as usize];
        unsafe { call!(self.0, 200, fn(Object, i32, i32, *mut u8), array, 0, length, bytes.as_mut_ptr()) };
        bytes
    }

    pub fn read_longs(self, array: Object, into: &mut [u64]) {
        unsafe { call!(self.0, 204, fn(Object, i32, i32, *mut u64), array, 0, into.len() as i32, into.as_mut_ptr()) };
    }

    pub fn array_of(self, bytes: &[u8]) -> Object {
        let array = unsafe { call!(self.0, 176, fn(i32) -> Object, bytes.len() as i32) };
        if !array.is_null() {
            unsafe {
                call!(self.0, 208, fn(Object, i32, i32, *const u8), array, 0, bytes.len() as i32, bytes.as_ptr())
            };
        }
        array
    }
}
