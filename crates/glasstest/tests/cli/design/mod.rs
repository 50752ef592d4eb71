//! `glasstest design`.

mod manual;
mod pict;

use crate::support::{Output, Project};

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
