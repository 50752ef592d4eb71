//! Functions whose branches are hard to reach, in five languages. The tests that are written must pass, and meet everything.

use std::fs;

use super::{gaps, generated, junit};
use crate::support::{Project, cases};

/// `command` runs the tests at `output`.
fn check(project: Project, source: &str, output: &str, command: &str) -> crate::support::Report {
    project.write(source, fs::read(cases().join("generate").join(source)).unwrap());
    let before = project.snapshot();
    let said = project.glasstest(&["generate", source, "--output", output]).succeeded().stderr;
    assert!(!said.contains("unsolved") && !said.contains("left alone"), "{said}");
    let mut after = project.snapshot();
    after.retain(|path, _| !path.ends_with(output));
    assert_eq!(after, before);

    project.glasstest(&["cover", source, "--quiet", "--", "sh", "-c", command]).succeeded();
    let report = project.report();
    for criterion in ["branch", "mcdc"] {
        let figures = &report.0["coverage"][criterion];
        assert!(
            figures["total"].as_u64() > Some(25) && figures["covered"] == figures["total"],
            "{criterion}: {figures}"
        );
    }
    report
}

#[test]
fn python() {
    let report = check(crate::python::project(&[]), "subjects.py", "tests/test_subjects.py", "pytest -q");
    assert!(report.tests().len() <= 40, "{:?}", report.tests());
    // The one requirement that is left is proved, and the report knows it.
    assert_eq!(
        report.function("card_kind")["coverage"]["loop"],
        serde_json::json!({"covered": 2, "total": 3, "infeasible": 1})
    );
}

#[test]
fn javascript() {
    check(Project::new(&[]), "subjects.js", "test/subjects.test.js", "node --test");
}

#[test]
fn java() {
    check(Project::new(&[]), "Subjects.java", "SubjectsTest.java", &junit());
}

#[test]
fn c() {
    check(Project::new(&[]), "subjects.c", "tests/check.c", "cc -Wall -Werror tests/check.c -o check && ./check");
}

#[test]
fn rust() {
    let manifest = "[package]\nname = 'hard-cases'\nedition = '2021'\n[lib]\npath = 'subjects.rs'\n";
    check(
        Project::new(&[("Cargo.toml", manifest)]),
        "subjects.rs",
        "tests/generated.rs",
        "cargo test --test generated",
    );
}

#[test]
fn every_textbook_condition_is_met_or_proved() {
    for file in ["sample.py", "sample.js", "Sample.java", "sample.c", "sample.rs"] {
        let report =
            generated(&Project::of_case(format!("textbook/{file}").as_ref()), &[file, "--criteria", "condition"]);
        assert_eq!(report["unsolved"], serde_json::json!([]), "{file}");
        let expected = [90, 75, 60].map(|mark| format!("grade: `average < {mark}` is false"));
        assert_eq!(gaps(&report, "infeasible", "condition"), expected, "{file}");
        let is_guessed = file.ends_with("py") || file.ends_with("js");
        assert_eq!(
            report["infeasible"][0]["assuming"].to_string(),
            if is_guessed { r#"["`average` is an integer"]"# } else { "[]" }
        );
        assert!(
            report["crashes"].as_array().unwrap().iter().any(|it| it["function"] == "gcd"),
            "{file}: {}",
            report["crashes"]
        );
    }
}
