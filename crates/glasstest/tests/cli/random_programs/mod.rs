//! Seeded random programs. Figures from flags must equal those from a full trace, those of the same program in every other
//! language, and those that an interpreter works out straight from the definitions.

mod generate;
mod interpret;
mod paths;
mod print;
mod proofs;
mod slices;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Project;
use generate::{Extras, Program};
use print::Language::{self, *};

const FUNCTIONS: usize = 40;
const POINT_CRITERIA: &str = "default,all-defs,all-uses";

#[test]
fn one_program_gives_the_same_figures_in_five_languages() {
    check(1, Extras::None, &[JavaScript, Python, Java, C, Rust]);
}

#[test]
fn so_does_one_with_for_each_loops() {
    check(2, Extras::ForEach, &[JavaScript, Python, Java, Rust]);
}

#[test]
fn so_does_one_with_exceptions() {
    check(3, Extras::Exceptions, &[JavaScript, Python, Java]);
}

#[test]
fn so_does_one_with_the_statements_of_c() {
    check(4, Extras::CStatements, &[JavaScript, Java, C]);
}

/// Set `GLASSTEST_SEED` to try other programs, and `GLASSTEST_ONE_LANGUAGE` to test only what the languages share.
fn check(seed: u64, extras: Extras, languages: &[Language]) {
    let languages = if std::env::var_os("GLASSTEST_ONE_LANGUAGE").is_some() { &languages[..1] } else { languages };
    let seed = seed + std::env::var("GLASSTEST_SEED").map_or(0, |it| 10 * it.parse::<u64>().unwrap());
    check_paths(seed, extras, languages);
    let program = Program::random(seed, extras, FUNCTIONS);
    let expected = interpret::run(&program);
    let mut first = None;
    // Values reach a handler from whatever can throw, and languages differ in what that is.
    let comparable = |figures: &BTreeMap<String, Value>| {
        let mut figures = figures.clone();
        figures.retain(|name, _| extras != Extras::Exceptions || !name.starts_with("all-"));
        figures
    };
    for &language in languages {
        let project = Project::new(&[(language.file(), &language.program(&program))]);
        let measure = |options: &[&str]| {
            let arguments = [&["cover", "--quiet"], options, &["--", "sh", "-c", language.command()]].concat();
            assert_eq!(project.glasstest(&arguments).succeeded().stdout, expected.output, "{language:?}, seed {seed}");
            let report = project.figures();
            let figures = |index| {
                let function = report.function(&format!("f{index}"));
                let mut figures: BTreeMap<String, Value> =
                    serde_json::from_value(function["coverage"].clone()).unwrap();
                figures
                    .extend(["complexity", "missed_complexity"].map(|name| (name.to_string(), function[name].clone())));
                figures
            };
            (0..FUNCTIONS).map(figures).collect::<Vec<_>>()
        };
        // Each set of criteria gets other probes, and infers other flags.
        let from_flags = measure(&["--criteria", POINT_CRITERIA]);
        let others = [
            ("a trace", measure(&["--criteria", POINT_CRITERIA, "--trace"])),
            ("the default criteria", measure(&[])),
            ("lines and branches alone", measure(&["--criteria", "line,branch"])),
            ("JavaScript", first.get_or_insert_with(|| from_flags.iter().map(comparable).collect::<Vec<_>>()).clone()),
        ];
        for (index, figures) in from_flags.iter().enumerate() {
            let context = format!("seed {seed}, in\n{}", language.function(&program, index));
            for (source, other) in &others {
                for (name, figure) in other[index].iter().filter(|it| other[index].len() > 4 || it.1.is_object()) {
                    assert_eq!(&figures[name], figure, "{name} from flags, and from {source}; {context}");
                }
            }
            for (name, expected) in &expected.figures[index] {
                let figure = ["covered", "total"].map(|field| figures[*name][field].as_u64().unwrap() as usize);
                assert_eq!(&figure, expected, "{name} from flags, and by its definition; {context}");
            }
        }
    }
}

/// Paths multiply, so these functions nest less deeply.
fn check_paths(seed: u64, extras: Extras, languages: &[Language]) {
    let program = Program::of_depth(2, seed, extras, FUNCTIONS / 2);
    let run = interpret::run(&program);
    let expected: Vec<_> = program.functions.iter().zip(&run.traces).map(|it| paths::figures(it.0, it.1)).collect();
    assert!(expected.iter().flatten().count() > FUNCTIONS, "most figures are worked out");
    for &language in languages {
        let project = Project::new(&[(language.file(), &language.program(&program))]);
        assert_eq!(project.cover(&["sh", "-c", language.command()]).stdout, run.output, "{language:?}, seed {seed}");
        let report = project.figures();
        for (index, figures) in expected.iter().enumerate() {
            // A value reaches a handler only from what can throw, and languages differ in what that is.
            for (name, expected) in figures.iter().filter(|it| it.0 != "du-path" || extras != Extras::Exceptions) {
                let figure = report.figures(&format!("f{index}"), name).map(|it| it as usize);
                let function = language.function(&program, index);
                assert_eq!(&figure, expected, "{name} from flags, and by its definition; seed {seed}, in\n{function}");
            }
        }
    }
}
