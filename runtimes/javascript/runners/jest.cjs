// Jest reads and runs modules itself. Its cache goes by their text, so instrumented entries stay apart from plain ones.
"use strict";

const { readFileSync } = require("node:fs");
const { intercept, interceptExport } = require("../intercept.cjs");
const run = require("../run.cjs");
const { isOfInterest, textToRun, unitOf } = require("../sources.cjs");

/**
 * The parts of jest-circus's types that are used here.
 * @typedef {{name: string, parent?: Block}} Block
 * @typedef {{name: string, test: Block & {errors: unknown[]}}} TestEvent
 */

/** @param {{exports: any}} module */
function adaptTransformer(module) {
  interceptExport(module, "createScriptTransformer", async (create, self, args) => {
    const transformer = await Reflect.apply(create, self, args);
    intercept(transformer, "transform", transform);
    intercept(transformer, "transformAsync", transform);
    return transformer;
  });
}

/**
 * @param {Function} original
 * @param {unknown} transformer
 * @param {any[]} args
 */
function transform(original, transformer, [file, options, text]) {
  if (isOfInterest(file)) text = textToRun(file, text ?? readFileSync(file, "utf8"));
  if (options?.collectCoverage && unitOf(file)) {
    run.warn("Jest's own coverage counts glasstest's probes as code; run it apart, or pass --coverage=false");
  }
  return Reflect.apply(original, transformer, [file, options, text]);
}

/** @param {{exports: any}} module */
function adaptRunner(module) {
  // A test file's environment copies `process.env`, so the lane must be in it by then.
  run.takeOwnLane();
  interceptExport(module, "default", (runFile, self, args) => {
    const [, , environment, , file] = args;
    const own = environment.handleTestEvent;
    /** @type {(event: TestEvent, state: unknown) => unknown} */
    environment.handleTestEvent = (event, state) => {
      record(file, event);
      return own?.call(environment, event, state);
    };
    return Reflect.apply(runFile, self, args);
  });
}

/**
 * @param {string} file
 * @param {TestEvent} event
 */
function record(file, { name, test }) {
  if (name === "test_start") run.beginTest(nameOf(file, test));
  else if (name === "test_done") run.endTest(nameOf(file, test), test.errors.length > 0 ? "failed" : "passed");
  else if (name === "test_skip" || name === "test_todo") run.endTest(nameOf(file, test), "skipped");
}

/**
 * @param {string} file
 * @param {Block} test
 */
function nameOf(file, test) {
  const titles = [];
  for (let block = test; block.parent; block = block.parent) titles.unshift(block.name);
  return run.testName(file, titles);
}

module.exports = { adaptRunner, adaptTransformer };
