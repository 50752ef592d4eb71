//! How Python's own constructs are counted. Each figure is worked out from the definitions of the criteria.

use super::{VERSIONS, cover_unchanged, project, python};
use crate::support::Report;

/// Also checks that flags give the same figures as a trace of every point.
fn measure_in(version: &str, program: &str) -> Report {
    let (project, python) = (project(&[("a.py", program)]), python(version));
    let report = cover_unchanged(&project, &[&python, "a.py"]);
    project.glasstest(&["cover", "--quiet", "--trace", "--criteria", "all", "--", &python, "a.py"]).succeeded();
    let figures = |report: &Report| -> Vec<_> { report.functions().map(|it| it["coverage"].clone()).collect() };
    assert_eq!(figures(&project.report()), figures(&report));
    report
}

fn measure(program: &str) -> Report {
    measure_in("venv", program)
}

#[test]
fn logic_outside_a_branch_is_a_decision() {
    let report = measure(
        r#"
import weakref
class Thing:
    def __gt__(self, other): return "not a boolean"
def fallback(a, b): return a or b
def predicate(a, b): return a and b > 0
def overloaded(a, b): return a and b > 0
def mixed(a, b, c): return (a and b) or c
def booleans(a, b): return a is None or b not in a
def releases():
    thing = Thing() or None
    reference = weakref.ref(thing)
    del thing
    return reference()
print(fallback(0, ""), predicate(0, 0), predicate(1, 1), overloaded(1, Thing()), releases())
print(mixed(1, 2, 3), mixed(1, 0, 3), booleans([1], 1))
"#,
    );
    let figures = |name| ["branch", "condition"].map(|it| report.figures(name, it));
    assert_eq!(figures("fallback"), [[1, 2], [1, 2]]);
    assert_eq!(figures("predicate"), [[2, 2], [3, 4]]);
    assert_eq!(figures("overloaded"), [[0, 2], [1, 4]]);
    assert_eq!(figures("mixed"), [[2, 2], [3, 4]]);
    assert_eq!(figures("booleans"), [[1, 2], [2, 4]]);
}

#[test]
fn a_comprehensions_filter_is_a_decision_and_its_iteration_is_not() {
    let report = measure(
        r#"
def plain(xs): return [x + 1 for x in xs]
def filtered(xs): return {x: y for x in xs if x for y in range(x) if y}
def lazy(rows): return (a for a, b, c in (rows) if (a or b) and c)
def source(xs): return [x for x in xs or [0]]
print(plain([1]), filtered([1]), list(lazy([(1, 0, 1), (0, 1, 0), (0, 0, 0)])), source([]))
"#,
    );
    assert_eq!(["branch", "loop"].map(|it| report.figures("plain", it)), [[0, 0], [0, 0]]);
    assert_eq!(report.figures("filtered", "branch"), [2, 4]);
    assert_eq!(["multiple-condition", "mcdc"].map(|it| report.figures("lazy", it)), [[3, 5], [1, 3]]);
    assert_eq!(report.figures("source", "branch"), [1, 2]);
}

#[test]
fn loops_end_by_their_test_or_by_a_jump() {
    let report = measure(
        r#"
import contextlib
def search(xs):
    for x in xs:
        if x: break
    else: return None
    return x
def nested(rows):
    for row in rows:
        for cell in row: print(cell);  # Both loops end here.
def retries(tries):
    for attempt in tries:
        with contextlib.suppress(ZeroDivisionError):
            return 1 / attempt
def fixed():
    for _ in range(3): pass
print(search([]), search([1]), nested([[], [1, 2]]), retries([0, 1]), fixed())
"#,
    );
    assert_eq!(["search", "nested", "retries"].map(|it| report.figures(it, "loop")), [[2, 3], [3, 6], [1, 3]]);
    assert_eq!(["search", "nested", "retries"].map(|it| report.figures(it, "branch")), [[3, 4], [4, 4], [1, 2]]);
    assert_eq!(report.function("fixed")["coverage"]["loop"]["infeasible"], 2);
}

#[test]
fn a_statement_that_throws_is_covered_and_the_next_is_not() {
    let report = measure(
        r#"
import contextlib
def unbound(flag):
    if flag:
        value = 1
    try:
        copy = value
        return copy
    except (KeyError, UnboundLocalError) as error:
        return type(error).__name__
    except ValueError:
        raise
def swallowed():
    with contextlib.suppress(KeyError) as first, contextlib.nullcontext() as second:
        {}[first]
        return "never"
    return second
def grouped():
    try:
        try: raise ExceptionGroup("both", [KeyError(), ValueError()])
        except* KeyError: print("key")
        print("never")
    except ExceptionGroup: print("rest")
print(unbound(False), swallowed(), grouped())
"#,
    );
    assert_eq!(["statement", "exception"].map(|it| report.figures("unbound", it)), [[3, 6], [1, 3]]);
    assert_eq!(["swallowed", "grouped"].map(|it| report.figures(it, "statement")), [[3, 4], [3, 4]]);
}

#[test]
fn match_has_an_outcome_for_each_arm_and_for_none() {
    let report = measure(
        r#"
def partial(value):
    match value:
        case [x] | (x, _) if x > 0: return x
        case {"key": x}:
            return x
def total(value):
    match value:
        case None: return 0
        case other: return other
print(partial([1]), partial([0]), total(None))
"#,
    );
    assert_eq!(["partial", "total"].map(|it| report.figures(it, "branch")), [[4, 5], [1, 2]]);
}

#[test]
fn code_for_type_checkers_is_not_counted() {
    let report = measure(
        r#"
"""A docstring."""
from __future__ import annotations
from typing import TYPE_CHECKING, Protocol, overload
if TYPE_CHECKING:
    from nowhere import Missing
class Sized(Protocol):
    size: int
    def length(self) -> Missing: ...
@overload
def same(x: int) -> int: pass
def same(x):
    global Sized
    "A remark."
    return x
same(1)
"#,
    );
    assert_eq!(report.functions().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>(), ["<module>", "same"]);
    assert_eq!(["<module>", "same"].map(|it| report.figures(it, "statement")), [[7, 7], [1, 1]]);
}

#[test]
fn a_marker_excludes_the_clause_that_it_is_on() {
    let report = measure(
        r#"
import functools
def guarded(x):
    try:  # pragma: no cover
        x += 1
    finally:
        x += 2
    if x: x += 3
    else:  # pragma: no cover
        try: x += 4
        finally: x += 5
    return x
@functools.cache  # pragma: no cover
def decorated(): return 1
guarded(1)
"#,
    );
    assert_eq!(report.figures("guarded", "statement"), [4, 4]);
    assert!(report.functions().all(|it| it["name"] != "decorated"));
}

#[test]
fn variables_that_other_functions_assign_are_listed() {
    let report = measure(
        r#"
count = 0
def outer():
    kept = shared = 0
    def inner():
        global count
        nonlocal shared
        count = shared = kept
    inner()
    return kept + shared
print(outer(), count)
"#,
    );
    let reasons: Vec<_> = report.skipped("criterion").iter().map(|it| it["reason"].as_str().unwrap()).collect();
    let expected =
        ["count", "shared"].map(|it| format!("data flow is not measured for `{it}`: another function assigns it"));
    assert_eq!(reasons, expected);
    assert_eq!(report.figures("outer", "all-uses"), [2, 2]);
}

#[test]
fn the_runtime_is_in_no_namespace() {
    for version in VERSIONS {
        let report = measure_in(
            version,
            r#"
import builtins, marshal, pickle, sys, types
for round in (1, 2):
    if (round == 1 or round == 3) and round: pass
class Late:
    def __del__(self, write=sys.stdout.write): write("finalised\n" if self else "")
late = Late()
def first(a, b): return a or b
def local_class(a):
    class Inner:
        for n in range(2): m = (a or n) and n
    return list(vars(Inner))
print(sorted(globals()), len(dir(builtins)), local_class(0), f"{round or 0=} {round and 5:>{round or 1}}")
for code in (first.__code__, marshal.loads(marshal.dumps(first.__code__))):
    print(types.FunctionType(code, {"__builtins__": {}})(0, 2), hash(code) == hash(code))
"#,
        );
        assert_eq!(["multiple-condition", "loop"].map(|it| report.figures("<module>", it)[0]), [4, 2]);
    }
}

#[test]
fn the_newest_syntax_is_measured() {
    let report = measure_in(
        "newest",
        r#"
lazy import json
type Pair[T] = tuple[T, T]
class Box[T = int](list if True else dict):
    def first[U](self, default: U = None or 0) -> T | U:
        try: return self[0]
        except IndexError, KeyError: return default
def flatten(rows): return [*row for row in rows if row], {**row for row in [{1: 2}]}
def template(a): return t"{a or 1}".interpolations[0].expression, f"{"x" if a else "y"}"
print(Box().first(), flatten([[1]]), template(0), Pair.__value__, json.dumps(1))
"#,
    );
    assert_eq!(report.figures("first", "exception"), [1, 1]);
    assert_eq!(["flatten", "template"].map(|it| report.figures(it, "branch")), [[1, 2], [1, 2]]);
}

#[test]
fn an_indented_fragment_can_be_drawn() {
    let project = project(&[("method.py", "    def sign(self, x):\n        return -1 if x < 0 else 1\n")]);
    assert!(project.glasstest(&["graph", "method.py::sign", "--format", "dot"]).succeeded().stdout.contains("x < 0"));
}

#[test]
fn another_tracer_sees_the_same_lines() {
    let program = r#"
import sys
def traced(items):
    def helper():
        return 1
    if items: helper = None
    for item in items:
        print(item)
    match items:
        case [_]:
            print(helper)
    return helper
lines = []
def tracer(frame, event, _):
    lines.append((event, frame.f_lineno))
    return tracer
sys.settrace(tracer)
traced([])
print(lines)
"#;
    for version in VERSIONS {
        assert_eq!(measure_in(version, program).figures("traced", "branch"), [3, 6]);
    }
}
