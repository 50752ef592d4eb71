// Mocha's tests, from its runner's events.
"use strict";

const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");

/**
 * The parts of Mocha's type that are used here.
 * @typedef {{file?: string, state?: string, titlePath(): string[], retriedTest?(): Test | undefined}} Test
 */

/** @type {Record<string, import("../run.cjs").Outcome>} */
const OUTCOMES = { passed: "passed", failed: "failed", pending: "skipped" };

/** @param {{exports: any}} module */
function adaptRunner(module) {
  intercept((module.exports.Runner ?? module.exports).prototype, "run", (original, runner, args) => {
    // In parallel mode each worker has a runner of its own.
    if (!runner.isParallelMode?.()) listen(runner);
    return Reflect.apply(original, runner, args);
  });
}

/**
 * A test lasts until whatever comes next, so that its `afterEach` hooks are part of it.
 * @param {import("node:events").EventEmitter} runner
 */
function listen(runner) {
  /** @type {{test: Test, name: string, isRetried?: boolean} | undefined} */
  let current;
  /** @param {Test} test */
  const nameOf = (test) => run.testName(test.retriedTest?.() ?? test, runner, test.file, test.titlePath());
  const end = () => {
    // The worst of a test's outcomes stands, so a try that is repeated has the least.
    if (current)
      run.endTest(current.name, current.isRetried ? "skipped" : (OUTCOMES[current.test.state ?? ""] ?? "failed"));
    current = undefined;
  };
  runner.on("test", (test) => {
    end();
    current = { test, name: nameOf(test) };
    run.beginTest(current.name);
  });
  runner.on("retry", () => current && (current.isRetried = true));
  runner.on("pending", (test) => test !== current?.test && run.endTest(nameOf(test), "skipped"));
  runner.on("hook", (hook) => hook.title.startsWith('"after all"') && end());
  for (const event of ["suite", "suite end", "end"]) runner.on(event, end);
}

module.exports = { adaptRunner };
