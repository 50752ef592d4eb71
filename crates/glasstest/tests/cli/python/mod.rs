//! Python.

mod constructs;
mod loading;
mod runners;

use std::path::Path;

use crate::support::{Project, Report, assert_behaviour_cases, assert_textbook_figures, cases, repository, tools};

/// The interpreters that `scripts/setup` installs. The one in `venv` has pytest.
const VERSIONS: [&str; 3] = ["oldest", "venv", "newest"];

fn python(version: &str) -> String {
    tools().join("python").join(version).join("bin/python").display().to_string()
}

/// A project with the virtual environment first on its `PATH`.
pub fn project(files: &[(&str, &str)]) -> Project {
    let path = format!("{}:{}", tools().join("python/venv/bin").display(), std::env::var("PATH").unwrap());
    Project::new(files).with_variable("PATH", path).with_variable("PYTHONDONTWRITEBYTECODE", "")
}

/// Runs a command plainly and then measured, with a cold cache and a warm one. It must print and exit the same, and leave
/// the project as the plain run did.
#[track_caller]
fn cover_unchanged(project: &Project, command: &[&str]) -> Report {
    let plain = project.plain(command);
    let before = project.snapshot();
    for _ in 0..2 {
        let measured = project.glasstest(&[&["cover", "--quiet", "--criteria", "all", "--"], command].concat());
        assert_eq!(measured.stderr, plain.stderr, "{command:?}");
        assert_eq!((&measured.stdout, measured.status), (&plain.stdout, plain.status), "{command:?}");
    }
    assert!(project.snapshot() == before, "the project's files changed");
    project.report()
}

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    let project = Project::of_case(Path::new("textbook/sample.py"));
    assert_textbook_figures(&cover_unchanged(&project, &[&python("venv"), "sample.py"]));
}

#[test]
fn measuring_changes_no_behaviour() {
    for version in ["oldest", "venv"] {
        assert_behaviour_cases("python", &[], |_, name| vec![python(version), name.into()]);
    }
}

/// Its plain output differs a little from the cases' `.out`.
#[test]
fn measuring_changes_no_behaviour_in_the_newest_version() {
    for case in std::fs::read_dir(cases().join("behaviour/python")).unwrap().map(|it| it.unwrap().path()) {
        if let Some(name) = case.file_name().unwrap().to_str().filter(|name| name.ends_with(".py")) {
            cover_unchanged(&Project::of_case(&case), &[&python("newest"), "-W", "ignore:This process", name]);
        }
    }
}

#[test]
fn the_example_runs_every_line_and_still_has_gaps() {
    let project = project(&[]);
    for name in ["shipping.py", "test_shipping.py"] {
        project.write(name, std::fs::read(repository().join("examples/shipping").join(name)).unwrap());
    }
    assert!(project.glasstest(&["cover"]).succeeded().stderr.contains("running `python3 -m unittest`"));
    let report = project.report();
    assert_eq!(report.0["coverage"]["line"]["covered"], report.0["coverage"]["line"]["total"]);
    let gaps = [("postage", "branch"), ("ships_free", "mcdc"), ("total_weight", "loop")];
    assert_eq!(gaps.map(|(function, criterion)| report.figures(function, criterion)), [[3, 4], [2, 3], [1, 3]]);
}
