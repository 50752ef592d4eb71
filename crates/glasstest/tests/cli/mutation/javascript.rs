//! Verdicts under JavaScript's runners, against those of the plain command.

use crate::javascript::{with_newest_tools, with_tools};
use crate::support::{Project, assert_says};

/// A test runner: its command, and what an ES module of tests must start with.
#[derive(Clone, Copy)]
struct Runner(&'static str, &'static str);

const MOCHA: Runner = Runner("node_modules/.bin/mocha *.test.*", "");
const NODE: Runner = Runner("node --test", "import { it } from 'node:test';");
const JEST: Runner = Runner("node_modules/.bin/jest", "");
const VITEST: Runner = Runner("node_modules/.bin/vitest run", "import { it } from 'vitest';");

impl Runner {
    /// A file that has `lib` and `assert`, from each test's name and code.
    fn tests(self, library: &str, tests: &[(&str, &str)]) -> String {
        let imports = match self.0 == JEST.0 {
            true => format!("const assert = require('node:assert'), lib = require('./{library}');"),
            false => format!("import assert from 'node:assert'; import * as lib from './{library}';"),
        };
        let tests = tests.iter().map(|(name, code)| format!("it('{name}', async () => {{ {code} }});\n"));
        format!("{}{imports}\n{}", self.1, String::from_iter(tests))
    }

    /// Takes an ES module, which Jest gets as CommonJS, and the tests of each file.
    fn project(self, make: fn(&[(&str, &str)]) -> Project, library: &str, files: &[&[(&str, &str)]]) -> Project {
        let is_commonjs = self.0 == JEST.0;
        let kind = if is_commonjs { "commonjs" } else { "module" };
        let library = if is_commonjs { library.replace("export const ", "exports.") } else { library.into() };
        let manifest = format!(r#"{{"type": "{kind}", "scripts": {{"test": "{}"}}}}"#, self.0);
        let project = make(&[("package.json", &manifest), ("lib.js", &library)]);
        for (number, tests) in files.iter().enumerate() {
            project.write(&format!("t{number}.test.js"), self.tests("lib.js", tests));
        }
        project
    }
}

impl Project {
    /// Mutates with one job, and gives how often the shell line was started.
    #[track_caller]
    fn mutate_counting_starts(&self, line: &str) -> u64 {
        let starts = self.root.with_file_name("starts");
        std::fs::remove_file(&starts).ok();
        let line = format!("printf . >> {starts:?}; {line}");
        self.mutate(&["--jobs", "1", "--fresh"], &["sh", "-c", &line]).succeeded();
        starts.metadata().unwrap().len()
    }
}

/// The clean run, a look at what follows the runner, and the worker.
const WARM_STARTS: u64 = 3;

const STATEFUL: &str = "\
const LIMIT = 3, SPARE = 7, seen = [];
let cached;
export const size = () => (cached ??= LIMIT * LIMIT);
export const remember = () => { seen.push(seen); };
export const recall = () => seen.length;
export const isSmall = async (a) => (await a) < LIMIT;
";

/// The second test reads what the first has cached, and the fourth passes only after the third. The namesake in the other
/// file is the only one to meet a boundary.
const STATEFUL_TESTS: &[&[(&str, &str)]] = &[
    &[
        ("fills", "lib.size()"),
        ("checks", "assert.equal(lib.size(), 9)"),
        ("remembers", "lib.remember()"),
        ("recalls", "assert.equal(lib.recall(), 1)"),
    ],
    &[("is small", "assert(await lib.isSmall(1))"), ("is small", "assert(!(await lib.isSmall(3)))")],
];

fn assert_true_and_warm(runner: Runner, make: fn(&[(&str, &str)]) -> Project, checks_each: bool) {
    let project = runner.project(make, STATEFUL, STATEFUL_TESTS);
    assert_eq!(project.mutate_counting_starts(runner.0), WARM_STARTS, "{}", runner.0);
    project.assert_verdicts(&[
        ("3", "4", "killed"),
        ("7", "8", "unnoticed"),
        ("LIMIT * LIMIT", "LIMIT / LIMIT", "killed"),
        ("seen.push(seen);", ";", "killed"),
    ]);
    assert_eq!(project.mutant("(await a) < LIMIT", "(await a) <= LIMIT")["tests"][0], "t1.test.js > is small #2");
    if checks_each {
        project.with_each_mutant(|_, mutant| {
            assert_eq!(
                mutant["status"] == "Killed",
                project.plain(&["sh", "-c", runner.0]).status != Some(0),
                "{mutant}"
            );
        });
    }
}

#[test]
fn caches_order_and_load_time_code_fool_neither_mocha_nor_node() {
    [MOCHA, NODE].into_iter().for_each(|runner| assert_true_and_warm(runner, with_tools, true));
}

#[test]
fn nor_jest() {
    assert_true_and_warm(JEST, with_tools, true);
}

#[test]
fn nor_vitest() {
    assert_true_and_warm(VITEST, with_tools, true);
}

#[test]
fn nor_the_newest_runners_on_the_newest_node() {
    [MOCHA, NODE, VITEST].into_iter().for_each(|runner| assert_true_and_warm(runner, with_newest_tools, false));
}

const HARMFUL: &str = "\
export const count = (n) => { while (n) n -= 1; };
export const descend = (n) => n && descend2(n - 1);
const descend2 = (n) => n && descend2(n - 2);
export const harm = (exits = 10, spoils = 20, rejects = 30) => {
  if (exits % 2) process.exit(3); // pragma: no mutate
  if (spoils % 2) Array.prototype.fill = null; // pragma: no mutate
  if (rejects % 2) Promise.reject(new Error()); // pragma: no mutate
};
export const last = () => 8;
";

#[test]
fn a_harmful_mutant_is_detected_and_leaves_nothing_for_the_next() {
    let tests = [
        ("count", "lib.count(3)"),
        ("descend", "lib.descend(3)"),
        ("harm", "lib.harm(); [].fill(); await new Promise((it) => setTimeout(it, 1))"),
        ("last", "lib.last()"),
    ];
    for runner in [MOCHA, NODE, JEST, VITEST] {
        let project = runner.project(with_tools, HARMFUL, &[&tests]);
        assert_eq!(project.mutate_counting_starts(runner.0), WARM_STARTS, "{}", runner.0);
        project.assert_verdicts(&[
            ("n -= 1", "n += 1", "runaway"),
            ("n - 2", "n + 2", "killed"),
            ("8", "9", "unnoticed"),
        ]);
        // Mocha pays no heed to a rejection.
        let rejection = if runner.0 == MOCHA.0 { "unnoticed" } else { "killed" };
        project.assert_verdicts(&[("10", "11", "killed"), ("20", "21", "killed"), ("30", "31", rejection)]);
    }
}

const DOUBLE: &str = "const TWO = 2;\nexport const double = (a) => a * TWO;\nexport const name = () => 'lib';\n";
const DOUBLE_TESTS: &[(&str, &str)] = &[("doubles", "assert.equal(lib.double(4), 8)"), ("names", "lib.name()")];
const DOUBLE_VERDICTS: &[(&str, &str, &str)] =
    &[("2", "3", "killed"), ("a * TWO", "a / TWO", "killed"), ("'lib'", "''", "unnoticed")];

#[test]
fn a_runner_is_found_behind_a_package_manager_and_in_parallel_mode() {
    let project = MOCHA.project(with_tools, DOUBLE, &[DOUBLE_TESTS]);
    for line in ["npm test", "npx --no -- mocha --parallel --jobs 2 t0.test.js"] {
        assert_eq!(project.mutate_counting_starts(line), WARM_STARTS, "{line}");
        project.assert_verdicts(DOUBLE_VERDICTS);
    }
}

#[test]
fn typescript_is_judged_warm_however_it_is_compiled() {
    let typed = DOUBLE.replace("(a)", "(a: number)");
    let tsc = "node_modules/.bin/tsc --module nodenext --skipLibCheck --types node --outDir dist t0.test.ts && cd dist && node --test";
    for (runner, line) in [
        (VITEST, VITEST.0),
        (NODE, "node --import tsx --test t0.test.ts"),
        (MOCHA, "node_modules/.bin/mocha --node-option import=tsx t0.test.ts"),
        (NODE, tsc),
    ] {
        let tests = runner.tests("lib.js", DOUBLE_TESTS);
        let project =
            with_tools(&[("package.json", r#"{"type": "module"}"#), ("lib.ts", &typed), ("t0.test.ts", &tests)]);
        assert_eq!(project.mutate_counting_starts(line), WARM_STARTS, "{line}");
        project.assert_verdicts(DOUBLE_VERDICTS);
    }
}

#[test]
fn what_else_the_command_does_counts() {
    let project = MOCHA.project(with_tools, DOUBLE, &[DOUBLE_TESTS]);
    project.write("test/node.js", NODE.tests("../lib.js", &[("names", "assert(lib.name())")]));
    project.write("test/script.js", "import { name } from '../lib.js'; process.exitCode = name() ? 0 : 1;");
    project
        .write("test/strict.js", MOCHA.tests("../lib.js", &[("names", "assert(lib.name() || !process.env.STRICT)")]));
    project.write(
        "test/writes.js",
        MOCHA.tests("../lib.js", &[("writes", "(await import('node:fs')).writeFileSync('name', lib.name())")]),
    );
    project.write("name", "lib");
    let mocha = "node_modules/.bin/mocha t0.test.js";
    for line in [
        format!("{mocha} && node --test test/node.js"),
        format!("node test/script.js && {mocha}"),
        format!("{mocha} test/strict.js && STRICT=1 {mocha} test/strict.js"),
        format!("{mocha} test/writes.js && grep -q lib name"),
    ] {
        project.mutate_counting_starts(&line);
        assert!(project.mutants().iter().all(|it| it["verdict"] == "killed"), "{line}: {:#?}", project.mutants());
    }
}

#[test]
fn what_a_file_sets_up_as_it_loads_is_there_for_every_mutant() {
    let setups = [
        ("const made = fs.mkdtempSync('made');", "fs.rmdirSync(made)"),
        ("const file = fs.openSync('package.json');", "assert(fs.readFileSync(file).length)"),
        (
            "const soon = Date.now() + 900; let rang; setTimeout(() => (rang = true), 900).ref();",
            "assert(!rang || Date.now() >= soon)",
        ),
        (
            "const thread = new Worker('require(`worker_threads`).parentPort.once(`message`, () => process.exit())', { eval: true });",
            "thread.postMessage(0); await once(thread, 'exit')",
        ),
        ("", "const bytes = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]); await WebAssembly.instantiate(bytes)"),
    ];
    for (setup, check) in setups {
        let project = MOCHA.project(with_tools, DOUBLE, &[]);
        let imports = "import fs from 'node:fs'; import { once } from 'node:events'; import { Worker } from 'node:worker_threads';";
        let test = format!("{check}; assert.equal(lib.double(4), 8); lib.name()");
        project.write("t0.test.js", format!("{imports}{setup}{}", MOCHA.tests("lib.js", &[("all", &test)])));
        assert_eq!(project.mutate_counting_starts(&format!("{} --exit", MOCHA.0)), WARM_STARTS, "{setup}");
        project.assert_verdicts(DOUBLE_VERDICTS);
    }
}

#[test]
fn a_try_that_is_repeated_kills_nothing() {
    let project = JEST.project(with_tools, DOUBLE, &[]);
    let tests = [DOUBLE_TESTS[0], ("names", "assert(lib.name() || tries++)")];
    project.write("t0.test.js", format!("jest.retryTimes(1); let tries = 0;\n{}", JEST.tests("lib.js", &tests)));
    assert_eq!(project.mutate_counting_starts(JEST.0), WARM_STARTS);
    project.assert_verdicts(DOUBLE_VERDICTS);
}

#[test]
fn a_failing_test_is_left_out_and_a_matrix_has_every_file() {
    let project =
        NODE.project(with_tools, DOUBLE, &[DOUBLE_TESTS, &[("fails", "assert(!lib.name())"), DOUBLE_TESTS[0]]]);
    let output = project.mutate(&["--matrix"], &["node", "--test"]);
    assert_eq!(output.status, Some(2));
    assert_says(&output.stderr, &["t1.test.js > fails"]);
    project.assert_verdicts(DOUBLE_VERDICTS);
    assert_eq!(project.mutant("2", "3")["tests"], serde_json::json!(["t0.test.js > doubles", "t1.test.js > doubles"]));
}

#[test]
fn tests_on_a_fixed_port_kill_nothing_by_meeting() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let library = String::from_iter((0..4).map(|it| format!("export const f{it} = () => {it};\n")));
    let test = format!(
        "const server = (await import('node:net')).createServer(), {{ once }} = await import('node:events'); \
         await once(server.listen({port}, '127.0.0.1'), 'listening'); Object.values(lib).forEach((it) => it()); \
         await new Promise((it) => setTimeout(it, 5)); server.close()"
    );
    let project = NODE.project(with_tools, &library, &[&[("listens", &test)]]);
    project.mutate(&["--jobs", "2"], &["node", "--test"]).succeeded();
    assert!(project.mutants().iter().all(|it| it["verdict"] == "unnoticed"), "{:#?}", project.mutants());
}
