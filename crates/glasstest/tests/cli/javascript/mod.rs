//! JavaScript and TypeScript.

mod builders;
mod constructs;
mod environment;
mod loading;
mod runners;
mod typescript;

use std::path::{Path, PathBuf};

use crate::support::{Project, assert_behaviour_cases, assert_textbook_figures, tools};

/// A project that has the test tools as its dependencies.
pub fn with_tools(files: &[(&str, &str)]) -> Project {
    link_tools(Project::new(files), "javascript")
}

/// Likewise with the newest Node, and the tools that need it.
pub fn with_newest_tools(files: &[(&str, &str)]) -> Project {
    let path = format!("{}:{}", newest_node().parent().unwrap().display(), std::env::var("PATH").unwrap());
    link_tools(Project::new(files), "javascript-newest").with_variable("PATH", path)
}

fn newest_node() -> PathBuf {
    tools().join("javascript-newest/node/bin/node")
}

fn link_tools(project: Project, part: &str) -> Project {
    std::os::unix::fs::symlink(tools().join(part).join("node_modules"), project.root.join("node_modules")).unwrap();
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
    for node in ["node".into(), newest_node().display().to_string()] {
        assert_behaviour_cases("javascript", &[], |_, name| vec![node.clone(), name.into()]);
    }
}
