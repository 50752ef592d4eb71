//! The JVM agent. It swaps each of the user's classes for a measured twin as it loads, and taps the methods that start
//! tests and other JVMs. Outside a run of its own project it does nothing.

mod class_file;
mod jvm;
#[path = "../../native/lane.rs"]
mod lane;
mod natives;
mod protocol;
mod swaps;
mod taps;

use std::collections::HashSet;
use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use class_file::ClassFile;
use jvm::{Event, Jni, Jvmti, Object, Vm};
use lane::Lane;

static AGENT: OnceLock<Agent> = OnceLock::new();

struct Agent {
    library: PathBuf,
    glasstest: PathBuf,
    project: PathBuf,
    /// The run's folder for Java.
    folder: PathBuf,
    java_home: OsString,
    /// As `package/File.java`.
    sources: HashSet<String>,
    /// Theirs, each with its last `/`.
    packages: HashSet<Vec<u8>>,
    lanes: Mutex<natives::Lanes>,
    swaps: Mutex<swaps::Swaps>,
    /// The address of a lasting reference to `glasstest.Agent`, once the runtime has been needed.
    runtime: OnceLock<Option<usize>>,
    runs_tests: AtomicBool,
}

unsafe extern "C" {
    fn dladdr(address: *const c_void, found: *mut [*const c_char; 4]) -> i32;
}

/// # Safety
/// `options` is null or a C string: the lane, where the environment may not have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Agent_OnLoad(vm: Vm, options: *const c_char, _: *const c_void) -> i32 {
    let lane = match options.is_null() {
        true => Lane::inherited(),
        false => Lane::open(path_of(unsafe { CStr::from_ptr(options) }.to_bytes())),
    };
    if let (Ok(lane), Some(jvmti)) = (lane, vm.jvmti())
        && let Some(agent) = Agent::join(lane, jvmti)
        && AGENT.set(agent).is_ok()
    {
        jvmti.set_callbacks(vm_started as *const c_void, class_loading as *const c_void);
        jvmti.enable(Event::VmInit);
    }
    0
}

/// Watching classes any sooner would slow the JVM's start.
extern "C" fn vm_started(jvmti: Jvmti, _: Jni, _: Object) {
    jvmti.enable(Event::ClassFileLoad);
}

unsafe extern "C" fn class_loading(
    jvmti: Jvmti,
    jni: Jni,
    _redefined: Object,
    loader: Object,
    name: *const c_char,
    domain: Object,
    length: i32,
    bytes: *const u8,
    new_length: *mut i32,
    new_bytes: *mut *mut u8,
) {
    // SAFETY: the JVM passes a C string or null, and `length` bytes.
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes());
    let bytes = unsafe { std::slice::from_raw_parts(bytes, length as usize) };
    if let Some(changed) =
        AGENT.get().and_then(|agent| agent.change(&Loading { jvmti, jni, loader, domain, name, bytes }))
        && let Some(memory) = jvmti.hand_over(&changed)
    {
        // SAFETY: both point to the JVM's variables for the result.
        unsafe { (*new_length, *new_bytes) = (changed.len() as i32, memory) };
    }
}

struct Loading<'c> {
    jvmti: Jvmti,
    jni: Jni,
    loader: Object,
    domain: Object,
    name: Option<&'c [u8]>,
    bytes: &'c [u8],
}

fn path_of(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

fn package_of(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&it| it == b'/').map_or(0, |slash| slash + 1)]
}

fn own_path() -> Option<PathBuf> {
    let mut found = [std::ptr::null(); 4];
    // SAFETY: `found` has the size of `Dl_info`, whose first field is the library's path.
    unsafe {
        (dladdr(own_path as *const c_void, &mut found) != 0).then(|| path_of(CStr::from_ptr(found[0]).to_bytes()))
    }
}

impl Agent {
    fn join(lane: Lane, jvmti: Jvmti) -> Option<Self> {
        let folder = lane.run_folder().join(protocol::FOLDER);
        let settings = std::fs::read(folder.join(protocol::SETTINGS_FILE)).ok()?;
        let mut settings = settings.split(|&it| it == 0);
        let mut path = || settings.next().map(path_of);
        let (library, glasstest, project) = (path().filter(|it| Some(it) == own_path().as_ref())?, path()?, path()?);
        let sources: HashSet<String> = settings.map(|it| String::from_utf8_lossy(it).into_owned()).collect();
        Some(Self {
            library,
            glasstest,
            project,
            folder,
            java_home: OsString::from_vec(jvmti.system_property(c"java.home")?),
            packages: sources.iter().map(|it| package_of(it.as_bytes()).to_vec()).collect(),
            sources,
            lanes: natives::Lanes::new(lane),
            swaps: Mutex::default(),
            runtime: OnceLock::new(),
            runs_tests: AtomicBool::new(false),
        })
    }

    fn change(&self, class: &Loading) -> Option<Vec<u8>> {
        let name = class.name.or_else(|| Some(ClassFile::parse(class.bytes)?.name))?;
        let taps = taps::taps_of(name);
        let may_be_source = !class.loader.is_null() && self.packages.contains(package_of(name));
        let is_source = may_be_source && self.sources.contains(&ClassFile::parse(class.bytes)?.source());
        if !is_source && taps.is_empty() {
            return None;
        }
        let runtime = (*self.runtime.get_or_init(|| self.define_runtime(class).map(|it| it as usize)))? as Object;
        let descriptor = c"(Ljava/lang/ClassLoader;Ljava/security/ProtectionDomain;)[B";
        let Some(location) = class.jni.call(runtime, c"location", descriptor, &[class.loader, class.domain]) else {
            self.warn("a class loader hides glasstest's runtime, so its classes were not measured; let it delegate the package `glasstest` to the bootstrap loader");
            return None;
        };
        let class_path =
            class.jni.call(runtime, c"classPath", c"(Ljava/lang/ClassLoader;)[B", &[class.loader]).unwrap_or_default();
        // Compiling now keeps the wait out of any test's time limit.
        if taps::are_for_tests(taps) && !self.runs_tests.swap(true, Relaxed) {
            self.lanes().make_own();
            self.hook(protocol::COMPILE_HOOK, None, &class_path);
        }
        let ask = |location: Option<&OsStr>| drop(self.hook(protocol::COMPILE_HOOK, location, &class_path));
        let twin = if is_source { self.twin_of(class.bytes, &location, ask) } else { Some(None) };
        if twin.is_none() && (self.runs_tests.load(Relaxed) || !location.ends_with(b".jar")) {
            let place = if location.is_empty() { "a class loader".into() } else { String::from_utf8_lossy(&location) };
            self.warn(&format!(
                "{place} gave classes that are not those of this project's build, so they were not measured"
            ));
        }
        let twin = twin.flatten();
        if taps.is_empty() { twin } else { taps::apply(twin.as_deref().unwrap_or(class.bytes), taps) }
    }

    fn define_runtime(&self, Loading { jvmti, jni, .. }: &Loading) -> Option<Object> {
        let folder = path_of(&self.hook(protocol::RUNTIME_HOOK, None, &[])?);
        let mut agent = None;
        for file in std::fs::read_dir(folder.join("glasstest")).ok()?.flatten() {
            let class = jni.define_class(&std::fs::read(file.path()).ok()?)?;
            agent = agent.or((file.file_name() == "Agent.class").then_some(class));
        }
        jvmti.export(*jni, jni.find_class(c"java/lang/Object")?, c"jdk.internal.misc", agent?);
        jni.register_natives(agent?, &natives::methods())
    }

    /// Runs glasstest, which reports its own failures in the run's notes. Gives what it printed.
    fn hook(&self, name: &str, location: Option<&OsStr>, input: &[u8]) -> Option<Vec<u8>> {
        let mut command = Command::new(&self.glasstest);
        command.args(["hook", "java", name]).arg(&self.java_home).args(location);
        command.env(lane::LANE_VARIABLE, self.lanes().main.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        child.stdin.take()?.write_all(input).ok();
        child.wait_with_output().ok().filter(|it| it.status.success()).map(|it| it.stdout)
    }

    fn warn(&self, message: &str) {
        self.lanes().main.note(&["warn", message]).ok();
    }
}
