//! Commands and programs that change what glasstest relies on: the environment, `fs`, and the use of coverage tools.

use super::{cover_unchanged, with_newest_tools, with_tools};
use crate::support::Project;

const SIGN: &str = "exports.sign = function (n) {\n  return n < 0 ? -1 : 1\n}\n";

#[test]
fn a_script_may_set_node_options() {
    let manifest = r#"{"scripts": {"test": "NODE_OPTIONS=--title=mine node test.js"}}"#;
    let test = "console.log(require('./sign').sign(1), process.title)";
    let project = Project::new(&[("package.json", manifest), ("sign.js", SIGN), ("test.js", test)]);
    let project = project.with_variable("npm_config_update_notifier", "false");
    for command in [&["npm", "test"][..], &["env", "NODE_OPTIONS=--title=mine", "node", "test.js"]] {
        assert_eq!(cover_unchanged(&project, command).figures("sign", "branch"), [1, 2]);
    }
}

#[test]
fn children_with_an_environment_of_their_own_are_measured_and_see_just_that() {
    let child = |name: &str| format!("function {name}() {{ console.log({{ ...process.env }}) }}\n{name}()");
    let test = r#"
        import { execFileSync, fork } from "node:child_process";
        import { once } from "node:events";
        import { Worker } from "node:worker_threads";
        execFileSync(process.execPath, ["waited.js"], { env: { A: "1=2" }, stdio: "inherit" });
        await once(fork("forked.js", { env: { NODE_OPTIONS: "--no-warnings" } }), "exit");
        new Worker("./thread.js", { env: {} });
        "#;
    for project in [Project::new(&[]), with_newest_tools(&[])] {
        project.write("test.mjs", test);
        let names = ["waited", "forked", "thread"];
        names.iter().for_each(|name| project.write(&format!("{name}.js"), child(name)));
        let report = cover_unchanged(&project, &["node", "test.mjs"]);
        assert_eq!(names.map(|it| report.figures(it, "function")), [[1, 1]; 3]);
    }
}

#[test]
fn a_spy_on_fs_sees_nothing_of_the_runtime() {
    let test = r#"
        const [fs, calls] = [require("fs"), []];
        for (const name of ["writeFileSync", "openSync", "existsSync"]) {
            const original = fs[name];
            fs[name] = (...given) => (calls.push(name), original(...given));
        }
        console.log(require("./sign").sign(1), calls);
        "#;
    let project = Project::new(&[("sign.js", SIGN), ("test.js", test)]);
    assert_eq!(cover_unchanged(&project, &["node", "test.js"]).figures("sign", "branch"), [1, 2]);
}

#[test]
fn a_runner_of_another_shape_is_followed_or_left_alone() {
    let adapter = "node_modules/jest-circus/build/legacy-code-todo-rewrite/jestAdapter.js";
    let project = Project::new(&[
        ("sign.js", SIGN),
        // As Jest 27 exports it.
        (adapter, "module.exports = (_, __, environment) => console.log(typeof environment.handleTestEvent)"),
        ("node_modules/mocha/lib/runner.js", "module.exports = {}"),
        ("node_modules/other/lib/typescript.js", ""),
        (
            "test.js",
            &format!(
                "require('other/lib/typescript'); require('mocha/lib/runner'); require('./sign'); require('./{adapter}')(0, 0, {{}})"
            ),
        ),
    ]);
    let output = project.glasstest(&["cover", "--", "node", "test.js"]).succeeded();
    assert!(
        output.stdout.starts_with("function\n") && output.stderr.matches("doesn't know this version").count() == 1,
        "{output:?}"
    );
}

#[test]
fn the_commands_own_coverage_tool_is_switched_off() {
    let test = "const { sign } = require('./sign'); it('both', () => { sign(1); sign(-1) })";
    let settings = r#"{"jest": {"collectCoverage": true, "coverageThreshold": {"global": {"branches": 100}}}}"#;
    let files = [("package.json", settings), ("sign.js", SIGN), ("a.test.js", test)];
    for (project, command) in [
        (with_tools(&files), "jest"),
        (with_newest_tools(&files), "c8 --100 node_modules/.bin/mocha a.test.js"),
        (with_newest_tools(&files), "nyc --check-coverage --branches 100 node_modules/.bin/mocha a.test.js"),
        (with_newest_tools(&files), "vitest run --globals --coverage --coverage.thresholds.100"),
    ] {
        let output =
            project.glasstest(&["cover", "--", "sh", "-c", &format!("node_modules/.bin/{command}")]).succeeded();
        assert!(format!("{output:?}").contains("was switched off"), "{output:?}");
        let report = project.report();
        assert_eq!((report.figures("sign", "branch"), report.tests_of("sign").len()), ([2, 2], 1), "{command}");
    }
}

#[test]
fn task_runners_are_told_to_run_their_tasks_and_to_install_nothing() {
    let test = r#"
        const { env } = process, assert = require("assert");
        assert.deepEqual([env.TURBO_FORCE, env.TURBO_ENV_MODE, env.NX_SKIP_NX_CACHE], ["true", "loose", "true"]);
        assert.equal(env.pnpm_config_verify_deps_before_run, process.argv[2]);
        require("./sign").sign(1);
        "#;
    let project = Project::new(&[("sign.js", SIGN), ("test.js", test), ("turbo.json", "{}"), ("nx.json", "{}")]);
    project.cover(&["node", "test.js"]);
    project.glasstest(&["mutate", "--sample", "1", "--", "node", "test.js", "false"]).succeeded();
}
