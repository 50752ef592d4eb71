//! Gets Cargo and `rustc` to build measured programs, without touching the user's tree or their build.
//!
//! [`prepare`] points Cargo at the target folder of a [`slot`] in the cache, and at glasstest as its compiler wrapper.
//! Each [`invocation`] of the compiler on one of the project's crates goes through [`compile`], which leaves a [`record`].
//! An up-to-date build compiles nothing, so programs announce which builds they hold, and [`finish`] reads those records.

mod cargo;
mod compile;
mod conclude;
mod dep_info;
mod doctests;
mod expansion;
mod head_start;
mod invocation;
mod loans;
mod messages;
mod mirror;
mod programs;
#[path = "../../../../runtimes/rust/protocol.rs"]
mod protocol;
mod record;
mod runtime;
mod slot;
mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glasstest_model::{Built, Launch, Session};
use glasstest_runner::lane::ORIGINAL_VARIABLE;

use runtime::Runtime;
use slot::Slot;

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    let slot = match session.mutating() {
        Some(mutating) => Slot::of_builder(session, mutating.builder(), launch)?,
        None => Slot::claim(session, launch)?,
    };
    if !session.mutating().is_some_and(|it| it.is_built()) {
        let original = launch.variable(ORIGINAL_VARIABLE).filter(|_| session.mutating().is_some());
        let named = std::env::var_os("CARGO_TARGET_DIR").map(PathBuf::from);
        head_start::take(&slot, original.as_deref().map_or(session.project(), Path::new), named);
        match session.mutating() {
            Some(_) => {
                loans::forget_all(&slot);
                std::fs::remove_dir_all(slot.doctests()).ok();
            }
            None => loans::return_all(&slot)?,
        }
        for record in record::drop_outdated(session, &slot)? {
            record.lend_programs(&slot)?;
        }
    }
    // Nobody reads a mutant's panic, and printing a backtrace takes far longer than most tests.
    if let Some(wanted) = session.mutating().and(launch.variable("RUST_BACKTRACE")) {
        launch.set("RUST_LIB_BACKTRACE", launch.variable("RUST_LIB_BACKTRACE").unwrap_or(wanted));
        launch.set("RUST_BACKTRACE", "0");
    }
    let runtime = Runtime::install(&slot)?;
    cargo::redirect(launch, &slot, &runtime);
    launch.prepend("PATH", runtime.shims(), ":");
    cargo::bypass_shim(launch, session.project());
    Ok(())
}

pub fn finish(session: &dyn Session) -> Result<()> {
    let slot = Slot::of(session).context("the run has lost its Rust folder")?;
    if let Some(mutating) = session.mutating() {
        conclude::list_casualties(session, mutating, &slot);
        return Ok(());
    }
    let returned = loans::return_all(&slot);
    conclude::account_for_sources(session, &slot).and(returned)
}

pub fn built(session: &dyn Session) -> Result<Built> {
    let builds = conclude::builds_that_ran(session, &Slot::of(session).context("the run has lost its Rust folder")?);
    Ok(Built {
        programs: programs::read(session.run_folder()),
        is_bound: builds.iter().any(|it| it.is_bound),
        raised_while_building: expansion::in_lanes(session, builds.iter().flat_map(|it| &it.expansion))?,
    })
}

pub fn hook(session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
    let (role, arguments) = arguments.split_first().context("the hook needs the name of a tool")?;
    // There is none in a run without Rust source that was started inside a run with some.
    let slot = Slot::of(session);
    match (role.to_str(), arguments) {
        (Some("cargo"), _) => cargo::run(session, slot, arguments),
        (Some("rustc"), _) => compile::run(session, slot, None, "rustc".as_ref(), arguments),
        (Some("rustdoc"), _) => doctests::run(session, slot, arguments),
        (Some("doctest"), [program, ..]) => doctests::run_one(session, slot, program.as_ref()),
        (Some("wrapper"), [compiler, arguments @ ..]) => {
            compile::run(session, slot, cargo::users_value(cargo::WRAPPER_VARIABLE), compiler, arguments)
        }
        _ => bail!("there is no hook for {}", role.display()),
    }
}
