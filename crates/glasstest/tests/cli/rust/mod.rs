//! Rust.

mod cargo;
mod language;
mod runners;

use crate::support::{Project, Report};

/// A shell line that compiles one file with a plain `rustc`, and runs it.
fn compile_and_run(edition: &str, file: &str) -> [String; 3] {
    ["sh".into(), "-c".into(), format!("rustc --edition {edition} {file} -o out && ./out")]
}

/// A project whose Cargo stays off the network, and builds in the project's own `target`.
fn with_cargo(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files).with_variable("CARGO_NET_OFFLINE", "true").with_variable("RUST_BACKTRACE", "0");
    let target = project.root.join("target");
    project.with_variable("CARGO_TARGET_DIR", target).with_variable("CARGO_PROFILE_DEV_DEBUG", "false")
}

fn manifest(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}\n")
}

/// A package named `shop`, with no doctests.
pub fn package(files: &[(&str, &str)]) -> Project {
    let project = with_cargo(files);
    project.write("Cargo.toml", manifest("shop", "[lib]\ndoctest = false"));
    project
}

/// Each skipped place of a kind, as `path:line`.
fn places(report: &Report, kind: &str) -> Vec<String> {
    report.skipped(kind).iter().map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])).collect()
}

fn function_names(report: &Report) -> Vec<&str> {
    report.functions().map(|it| it["name"].as_str().unwrap()).collect()
}

/// The lines of some output, without the times and the threads' numbers, which vary.
fn steady(output: &str) -> Vec<&str> {
    output.lines().filter(|it| !it.starts_with("test result")).filter_map(|it| it.rsplit(") panicked").next()).collect()
}
