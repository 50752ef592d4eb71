//! Tests that use what a changed function left behind in an earlier test, and never run it themselves.

use super::{ALL, UNITTEST, unit_tests};
use crate::javascript::with_tools;
use crate::support::{Project, tools};

/// `keeper` defines `get`, which gives what `compute` did in the first test.
#[track_caller]
fn affected_with(keeper: &str) -> String {
    let code = format!("import functools\ndef compute():\n    return 1\ndef plain():\n    return 0\n{keeper}\n");
    let check = "assert lib.get() + lib.plain() == 1";
    let tests = unit_tests(&[("first", check), ("second", check), ("unrelated", "lib.plain()")]);
    let project =
        Project::new(&[("lib.py", &code), ("test_lib.py", &tests), ("late.py", "import lib\nX = lib.compute()")]);
    project.measure(UNITTEST);
    assert_eq!(project.report().tests_of("compute"), ["test_lib.Tests.test_first"]);
    project.affected_by("lib.py", "return 1", "return 2")
}

#[test]
fn python_keeps_results_in_many_ways() {
    for keeper in [
        "T = {}\ndef get():\n    if not T:\n        T[0] = compute()\n    return T[0]",
        "def get(t={}):\n    if not t:\n        t[0] = compute()\n    return t[0]",
        "X = None\ndef get():\n    global X\n    X = X or compute()\n    return X",
        "T = []\ndef put(a):\n    t = T\n    t.append(a)\ndef get():\n    if not T:\n        put(compute())\n    return T[0]",
        "T = []\ndef put(t, a):\n    t.append(a)\ndef get():\n    if not T:\n        put(T, compute())\n    return T[0]",
        "class K:\n    def __init__(self):\n        self.x = 0\n    def get(self):\n        self.x = self.x or compute()\n        return self.x\nget = K().get",
        "def keep(f):\n    t = []\n    def g():\n        if not t:\n            t.append(f())\n        return t[0]\n    return g\nget = keep(compute)",
    ] {
        assert_eq!(affected_with(keeper), "first second", "{keeper}");
    }
    for keeper in [
        "@functools.lru_cache(maxsize=None)\ndef get():\n    return compute()",
        "get = functools.cache(compute)",
        "class K:\n    def __int__(self):\n        return compute()\nk = K()\n@functools.cache\ndef get():\n    return int(k)",
        "T = [compute]\n@functools.cache\ndef get():\n    return T[0]()",
        "def get():\n    import late\n    return late.X",
    ] {
        assert_eq!(affected_with(keeper), ALL, "{keeper}");
    }
}

#[test]
fn a_shared_fixture_ties_the_tests_that_can_use_it() {
    let fixture = "import pytest, lib\n@pytest.fixture(scope='module')\ndef made(): return lib.make()\n";
    let tests = "def test_first(made): lib.plain()\ndef test_second(made): lib.plain()\n";
    let project = Project::new(&[
        ("lib.py", "def make(): return 1\ndef plain(): return 0\ndef lone(): return 5\n"),
        ("test_a.py", &format!("{fixture}{tests}def test_third(): lib.lone()\n")),
        ("test_b.py", "import lib\ndef test_unrelated(): lib.plain()\n"),
    ]);
    let pytest = tools().join("python/venv/bin/pytest");
    project.measure(&[pytest.to_str().unwrap()]);
    assert_eq!(project.affected_by("lib.py", "return 1", "return 2"), "first second third");
    assert_eq!(project.affected_by("lib.py", "return 5", "return 2"), "third");
}

#[test]
fn javascript_keeps_results_in_variables_and_fields() {
    let code = "function a() { return 1; }\nfunction b() { return 2; }\nfunction c() { return 3; }\nlet x;\n\
        function getA() { return (x ??= a()); }\n\
        class K { constructor() { this.m = new Map(); } getB() { if (!this.m.has(0)) this.m.set(0, b()); } }\n\
        module.exports = { getA, k: new K(), c };";
    let tests = "const { getA, k, c } = require('../lib.js');\n\
        it('a1', () => { getA(); }); it('a2', () => { getA(); }); it('b1', () => k.getB()); it('b2', () => k.getB());\n\
        it('c1', () => { c(); });";
    let project = with_tools(&[("lib.js", code), ("test/all.js", tests)]);
    project.measure(&["node_modules/.bin/mocha"]);
    for (old, expected) in [("return 1", "a1 a2"), ("return 2", "b1 b2"), ("return 3", "c1")] {
        assert_eq!(project.affected_by("lib.js", old, "return 0"), expected);
    }
}

#[test]
fn java_keeps_results_in_static_fields() {
    let code = "import java.util.*;
public class Lib {
    static final int CONSTANT = 9;
    static final Map<Integer, Integer> TABLE = new HashMap<>();
    static class Holder { static final int X = early(); }
    enum Kind { ONE(1, 2); Kind(int a, int b) { made(); } }
    static int made() { return 5; }
    static Object kind() { return Kind.ONE; }
    static int early() { return 1; }
    static int late() { return 2; }
    static int lone() { return 3; }
    static int held() { return Holder.X; }
    static int found() { return TABLE.computeIfAbsent(0, key -> late()); }
}";
    let test = |(name, call): (&str, &str)| format!("@org.junit.Test public void {name}() {{ Lib.{call}(); }}\n");
    let tests = [
        ("a1", "held"),
        ("a2", "held"),
        ("b1", "found"),
        ("b2", "found"),
        ("c", "lone"),
        ("e1", "kind"),
        ("e2", "kind"),
    ]
    .map(test)
    .concat();
    let other = format!("public class OtherTest {{ {} }}", test(("d", "held")));
    let project = Project::new(&[
        ("Lib.java", code),
        ("LibTest.java", &format!("public class LibTest {{ {tests} }}")),
        ("OtherTest.java", &other),
    ])
    .with_variable("CLASSPATH", format!("{}:.", crate::java::jars(&["junit-platform-console-standalone"])));
    project.write(".gitignore", "*.class");
    project.measure(&[
        "sh",
        "-c",
        "javac -J-XX:TieredStopAtLevel=1 *.java && java org.junit.runner.JUnitCore LibTest OtherTest",
    ]);
    for (old, expected) in
        [("return 1", ALL), ("return 2", "b1 b2"), ("return 3", "c"), ("= 9", ALL), ("return 5", ALL)]
    {
        assert_eq!(project.affected_by("Lib.java", old, &format!("{old}0")), expected, "{old}");
    }
    project.edit("Lib.java", "return 3", "return 4");
    assert!(project.choice(&[])["command"][2].as_str().unwrap().ends_with("JUnitCore LibTest"));
}
