//! The JavaScript and TypeScript front end. docs/javascript.md says how it works.
//!
//! [`parse`] and [`lower`] turn a file into the model, and note the [`sites`] in its text where [`spell`] then puts the
//! probes. [`launch`] gets Node to preload the runtime, which hands that text to whatever loads the file. What the
//! command builds first is built again with probes, by a [`twin`].

mod calling;
mod conventions;
mod copies;
mod launch;
mod lower;
mod notation;
mod parse;
mod project;
mod runtime;
mod selecting;
mod sites;
mod spell;
mod twin;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use glasstest_model::conventions::Conventions;
use glasstest_model::{Calling, Language, Launch, Module, Notation, Role, Session, Skip, Source, UnitKey};
use glasstest_runner::Planner;

pub struct JavaScript;

impl JavaScript {
    /// Gives the source with the probes that `plan` asks for, or nothing if it asks for none.
    pub fn instrument(source: &Source, key: UnitKey, plan: Planner) -> Result<Result<String, Skip>> {
        let (module, layout) = match parse::lower(source) {
            Ok(lowered) => lowered,
            Err(skip) => return Ok(Err(skip)),
        };
        let plan = plan(&module)?;
        Ok(if plan.flags == 0 { Ok(String::new()) } else { spell::instrument(source, key, &module, &layout, &plan) })
    }
}

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn role(&self, path: &str) -> Option<Role> {
        project::role(path)
    }

    fn dialect(&self, path: &str) -> &'static str {
        if project::is_typescript(path) { "typescript" } else { "javascript" }
    }

    fn test_command(&self, project: &Path) -> Option<Vec<String>> {
        project::test_command(project)
    }

    fn lower(&self, source: &Source) -> Result<Module, Skip> {
        Ok(parse::lower(source)?.0)
    }

    fn conventions(&self) -> &'static Conventions {
        &conventions::CONVENTIONS
    }

    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[["async function* fragment() { ", "\n}"], ["class Fragment extends Object { ", "\n}"]]
    }

    fn notation(&self) -> &'static Notation {
        &notation::NOTATION
    }

    fn selecting(&self) -> &'static dyn glasstest_model::selecting::Selecting {
        &selecting::Runners
    }

    fn calling(&self) -> &'static dyn Calling {
        &JavaScript
    }

    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()> {
        launch::prepare(session, launch)
    }

    fn finish(&self, session: &dyn Session) -> Result<()> {
        twin::list_built_sources(session);
        copies::warn_of_copies(session);
        Ok(())
    }

    /// Takes the command line of a build that has just ended.
    fn hook(&self, session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
        if let Err(error) = twin::run(session, arguments) {
            session.warn(&format!("the output of a build is not measured: {error:#}"));
        }
        Ok(0)
    }
}
