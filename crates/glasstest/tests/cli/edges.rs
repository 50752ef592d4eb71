//! `boundary` and `loop-bounds`, on one program in five languages.

use crate::support::{Project, assert_says};

const PYTHON: &str = "\
def low(a, b):
    return a < b
def within(a):
    return 0 <= a <= 9
def real(x):
    return x > 0.5 or x > x * x
def find(n):
    for i in range(5):
        if i == n:
            break
def declared(n):
    # glasstest: rounds 0..3
    while n != 0:
        n -= 1
low(2, 3), low(9, 3), within(0), within(10), real(0.25), find(0), find(9), declared(2)
";

const JAVASCRIPT: &str = "\
const low = (a, b) => a < b;
function within(a) { return 0 <= a && a <= 9; }
function real(x) { return x > 0.5 || x > x * x; }
function find(n) { for (let i = 0; i < 5; i++) { if (i === n) break; } }
function declared(n) {
  while (n !== 0) n -= 1; // glasstest: rounds 0..3
}
low(2n, 3n), low(9, 3), within(0), within(10), real(0.25), find(0), find(9), declared(2);
";

/// For C and Java.
const BRACED: &str = "\
static BOOL low(long a, int b) { return a < /* > */ b; }
static BOOL within(int a) { return 0 <= a && (a) <= 9; }
static BOOL real(double x) { return x > 0.5 || x * 1 > x * x; }
static void find(int n) { for (int i = 0; i < 5; i++) { if (i == n) break; } }
static void declared(int n) {
  /* glasstest: rounds 0..3 */
  while (n != 0) n -= 1;
}
MAIN { low(2, 3); low(9, 3); within(0); within(10); real(0.25); find(0); find(9); declared(2); }
";

const RUST: &str = "\
fn low<T: PartialOrd>(a: T, b: T) -> bool { a < b }
fn within(a: &i8) -> bool { 0 <= *a && a <= &9 }
fn real(x: f64) -> bool { x > 0.5 || x * 1.0 > x * x }
fn find(n: u32) { for i in 0..5 { if i == n { break; } } }
fn declared(mut n: u32) {
    // glasstest: rounds 0..3
    while n != 0 { n -= 1; }
}
fn grow(n: &mut u8) -> u8 { *n += 1; *n }
fn borrows(mut n: u8) -> bool { n < grow(&mut n) }
fn main() {
    low(2u64, 3); low(9, 3); low(\"a\", \"b\"); within(&0); within(&10); real(0.25); find(0); find(9); declared(2);
    assert!(borrows(1));
}
";

#[track_caller]
fn assert_figures(path: &str, source: &str, command: &str) -> Project {
    let project = Project::new(&[(path, source)]);
    project.glasstest(&["cover", "--criteria", "boundary,loop-bounds", "--", "sh", "-c", command]).succeeded();
    let report = project.report();
    assert_eq!(report.0["skipped"], serde_json::json!([]));
    assert_eq!(["low", "within", "real"].map(|it| report.figures(it, "boundary")), [[1, 2], [2, 4], [0, 0]]);
    assert_eq!(["find", "declared"].map(|it| report.figures(it, "loop-bounds")), [[2, 3], [1, 3]]);
    let text = project.glasstest(&["report", path]).succeeded().stdout;
    assert_says(&text, &["`a` was never equal to `b`", "`0` was never one more than", "its greatest count, 3"]);
    project
}

#[test]
fn in_python() {
    assert_figures("app.py", PYTHON, "python3 app.py");
}

#[test]
fn in_javascript() {
    assert_figures("app.js", JAVASCRIPT, "node app.js");
}

#[test]
fn in_java() {
    let members = BRACED.replace("BOOL", "boolean").replace("MAIN", "public static void main(String[] words)");
    assert_figures("App.java", &format!("class App {{ {members} }}"), "java App.java");
}

#[test]
fn in_c() {
    assert_figures("app.c", &BRACED.replace("BOOL", "int").replace("MAIN", "int main(void)"), "gcc app.c && ./a.out");
}

#[test]
fn in_rust() {
    let project = assert_figures("app.rs", RUST, "rustc app.rs && ./app");
    assert_eq!(project.report().figures("borrows", "boundary"), [1, 2]);
}

#[test]
fn a_count_between_is_infeasible_where_there_is_none_and_a_bad_range_is_named() {
    let source = "for i in range(3):\n    pass\nwhile i:  # glasstest: rounds 5..2\n    i -= 1\n";
    let project = Project::new(&[("app.py", source)]);
    project.glasstest(&["cover", "--criteria", "loop-bounds", "--", "python3", "app.py"]).succeeded();
    let report = project.report();
    let tally = &report.0["coverage"]["loop-bounds"];
    assert_eq!(["covered", "total", "infeasible"].map(|it| tally[it].as_u64().unwrap()), [2, 3, 1]);
    assert_eq!(report.skipped("criterion")[0]["line"], 3);
}
