//! The C front end. docs/c.md says how it works.
//!
//! The command runs in a private copy, which follows [`build_rules`], with [`shims`] in place of the compilers. These
//! call the [`wrapper`], which has the real compiler preprocess each file. That text is traced to the source
//! ([`preprocessed`]), parsed ([`syntax`]), lowered ([`lower`]), given probes ([`spell`]) and compiled. For [`mutation`] the
//! probes go into the copy's own files instead.

mod attribution;
mod build_rules;
mod calling;
mod cargo;
mod conventions;
mod depth;
mod guesses;
mod last_build;
mod launch;
mod lexer;
mod lower;
mod mutation;
mod pickle;
mod prebuild;
mod preprocessed;
mod project;
mod records;
mod selecting;
mod shims;
mod spell;
mod syntax;
mod unbuilt;
mod wrapper;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use glasstest_model::conventions::Conventions;
use glasstest_model::{
    BuildRules, Built, Calling, CopyRequest, Language, Launch, Module, Notation, Role, Session, Skip, Source,
};

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn role(&self, path: &str) -> Option<Role> {
        project::role(path)
    }

    fn dialect(&self, path: &str) -> &'static str {
        if project::is_cpp(path) { "c++" } else { "c" }
    }

    fn test_command(&self, project: &Path) -> Option<Vec<String>> {
        project::test_command(project)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<String, Skip> {
        glasstest_model::stray_bytes::decode(bytes)
    }

    fn lower(&self, source: &Source) -> Result<Module, Skip> {
        let (project, cppflags) = (Path::new("."), std::env::var("CPPFLAGS").unwrap_or_default());
        unbuilt::lower_for_reading(source, project, &last_build::flags_of(project, &source.path), &cppflags)
    }

    fn conventions(&self) -> &'static Conventions {
        &conventions::CONVENTIONS
    }

    fn fragment_wrappings(&self) -> &'static [[&'static str; 2]] {
        &[["int fragment(void) {\n", "\n}\n"]]
    }

    fn private_copy(&self, request: &CopyRequest) -> Result<Option<Box<dyn BuildRules>>> {
        launch::private_copy(request)
    }

    fn selecting(&self) -> &'static dyn glasstest_model::selecting::Selecting {
        &selecting::Runners
    }

    fn notation(&self) -> &'static Notation {
        &mutation::NOTATION
    }

    fn calling(&self) -> &'static dyn Calling {
        &C
    }

    fn prepare(&self, session: &dyn Session, launch: &mut Launch) -> Result<()> {
        launch::prepare(session, launch)
    }

    fn finish(&self, session: &dyn Session) -> Result<()> {
        launch::finish(session)
    }

    fn built(&self, session: &dyn Session) -> Result<Built> {
        Ok(Built { programs: mutation::test_programs(session)?, is_bound: true, ..Built::default() })
    }

    fn learn_from_build(&self, session: &dyn Session) -> Result<bool> {
        mutation::learn_from_build(session)
    }

    fn hook(&self, session: &dyn Session, arguments: &[OsString]) -> Result<i32> {
        wrapper::serve(session, arguments)
    }
}
