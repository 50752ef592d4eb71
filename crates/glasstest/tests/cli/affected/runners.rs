//! Each runner really runs the tests that are chosen, and leaves out the others. Maven and Gradle are in `java`.

use super::ALL;
use crate::javascript::{with_newest_tools, with_tools};
use crate::support::{Project, tools};

#[test]
fn pytest_directly_and_behind_another_command() {
    let tests = "import lib, pytest\ndef test_up(): lib.down()\ndef test_upper(): lib.up()\ndef test_down(): lib.down()\n\
        @pytest.mark.parametrize('f', [lib.up, lib.down])\ndef test_each(f): f()\n";
    for command in [&["pytest", "-q"][..], &["sh", "tests.sh"]] {
        let project = crate::python::project(&[
            ("lib.py", "def up(): return 1\ndef down(): return 2\n"),
            ("test_a.py", tests),
            ("test_b.py", "import lib\ndef test_far(): lib.down()\n"),
            ("tests.sh", "pytest"),
        ]);
        project.measure(command);
        project.edit("lib.py", "1", "3");
        project.write("test_c.py", "def test_new(): pass");
        // pytest can't leave out a test whose name is the start of a chosen one's.
        assert_eq!(project.tests_run_for_the_change(), "each[down] each[up] new up upper");
    }
}

#[test]
fn each_javascript_runner() {
    for (script, imports, is_newest) in [
        ("jest", "", false),
        ("mocha test/*.js", "", false),
        ("vitest run --globals", "", false),
        ("node --test test", "const { it, describe } = require('node:test');", false),
        ("node --test", "const { it, describe } = require('node:test');", true),
    ] {
        let file = |tests: &str| format!("{imports}const {{ up, down }} = require('../lib.js');\n{tests}");
        let files = [
            (
                "package.json",
                format!(r#"{{"scripts": {{"test": "true && {script}"}}}}"#).replace("true && node", "node"),
            ),
            ("lib.js", "exports.up = () => 1;\nexports.down = () => 2;".into()),
            (
                "test/a.test.js",
                file("it('x(1)', () => { down(); }); describe('in', () => { it('up', () => { up(); }); });"),
            ),
            ("test/b.test.js", file("it('far', () => { down(); });")),
        ];
        let files = files.each_ref().map(|it| (it.0, it.1.as_str()));
        let project = if is_newest { with_newest_tools(&files) } else { with_tools(&files) };
        project.measure(&["npm", "test"]);
        project.edit("lib.js", "1", "3");
        project.write("test/c.test.js", file("it('new', () => { down(); });"));
        assert_eq!(project.tests_run_for_the_change(), "new up", "{script}");
    }
}

#[test]
fn cargo_and_nextest() {
    let code = "use std::sync::{LazyLock, Mutex};
static EARLY: LazyLock<u8> = LazyLock::new(|| early());
static TABLE: Mutex<Vec<u8>> = Mutex::new(Vec::new());
fn early() -> u8 { 1 }
fn late() -> u8 { 2 }
pub fn up() -> u8 { 3 }
pub const fn fixed() -> u8 { 4 }
pub fn unused() -> u8 { 5 }
pub fn held() -> u8 { *EARLY }
pub fn found() -> u8 {
    let mut table = TABLE.lock().unwrap();
    if table.is_empty() { table.push(late()); }
    table[0]
}";
    let test = |(name, call): (&str, &str)| format!("#[test] fn {name}() {{ shop::{call}(); }}\n");
    let tests = [("a1", "held"), ("a2", "held"), ("b", "found"), ("b2", "found"), ("b_up", "up")].map(test).concat();
    let path = format!("{}:{}", tools().join("rust/bin").display(), std::env::var("PATH").unwrap());
    let project = crate::rust::package(&[("src/lib.rs", code), ("tests/all.rs", &tests)]).with_variable("PATH", path);
    project.plain(&["cargo", "generate-lockfile"]).succeeded();
    project.measure(&["cargo", "test", "--", "--test-threads", "1"]);
    for (old, expected) in [("{ 1", ALL), ("{ 2", "b b2"), ("{ 3", "b_up"), ("{ 4", ALL)] {
        assert_eq!(project.affected_by("src/lib.rs", old, "{ 0"), expected, "{old}");
    }
    // Only a build shows whether it compiles.
    assert_eq!(project.affected_by("src/lib.rs", "{ 5", "{ true").split(' ').count(), 1);
    project.edit("src/lib.rs", "{ 3", "{ 0");
    assert_eq!(project.tests_run_for_the_change(), "b_up");
    project.measure(&["cargo", "nextest", "run"]);
    project.edit("src/lib.rs", "{ 0", "{ 3");
    assert_eq!(project.tests_run_for_the_change(), "b_up");
}

#[test]
fn ctest_and_meson() {
    let cmake = "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nenable_testing()\nadd_executable(t test.c lib.c)\n\
        add_test(NAME up COMMAND t 1)\nadd_test(NAME up+ COMMAND t)";
    let meson = "project('p', 'c')\nt = executable('t', 'test.c', 'lib.c')\ntest('up', t, args: '1', suite: 's')\ntest('down', t)";
    for (file, line) in [
        (("CMakeLists.txt", cmake), "cmake -B build && cmake --build build && cd build && ctest"),
        (("meson.build", meson), "meson setup build; meson test -C build"),
    ] {
        let project = Project::new(&[
            file,
            ("lib.h", "#define STEP 1\nint up(void), down(void);\n"),
            (
                "lib.c",
                "#include \"lib.h\"\nint up(void) {\n  int a = 0;\n  return a;\n}\nint down(void) { return STEP - 1; }\n",
            ),
            ("test.c", "#include \"lib.h\"\nint main(int n, char **words) { return n > 1 ? up() : down(); }\n"),
        ]);
        project.measure(&["sh", "-c", line]);
        assert_eq!(project.affected_by("lib.h", "1", "2"), ALL);
        assert_eq!(project.affected_by("lib.c", "  return a", "#undef STEP\n#define STEP 2\n  return a"), ALL);
        project.edit("lib.c", "a = 0", "a = 1 - 1");
        assert_eq!(project.tests_run_for_the_change(), "up");
    }
}
