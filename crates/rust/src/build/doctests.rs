//! Serves as Cargo's `rustdoc`. It reads the user's own source, and links the measured library. It tells no doctest its
//! name, so a crate's doctests count as one test. Under `mutate` each is kept as a program, which spares compiling it again.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use glasstest_model::Session;
use glasstest_runner::files;
use glasstest_runner::lane::{self, EXTENT_FILE, LANE_VARIABLE, Lane, outcome};
use xxhash_rust::xxh3::xxh3_64;

use super::invocation::Invocation;
use super::runtime::Runtime;
use super::slot::Slot;
use super::{cargo, protocol, tools};

/// Holds the root of the crate whose doctests are being run one by one.
const ROOT_VARIABLE: &str = "GLASSTEST_DOCTESTS_OF";
const RUN_TOOL: &str = "--test-runtool";
/// A program that holds several doctests starts itself for each, if this variable has its path.
const OWN_PATH_VARIABLE: &str = "RUSTDOC_DOCTEST_BIN_PATH";

pub fn run(session: &dyn Session, slot: Option<Slot>, arguments: &[OsString]) -> Result<i32> {
    let program = cargo::users_value(cargo::RUSTDOC_VARIABLE).unwrap_or("rustdoc".into());
    let mut rustdoc = Command::new(tools::find_for_cargo(&program)?);
    rustdoc.args(arguments);
    let Some(invocation) = Invocation::parse(arguments).filter(Invocation::is_test) else {
        return tools::hand_over(rustdoc);
    };
    for library in invocation.libraries() {
        protocol::announce(session.run_folder(), library.as_os_str())?;
    }
    cargo::restore_users_variables(&mut rustdoc);
    if let Some(slot) = slot.filter(|_| session.mutating().is_some() && invocation.value(RUN_TOOL).is_none())
        && takes_run_tool(rustdoc.get_program())
    {
        rustdoc.arg(RUN_TOOL).arg(Runtime::install(&slot)?.doctest()).arg("-Cstrip=debuginfo");
        rustdoc.env(ROOT_VARIABLE, &invocation.root);
        return tools::hand_over(rustdoc);
    }
    let (lane, name) = (lane_for_a_test()?, format!("{}::doctests", invocation.root.display()));
    lane.begin_test(name.as_bytes())?;
    let status = tools::run(rustdoc.env(LANE_VARIABLE, lane.path()))?;
    // Cargo asks for doctests whether there are any or not.
    if status == 0 && !lane.is_sole() && is_blank(&lane)? {
        fs::remove_file(lane.path())?;
    } else {
        lane.end_test(name.as_bytes(), if status == 0 { outcome::PASSED } else { outcome::FAILED })?;
    }
    Ok(status)
}

/// Older ones have the option only on nightly, under another name.
fn takes_run_tool(rustdoc: &OsStr) -> bool {
    Command::new(rustdoc).arg("--help").output().is_ok_and(|it| String::from_utf8_lossy(&it.stdout).contains(RUN_TOOL))
}

fn lane_for_a_test() -> std::io::Result<Lane> {
    Lane::inherited().and_then(|lane| if lane.is_sole() { Ok(lane) } else { lane.sibling() })
}

/// Serves as the tool that rustdoc runs each doctest with. Only rustdoc knows whether one should fail, so each is logged
/// as passed, and must later end as it does now.
pub fn run_one(session: &dyn Session, slot: Option<Slot>, program: &Path) -> Result<i32> {
    let (lane, bytes) = (lane_for_a_test()?, fs::read(program)?);
    let name =
        name_of(&bytes).unwrap_or_else(|| format!("{}::doctests", std::env::var(ROOT_VARIABLE).unwrap_or_default()));
    let kept = slot.filter(|_| !lane.is_sole()).map(|it| it.doctests().join(format!("{:016x}", xxh3_64(&bytes))));
    // SAFETY: no other thread is at work.
    unsafe { std::env::set_var(OWN_PATH_VARIABLE, kept.as_deref().unwrap_or(program)) };
    kept.iter().try_for_each(|kept| files::write_program(kept, &bytes))?;
    lane.begin_test(name.as_bytes())?;
    let status = tools::run(Command::new(program).env(LANE_VARIABLE, lane.path()))?;
    lane.end_test(name.as_bytes(), outcome::PASSED)?;
    if let Some(kept) = kept {
        let roster =
            protocol::describe_program(session.run_folder(), if status == 0 { "succeeds" } else { "fails" }, &kept)?;
        lane::append(&roster, format!("{name}\0").as_bytes())?;
    }
    Ok(status)
}

/// From the function that rustdoc wraps a lone doctest in, such as `_doctest_main_src_lib_rs_12_0`.
fn name_of(program: &[u8]) -> Option<String> {
    const START: &[u8] = b"_doctest_main_";
    let rest = &program[memchr::memmem::find(program, START)? + START.len()..];
    let symbol = String::from_utf8_lossy(rest.split(|it| !it.is_ascii_alphanumeric() && *it != b'_').next()?);
    let (file, rest) = symbol.rsplit_once("_rs_")?;
    Some(format!("doctest in {file}.rs, line {}", rest.split('_').next()?))
}

fn is_blank(lane: &Lane) -> Result<bool> {
    let mut flags = Vec::new();
    let extent = lane.run_folder().join(EXTENT_FILE).metadata()?.len();
    File::open(lane.path())?.take(extent).read_to_end(&mut flags)?;
    Ok(flags.iter().all(|&flag| flag == 0))
}
