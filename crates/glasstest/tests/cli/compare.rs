//! `glasstest compare`.

use serde_json::{Value, json};

use crate::support::{Project, assert_fails, assert_says};

/// In each language, a function that is 1 up to an edge that no constant in it gives away, with `OP` to fill in.
const EDGES: [(&str, &str); 5] = [
    ("edge.py", "def edge(x: int):\n    return 1 if x // 3 OP 411522630 and x % 3 == 1 else 0\n"),
    (
        "edge.js",
        "function edge(x) { return x > 0 && x % 3 === 1 && x - 1 OP 1234567890 || x < 0 && x % 3 === -2 ? 1 : 0; }\nmodule.exports = { edge };\n",
    ),
    (
        "Edge.java",
        "class Edge { static int edge(int x) { return Math.floorDiv(x, 3) OP 411522630 && Math.floorMod(x, 3) == 1 ? 1 : 0; } }\n",
    ),
    ("edge.c", "int edge(int x) { return x > 0 ? x / 3 OP 411522630 && x % 3 == 1 : x % 3 == -2; }\n"),
    (
        "edge.rs",
        "pub fn edge(x: i32) -> i32 { if x > 0 && x / 3 OP 411522630 && x % 3 == 1 || x % 3 == -2 { 1 } else { 0 } }\n",
    ),
];

#[track_caller]
fn compare(project: &Project, arguments: &[&str]) -> Value {
    let output = project.glasstest(&[&["compare", "--format", "json"], arguments].concat());
    let report: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(output.status, Some(i32::from(report["differences"] != json!([]))), "{output:?}");
    report
}

#[track_caller]
fn assert_finds_the_one_input(at: usize) {
    let [(a, right), (b, wrong)] = [EDGES[at], EDGES[(at + 1) % EDGES.len()]];
    let project = Project::new(&[(a, &right.replace("OP", "<")), (b, &wrong.replace("OP", "<="))]);
    let report = compare(&project, &[&format!("{a}::edge"), &format!("{b}::edge")]);
    assert_eq!(report["differences"], json!([{ "args": [1234567891], "a": 0, "b": 1 }]));
    assert_eq!(report["proved_equal"], false);
}

#[test]
fn an_off_by_one_between_python_and_javascript() {
    assert_finds_the_one_input(0);
}

#[test]
fn an_off_by_one_between_javascript_and_java() {
    assert_finds_the_one_input(1);
}

#[test]
fn an_off_by_one_between_java_and_c() {
    assert_finds_the_one_input(2);
}

#[test]
fn an_off_by_one_between_c_and_rust() {
    assert_finds_the_one_input(3);
}

#[test]
fn an_off_by_one_between_rust_and_python() {
    assert_finds_the_one_input(4);
}

const PYTHON: &str = "\
def larger(a, b):
    return a if a > b else b
def by_sign(a, b):
    return b if a - b < 0 else a
def by_sorting(a, b):
    return sorted([a, b])[1]
def noisy(a, b):
    if a == 7:
        print('seven')
    return max(a, b)
def total(items):
    return sum(items)
def half(n):
    return n // 2
def ratio(a, b):
    return a // b
def checked(a, b):
    if b == 0:
        raise ValueError('zero')
    return a // b
";

const C: &str = "\
int larger(int a, int b) { if (a < b) return b; return a; }
int half(int n) { return n / 2; }
long total(const int *items, int count) { long sum = 0; for (int i = 1; i < count; i++) sum += items[i]; return sum; }
";

fn project() -> Project {
    Project::new(&[("lib.py", PYTHON), ("lib.c", C)])
}

#[test]
fn equality_is_proved_or_else_not_claimed() {
    let project = project();
    for other in ["lib.py::by_sign", "lib.c::larger"] {
        assert_eq!(compare(&project, &["lib.py::larger", other])["proved_equal"], true, "{other}");
    }
    let unproved = project.glasstest(&["compare", "lib.py::larger", "lib.py::by_sorting"]).succeeded();
    assert_says(&unproved.stdout, &["No difference was found", "not a proof"]);
    let noisy = compare(&project, &["lib.py::larger", "lib.py::noisy"]);
    assert_eq!(
        noisy["differences"][0],
        json!({ "args": [7, 0], "a": 7, "b": { "returns": 7, "changed": {}, "printed": "seven\n" } })
    );
}

#[test]
fn the_smallest_input_is_reported_unless_it_is_assumed_away() {
    let (project, halves) = (project(), ["lib.py::half", "lib.c::half"]);
    assert_eq!(compare(&project, &halves)["differences"], json!([{ "args": [-1], "a": -1, "b": 0 }]));
    assert_eq!(compare(&project, &[&halves[..], &["--assume", "n >= 0"]].concat())["proved_equal"], true);
    assert_eq!(
        compare(&project, &["lib.py::total", "lib.c::total"])["differences"][0],
        json!({ "args": [[1]], "a": 1, "b": 0 })
    );
    let output = project.glasstest(&["compare", "lib.py::ratio", "lib.py::checked"]);
    assert_says(
        &output.stdout,
        &["a = 0, b = 0\n  A fails with ZeroDivisionError", "B fails with ValueError: \"zero\""],
    );
}

#[test]
fn a_side_can_be_a_revision() {
    let project = Project::new(&[
        ("lib.py", "from rate import RATE\ndef fee(n):\n    return n * RATE\n"),
        ("rate.py", "RATE = 2\n"),
    ]);
    project.commit_all();
    project.write("rate.py", "RATE = 3\n");
    let before = project.snapshot();
    assert_eq!(
        compare(&project, &["HEAD:lib.py::fee", "lib.py::fee"])["differences"],
        json!([{ "args": [1], "a": 2, "b": 3 }])
    );
    assert!(project.snapshot() == before);
    assert_fails(project.glasstest(&["compare", "nowhere:lib.py::fee", "lib.py::fee"]), 2, &["git knows no `nowhere`"]);
    assert_fails(project.glasstest(&["compare", "HEAD:gone.py::fee", "lib.py::fee"]), 2, &["no gone.py at HEAD"]);
}

#[test]
fn a_side_can_be_a_command_and_the_inputs_a_table() {
    let project = project();
    project.write("half.sh", "echo $(($1 / 2))\n");
    assert_eq!(
        compare(&project, &["lib.py::half", "sh half.sh"])["differences"][0],
        json!({ "args": [-1], "a": -1, "b": 0 })
    );
    project.write("cases.csv", "\u{feff}note;N\r\neven;4\r\n;\r\nodd;-3\r\n");
    let report = compare(&project, &["lib.py::half", "sh half.sh", "--inputs", "cases.csv"]);
    assert_eq!(
        (&report["differences"], &report["inputs_tried"]),
        (&json!([{ "args": [-3], "a": -2, "b": -1 }]), &json!(2))
    );

    project.write("words.tsv", "word\n$(touch made) *\n");
    assert_eq!(compare(&project, &["echo", "printf %s", "--inputs", "words.tsv"])["differences"], json!([]));
    assert!(!project.root.join("made").exists());
}

#[test]
fn what_cannot_be_compared_is_named() {
    let project = project();
    project.write("cases.csv", "n\n1\nmany\n");
    for (arguments, phrase) in [
        (&["lib.py::half", "lib.py::larger"][..], "takes 1 values and the other 2"),
        (&["lib.py::halve", "lib.py::half"], "half"),
        (&["echo", "echo"], "--inputs"),
        (&["lib.py::half", "no-such-program"], "can't run `no-such-program`"),
        (&["lib.py::half", "lib.c::half", "--inputs", "cases.csv"], "cases.csv:3"),
    ] {
        assert_fails(project.glasstest(&[&["compare"], arguments].concat()), 2, &[phrase]);
    }
}
