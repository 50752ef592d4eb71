//! JavaScript and TypeScript.

mod constructs;
mod loading;
mod runners;
mod typescript;

use std::path::Path;

use crate::support::{Project, assert_behaviour_cases, assert_textbook_figures, tools};

/// A project that has the test tools as its dependencies.
fn with_tools(files: &[(&str, &str)]) -> Project {
    link_tools(Project::new(files))
}

fn link_tools(project: Project) -> Project {
    std::os::unix::fs::symlink(tools().join("javascript/node_modules"), project.root.join("node_modules")).unwrap();
    let temporary = project.cache.join("tmp");
    std::fs::create_dir_all(&temporary).unwrap();
    project.with_variable("TMPDIR", temporary)
}

/// Runs a command plainly and then measured. It must print the same, and leave the project as the plain run did.
#[track_caller]
fn cover_unchanged(project: &Project, command: &[&str]) -> crate::support::Report {
    let plain = project.plain(command).succeeded();
    let before = project.snapshot();
    let measured = project.cover(command);
    assert_eq!((&measured.stdout, &measured.stderr), (&plain.stdout, &plain.stderr));
    assert!(project.snapshot() == before, "the project's files changed");
    project.report()
}

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    let project = Project::of_case(Path::new("textbook/sample.js"));
    assert_textbook_figures(&cover_unchanged(&project, &["node", "sample.js"]));
}

#[test]
fn measuring_changes_no_behaviour() {
    assert_behaviour_cases("javascript", &[], |_, name| vec!["node".into(), name.into()]);
}
