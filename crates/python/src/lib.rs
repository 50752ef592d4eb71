//! The Python front end. docs/python.md says how it works.
//!
//! [`lower`] turns a file into the model, and notes the [`sites`] in its text where [`spell`] then puts the probes.
//! [`launch`] gets every interpreter of the command to start the runtime, which compiles that text in the file's place.

mod calling;
mod conventions;
mod copies;
mod decode;
mod launch;
mod lower;
mod notation;
mod project;
mod selecting;
mod sites;
mod spell;

use std::path::Path;

use anyhow::Result;
use glasstest_model::conventions::Conventions;
use glasstest_model::{Calling, Language, Launch, Module, Notation, Role, Session, Skip, Source};
use glasstest_runner::Planner;

pub struct Python;

impl Python {
    /// Gives the unit that the runtime loads, with the probes that `plan` asks for.
    pub fn instrument(source: &Source, plan: Planner) -> Result<Result<String, Skip>> {
        let (module, layout) = match lower::file(&source.text) {
            Ok(lowered) => lowered,
            Err(skip) => return Ok(Err(skip)),
        };
        Ok(Ok(spell::unit(&source.text, &module, &layout, &plan(&module)?)))
    }
}

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn role(&self, path: &str) -> Option<Role> {
        project::role(path)
    }

    fn test_command(&self, project: &Path) -> Option<Vec<String>> {
        project::test_command(project)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<String, Skip> {
        decode::decode(bytes)
    }

    fn lower(&self, source: &Source) -> Result<Module, Skip> {
        Ok(lower::file(&source.text)?.0)
    }

    /// Unindented statements are a file already. Indented ones, a pasted method among them, need something to be inside.
    fn conventions(&self) -> &'static Conventions {
        &conventions::CONVENTIONS
    }

    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[["def fragment():\n", ""]]
    }

    fn notation(&self) -> &'static Notation {
        &notation::NOTATION
    }

    fn selecting(&self) -> &'static dyn glasstest_model::selecting::Selecting {
        &selecting::Runners
    }

    fn calling(&self) -> &'static dyn Calling {
        &Python
    }

    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()> {
        launch::prepare(session, launch)
    }

    fn finish(&self, session: &dyn Session) -> Result<()> {
        copies::warn_of_copies(session);
        launch::seal_bytecode(session)
    }
}
