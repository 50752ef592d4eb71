// node:test's tests. It has no hook that runs in step with them, but each one is an async resource.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const run = require("../run.cjs");

/**
 * The parts of Node's internal type that are used here.
 * @typedef {object} Test
 * @property {string} name
 * @property {Test | null} parent
 * @property {Test[]} subtests
 * @property {boolean} passed
 * @property {boolean} skipped
 * @property {boolean} isTodo
 * @property {string} [entryFile]
 */

/** Node doesn't export the class of its tests. It shows when the first one, the root, is given this property. */
const TELLTALE = "subtests";

/** The tests that have begun. @type {WeakSet<Test>} */
const running = new WeakSet();

function install() {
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
  const titles = [];
  let step = test;
  for (; step.parent; step = step.parent) titles.unshift(step.name);
  return run.testName(test, step, test.entryFile ?? process.argv[1], titles);
}

/** @param {Test} test */
function begin(test) {
  if (running.has(test)) return;
  running.add(test);
  run.beginTest(nameOf(test));
}

/** @param {Test} test */
function end(test) {
  const passed = test.passed && test.subtests.every((subtest) => subtest.passed || subtest.isTodo);
  const isSkipped = test.isTodo || (test.skipped && passed);
  run.endTest(nameOf(test), isSkipped ? "skipped" : passed ? "passed" : "failed");
  running.delete(test);
}

module.exports = { install };
