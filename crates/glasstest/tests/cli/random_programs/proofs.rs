//! What `generate` proves of random programs, against running them on every small input.

use super::generate::{Extras, MODULUS, Program};
use super::print::Language::{self, *};
use crate::generate::{assert_brute_force_agrees, generated};
use crate::support::Project;

const FUNCTIONS: usize = 4;

fn check(seed: u64, extras: Extras, language: Language) {
    let seed = seed + std::env::var("GLASSTEST_SEED").map_or(0, |it| 10 * it.parse::<u64>().unwrap());
    let mut program = Program::random(seed, extras, FUNCTIONS);
    let inputs = || (0..MODULUS.pow(4)).map(|number| [0, 1, 2, 3].map(|digit| number / MODULUS.pow(digit) % MODULUS));
    program.calls = (0..FUNCTIONS).flat_map(|function| inputs().map(move |it| (function, it))).collect();
    let text = language.program(&program);
    let project = Project::new(&[(language.file(), &text)]);
    let report = generated(&project, &[language.file(), "--criteria", "default,all-uses"]);
    let functions: String = (0..FUNCTIONS).map(|it| language.function(&program, it)).collect();
    assert_brute_force_agrees(&project, &report, language.command(), &format!("seed {seed}, in\n{functions}"));
}

#[test]
fn the_statements_of_c() {
    check(7, Extras::CStatements, C);
}
