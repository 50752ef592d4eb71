// node:test's tests. It has no hook that runs in step with them, but each one is an async resource.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const { whenSpawning } = require("../children.cjs");
const run = require("../run.cjs");

/**
 * The parts of Node's internal type that are used here.
 * @typedef {object} Test
 * @property {string} name
 * @property {Test | null} parent
 * @property {Test[]} subtests
 * @property {{after: unknown[]}} hooks
 * @property {number} activeSubtests
 * @property {{push(event: unknown): boolean}} reporter
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} isTodo
 * @property {boolean} [filtered] Newer versions pass a test that they leave out, without running it.
 * @property {string} [entryFile]
 */

const RUNNER = "node:test";
/** Tells the process of a test file from those that its tests start. */
const FILE_VARIABLE = "GLASSTEST_TEST_FILE";

/** For a warm worker. @type {{onRun?: (test: Test) => void, onEnd?: (test: Test) => void}} */
const listeners = {};

/** Node doesn't export the class of its tests. It shows when the first one, the root, is given this property. */
const TELLTALE = "subtests";

/** The tests that have begun. @type {WeakSet<Test>} */
const running = new WeakSet();

const nodeTestWorker = () => require("../workers/node-test-worker.cjs");

function install() {
  const { env } = process;
  if (env[FILE_VARIABLE]) {
    if (env[run.WORKER_VARIABLE]) nodeTestWorker().install();
    delete env[FILE_VARIABLE];
    run.enterGroup(run.groupName(RUNNER, process.argv[1]));
  } else if (process.execArgv.includes("--test") && run.isMutation()) {
    whenSpawning((words, variables) => {
      if (!variables.NODE_TEST_CONTEXT) return;
      variables[FILE_VARIABLE] = "1";
      if (variables[run.WORKER_VARIABLE]) nodeTestWorker().becomeHost(words, variables);
    });
  }
  watchTests();
}

function watchTests() {
  Object.defineProperty(AsyncResource.prototype, TELLTALE, {
    configurable: true,
    set(value) {
      Object.defineProperty(this, TELLTALE, { value, configurable: true, enumerable: true, writable: true });
      const prototype = Object.getPrototypeOf(this);
      if (this.constructor.name === "Test" && Object.hasOwn(prototype, "postRun")) {
        Reflect.deleteProperty(AsyncResource.prototype, TELLTALE);
        beforeEachCall(prototype, "run", begin);
        beforeEachCall(prototype, "postRun", end);
      }
    },
  });
}

/**
 * Uses a getter, which unlike a wrapper leaves no frame in the stack of a failing test. Suites, hooks and the files of
 * `node --test` are subclasses, and are passed over.
 * @param {any} prototype
 * @param {string} method
 * @param {(test: Test) => void} act
 */
function beforeEachCall(prototype, method, act) {
  const original = prototype[method];
  Object.defineProperty(prototype, method, {
    configurable: true,
    get() {
      if (Object.getPrototypeOf(this) === prototype && this.parent) act(this);
      return original;
    },
    set(value) {
      Object.defineProperty(this, method, { value, configurable: true, writable: true });
    },
  });
}

/** @param {Test} test */
function nameOf(test) {
  /** @type {string[]} */
  const titles = [];
  let step = test;
  for (; step.parent; step = step.parent) titles.unshift(step.name);
  return run.testName(test, step, () => [test.entryFile ?? process.argv[1], titles]);
}

/** @param {Test} test */
function begin(test) {
  if (running.has(test)) return;
  running.add(test);
  listeners.onRun?.(test);
  run.beginTest(nameOf(test));
}

/** @param {Test} test */
function end(test) {
  const passed = test.passed && test.subtests.every((subtest) => subtest.passed || subtest.isTodo);
  const isSkipped = test.isTodo || test.filtered || (test.skipped && passed);
  run.endTest(nameOf(test), isSkipped ? "skipped" : passed ? "passed" : "failed");
  running.delete(test);
  listeners.onEnd?.(test);
}

module.exports = { RUNNER, install, listeners, nameOf };
