//! `slice` and `locate`.

mod commands;
mod hard_cases;
mod locating;
mod marked;
mod routes;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Project;

/// Each path with a line.
type Lines = BTreeSet<(String, u64)>;

#[track_caller]
pub fn slice(project: &Project, arguments: &[&str]) -> Lines {
    let output = project.glasstest(&[&["slice", "--format", "json"], arguments].concat()).succeeded();
    let json: Value = serde_json::from_str(&output.stdout).unwrap();
    let lines = |file: &Value| {
        let path = file["path"].as_str().unwrap();
        file["lines"].as_array().unwrap().iter().map(|it| (path.to_string(), it.as_u64().unwrap())).collect::<Vec<_>>()
    };
    json["files"].as_array().unwrap().iter().flat_map(lines).collect()
}

/// Runs a slice's program, and gives what it prints.
#[track_caller]
pub fn run_slice(project: &Project, arguments: &[&str], command: &str) -> String {
    let sliced = Project::new(&[]);
    project
        .glasstest(&[&["slice", "--format", "source", "--output", sliced.root.to_str().unwrap()], arguments].concat())
        .succeeded();
    let output = sliced.plain(&["sh", "-c", command]);
    let texts = || sliced.snapshot().into_values().filter_map(|it| String::from_utf8(it).ok()).collect::<String>();
    assert_eq!(output.status, Some(0), "{arguments:?}\n{}\n{}", output.stderr, texts());
    output.stdout
}
