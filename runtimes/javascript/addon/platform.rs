//! Gives a fork new helper threads for V8. Even with `--single-threaded` it hands them work for WebAssembly, which
//! `fetch` and Node's own loader use.
//!
//! Node has no way to restart them. But its platform holds them through one shared pointer, and it can make a second
//! platform. So the fork makes one, and points the first at the second's threads. If this version of Node isn't built
//! like that, [`Platform::find`] says so and nothing forks.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::null_mut;
use std::sync::OnceLock;

/// Each takes what the one before gives: `Isolate::GetCurrent`, which takes nothing, `Isolate::GetCurrentContext`,
/// `GetCurrentEnvironment` and `GetMultiIsolatePlatform`. All are there for programs that embed Node.
const WAY_TO_PLATFORM: [&CStr; 4] = [
    c"_ZN2v87Isolate10GetCurrentEv",
    c"_ZN2v87Isolate17GetCurrentContextEv",
    c"_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE",
    c"_ZN4node23GetMultiIsolatePlatformEPNS_11EnvironmentE",
];
/// `node::MultiIsolatePlatform::Create(int, v8::TracingController*, v8::PageAllocator*)`
const CREATE_PLATFORM: &CStr = c"_ZN4node20MultiIsolatePlatform6CreateEiPN2v817TracingControllerEPNS1_13PageAllocatorE";
/// `std::make_shared` puts an object this far behind the start of its counts.
const COUNTS_BYTES: usize = 2 * size_of::<usize>();

unsafe extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn malloc_usable_size(block: *mut c_void) -> usize;
}

/// A `std::unique_ptr`, with padding so that it is returned through memory as C++ returns it.
#[repr(C)]
struct Owned {
    object: *mut usize,
    _padding: [MaybeUninit<usize>; 3],
}

type Step = unsafe extern "C" fn(*mut usize) -> *mut usize;
type Create = unsafe extern "C" fn(c_int, *mut c_void, *mut c_void) -> Owned;

pub struct Platform {
    create: Create,
    /// Of the one that V8 uses.
    address: usize,
    /// Which of its words points to the threads.
    slot: usize,
}

impl Platform {
    /// Call it from within a call from JavaScript.
    pub fn find() -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Platform>> = OnceLock::new();
        // SAFETY: the names spell out the functions' types, and Node allocates its platform with `new`.
        let find = || unsafe {
            let symbol = |name: &CStr| Some(dlsym(null_mut(), name.as_ptr())).filter(|it| !it.is_null());
            let step = |from, name: &&CStr| {
                Some(transmute::<*mut c_void, Step>(symbol(name)?)(from)).filter(|it| !it.is_null())
            };
            let platform = WAY_TO_PLATFORM.iter().try_fold(null_mut(), step)?;
            let create = transmute::<*mut c_void, Create>(symbol(CREATE_PLATFORM)?);
            let words = std::slice::from_raw_parts(platform, malloc_usable_size(platform.cast()) / size_of::<usize>());
            let mut slots = words.windows(2).enumerate().filter(|it| is_shared_pointer(it.1)).map(|it| it.0);
            let slot = slots.next().filter(|_| slots.next().is_none())?;
            Some(Self { create, address: platform as usize, slot })
        };
        FOUND.get_or_init(find).as_ref()
    }

    /// False if the new platform is not laid out like the old.
    ///
    /// # Safety
    /// No other thread may be using the platform.
    pub unsafe fn renew_threads(&self) -> bool {
        // SAFETY: objects that start with the same table of methods are of one class.
        unsafe {
            let (old, new) = (self.address as *mut usize, (self.create)(1, null_mut(), null_mut()).object);
            let is_alike = *old == *new && is_shared_pointer(std::slice::from_raw_parts(new.add(self.slot), 2));
            if is_alike {
                *old.add(self.slot) = *new.add(self.slot);
            }
            is_alike
        }
    }
}

fn is_shared_pointer(words: &[usize]) -> bool {
    words[1] != 0 && words[0] == words[1].wrapping_add(COUNTS_BYTES)
}
