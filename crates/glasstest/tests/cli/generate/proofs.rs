//! What is proved, and what must not be. Functions called `never_…` have an infeasible outcome; no other has.

use std::collections::BTreeSet;

use super::{gaps, generated};
use crate::support::{Project, assert_says};

/// With the search all but blind to them, as it is to some of these, a wrong proof would show.
fn check(file: &str, text: &str) {
    let report = generated(&Project::new(&[(file, text)]), &[file, "--criteria", "condition"]);
    let proved = gaps(&report, "infeasible", "condition");
    let found: BTreeSet<&str> = proved.iter().map(|it| it.split(':').next().unwrap()).collect();
    let expected =
        text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|it| it.starts_with("never_")).collect();
    assert_eq!(found, expected, "{proved:#?}\n{}", report["skipped"]);
}

#[test]
fn python() {
    check(
        "cases.py",
        "
import zlib

def rare(n): return zlib.crc32(str(n).encode()) == 12345

def never_negative_remainder(a: int):
    return 1 if a % 5 < 0 else 0

def never_after_any_rounds(n: int):
    total = 0
    for i in range(n):
        total += i
    return 1 if total < 0 else 0

def never_both_lengths(items: list[int]):
    return 1 if len(items) > 3 and len(items) < 2 else 0

def double(n: int): return 2 * n

def never_odd(n: int):
    return 1 if double(n) == 7 else 0

def many_rounds(n: int):
    count = 0
    while count < n:
        count += 1
    return 1 if count == 10 ** 12 else 0

def nan(x: float):
    return 1 if rare(x) and not x < 1 and not x >= 1 else 0

def changed_by_a_call(items: list[int], n: int):
    if len(items) == 0 and rare(n):
        items.extend([1])
        if len(items) == 1:
            return 1
    return 0

def changed_by_a_closure(n: int):
    x = 0
    def bump():
        nonlocal x
        x = n
    bump()
    return 1 if rare(n) and x != 0 else 0

def read_later(n: int):
    limit = 0
    lazy = (it for it in [1] if limit > 0)
    if rare(n):
        limit = 1
    return list(lazy)

def caught(n: int):
    stage = 0
    try:
        stage = 1
        int('x' if rare(n) else '1')
        stage = 2
    except ValueError:
        pass
    return 1 if stage == 1 else 0

def changes_its_kind(n: int):
    x = 0
    for _ in range(n):
        x = x + 0.5
    return 1 if 1000000 < x < 1000001 else 0
",
    );
}

#[test]
fn typescript() {
    let text = "
const rare = (n: number) => Math.sin(n) === 0.123456789;
export function never_both(x: number) { return x < 1 && x > 2 ? 1 : 0; }
export function fraction(x: number) { return rare(x) && x > 0 && x < 1 ? 1 : 0; }
export function absorbed(x: number) { return rare(x) && x + 1 === x ? 1 : 0; }
export function omitted(n: number, x?: number) { return rare(n) && x === undefined ? 1 : 0; }
export function keys(items: number[]) { for (const it in items) if (rare(items[0]) && it !== items[0]) return 1; }
export function postfix(x: number) { let i = 0; return rare(x) && (i++ === 0) === rare(x + 1) ? 1 : 0; }
";
    let report =
        generated(&crate::javascript::with_tools(&[("cases.ts", text)]), &["cases.ts", "--criteria", "condition"]);
    assert_eq!(gaps(&report, "infeasible", "condition"), ["never_both: `x > 2` is true"]);
}

#[test]
fn java() {
    check(
        "Cases.java",
        "class Cases {
            static boolean rare(long n) { return Long.toString(n).hashCode() == 123456789; }
            static int never_past_a_byte(byte b) { return b > 127 ? 1 : 0; }
            static int never_wraps_as_long(int a) { return a + 1L < a ? 1 : 0; }
            static int wraps(int a, int n) { return rare(n) && a + 1 < a ? 1 : 0; }
            static int negative_size(int a, int n) { return rare(n) && Math.abs(a) < 0 ? 1 : 0; }
            static int negative_remainder(int a, int n) { return rare(n) && a % 5 < 0 ? 1 : 0; }
            static int narrowed(byte b, int n) { byte old = b; b += 1; return rare(n) && b < old ? 1 : 0; }
            static int promoted(int n) { long x = (rare(n) ? 2147483647 : 0L) + 1; return x > 5 ? 1 : 0; }
            static int same_text(String a, int n) { return rare(n) && a.equals(\"x\") && a != \"x\" ? 1 : 0; }
        }",
    );
}

#[test]
fn c() {
    check(
        "cases.c",
        "#include <setjmp.h>
        #include <math.h>
        static void set(int *to, int value) { *to = value; }
        #define RARE(n) (sin(n) == 0.123456789)
        int never_overflows(int a) { return a + 1 < a ? 1 : 0; }
        int never_falls_through(int a) { int x = 0; switch (a) { case 1: x++; case 2: x++; break; default: x = 5; } return x == 3 ? 1 : 0; }
        int never_past_a_goto(int a) { if (a > 0) goto end; return 0; end: return a < 0 ? 1 : 0; }
        int wraps(unsigned a, int n) { return RARE(n) && a + 1 < a ? 1 : 0; }
        int converted(int a, int n) { return RARE(n) && a > 5u && a < 0 ? 1 : 0; }
        int aliased(int n) { int x = 0; if (RARE(n)) set(&x, 1); return x == 1 ? 1 : 0; }
        int remembered(int n) { static int calls; if (RARE(n)) calls++; return calls > 0 ? 1 : 0; }
        int jumps_back(int n) { int x = 0; again: if (x == 1) return 1; x = 1; if (RARE(n)) goto again; return 0; }
        static jmp_buf place;
        int returns_twice(int n) { volatile int x = 0; setjmp(place); if (x == 1) return 1; x = 1; if (RARE(n)) longjmp(place, 1); return 0; }
        ",
    );
}

#[test]
fn rust() {
    check(
        "cases.rs",
        "use std::ops::AddAssign;
        fn rare(n: i32) -> bool { f64::from(n).sin() == 0.123456789 }
        fn never_overflows(a: u8) -> u8 { if a + 1 < a { 1 } else { 0 } }
        fn never_outside_its_arm(a: i32) -> u8 { match a { 1..=5 if a > 9 => 1, _ => 0 } }
        fn never_absent(a: Option<i32>) -> u8 { if let Some(_) = a { if a.is_none() { return 1; } } 0 }
        fn wraps(a: u8, n: i32) -> u8 { if rare(n) && a.wrapping_add(1) < a { 1 } else { 0 } }
        fn cut(a: i32, n: i32) -> u8 { if rare(n) && a > 300 && (a as u8) < 5 { 1 } else { 0 } }
        fn by_a_method(n: i32) -> u8 { let mut x = 0i32; if rare(n) { x.add_assign(1); } if x == 1 { 1 } else { 0 } }
        fn in_a_loop(n: i32) -> u8 { let mut x = 0i32; for _ in 0..n { x.add_assign(1); } if x == 2_000_000_000 { 1 } else { 0 } }
        fn copied(n: i32) -> u8 { let a = [0]; let mut b = a; if rare(n) { b[0] = 1; } if a[0] != b[0] { 1 } else { 0 } }
        fn bits(a: u8, n: i32) -> u8 { let b = a; if rare(n) && (!b) as i32 > 1 { 1 } else { 0 } }
        ",
    );
}

#[test]
fn proofs_count_in_reports_until_the_code_changes() {
    let own = "def own(n: int):\n    return 1 if n > 5 and n < 3 else 0\n";
    let rest = "def limit(n: int):\n    return min(n, 3)\ndef through(n: int):\n    return 1 if limit(n) > 3 else 0\n\
        def guessed(n):\n    return 1 if n > 0 and n < 1 else 0\nown(0), through(0), guessed(0)\n";
    let project = Project::new(&[("cases.py", &format!("{own}{rest}"))]);
    let infeasible = || {
        project.cover(&["python3", "cases.py"]);
        ["own", "through", "guessed"]
            .map(|it| project.report().function(it)["coverage"]["branch"]["infeasible"].as_u64().unwrap())
    };
    assert_eq!(infeasible(), [0, 0, 0]);
    assert_says(
        &project.glasstest(&["generate", "cases.py"]).succeeded().stderr,
        &["infeasible, if `n` is an integer"],
    );
    assert_eq!(infeasible(), [1, 1, 0]);
    project.write("cases.py", format!("{own}{}", rest.replace("min", "max")));
    assert_eq!(infeasible(), [1, 0, 0]);
    project.write("cases.py", format!("{}{rest}", own.replace('3', "9")));
    assert_eq!(infeasible(), [0, 0, 0]);
}

#[test]
fn a_proof_lasts_until_a_header_changes() {
    let code = "#include \"app.h\"\nint small(unsigned char n) { return n > MOST ? 0 : 1; }\nint main(void) { return !small(0); }\n";
    let project =
        Project::new(&[("app.c", code), ("app.h", "#include <most.h>\n"), ("include/most.h", "#define MOST 255\n")]);
    let infeasible = || {
        project.glasstest(&["cover", "app.c", "--", "sh", "-c", "gcc -Iinclude app.c && ./a.out"]).succeeded();
        project.report().function("small")["coverage"]["branch"]["infeasible"].clone()
    };
    assert_says(&project.glasstest(&["generate", "app.c::small"]).succeeded().stderr, &["infeasible"]);
    assert_eq!(infeasible(), 1);
    project.write("include/most.h", "#define MOST 9\n");
    assert_eq!(infeasible(), 0);
}

#[test]
fn a_store_from_before_proofs_opens_whole_and_takes_them() {
    let project = Project::new(&[("app.py", "def f(n: int):\n    return 1 if n > 5 and n < 3 else 0\nf(9)\n")]);
    project.glasstest(&["cover", "--", "python3", "app.py"]).succeeded();
    let before = project.report().0;
    let downgrade = "import sqlite3; sqlite3.connect('.glasstest/results.sqlite').executescript('DROP TABLE proofs; PRAGMA user_version = 1')";
    project.plain(&["python3", "-c", downgrade]).succeeded();
    assert_eq!(project.report().0, before);
    project.glasstest(&["generate", "app.py"]).succeeded();
    assert_eq!(project.report().function("f")["coverage"]["branch"]["infeasible"], 1);
}

#[test]
fn boundaries_are_met_or_proved_out_of_reach() {
    let project = Project::new(&[("app.py", "def f(n: int):\n    return n * 2 < 7001\n")]);
    let output = project.glasstest(&["generate", "app.py", "--criteria", "boundary", "--format", "json"]).succeeded();
    let report: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(report["tests"][0]["args"][0], 3500);
    assert_eq!(gaps(&report, "infeasible", "boundary"), ["f: `n * 2` is equal to `7001`"]);
}
