//! C.

use std::path::Path;

use crate::support::{Project, assert_behaviour_cases, assert_textbook_figures};

const COMPILERS: [&str; 2] = ["gcc", "clang"];

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    for compiler in COMPILERS {
        let project = Project::of_case(Path::new("textbook/sample.c"));
        let before = project.snapshot();
        project.cover(&["sh", "-c", &format!("{compiler} sample.c -o out && ./out")]);
        assert_textbook_figures(&project.report());
        assert!(project.snapshot() == before, "the project's files changed");
    }
}

#[test]
fn measuring_changes_no_behaviour() {
    for compiler in ["gcc", "gcc -O2", "clang -O2"] {
        assert_behaviour_cases("c", &[], |_, name| {
            vec!["sh".into(), "-c".into(), format!("{compiler} {name} -o out -lm && ./out")]
        });
    }
}
