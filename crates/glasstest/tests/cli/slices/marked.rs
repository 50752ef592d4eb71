//! The programs in tests/cases/slices, whose comments say what their slices are.

use std::fs;

use super::{Lines, run_slice, slice};
use crate::support::{Project, cases};

#[test]
fn python() {
    check("python", "python3 -B main.py");
}

#[test]
fn javascript() {
    check("javascript", "node main.js");
}

#[test]
fn java() {
    check("java", "javac -J-XX:TieredStopAtLevel=1 -d classes Main.java Counter.java && java -cp classes Main");
}

#[test]
fn c() {
    check("c", "cc -Werror=return-type main.c store.c -o main && ./main");
}

#[test]
fn rust() {
    check("rust", "rustc --edition 2021 -A warnings main.rs -o main && ./main");
}

/// A word of a comment, with its path and line.
type Mark = (String, (String, u64));

fn read(language: &str) -> (Project, Vec<Mark>) {
    let (project, mut marks) = (Project::new(&[]), Vec::new());
    for entry in fs::read_dir(cases().join("slices").join(language)).unwrap().map(Result::unwrap) {
        let (path, text) = (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
        project.write(&path, &text);
        for (line, number) in text.lines().zip(1..) {
            let comment = line.split_once(" // ").or(line.split_once("  # ")).map_or("", |it| it.1);
            marks.extend(comment.split_whitespace().map(|it| (it.to_string(), (path.clone(), number))));
        }
    }
    (project, marks)
}

fn check(language: &str, command: &str) {
    let (project, marks) = read(language);
    let printed = project.plain(&["sh", "-c", command]).succeeded().stdout;
    let mut faults = Vec::new();
    for (mark, place) in marks.iter().filter(|it| it.0.starts_with(['<', '>'])) {
        let (name, target, is_forward) = (&mark[1..2], format!("{}:{}", place.0, place.1), mark.starts_with('>'));
        let mut arguments = vec![target.as_str()];
        arguments.extend(mark.split_once(':').into_iter().flat_map(|it| ["--var", it.1]));
        arguments.extend(is_forward.then_some("--forward"));
        let marked = |words: &[&str]| -> Lines {
            marks
                .iter()
                .filter(|it| words.contains(&it.0.as_str()))
                .map(|it| it.1.clone())
                .chain([place.clone()])
                .collect()
        };
        let mut compare = |kind: &str, found: Lines, expected: Lines| {
            if found != expected {
                faults.push(format!("{kind} {name} lacks {:?} and adds {:?}", &expected - &found, &found - &expected));
            }
        };
        compare("static", slice(&project, &arguments), marked(&[name, &format!("{name}!")]));
        // A run takes a while in a language that is compiled.
        if ["c", "d", "f", "g", "j"].contains(&name) || ["python", "javascript"].contains(&language) {
            compare(
                "dynamic",
                slice(&project, &[&arguments, &["--", "sh", "-c", command][..]].concat()),
                marked(&[name]),
            );
        }
        if !is_forward {
            let own_line = |text: &str| text.lines().find(|it| it.starts_with(name)).map(String::from);
            assert_eq!(own_line(&run_slice(&project, &arguments, command)), Some(own_line(&printed).unwrap()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
