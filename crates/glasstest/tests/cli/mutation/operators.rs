//! What the operators make, and that the builds which hold it change nothing.

use super::python_project;
use crate::support::{Project, cases};

/// Each mutant of a file as "ORIGINAL → REPLACEMENT".
fn changes(path: &str, code: &str, operators: &str) -> Vec<String> {
    let listed = Project::new(&[(path, code)]).glasstest(&["mutate", "--list", "--operators", operators]);
    let change = |line: &str| line.splitn(3, ": ").last().unwrap().split("  [").next().unwrap().replace('`', "");
    listed.stdout.lines().map(change).collect()
}

#[test]
fn each_operator_makes_what_it_should_in_python() {
    for (operator, code, expected) in [
        ("default", "x = a + b", &["a + b → a - b"][..]),
        ("default", "x = a + 0, '%s' % a", &["0 → 1", "'%s' → ''"]),
        ("default", "x = a | b | c", &["a | b → (a & b)", "a | b | c → (a | b) & c"]),
        (
            "default",
            "x = a < b <= c",
            &[
                "a < b <= c → a <= b <= c",
                "a < b <= c → a >= b <= c",
                "a < b <= c → a < b < c",
                "a < b <= c → a < b > c",
            ],
        ),
        ("default", "if a is b: pass", &["a is b → True", "a is b → False"]),
        ("default", "while a and b: pass", &["a → True", "a and b → False", "a and b → a or b", "b → True"]),
        (
            "default",
            "for a in b:\n    a.c += d\n    break",
            &["a.c += d → pass", "a.c += d → a.c -= d", "break → continue"],
        ),
        ("default", "def f(a):\n    return-min(a)", &["-min(a) → min(a)", "-min(a) → None", "min(a) → max(a)"]),
        (
            "default",
            "x = [True, 1.5, '', f'{a or \"b\"}']",
            &["True → False", "1.5 → 2.5", "'' → 'mutant'", "a or \"b\" → a and \"b\"", "\"b\" → \"\""],
        ),
        ("default", "self.log.info('a')\n__all__ = ['b']\nx = math.log(3)", &["3 → 4"]),
        ("default", "f(1)  # pragma: no mutate\nif a:  # pragma: no cover\n    f(2)\nx = 3", &["3 → 4"]),
        ("negation", "if a: pass", &["a → not (a)"]),
        ("variable", "def f(a, b):\n    b(a)", &["a → b"]),
        ("number", "match a:\n    case 1: x = 5", &["5 → 6", "5 → 4", "5 → 0"]),
    ] {
        assert_eq!(changes("a.py", code, operator), expected, "{code}");
    }
}

#[test]
fn each_operator_makes_what_it_should_in_javascript() {
    for (operator, code, expected) in [
        ("default", "x = a+-b", &["a+-b → a- -b", "-b → b"][..]),
        ("default", "x = a /* < */ === (b as T)", &["a /* < */ === (b as T) → a /* < */ !== (b as T)"]),
        ("default", "x = i++ >>> 1", &["i++ → i--", "i++ >>> 1 → i++ << 1", "1 → 2"]),
        ("default", "for (;;) switch (a) { case b: break; }", &[]),
        ("default", "console.log('a'); x = require('b'); x = <a b='c' d={'e'} />", &["'e' → ''"]),
        (
            "default",
            "// Stryker disable next-line all\nx = 1\nx = 2\n// Stryker disable all\nx = 4\n// Stryker restore all",
            &["2 → 3"],
        ),
        ("variable", "function f(a, b) { return { a } }", &[]),
    ] {
        assert_eq!(changes("a.tsx", code, operator), expected, "{code}");
    }
}

/// The command interrupts glasstest when it has run in each build, before any mutant is on.
#[test]
fn the_behaviour_cases_print_the_same_in_both_builds() {
    for (language, program) in [("python", "python"), ("javascript", "node")] {
        for case in std::fs::read_dir(cases().join("behaviour").join(language)).unwrap().map(|it| it.unwrap().path()) {
            let name = case.file_name().unwrap().to_str().unwrap();
            if name.ends_with(".out") {
                continue;
            }
            let project = python_project(&[]);
            project.write(name, std::fs::read(&case).unwrap());
            let script = format!("{program} {name} >> $0; [ -e $0.ran ] && kill $PPID && sleep 9; touch $0.ran");
            let printed = project.root.with_file_name("printed");
            let output = project
                .mutate(&["--operators", "all", "--jobs", "1"], &["sh", "-c", &script, printed.to_str().unwrap()]);
            assert_eq!(output.status, Some(128 + libc::SIGTERM), "{name}: {}", output.stderr);
            let expected = std::fs::read_to_string(case.with_extension("out")).unwrap();
            assert_eq!(std::fs::read_to_string(printed).unwrap(), expected.repeat(2), "{name}");
        }
    }
}
