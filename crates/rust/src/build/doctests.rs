//! Serves as Cargo's `rustdoc`. It reads the user's own source, and links the measured library. It tells no doctest its
//! name, so a crate's doctests count as one test.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::process::Command;

use anyhow::Result;
use glasstest_model::Session;
use glasstest_runner::lane::{EXTENT_FILE, LANE_VARIABLE, Lane, outcome};

use super::invocation::Invocation;
use super::{cargo, protocol, tools};

pub fn run(session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
    let program = cargo::users_value(cargo::RUSTDOC_VARIABLE).unwrap_or("rustdoc".into());
    let mut rustdoc = Command::new(tools::find_for_cargo(&program)?);
    rustdoc.args(arguments);
    let Some(invocation) = Invocation::parse(arguments).filter(Invocation::is_test) else {
        return tools::hand_over(rustdoc);
    };
    for library in invocation.libraries() {
        protocol::announce(session.run_folder(), library.as_os_str())?;
    }
    let (lane, name) = (Lane::inherited()?.sibling()?, format!("{}::doctests", invocation.root.display()));
    cargo::restore_users_variables(&mut rustdoc);
    lane.begin_test(name.as_bytes())?;
    let status = tools::run(rustdoc.env(LANE_VARIABLE, lane.path()))?;
    // Cargo asks for doctests whether there are any or not.
    if status == 0 && is_blank(&lane)? {
        fs::remove_file(lane.path())?;
    } else {
        lane.end_test(name.as_bytes(), if status == 0 { outcome::PASSED } else { outcome::FAILED })?;
    }
    Ok(status)
}

fn is_blank(lane: &Lane) -> Result<bool> {
    let mut flags = Vec::new();
    let extent = lane.run_folder().join(EXTENT_FILE).metadata()?.len();
    File::open(lane.path())?.take(extent).read_to_end(&mut flags)?;
    Ok(flags.iter().all(|&flag| flag == 0))
}
