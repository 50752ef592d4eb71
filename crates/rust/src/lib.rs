//! The Rust front end. docs/rust.md says how it works.
//!
//! [`lower`] turns a file into the model, and notes each [`site`] in its text where [`spell`] then puts probes. [`build`]
//! stands between Cargo and the compiler, and has that text compiled in place of the user's.

mod build;
mod calling;
mod cfg;
mod columns;
mod conventions;
mod lower;
mod modules;
mod notation;
mod selecting;
mod site;
mod spell;
mod syntax;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use glasstest_model::conventions::Conventions;
use glasstest_model::{Built, Calling, Language, Launch, Module, Notation, Role, Session, Skip, Source};

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn role(&self, path: &str) -> Option<Role> {
        path.ends_with(".rs").then(|| if modules::is_build_script(path) { Role::Support } else { Role::Source })
    }

    fn test_command(&self, project: &Path) -> Option<Vec<String>> {
        let manifest = std::fs::read_to_string(project.join("Cargo.toml")).ok()?;
        let is_workspace = manifest.lines().any(|line| line.trim_start().starts_with("[workspace"));
        Some(["cargo", "test"].into_iter().chain(is_workspace.then_some("--workspace")).map(String::from).collect())
    }

    fn lower(&self, source: &Source) -> Result<Module, Skip> {
        lower::lower_alone(&source.text).map(|it| it.module)
    }

    fn conventions(&self) -> &'static Conventions {
        &conventions::CONVENTIONS
    }

    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[["fn fragment() { ", "\n}"]]
    }

    fn selecting(&self) -> &'static dyn glasstest_model::selecting::Selecting {
        &selecting::Runners
    }

    fn notation(&self) -> &'static Notation {
        &notation::NOTATION
    }

    fn calling(&self) -> &'static dyn Calling {
        &Rust
    }

    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()> {
        build::prepare(session, launch)
    }

    fn finish(&self, session: &dyn Session) -> Result<()> {
        build::finish(session)
    }

    fn built(&self, session: &dyn Session) -> Result<Built> {
        build::built(session)
    }

    fn hook(&self, session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
        build::hook(session, arguments)
    }
}
