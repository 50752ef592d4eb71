// `node --test` as a warm worker. It runs each file in a process of its own, so each is a group.
"use strict";

const Module = require("node:module");
const { resolve } = require("node:path");
const run = require("../run.cjs");
const { RUNNER, listeners, nameOf } = require("../runners/node-test.cjs");
const forks = require("./forks.cjs");
const worker = require("./worker.cjs");

/**
 * Turns the process of `node --test` into the one that it is about to start for a file.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} env
 */
function becomeHost(words, env) {
  forks.addon.replaceWith(...forks.packed(forks.commandFor(words.slice(1)), env));
}

/** Has that process run whichever file is asked for. */
function install() {
  const { runMain } = Module;
  Module.runMain = () => {
    Module.runMain = runMain;
    warmUp();
    const prefix = `${RUNNER} `;
    process.argv[1] = worker.serve((group) => {
      return group.startsWith(prefix) ? resolve(run.index().project, group.slice(prefix.length)) : undefined;
    });
    Object.assign(listeners, { onRun: select, onEnd: leaveEarly });
    runMain(process.argv[1]);
  };
}

/**
 * Tests are found as they run, so the group counts as loaded when the first is about to. A subtest goes with its test.
 * @param {import("../runners/node-test.cjs").Test} test
 */
function select(test) {
  // Its events still set the exit status, but are not written out.
  test.reporter.push = () => true;
  worker.hold();
  const name = nameOf(test);
  let isSubtest = false;
  for (let outer = test.parent; outer?.parent; outer = outer.parent)
    isSubtest ||= outer.constructor === test.constructor;
  if (isSubtest || worker.wants(name)) return;
  Object.assign(test, { fn() {}, skipped: true, expectedAssertions: undefined, expectFailure: false });
}

/**
 * Passing over the remaining tests takes a while, and is needless unless a hook is still to run.
 * @param {import("../runners/node-test.cjs").Test} test
 */
function leaveEarly(test) {
  if (!worker.isSatisfied(nameOf(test)) || (test.parent?.parent && test.parent.constructor === test.constructor))
    return;
  let root = test;
  for (; root.parent; root = root.parent)
    if (root.parent.hooks.after.length > 0 || root.parent.activeSubtests > 1) return;
  process.exit(run.progress.hasFailedTest ? 1 : 0);
}

/** Loads what every file would. */
function warmUp() {
  forks.tuneCompiler(true);
  for (const name of ["test", "test/reporters", "assert"]) require(`node:${name}`);
  forks.tuneCompiler(false);
}

module.exports = { becomeHost, install };
