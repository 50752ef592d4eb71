// Vitest's tests, from the task that its worker says is current.
"use strict";

const run = require("../run.cjs");

/**
 * The parts of Vitest's type that are used here.
 * @typedef {object} Task
 * @property {string} type
 * @property {string} name
 * @property {string} mode
 * @property {Task} [suite]
 * @property {Task} [file]
 * @property {string} [filepath]
 * @property {Task[]} [tasks]
 * @property {{state: string, duration?: number}} [result]
 */

/** @type {Record<string, import("../run.cjs").Outcome>} */
const OUTCOMES = { pass: "passed", fail: "failed", skip: "skipped" };

const RUNNER = "vitest";
/** For a warm worker. @type {{onTask?: (task: Task | undefined) => void}} */
const listeners = {};

/** @type {WeakSet<object>} */
const watched = new WeakSet();
/** @type {Set<Task>} */
const running = new Set();
/** The files whose tests have begun. @type {Set<Task>} */
const files = new Set();

/**
 * Starts following the worker whose state is in this realm, if there is one. Vitest runs each module as a script.
 * @param {object} global
 */
function watch(global) {
  const state = Object.getOwnPropertyDescriptor(global, "__vitest_worker__")?.value;
  if (!state || watched.has(state)) return;
  watched.add(state);
  run.takeOwnLane();
  const { files: [first, ...others] = [], pool = "" } = state.ctx ?? {};
  const isAlone = first?.filepath && others.length === 0 && (state.config.isolate || pool.startsWith("vm"));
  run.enterGroup(isAlone ? run.groupName(RUNNER, first.filepath) : "");
  let { current } = state;
  Object.defineProperty(state, "current", {
    configurable: true,
    enumerable: true,
    get: () => current,
    set(task) {
      current = task;
      moveTo(task);
      listeners.onTask?.(task);
    },
  });
}

/**
 * Tests can run at once, so the change of task doesn't say which one ended. Their results do.
 * @param {Task | undefined} task
 */
function moveTo(task) {
  for (const test of running) {
    if (task && test.result?.duration === undefined && test.result?.state !== "skip") continue;
    running.delete(test);
    run.endTest(nameOf(test), OUTCOMES[test.result?.state ?? ""] ?? "unknown");
  }
  if (!task) {
    files.forEach(recordSkipped);
    files.clear();
  } else if (task.filepath && task.tasks?.length && !files.has(task)) {
    files.add(task);
    nameAll(task);
  } else if (!task.tasks && !running.has(task)) {
    running.add(task);
    run.beginTest(nameOf(task));
  }
}

/** @param {Task} task */
function recordSkipped(task) {
  if (task.tasks) task.tasks.forEach(recordSkipped);
  else if (task.mode === "skip" || task.mode === "todo") run.endTest(nameOf(task), "skipped");
}

/**
 * Numbers namesakes in the order in which they stand, whichever of them run.
 * @param {Task} task
 */
function nameAll(task) {
  if (task.tasks) task.tasks.forEach(nameAll);
  else nameOf(task);
}

/** @param {Task} test */
function nameOf(test) {
  return run.testName(test, test.file ?? running, () => {
    const titles = [test.name];
    for (let suite = test.suite; suite && !suite.filepath; suite = suite.suite) {
      // Vitest 1 has a suite with no name around each file's tests.
      if (suite.name) titles.unshift(suite.name);
    }
    return [test.file?.filepath, titles];
  });
}

module.exports = { RUNNER, listeners, nameOf, watch };
