//! No spoiled input makes a parser of glasstest's own panic or hang. Private parsers have such a test beside them.

use std::fs;
use std::path::Path;

use clap::{Args, FromArgMatches};
use glasstest_criteria::Criterion;
use glasstest_design::{Design, Options};
use glasstest_fuzz as fuzz;
use glasstest_model::{Language, Source, Value};
use glasstest_mutants::{Operators, Survey};
use glasstest_runner::lane::{self, tag};
use glasstest_runner::recording::Recording;
use glasstest_runner::run_folder::RunFolder;

use crate::support::{Project, cases};

const SAMPLES: [(&dyn Language, &str, &str); 4] = [
    (&glasstest_python::Python, "sample.py", "a > 0 and not (b in (1, 2) or -a // 2 <= len('é'))"),
    (&glasstest_javascript::JavaScript, "sample.js", "a > 0 && !(b === 1 || -a % 2 <= 'é'.length)"),
    (&glasstest_java::Java, "Sample.java", "a > 0 && !(b == 'c' || -a / 2L <= Math.abs(b))"),
    (&glasstest_rust::Rust, "sample.rs", "a > 0 && !(matches!(b, 1 | 2) || -a / 2 <= b.abs())"),
];

/// Runs `design` with these arguments on spoiled copies of one of the examples.
fn spoil_for_design(spoiled: &'static str, line: &'static str) {
    let project = Project::of_example("design");
    let place =
        |word: &str| if word.contains('.') && !word.starts_with('0') { project.root.join(word) } else { word.into() };
    let command = Options::augment_args(clap::Command::new("design").no_binary_name(true));
    let options = Options::from_arg_matches(&command.get_matches_from(line.split(' ').map(place))).unwrap();
    fuzz::bytes(&[fs::read(project.root.join(spoiled)).unwrap()], 100, move |bytes| {
        project.write(spoiled, bytes);
        let written = Design::of(&options).and_then(|it| it.write(&options, &mut Vec::new()).map(|()| it.notices()));
        written.is_ok()
    });
}

#[test]
fn models() {
    spoil_for_design("checkout.txt", "checkout.txt --effort 0");
    spoil_for_design("oven.txt", "oven.txt --orthogonal --format json");
    spoil_for_design("order.toml", "order.toml --cover neighbours");
    spoil_for_design("ticket.toml", "ticket.toml --effort 0 --format markdown");
    spoil_for_design("access.toml", "access.toml --collapse --format csv");
    spoil_for_design("cash.toml", "cash.toml");
    spoil_for_design("lock.toml", "lock.toml --cover pairs");
    spoil_for_design("login.json", "login.json");
}

#[test]
fn tables() {
    spoil_for_design("loan.csv", "loan.csv --collapse --show table");
    spoil_for_design("postage.md", "postage.md --format svg");
    spoil_for_design("order-tests.csv", "order.toml --measure order-tests.csv");
}

#[test]
fn settings() {
    let project = Project::new(&[("src/a.py", "")]);
    let settings = r#"
        command = ["pytest", "-x"]
        source = ["src"]
        exclude = ["*_pb2.py", "src/{a,b}/[x-z]"]
        criteria = ["default", "all-uses"]
        assume = { "src/a.py::f" = "a > 0" }
        check = { max-complexity = 12 }
        justify = [{ id = "src/a.py::f@5d1f09aa#branch:3", reason = "Never" }]
        [fail-under]
        line = 90
        src = { branch = 100 }
    "#;
    fuzz::bytes(&[settings], 500, move |bytes| {
        project.write("glasstest.toml", bytes);
        let Ok(opened) = glasstest_project::Project::open(&project.root, &[&glasstest_python::Python]) else {
            return false;
        };
        glasstest_cover::choose_criteria(&opened, None, None).is_ok() && opened.sources(&[]).is_ok()
    });
}

/// Whether it lowers. If so, every criterion plans its probes, and every operator makes its mutants.
fn analyse(language: &dyn Language, path: &str, text: String) -> bool {
    let source = Source { path: path.into(), text };
    let Ok(module) = language.lower(&source) else { return false };
    glasstest_criteria::plan(&source, "", &module, Criterion::all().collect(), None);
    Survey::of(&source, &module, language.notation(), Operators::ALL);
    true
}

#[test]
fn preconditions() {
    for (language, path, precondition) in SAMPLES {
        fuzz::text(&[precondition], 200, move |it| analyse(language, path, language.calling().predicate(&[], it)));
    }
}

#[test]
fn source_that_is_being_typed() {
    for (language, path, _) in SAMPLES {
        let sample = fs::read(cases().join("check").join(path)).unwrap();
        fuzz::bytes(&[sample], 15, move |it| language.decode(it.into()).is_ok_and(|it| analyse(language, path, it)));
    }
}

#[test]
fn the_values_of_harnesses() {
    let wire = "r2 s50 s78 t s74 l4 n b1 i-3 d4607182418800017408 s79 l3 c223 sc3a9 o s54 s";
    fuzz::text(&[wire], 2000, |words| {
        let read = |words: &str| Value::from_wire(&mut words.split_ascii_whitespace());
        read(words).inspect(|value| assert_eq!(read(&value.to_wire()).as_ref(), Some(value))).is_some()
    });
}

#[test]
fn a_runs_folder() {
    let mut log = Vec::new();
    let records: [(u8, &[u8]); 7] = [
        (tag::GROUP, b"group"),
        (tag::WORK, &[1; 16]),
        (tag::BEGIN, b"test"),
        (tag::FLAGS, &[1, 0, 0, 0, 2, 0, 0, 0]),
        (tag::COUNTS, &[1, 0, 0, 0, 2, 0, 0, 0]),
        (tag::WORK, &[2; 16]),
        (tag::END, b"Ptest"),
    ];
    records.iter().for_each(|(tag, payload)| lane::add_record(&mut log, *tag, &[payload]));
    let spoil = |name: &'static str, sample: &[u8], read: fn(&Path) -> bool| {
        let folder = Project::new(&[("1.flags", "\0\x01\0"), (lane::EXTENT_FILE, "...")]);
        fuzz::bytes(&[sample], 500, move |bytes| {
            folder.write(name, bytes);
            read(&folder.root)
        });
    };
    spoil("1.log", &log, |it| Recording::read(it).unwrap().tests.contains_key("test"));
    spoil(lane::UNITS_FILE, b"00000000000000ff 0 3\n", |it| RunFolder::join(it).unwrap().units().is_ok());
    spoil(lane::NOTES_FILE, b"warn\tm\nskip\ta.c\t3\tfile\twhy\n", |it| {
        RunFolder::join(it).unwrap().notes().skipped.len() == 1
    });
}
