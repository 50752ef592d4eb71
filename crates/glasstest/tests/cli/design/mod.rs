//! `glasstest design`.

mod causes;
mod classes;
mod decisions;
mod manual;
mod pict;
mod source;
mod states;
mod tables;

use crate::support::{Output, Project, assert_fails};

/// Runs it on the first of the files.
fn design(files: &[(&str, &str)], options: &[&str]) -> Output {
    Project::new(files).glasstest(&[&["design", files[0].0], options].concat())
}

/// The cells of tab-separated output, without the header.
fn rows(output: &Output) -> Vec<Vec<&str>> {
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    output.stdout.lines().skip(1).map(|line| line.split('\t').collect()).collect()
}

/// The different combinations in some columns, in order, each joined by spaces.
fn seen(output: &Output, columns: &[usize]) -> Vec<String> {
    let joined = |row: Vec<&str>| columns.iter().map(|&it| row[it]).collect::<Vec<_>>().join(" ");
    rows(output).into_iter().map(joined).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn toml(model: &str, options: &[&str]) -> Output {
    design(&[("m.toml", model)], options)
}

#[track_caller]
fn json(output: Output) -> serde_json::Value {
    serde_json::from_str(&output.succeeded().stdout).unwrap()
}

/// Each model must be refused with its message.
#[track_caller]
fn assert_refused(name: &str, cases: &[(&str, &str)]) {
    cases.iter().for_each(|(model, message)| assert_fails(design(&[(name, model)], &[]), 2, &[message]));
}
