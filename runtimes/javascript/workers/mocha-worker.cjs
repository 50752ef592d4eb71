// Mocha as a warm worker. Its tests are all one group, since they share a process.
"use strict";

const { readFileSync } = require("node:fs");
const { relative, resolve } = require("node:path");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const { GROUP, nameAll, nameOf, unrecorded } = require("../runners/mocha.cjs");
const worker = require("./worker.cjs");

/** @typedef {import("../runners/mocha.cjs").Suite} Suite */

class Silent {}

const DEFINES_TESTS = /\b(describe|context|suite|it|specify|test)\s*\(/;

/**
 * Steps in when Mocha has read its options, and is about to look for files.
 * @param {{exports: any}} module
 */
function adaptCommand(module) {
  intercept(module.exports, "runMocha", async (original, self, [mocha, options]) => {
    if (!worker.isWanted() || options.watch) return Reflect.apply(original, self, [mocha, options]);
    // Mutants are judged side by side already.
    if (options.parallel) mocha.parallelMode(false);
    mocha.reporter(Silent);
    await warmUp(mocha.constructor);
    worker.serve((group) => group === GROUP || undefined);
    intercept(mocha, "loadFilesAsync", (load, _, args) => {
      mocha.files = mocha.files.filter(isNeeded);
      return Reflect.apply(load, mocha, args);
    });
    intercept(mocha, "run", (start, _, args) => {
      nameAll(mocha.suite);
      worker.hold();
      // Some tests may leave open what others would have closed.
      if (worker.isGuess()) args = [(/** @type {number} */ failures) => process.exit(failures ? 1 : 0)];
      return select(Reflect.apply(start, mocha, args));
    });
    return Reflect.apply(original, self, [mocha, { ...options, parallel: false }]);
  });
}

/**
 * Runs a suite of its own, so that forks find Mocha's code compiled.
 * @param {any} Mocha
 */
function warmUp(Mocha) {
  const mocha = new Mocha({ reporter: Silent });
  const suite = Mocha.Suite.create(mocha.suite, "");
  suite.beforeEach(() => {});
  suite.addTest(new Mocha.Test("", () => {})).addTest(new Mocha.Test("", () => Promise.reject(new Error())));
  unrecorded.add(mocha.suite);
  return new Promise((resolve) => {
    const runner = mocha.run(() => resolve(runner.dispose?.()));
  });
}

/**
 * A file with no tests is there to set others up.
 * @param {string} file
 */
function isNeeded(file) {
  const [tests, prefix] = [worker.testsToLoad(), `${relative(run.index().project, resolve(file))} > `];
  return (
    !tests || [...tests].some((name) => name.startsWith(prefix)) || !DEFINES_TESTS.test(readFileSync(file, "utf8"))
  );
}

/** @param {import("node:events").EventEmitter & {suite: Suite, abort(): void}} runner */
function select(runner) {
  /** @type {(suite: Suite) => boolean} */
  const prune = (suite) => {
    suite.tests = suite.tests.filter((test) => worker.wants(nameOf(test, runner.suite)));
    suite.suites = suite.suites.filter(prune);
    return suite.tests.length + suite.suites.length > 0;
  };
  runner.once("start", () => worker.isSelective() && prune(runner.suite));
  runner.on("fail", () => worker.bails() && runner.abort());
  return runner;
}

module.exports = { adaptCommand };
