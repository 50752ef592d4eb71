//! What `generate` proves of random programs, against running them on every small input.

use super::generate::{Extras, Program};
use super::print::Language::{self, *};
use crate::generate::{assert_brute_force_agrees, generated};
use crate::support::Project;

/// Set `GLASSTEST_SEED` to try other programs, and `GLASSTEST_FUNCTIONS` to try more of them.
fn check(seed: u64, extras: Extras, language: Language) {
    let setting = |name: &str| std::env::var(name).ok().map(|it| it.parse::<usize>().unwrap());
    let (seed, count) =
        (seed + 10 * setting("GLASSTEST_SEED").unwrap_or(0) as u64, setting("GLASSTEST_FUNCTIONS").unwrap_or(4));
    let program = Program::random(seed, extras, count);
    let functions: String = (0..count).map(|it| language.function(&program, it)).collect();
    let project = Project::new(&[(language.file(), &language.exhaustive_program(&program))]);
    let targets: Vec<String> = (0..count).map(|it| format!("{}::f{it}", language.file())).collect();
    let arguments: Vec<&str> = targets.iter().map(String::as_str).chain(["--criteria", "default,all-uses"]).collect();
    let report = generated(&project, &arguments);
    assert_brute_force_agrees(&project, &report, language.command(), &format!("seed {seed}, in\n{functions}"));
}

#[test]
fn the_statements_of_c() {
    check(7, Extras::CStatements, C);
}

/// A sample of any size is taken in every language. Otherwise one stands for all, since they share the evaluator.
#[test]
fn nested_loops_and_exceptions() {
    check(1, Extras::Exceptions, Python);
    if std::env::var_os("GLASSTEST_FUNCTIONS").is_some() {
        check(2, Extras::Exceptions, JavaScript);
        check(3, Extras::Exceptions, Java);
        check(4, Extras::ForEach, Rust);
    }
}
