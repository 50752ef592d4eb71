//! Results by test, under each runner.

use super::{with_newest_tools, with_tools};
use crate::support::{Project, Report};

const FUNCTIONS: &str = "function one() { return 1 }\nfunction two(n) { return n > 0 ? 2 : 0 }\nfunction tidy() {}\n";
const CHILD: &str = "function inChild() {}\ninChild()";

/// Makes a project that has one set of the tools.
type Tools = fn(&[(&str, &str)]) -> Project;

/// The same tests for every runner.
fn project(extension: &str, exports: &str, imports: &str, tools: Tools) -> Project {
    let first = r#"
        describe("numbers", () => {
            afterEach(() => tidy());
            it("one", () => { one() });
            it("fails", () => { two(1); throw new Error("meant") });
            it("one", () => {});
            it.skip("skipped", () => {});
        });"#;
    let second =
        r#"it("spawns", () => { execFileSync(process.execPath, ["child.cjs"], { env: { ...process.env } }) });"#;
    let project = tools(&[("package.json", "{}"), ("child.cjs", CHILD)]);
    project.write(&format!("lib.{extension}"), format!("{FUNCTIONS}{exports} {{ one, two, tidy }}"));
    project.write(&format!("test/a.test.{extension}"), format!("{imports}{first}"));
    project.write(&format!("test/b.test.{extension}"), format!("{imports}{second}"));
    project
}

fn commonjs(imports: &str, tools: Tools) -> Project {
    let own = "const { one, two, tidy } = require('../lib.js'), { execFileSync } = require('child_process');";
    project("js", "module.exports =", &format!("{imports}{own}"), tools)
}

fn es_modules(imports: &str, tools: Tools) -> Project {
    let own = "import { one, two, tidy } from '../lib.mjs'; import { execFileSync } from 'node:child_process';";
    project("mjs", "export", &format!("{imports}{own}"), tools)
}

#[track_caller]
fn assert_results_by_test(project: &Project, extension: &str, command: &[&str]) {
    let before = project.snapshot();
    let output = project.glasstest(&[&["cover", "--quiet", "--"], command].concat());
    assert_eq!(output.status, Some(1), "{output:?}");
    let report = project.report();
    let [fails, one, namesake, skipped] =
        ["fails", "one", "one #2", "skipped"].map(|it| format!("test/a.test.{extension} > numbers > {it}"));
    let spawns = format!("test/b.test.{extension} > spawns");
    let expected =
        [(&*fails, "failed"), (&*one, "passed"), (&*namesake, "passed"), (&*skipped, "skipped"), (&*spawns, "passed")];
    assert_eq!(report.tests(), expected, "{command:?}: {output:?}");
    assert_eq!(report.tests_of("one"), [&*one]);
    assert_eq!(report.tests_of("two"), [&*fails]);
    assert_eq!(report.tests_of("tidy"), [&*fails, &*one, &*namesake]);
    assert_eq!(report.tests_of("inChild"), [&*spawns]);
    assert_eq!(report.figures("two", "branch"), [1, 2]);
    assert!(project.snapshot() == before, "the project's files changed");
}

#[test]
fn node_test_is_recorded_by_test() {
    let imports = "const { describe, it, afterEach } = require('node:test');";
    assert_results_by_test(&commonjs(imports, with_tools), "js", &["node", "--test"]);
    let imports = "import { describe, it, afterEach } from 'node:test';";
    assert_results_by_test(&es_modules(imports, with_tools), "mjs", &["node", "--test"]);
    assert_results_by_test(&es_modules(imports, with_newest_tools), "mjs", &["node", "--test"]);
}

#[test]
fn mocha_is_recorded_by_test() {
    assert_results_by_test(&es_modules("", with_tools), "mjs", &["node_modules/.bin/mocha"]);
    assert_results_by_test(&commonjs("", with_tools), "js", &["node_modules/.bin/mocha", "--parallel", "--jobs=2"]);
    assert_results_by_test(&es_modules("", with_newest_tools), "mjs", &["node_modules/.bin/mocha"]);
}

#[test]
fn jest_is_recorded_by_test() {
    let project = commonjs("", with_tools);
    assert_results_by_test(&project, "js", &["node_modules/.bin/jest", "--maxWorkers=2"]);
    assert_results_by_test(&project, "js", &["node_modules/.bin/jest", "--runInBand", "--env=jsdom"]);
}

#[test]
fn vitest_is_recorded_by_test() {
    let project = es_modules("import { describe, it, afterEach } from 'vitest';", with_tools);
    for pool in ["--pool=forks", "--pool=threads", "--pool=vmThreads"] {
        assert_results_by_test(&project, "mjs", &["node_modules/.bin/vitest", "run", "--no-cache", pool]);
    }
}

#[test]
fn the_newest_vitest_is_recorded_by_test_and_keeps_its_cache_clean() {
    let project = es_modules("import { describe, it, afterEach } from 'vitest';", with_newest_tools);
    let packages = project.root.join("node_modules");
    let vitest = packages.join("vitest").canonicalize().unwrap();
    std::fs::remove_file(&packages).unwrap();
    std::fs::create_dir(&packages).unwrap();
    std::os::unix::fs::symlink(vitest, packages.join("vitest")).unwrap();
    for pool in ["--pool=forks", "--pool=threads"] {
        assert_results_by_test(&project, "mjs", &["node", "node_modules/vitest/vitest.mjs", "run", "--no-cache", pool]);
    }
    project.cover(&["node", "node_modules/vitest/vitest.mjs", "run", "-t", "one"]);
    assert!(project.snapshot().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("cov_$")));
}

#[test]
fn jest_runs_es_modules_under_the_options_that_it_needs() {
    let project = es_modules("", with_tools);
    let command = "NODE_OPTIONS=--experimental-vm-modules node_modules/.bin/jest --testMatch '**/*.test.mjs'";
    assert_results_by_test(&project, "mjs", &["sh", "-c", command]);
}

fn assert_compiled_code_behaves(report: &Report) {
    assert_eq!(report.figures("pick", "branch"), [1, 2]);
    assert_eq!(report.figures("portable", "function"), [1, 1]);
}

const PORTABLE: &str = "function portable(a) { for (const b of [a]) if (b?.c && (b.d || b.e)) return b.e ?? b.c < 2 }";
const RUNS_ELSEWHERE: &str = r#"
    test("works", () => {
        expect(real.pick(1)).toBe("mocked");
        const argument = { c: 1, e: 2 };
        expect(vm.runInNewContext(`(${real.portable})(argument)`, { argument })).toBe(real.portable(argument));
        expect(String(real.plain).replace(/\s+/g, "")).toBe("functionplain(a){returna+1;}");
    });"#;
const PLAIN: &str = "function plain(a) { return a + 1; }";

#[test]
fn babel_jest_hoists_mocks_and_keeps_its_cache_clean() {
    let source = format!(
        "const dep = require('./dep');\njest.mock('./dep', () => ({{ pick: (n) => (n ? 'mocked' : '') }}));\n\
         {PORTABLE}\n{PLAIN}\nmodule.exports = {{ pick: dep.pick, portable, plain }};"
    );
    let test = format!("const real = require('./real'), vm = require('vm');{RUNS_ELSEWHERE}");
    let unmeasured = "test('plain', () => expect(require('fs').readFileSync('real.js', 'utf8')).not.toMatch('cov_'))";
    let project = with_tools(&[
        ("package.json", "{}"),
        ("dep.js", ""),
        ("real.js", &source),
        ("a.test.js", &format!("{test}{unmeasured}")),
    ]);
    project.cover(&["node_modules/.bin/jest"]);
    assert_compiled_code_behaves(&project.report());

    let in_jests_cache = project.plain(&["sh", "-c", "grep -rlF 'cov_$' \"$TMPDIR\""]);
    assert_eq!((in_jests_cache.status, &*in_jests_cache.stdout), (Some(1), ""));

    project.write("a.test.js", "test('plain', () => expect(`${require('./real').portable}`).not.toMatch('cov_'))");
    project.plain(&["node_modules/.bin/jest"]).succeeded();
}

#[test]
fn vitest_hoists_mocks_and_compiles_tsx() {
    let source = format!(
        "import {{ vi }} from 'vitest';\nimport * as dep from './dep';\n\
         vi.mock('./dep', () => ({{ pick: (n: number) => (n ? 'mocked' : '') }}));\n\
         export const pick = dep.pick;\nexport {PORTABLE}\nexport {PLAIN}\n\
         const React = {{ createElement: (...parts: unknown[]) => parts }};\n\
         export const Badge = ({{ n }}: {{ n: number }}) => <b title={{n ? 'some' : 'none'}}>{{n > 1 && <i />}}</b>;"
    );
    let test = format!(
        "import {{ expect, test }} from 'vitest'; import vm from 'node:vm'; import * as real from './real';\
         import raw from './real.tsx?raw';{RUNS_ELSEWHERE}\
         test('jsx', () => expect(real.Badge({{ n: 1 }})).toEqual(['b', {{ title: 'some' }}, false]));\
         test('raw', () => expect(raw).not.toMatch('cov_'));"
    );
    let project = with_tools(&[("package.json", "{}"), ("dep.ts", ""), ("real.tsx", &source), ("a.test.ts", &test)]);
    project.cover(&["node_modules/.bin/vitest", "run", "--no-cache"]);
    let report = project.report();
    assert_compiled_code_behaves(&report);
    assert_eq!(report.figures("Badge", "branch"), [2, 4]);
}
