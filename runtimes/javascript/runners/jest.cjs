// Jest reads and runs modules itself.
"use strict";

const { mkdirSync, mkdtempSync, readdirSync, readFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { intercept, interceptExport } = require("../intercept.cjs");
const run = require("../run.cjs");
const { isOfInterest, textToRun } = require("../sources.cjs");

/**
 * The parts of Jest's types that are used here.
 * @typedef {{cacheDirectory: string}} Config
 * @typedef {{name: string, parent?: Block}} Block
 * @typedef {{name: string, test: Block & {errors: unknown[]}}} TestEvent
 */

/** @param {{exports: any}} module */
function adaptTransformer(module) {
  // Before Jest 27.
  if (module.exports.ScriptTransformer)
    return intercept(module.exports.ScriptTransformer.prototype, "transform", transform);
  interceptExport(module, "createScriptTransformer", async (create, self, [config, ...rest]) => {
    const transformer = await Reflect.apply(create, self, [withOwnCache(config), ...rest]);
    intercept(transformer, "transform", transform);
    intercept(transformer, "transformAsync", transform);
    return transformer;
  });
}

const CACHE_MARK = "glasstest-";
/** @type {WeakMap<Config, Config>} */
const configs = new WeakMap();

/**
 * Keeps compiled probes out of Jest's cache. An empty folder in that names the one to use, so `--clearCache` ends both.
 * @param {Config} config
 */
function withOwnCache(config) {
  if (!configs.has(config)) {
    mkdirSync(config.cacheDirectory, { recursive: true });
    const [mark] = readdirSync(config.cacheDirectory)
      .filter((name) => name.startsWith(CACHE_MARK))
      .sort();
    const name = mark ?? basename(mkdtempSync(join(config.cacheDirectory, CACHE_MARK)));
    const cacheDirectory = join(run.index().cache, "jest", name);
    configs.set(config, Object.freeze({ ...config, cacheDirectory }));
  }
  return configs.get(config);
}

/**
 * @param {Function} original
 * @param {unknown} transformer
 * @param {any[]} args
 */
function transform(original, transformer, [file, options, text]) {
  if (isOfInterest(file)) text = textToRun(file, text ?? readFileSync(file, "utf8"));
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
  let block = test;
  for (; block.parent; block = block.parent) titles.unshift(block.name);
  return run.testName(test, block, file, titles);
}

module.exports = { adaptRunner, adaptTransformer };
