// Mocha's tests, from its runner's events.
"use strict";

const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");

/**
 * The parts of Mocha's types that are used here.
 * @typedef {{file?: string, state?: string, titlePath(): string[], retriedTest?(): Test | undefined}} Test
 * @typedef {{tests: Test[], suites: Suite[]}} Suite
 */

const GROUP = run.groupName("mocha");
/** Root suites that are not the project's. @type {WeakSet<Suite>} */
const unrecorded = new WeakSet();

/** @type {Record<string, import("../run.cjs").Outcome>} */
const OUTCOMES = { passed: "passed", failed: "failed", pending: "skipped" };

/** @param {{exports: any}} module */
function adaptRunner(module) {
  run.enterGroup(GROUP);
  intercept((module.exports.Runner ?? module.exports).prototype, "run", (original, runner, args) => {
    // In parallel mode each worker has a runner of its own.
    if (!runner.isParallelMode?.() && !unrecorded.has(runner.suite)) listen(runner);
    return Reflect.apply(original, runner, args);
  });
}

/**
 * @param {Test} test
 * @param {Suite} root
 */
function nameOf(test, root) {
  return run.testName(test.retriedTest?.() ?? test, root, () => [test.file, test.titlePath()]);
}

/**
 * Numbers namesakes in the order in which they stand, whichever of them run.
 * @param {Suite} root
 */
function nameAll(root, suite = root) {
  suite.tests.forEach((test) => nameOf(test, root));
  suite.suites.forEach((inner) => nameAll(root, inner));
}

/**
 * A test lasts until whatever comes next, so that its `afterEach` hooks are part of it.
 * @param {import("node:events").EventEmitter & {suite: Suite}} runner
 */
function listen(runner) {
  /** @type {{test: Test, name: string, isRetried?: boolean} | undefined} */
  let current;
  const root = runner.suite;
  nameAll(root);
  const end = () => {
    // The worst of a test's outcomes stands, so a try that is repeated has the least.
    if (current)
      run.endTest(current.name, current.isRetried ? "skipped" : (OUTCOMES[current.test.state ?? ""] ?? "failed"));
    current = undefined;
  };
  runner.on("test", (test) => {
    end();
    current = { test, name: nameOf(test, root) };
    run.beginTest(current.name);
  });
  runner.on("retry", () => current && (current.isRetried = true));
  runner.on("pending", (test) => test !== current?.test && run.endTest(nameOf(test, root), "skipped"));
  runner.on("hook", (hook) => hook.title.startsWith('"after all"') && end());
  for (const event of ["suite", "suite end", "end"]) runner.on(event, end);
}

module.exports = { GROUP, adaptRunner, nameAll, nameOf, unrecorded };
