//! C.

mod builds;
mod constructs;
mod failures;

use std::path::Path;

use crate::support::{Project, Report, assert_behaviour_cases, assert_textbook_figures};

const COMPILERS: [&str; 2] = ["gcc", "clang"];

#[track_caller]
fn cover(project: &Project, line: &str) -> Report {
    project.cover(&["sh", "-c", line]);
    project.report()
}

/// The names of the project's files that have probes in them.
fn instrumented_files(project: &Project) -> Vec<std::path::PathBuf> {
    let has_probes = |bytes: &[u8]| bytes.windows(14).any(|it| it == b"glasstest_lane");
    project.snapshot().into_iter().filter(|it| has_probes(&it.1)).map(|it| it.0).collect()
}

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    for compiler in COMPILERS {
        let project = Project::of_case(Path::new("textbook/sample.c"));
        let before = project.snapshot();
        assert_textbook_figures(&cover(&project, &format!("{compiler} sample.c -o out && ./out")));
        assert!(project.snapshot() == before, "the project's files changed");
    }
}

#[test]
fn measuring_changes_no_behaviour() {
    for compiler in ["gcc -O2", "clang"] {
        assert_behaviour_cases("c", &[], |_, name| {
            vec!["sh".into(), "-c".into(), format!("{compiler} {name} -o out -lm && ./out")]
        });
    }
}
