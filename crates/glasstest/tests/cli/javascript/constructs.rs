//! How JavaScript's own constructs are counted. Each figure is worked out from the definitions of the criteria.

use super::cover_unchanged;
use crate::support::{Project, Report};

/// Also checks that flags give the same figures as a trace of every point.
fn measure(name: &str, program: &str) -> Report {
    let project = Project::new(&[(name, program)]);
    let report = cover_unchanged(&project, &["node", name]);
    project.glasstest(&["cover", "--quiet", "--trace", "--criteria", "all", "--", "node", name]).succeeded();
    let figures = |report: &Report| -> Vec<_> { report.functions().map(|it| it["coverage"].clone()).collect() };
    assert_eq!(figures(&project.report()), figures(&report));
    report
}

#[test]
fn each_link_of_an_optional_chain_is_a_decision() {
    let report = measure(
        "a.js",
        r#"
        const stopsEarly = (a) => a?.b.c?.d;
        const stopsLate = (a) => a?.b.c?.d;
        const method = (a) => a?.run?.(1)?.done;
        const bare = (f) => f?.();
        const removes = (a) => delete a?.b?.c;
        function inDefault(a, b = a?.x?.y ?? 0) { return b }
        console.log(stopsEarly(null), stopsLate({ b: {} }), stopsLate({ b: { c: { d: 1 } } }));
        console.log(method({}), method({ tag: 7, run() { return { done: this.tag } } }));
        console.log(bare(), bare(() => 1), removes({ b: { c: 1 } }), inDefault(null), inDefault({ x: { y: 2 } }));
        "#,
    );
    let branches = ["stopsEarly", "stopsLate", "method", "bare", "removes", "inDefault"];
    assert_eq!(branches.map(|it| report.figures(it, "branch")), [[1, 4], [3, 4], [4, 6], [2, 2], [2, 4], [5, 6]]);
}

#[test]
fn logic_outside_a_branch_is_a_decision() {
    let report = measure(
        "a.js",
        r#"
        const fallback = (a, b) => a || b;
        const predicate = (a, b) => a && b > 0;
        function assigns(o, f) { o.a ||= 1; o.b &&= 2; o.c ??= 3; f ??= () => {}; return [o, f.name] }
        console.log(fallback(0, ""), predicate(0), predicate(1, 1));
        console.log(assigns({ a: 5, b: 5 }), assigns({ a: 0, b: 5 }));
        "#,
    );
    assert_eq!(["branch", "condition"].map(|it| report.figures("fallback", it)), [[1, 2], [1, 2]]);
    assert_eq!(["branch", "condition", "mcdc"].map(|it| report.figures("predicate", it)), [[2, 2], [3, 4], [1, 2]]);
    assert_eq!(report.figures("assigns", "branch"), [5, 8]);
}

#[test]
fn falling_into_a_case_or_breaking_out_of_a_loop_takes_no_branch() {
    let report = measure(
        "a.js",
        r#"
        function pick(n) {
            switch (n) /* { */ {
                case 1: case 2 /* : */ : n += 10
                case 3: return n
            }
        }
        function first(items) { for (const item of items) break }
        function all(items) { outer: for (const key in items) for (const _ of [1]) continue outer }
        console.log(pick(1), pick(9), first([1]), all([]), all([1, 2]))
        "#,
    );
    assert_eq!(["statement", "branch"].map(|it| report.figures("pick", it)), [[3, 3], [2, 3]]);
    assert_eq!(["branch", "loop"].map(|it| report.figures("first", it)), [[1, 2], [1, 3]]);
    assert_eq!(report.figures("all", "branch"), [3, 4]);
}

#[test]
fn a_statement_that_throws_is_covered_and_the_next_is_not() {
    let report = measure(
        "a.js",
        r#"
        function tooEarly() { const a = b; const b = 1; return a }
        function target(o, c) { o.p.q.r = c ? 1 : 2; return 1 }
        function converts(o) { const less = o < 1; return less }
        function spreads(o, c) { return [...o, c ? 1 : 2] }
        function retries(n) { for (;;) try { return n-- ? missing() : 0 } catch { } }
        for (const run of [tooEarly, () => target({}), () => converts(Symbol()), spreads]) {
            try { run() } catch (error) { console.log(error.name) }
        }
        console.log(retries(1))
        "#,
    );
    let statements = ["tooEarly", "target", "converts", "spreads"].map(|it| report.figures(it, "statement"));
    assert_eq!(statements, [[1, 3], [1, 2], [1, 2], [1, 1]]);
    assert_eq!([report.figures("target", "branch"), report.figures("spreads", "branch")], [[0, 2], [0, 2]]);
    assert_eq!([report.figures("retries", "loop"), report.figures("retries", "exception")], [[1, 2], [1, 1]]);
}

#[test]
fn fields_belong_to_the_code_around_their_class() {
    let report = measure(
        "a.mjs",
        r#"
        class Used { size = 1; grow = () => this.size++; static { this.ready = true } }
        class Unused { size = 2; get half() { return this.size / 2 } }
        new Used().grow()
        "#,
    );
    assert_eq!(report.figures("<module>", "statement"), [4, 5]);
    assert_eq!(["grow", "<static>", "half"].map(|it| report.figures(it, "function")), [[1, 1], [1, 1], [0, 1]]);
    assert_eq!(report.function("grow")["scope"], "Used");
    assert_eq!(["covered", "total"].map(|it| report.0["coverage"]["class"][it].clone()), [1, 2]);
}

#[test]
fn variables_that_other_code_can_assign_are_left_out_of_data_flow() {
    let report = measure(
        "a.js",
        r#"
        function counter() { let count = 0; const step = 1; const add = () => (count += step); add(); return count }
        function aliased(a) { arguments[0] = 2; return a }
        console.log(counter(), aliased(1))
        "#,
    );
    let reasons: Vec<_> = report.skipped("criterion").iter().map(|it| it["reason"].to_string()).collect();
    assert!(matches!(&reasons[..], [count, a] if count.contains("`count`") && a.contains("`a`")), "{reasons:?}");
    assert_eq!(report.figures("counter", "all-uses"), [1, 1]);
}

#[test]
fn probes_leave_statements_without_semicolons_apart() {
    measure(
        "a.js",
        r#"
        function f(a, b) {
            "use strict"
            let c
            a && b++
            a?.x || (c = 2)
            const g = a ? null : () => {}
            c ?? g
            do a = 0; while (a) a || c
            return c
        }
        console.log(f(0, 1))
        "#,
    );
}

#[test]
fn a_function_with_a_with_statement_is_listed() {
    let program = "function f() { with (new Proxy({}, { has: () => true })) return x }\nconsole.log(f())";
    let report = measure("a.js", program);
    assert_eq!(report.skipped("function").len(), 1);
}
