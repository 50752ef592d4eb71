//! Telling tests apart, under `cargo test` and nextest.

use super::{function_names, manifest, package, steady, with_cargo};
use crate::support::{Project, tools};

const LIBRARY: &str = r#"
pub fn left() {}
pub fn right() {}
pub fn on_a_thread() {}
pub fn refuse() { panic!("no entry") }

#[cfg(test)]
mod tests {
    use super::*;

    macro_rules! case { ($name:ident, $call:expr) => { #[test] fn $name() { $call } } }
    case!(generated, right());

    #[test] fn spawns() { std::thread::spawn(on_a_thread).join().unwrap() }
    #[test] #[should_panic(expected = "entry")] fn panics() { refuse() }
    #[test] #[should_panic(expected = "exit")] fn panics_wrongly() { refuse() }
    #[test] fn errs() -> Result<(), u8> { left(); Err(1) }
    #[test] #[ignore] fn ignored() { left() }
}
"#;

#[track_caller]
fn assert_told_apart(project: &Project) {
    let report = project.report();
    let outcomes = [
        ("errs", "failed"),
        ("generated", "passed"),
        ("panics", "passed"),
        ("panics_wrongly", "failed"),
        ("spawns", "passed"),
    ];
    let outcomes = outcomes.map(|(name, outcome)| (format!("src/lib.rs::tests::{name}"), outcome));
    assert_eq!(report.tests(), outcomes.each_ref().map(|it| (it.0.as_str(), it.1)));
    assert_eq!(report.tests_of("left"), ["src/lib.rs::tests::errs"]);
    assert_eq!(report.tests_of("right"), ["src/lib.rs::tests::generated"]);
    assert_eq!(report.tests_of("on_a_thread"), ["src/lib.rs::tests::spawns"]);
    assert_eq!(function_names(&report), ["left", "right", "on_a_thread", "refuse"]);
}

#[test]
fn cargo_test_gives_each_test_its_flags_and_outcome_and_prints_the_same() {
    let project = package(&[("src/lib.rs", LIBRARY)]).with_variable("RUST_BACKTRACE", "1");
    let command = ["cargo", "test", "--quiet", "--", "--test-threads=1"];
    let [plain, measured] = [project.plain(&command), project.glasstest(&[&["cover", "--"], &command[..]].concat())];
    assert_eq!((measured.status, steady(&measured.stdout)), (plain.status, steady(&plain.stdout)));
    assert_told_apart(&project);
}

#[test]
fn nextest_does_too_and_its_report_lands_where_it_usually_does() {
    let settings = "[profile.default.junit]\npath = \"junit.xml\"\n";
    let path = format!("{}:{}", tools().join("rust/bin").display(), std::env::var("PATH").unwrap());
    let project = package(&[("src/lib.rs", LIBRARY), (".config/nextest.toml", settings)]).with_variable("PATH", path);
    let output = project.glasstest(&["cover", "--", "cargo", "nextest", "run", "--no-fail-fast"]);
    assert_eq!(output.status, Some(100), "{}", output.stderr);
    assert_told_apart(&project);
    assert!(project.root.join("target/nextest/default/junit.xml").exists());
}

#[test]
fn tests_that_run_at_once_dont_share_flags() {
    let tests = "static BOTH: std::sync::Barrier = std::sync::Barrier::new(2);\n\
                 #[test] fn one() { BOTH.wait(); shop::left(); BOTH.wait(); }\n\
                 #[test] fn two() { BOTH.wait(); shop::right(); BOTH.wait(); }";
    let project = package(&[("src/lib.rs", "pub fn left() {}\npub fn right() {}"), ("tests/both.rs", tests)]);
    project.cover(&["cargo", "test", "--test", "both", "--", "--test-threads=2"]);
    assert_eq!(project.report().tests_of("left"), ["tests/both.rs::one"]);
    assert_eq!(project.report().tests_of("right"), ["tests/both.rs::two"]);
}

#[test]
fn an_abort_or_an_exit_loses_nothing() {
    let library = "pub fn aborts() { std::process::abort() }\npub fn exits() { std::process::exit(3) }\n\
                   #[test] fn a() { aborts() }\n#[test] fn e() { exits() }";
    let project = package(&[("src/lib.rs", library)]);
    let output = project.glasstest(&["cover", "--", "sh", "-c", "cargo test -- --exact a; cargo test -- --exact e"]);
    assert_eq!(output.status, Some(3), "{}", output.stderr);
    let report = project.report();
    assert_eq!(report.tests(), [("src/lib.rs::a", "unknown"), ("src/lib.rs::e", "unknown")]);
    assert_eq!([report.tests_of("aborts"), report.tests_of("exits")], [["src/lib.rs::a"], ["src/lib.rs::e"]]);
}

#[test]
fn doctests_and_the_programs_that_tests_start_are_measured() {
    let library = "/// ```\n/// my_shop::documented();\n/// ```\npub fn documented() {}\npub fn started(_: &str) {}";
    let tests = r#"use std::process::Command;
        #[test] fn by_variable() { assert!(Command::new(env!("CARGO_BIN_EXE_my-shop")).status().unwrap().success()) }
        #[test] fn by_path() { assert!(Command::new("target/debug/my-shop").status().unwrap().success()) }"#;
    let project = with_cargo(&[
        ("Cargo.toml", &manifest("my-shop", "")),
        ("src/lib.rs", library),
        ("src/main.rs", "fn main() { my_shop::started(file!()) }"),
        ("tests/cli.rs", tests),
    ]);
    for _ in 0..2 {
        project.cover(&["cargo", "test", "--", "--test-threads=1"]);
        assert_eq!(project.report().tests_of("documented"), ["src/lib.rs::doctests"]);
        assert_eq!(project.report().tests_of("started"), ["tests/cli.rs::by_path", "tests/cli.rs::by_variable"]);
        assert!(!project.root.join("target").exists());
    }
}
