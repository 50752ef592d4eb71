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
mod invocation;
mod loans;
mod messages;
mod mirror;
#[path = "../../../../runtimes/rust/protocol.rs"]
mod protocol;
mod record;
mod runtime;
mod slot;
mod tools;

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use glasstest_model::{Launch, Session};

use runtime::Runtime;
use slot::Slot;

pub fn prepare(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    let slot = Slot::claim(session, launch)?;
    loans::return_all(&slot)?;
    for record in record::drop_outdated(session, &slot)? {
        record.lend_programs(&slot)?;
    }
    let runtime = Runtime::install(&slot)?;
    cargo::redirect(launch, &slot, &runtime);
    launch.prepend("PATH", runtime.shims(), ":");
    cargo::bypass_shim(launch, session.project());
    Ok(())
}

pub fn finish(session: &dyn Session) -> Result<()> {
    let slot = Slot::of(session).context("the run has lost its Rust folder")?;
    let returned = loans::return_all(&slot);
    conclude::account_for_sources(session, &slot).and(returned)
}

pub fn hook(session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
    let (role, arguments) = arguments.split_first().context("the hook needs the name of a tool")?;
    // There is none in a run without Rust source that was started inside a run with some.
    let slot = Slot::of(session);
    match (role.to_str(), arguments) {
        (Some("cargo"), _) => cargo::run(session, slot, arguments),
        (Some("rustc"), _) => compile::run(session, slot, None, "rustc".as_ref(), arguments),
        (Some("rustdoc"), _) => doctests::run(session, arguments),
        (Some("wrapper"), [compiler, arguments @ ..]) => {
            compile::run(session, slot, cargo::users_value(cargo::WRAPPER_VARIABLE), compiler, arguments)
        }
        _ => bail!("there is no hook for {}", role.display()),
    }
}
