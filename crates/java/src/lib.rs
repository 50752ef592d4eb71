//! The Java front end.
//!
//! The user's build runs as it always does. An agent in each JVM swaps the classes that it made for measured twins, which
//! are compiled on the side from probed source.

mod calling;
#[path = "../../../runtimes/java/agent/class_file.rs"]
mod class_file;
mod conventions;
mod launch;
mod layout;
mod lower;
mod notation;
#[path = "../../../runtimes/java/agent/protocol.rs"]
mod protocol;
mod selecting;
mod side;
mod sites;
mod spell;
mod syntax;
mod workers;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use glasstest_model::conventions::Conventions;
use glasstest_model::{Built, Calling, Language, Launch, Module, Notation, Role, Session, Skip, Source};

pub struct Java;

impl Language for Java {
    fn name(&self) -> &'static str {
        "java"
    }

    fn role(&self, path: &str) -> Option<Role> {
        layout::role(path)
    }

    fn is_in_source_root(&self, path: &str) -> bool {
        layout::is_in_source_root(path)
    }

    fn test_command(&self, project: &Path) -> Option<Vec<String>> {
        layout::test_command(project)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<String, Skip> {
        glasstest_model::stray_bytes::decode(bytes)
    }

    fn lower(&self, source: &Source) -> Result<Module, Skip> {
        lower::lower(source).map(|lowered| lowered.module)
    }

    /// A lone method is a file as it stands; a constructor is not.
    fn conventions(&self) -> &'static Conventions {
        &conventions::CONVENTIONS
    }

    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[["void fragment() {", "\n}"], ["class Fragment {", "\n}"]]
    }

    fn selecting(&self) -> &'static dyn glasstest_model::selecting::Selecting {
        &selecting::Runners
    }

    fn notation(&self) -> &'static Notation {
        &notation::NOTATION
    }

    fn calling(&self) -> &'static dyn Calling {
        &Java
    }

    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()> {
        launch::prepare(session, launch)
    }

    fn finish(&self, session: &dyn Session) -> Result<()> {
        side::account_for_the_rest(session)
    }

    fn built(&self, session: &dyn Session) -> Result<Built> {
        Ok(Built { programs: workers::test_programs(session)?, ..Built::default() })
    }

    /// The agent's JVM must not be disturbed, so a failure is reported after the run.
    fn hook(&self, session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
        let served = side::serve(session, arguments);
        served.map(|()| 0).inspect_err(|error| session.warn(&format!("Java code was not measured: {error:#}")))
    }
}
