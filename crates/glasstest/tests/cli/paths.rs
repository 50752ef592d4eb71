//! `glasstest paths`, and the criteria `path`, `du-path` and `basis-path`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Project, assert_fails, assert_says, cases, rank, tools};

const SAMPLES: [&str; 5] = ["sample.py", "sample.js", "Sample.java", "sample.c", "sample.rs"];

#[track_caller]
fn listing(project: &Project, arguments: &[&str]) -> Value {
    serde_json::from_str(
        &project.glasstest(&[&["paths", "--no-run", "--format", "json"], arguments].concat()).succeeded().stdout,
    )
    .unwrap()
}

/// One field of each path.
fn each(listing: &Value, field: &str) -> Value {
    listing["paths"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

fn nodes(listing: &Value) -> Vec<Vec<u64>> {
    serde_json::from_value(each(listing, "nodes")).unwrap()
}

/// The ends of each counted edge that `graph` shows.
fn edges(project: &Project, arguments: &[&str]) -> Vec<[u64; 2]> {
    let output = project.glasstest(&[&["graph", "--format", "json"], arguments].concat()).succeeded();
    let edges = serde_json::from_str::<Value>(&output.stdout).unwrap()["functions"][0]["edges"].take();
    edges.as_array().unwrap().iter().map(|it| ["from", "to"].map(|end| it[end].as_u64().unwrap())).collect()
}

/// The paths must follow the edges of the graph from its entry to its exit, and be independent.
#[track_caller]
fn assert_is_a_basis(project: &Project, arguments: &[&str]) {
    let (basis, edges) = (listing(project, arguments), edges(project, arguments));
    let exit = edges.iter().map(|it| it[1]).max();
    let vector = |path: &Vec<u64>| {
        assert_eq!((path[0], path.last().copied()), (1, exit), "{arguments:?}");
        assert!(path.windows(2).all(|step| edges.iter().any(|it| it == step)), "{path:?} of {arguments:?}");
        edges.iter().map(|edge| path.windows(2).filter(|step| step == edge).count() as i128).collect()
    };
    let paths = nodes(&basis);
    assert_eq!(
        json!([paths.len(), rank(paths.iter().map(vector).collect())]),
        json!([basis["complexity"], basis["complexity"]])
    );
}

#[test]
fn the_textbook_has_the_same_paths_in_every_language() {
    let expected: Value = serde_json::from_slice(&fs::read(cases().join("textbook/expected.json")).unwrap()).unwrap();
    let project = Project::of_case(Path::new("textbook/sample.py"));
    for (name, figures) in expected.as_object().unwrap() {
        let target = format!("sample.py::{name}");
        assert_is_a_basis(&project, &[&target]);
        if let Some(total) = figures["path"][1].as_u64() {
            assert_eq!(nodes(&listing(&project, &[&target, "--kind", "prime"])).len() as u64, total, "{name}");
        }
        let chains = listing(&project, &[&target, "--kind", "du"])["chains"].as_array().unwrap().len();
        assert_eq!(chains, figures["all-uses"][1], "{name}");
    }
    for sample in SAMPLES {
        let project = Project::of_case(&Path::new("textbook").join(sample));
        let prime = nodes(&listing(&project, &[&format!("{sample}::factorial"), "--kind", "prime"]));
        let expected: [&[u64]; 6] = [
            &[1, 2, 3, 4, 10],
            &[1, 2, 3, 5, 6, 7, 8],
            &[1, 2, 3, 5, 6, 9, 10],
            &[6, 7, 8, 6],
            &[7, 8, 6, 7],
            &[7, 8, 6, 9, 10],
        ];
        assert_eq!(prime, expected, "{sample}");
    }
}

#[test]
fn a_basis_is_whole_whichever_way_leaves_a_loop() {
    let program = "
def retries(f):
    while True:
        try:
            f()
        except OSError:
            break
    f()

def sure_to_throw(f):
    try:
        f()
        raise KeyError
    except KeyError:
        f()

def guarded(xs):
    for x in xs:
        match x:
            case 1 if not xs:
                return 1
            case 2 if x > 1 and x < 5:
                continue
            case 3:
                x += 1
        if x:
            break
        x = 0
    return [x for x in xs if x]
";
    let project = Project::new(&[("a.py", program)]);
    assert_is_a_basis(&project, &["a.py::retries"]);
    assert_is_a_basis(&project, &["a.py::sure_to_throw"]);
    let guarded = listing(&project, &["a.py::guarded"]);
    assert_eq!(json!(nodes(&guarded).len()), guarded["complexity"]);
}

#[test]
fn a_path_through_a_finally_goes_on_where_it_was_going() {
    let program =
        "def f(a):\n    try:\n        if a:\n            return 1\n    finally:\n        print()\n    return 2\n";
    let project = Project::new(&[("a.py", program)]);
    assert_eq!(each(&listing(&project, &["a.py::f", "--kind", "prime"]), "lines"), json!([[3, 4, 6], [3, 6, 7]]));
}

#[test]
fn du_paths_name_their_pair() {
    let project = Project::of_case(Path::new("textbook/sample.py"));
    let paths = listing(&project, &["sample.py::pass_mark", "--kind", "du"]);
    assert_eq!(each(&paths, "variable"), json!(["score", "score", "passed", "passed"]));
    assert_eq!(each(&paths, "nodes"), json!([[1, 2, 3, 4], [1, 2, 3, 5], [2, 3, 5], [4, 5]]));
    assert_eq!(each(&paths, "lines"), json!([[1, 2, 3, 4], [1, 2, 3, 5], [2, 3, 5], [4, 5]]));
    assert_eq!(each(&paths, "verdict"), json!([true, false, null, null]));
    let text = project.glasstest(&["paths", "sample.py::factorial", "--kind", "du"]).succeeded().stdout;
    assert_says(
        &text,
        &["product defined at 5 (line 18) is used at 7 (line 20), 9 (line 22)", "7-8-6-9  lines 20 21 19 22"],
    );
}

#[test]
fn few_paths_meet_each_criterion() {
    let project = Project::of_case(Path::new("textbook/sample.py"));
    let meeting =
        |function: &str, criterion| nodes(&listing(&project, &[&format!("sample.py::{function}"), "--for", criterion]));
    for (function, criterion, count) in [
        ("pass_mark", "statement", 1),
        ("pass_mark", "all-defs", 2),
        ("two_switches", "branch", 2),
        ("two_switches", "path", 4),
        ("two_switches", "basis-path", 3),
        ("both_or_third", "condition", 3),
        ("both_or_third", "mcdc", 4),
        ("both_or_third", "multiple-condition", 5),
        ("grade", "statement", 4),
        ("gcd", "branch", 1),
        ("gcd", "loop", 3),
        ("gcd", "exception", 1),
    ] {
        assert_eq!(meeting(function, criterion).len(), count, "{criterion} of {function}");
    }
    for (criterion, kind) in [("path", "prime"), ("du-path", "du")] {
        let (tours, edges) = (meeting("first_multiple", criterion), edges(&project, &["sample.py::first_multiple"]));
        assert!(tours.iter().all(|it| it[0] == 1
            && it.ends_with(&[11])
            && it.windows(2).all(|step| edges.iter().any(|it| it == step))));
        for path in nodes(&listing(&project, &["sample.py::first_multiple", "--kind", kind])) {
            assert!(tours.iter().any(|it| it.windows(path.len()).any(|it| it == path)), "{path:?} in {tours:?}");
        }
    }
}

#[test]
fn inlined_calls_make_one_graph() {
    let program = "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n\ndef f(a, b):\n    while a:\n        a = sign(a) + sign(b)\n    return a\n";
    let project = Project::new(&[("a.py", program)]);
    assert_is_a_basis(&project, &["a.py::f", "--inline-calls"]);
    let branches = listing(&project, &["a.py::f", "--inline-calls", "--for", "branch"]);
    assert_eq!(branches["complexity"], 4);
    assert_eq!(
        branches["paths"][0]["lines"].as_array().unwrap().iter().filter_map(Value::as_u64).collect::<BTreeSet<_>>(),
        [2, 3, 4, 7, 8, 9].into()
    );
}

#[test]
fn the_overload_that_fits_the_call_is_inlined() {
    let program = "class A {
        static int f(int a) { return a > 0 ? 1 : 0; }
        static int f(int a, int b) { return a > 0 && b > 0 || a == b ? 1 : 0; }
        static int one(int a) { return f(a); }
        static int two(int a) { return f(a, a); }
        static int other(Object it) { return it.f(1); }
    }";
    let project = Project::new(&[("A.java", program)]);
    let complexity = |name| listing(&project, &[&format!("A.java::{name}"), "--inline-calls"])["complexity"].clone();
    assert_eq!(["one", "two", "other"].map(complexity), [2, 4, 1]);
}

#[test]
fn paths_are_marked_by_the_latest_results() {
    let project = Project::of_case(Path::new("textbook/sample.py"));
    let covered =
        |name: &str, kind| each(&listing(&project, &[&format!("sample.py::{name}"), "--kind", kind]), "covered");
    assert_eq!(covered("two_switches", "prime"), json!([null, null, null, null]));
    project.glasstest(&["cover", "--quiet", "--", "python3", "sample.py"]).succeeded();
    assert_eq!(covered("pass_mark", "prime"), json!([true, false]));
    assert_eq!(covered("two_switches", "prime"), json!([null, null, null, null]));
    project.cover(&["python3", "sample.py"]);
    assert_eq!(covered("two_switches", "prime"), json!([true, false, false, true]));
    assert_eq!(covered("gcd", "basis"), json!([true, true, true]));
    assert_eq!(covered("pass_mark", "du"), json!([true, false, false, true]));
    assert_says(
        &project.glasstest(&["report", "sample.py::two_switches", "--criteria", "path"]).succeeded().stdout,
        &["no call ran from the entry to the exit with `a > 0` true, `b > 0` false"],
    );

    project.write(
        "sample.py",
        fs::read_to_string(project.root.join("sample.py")).unwrap().replace("total + 2", "total + 3"),
    );
    assert_eq!(covered("pass_mark", "prime"), json!([true, false]));
    assert_says(
        &project.glasstest(&["paths", "sample.py::two_switches"]).succeeded().stderr,
        &["has changed since it was measured"],
    );
}

#[test]
fn too_many_paths_are_counted_and_not_measured() {
    let ifs = "    if a:\n        a += 1\n".repeat(40);
    let project = Project::new(&[("a.py", &format!("def f(a):\n{ifs}    return 0\nf(0)\nf(1)\n"))]);
    let output = project.glasstest(&["paths", "a.py::f", "--kind", "prime", "--limit", "5"]).succeeded();
    assert_says(&output.stderr, &["has 1099511627776 paths", "limit of 5"]);
    assert_says(&output.stdout, &["5 prime paths shown"]);
    project.cover(&["python3", "a.py"]);
    let report = project.report();
    assert_eq!([report.figures("f", "path"), report.figures("f", "basis-path")], [[0, 0], [2, 41]]);
    assert_says(&report.0["skipped"].to_string(), &["`path` is not measured in `f`: it has 1099511627776 prime paths"]);
}

#[test]
fn a_function_that_is_unknown_or_ambiguous_gets_choices() {
    let project =
        Project::new(&[("A.java", "class A {\n  void total() {}\n  void total(int a) {}\n  void other() {}\n}\n")]);
    assert_fails(project.glasstest(&["paths", "A.java::totl"]), 2, &["no function `totl`", "the nearest are A.total"]);
    assert_fails(
        project.glasstest(&["paths", "A.java::total"]),
        2,
        &["A.total (line 2), A.total (line 3)", "A.java::LINE"],
    );
    assert_fails(project.glasstest(&["paths", "A.java"]), 2, &["3 functions", "A.other (line 4)"]);
    assert_fails(project.glasstest(&["paths", "A.java::3", "--for", "paths"]), 2, &["no criterion `paths`"]);
    assert_eq!(listing(&project, &["A.java::3"])["line"], 3);
}

#[test]
fn a_basis_adds_up_over_tests_and_over_runs() {
    let code = "def f(n, k):\n    for i in range(n):\n        if i < k:\n            pass\n";
    let tests = "from a import f\ndef test_none(): f(0, 0)\ndef test_all(): f(5, 5)\ndef test_some(): f(5, 2)\n";
    let project = Project::new(&[("a.py", code), ("test_a.py", tests)]);
    let python = tools().join("python/venv/bin/python");
    let run = |options: &[&str], chosen: &str| {
        let command = ["--", python.to_str().unwrap(), "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen];
        project
            .glasstest(&[&["cover", "--quiet", "--criteria", "basis-path,path"], options, &command].concat())
            .succeeded();
        project.report()
    };
    assert_eq!(run(&[], "none or all").figures("f", "basis-path"), [2, 3]);
    let report = run(&["--append"], "some");
    assert_eq!(report.figures("f", "basis-path"), [3, 3]);
    let requirements = report.function("f")["requirements"].as_array().unwrap();
    let testers =
        |criterion: &str| requirements.iter().find(|it| it["criterion"] == criterion).unwrap()["tests"].clone();
    assert_eq!(testers("basis-path").as_array().unwrap().len(), 3);
    assert_eq!(testers("path"), json!(["test_a.py::test_none"]), "the first path makes no round");
}

#[test]
fn an_exception_gives_no_credit_for_the_way_that_it_cut_short() {
    let program = "
import contextlib
def parse(text):
    try:
        return int(text)
    except ValueError:
        return None
def closing(text):
    try:
        int(text)
    finally:
        print()
def quiet(text):
    with contextlib.suppress(ValueError):
        int(text)
    return 1
def rewritten(text):
    value = None
    try:
        value = 1
        int(text)
    except ValueError:
        return value
rewritten('x')
parse('x')
quiet('x')
with contextlib.suppress(ValueError):
    closing('x')
";
    let project = Project::new(&[("a.py", program)]);
    project.cover(&["python3", "a.py"]);
    let report = project.report();
    for (function, figures) in [("parse", [1, 2]), ("closing", [0, 1]), ("quiet", [0, 1])] {
        assert_eq!(
            [report.figures(function, "path"), report.figures(function, "basis-path")],
            [figures; 2],
            "{function}"
        );
    }
    let requirements = report.function("rewritten")["requirements"].as_array().unwrap();
    let to_handler = requirements.iter().filter(|it| it["criterion"] == "du-path" && it["line"] == 23);
    assert!(to_handler.into_iter().all(|it| it["status"] == "missed"));
}

#[test]
fn excluded_code_takes_its_paths_with_it() {
    let program = "def f(a, b):\n    if a:  # pragma: no cover\n        return 0\n    if b:\n        b = 2\n    return b\nf(0, 0)\nf(0, 1)\n";
    let project = Project::new(&[("a.py", program)]);
    project.cover(&["python3", "a.py"]);
    assert_eq!(["path", "basis-path"].map(|it| project.report().figures("f", it)), [[2, 2]; 2]);
}

/// The programs print how many bytes the run has logged, after calls that nearly all have other counts.
#[test]
fn what_is_recorded_does_not_grow_with_the_run() {
    let c = "int f(long n) { int odd = 0; while (n > 1) { if (n % 2) { n = 3 * n + 1; odd++; } else n /= 2; } return odd; }\n\
             int main(void) { long n; for (n = 1; n < 100000; n++) f(n); return 0; }\n";
    let js = "function f(n) { while (n > 1) { if (n % 2) n = 3 * n + 1; else n /= 2; } }\nfor (let n = 1; n < 100000; n++) f(n);\n";
    for (file, code, command) in [("a.c", c, "cc a.c -o a && ./a"), ("a.js", js, "node a.js")] {
        let project = Project::new(&[(file, code)]);
        let logged =
            project.cover(&["sh", "-c", &format!("{command} && cat \"$(dirname \"$GLASSTEST_LANE\")\"/*.log | wc -c")]);
        assert!((1..200).contains(&logged.stdout.trim().parse::<u32>().unwrap()), "{file}: {}", logged.stdout);
        assert_eq!(project.report().figures("f", "basis-path"), [3, 3]);
    }
}
