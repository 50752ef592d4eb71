// Jest reads and runs modules itself.
"use strict";

const { mkdirSync, mkdtempSync, readdirSync, readFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { intercept, interceptExport, replaceExport, standIn } = require("../intercept.cjs");
const run = require("../run.cjs");
const { isOfInterest, textToRun } = require("../sources.cjs");

/**
 * The parts of Jest's types that are used here.
 * @typedef {{cacheDirectory: string}} Config
 * @typedef {{name: string, mode?: string, parent?: Block, children?: Block[], errors?: unknown[]}} Block A test too.
 * @typedef {{name: string, test: Block}} TestEvent
 * @typedef {{rootDescribeBlock: Block, unhandledErrors: unknown[], describeRetryOptions?: Map<Block, object>}} State
 */

const RUNNER = "jest";

/**
 * For a warm worker.
 * @type {{onTransformer?: (transformer: any, config: object) => void, onRuntime?: (runtime: object) => void,
 *   onEvent?: (event: string, state: State) => unknown}}
 */
const listeners = {};

/** @param {{exports: any}} module */
function adaptTransformer(module) {
  // Before Jest 27.
  if (module.exports.ScriptTransformer)
    return intercept(module.exports.ScriptTransformer.prototype, "transform", transform);
  interceptExport(module, "createScriptTransformer", async (create, self, [config, ...rest]) => {
    const transformer = await Reflect.apply(create, self, [withOwnCache(config), ...rest]);
    intercept(transformer, "transform", transform);
    intercept(transformer, "transformAsync", transform);
    listeners.onTransformer?.(transformer, config);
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

/**
 * Each file gets a runtime, before its set-up files run.
 * @param {{exports: any}} module
 */
function adaptRuntime(module) {
  if (!run.isMutation()) return;
  /** @type {ProxyHandler<any>["construct"]} */
  const construct = (original, args, subclass) => {
    const file = args.find((argument) => typeof argument === "string");
    run.enterGroup(file ? run.groupName(RUNNER, file) : "");
    const runtime = Reflect.construct(original, args, subclass);
    listeners.onRuntime?.(runtime);
    return runtime;
  };
  replaceExport(module, "default", standIn(module.exports.default, { construct }));
}

/** @param {{exports: any}} module */
function adaptRunner(module) {
  // A test file's environment copies `process.env`, so the lane must be in it by then.
  run.takeOwnLane();
  interceptExport(module, "default", (runFile, self, args) => {
    const [, , environment, , file] = args;
    const own = environment.handleTestEvent;
    /** @type {(event: TestEvent, state: State) => unknown} */
    environment.handleTestEvent = (event, state) => {
      record(file, event, state, environment.global);
      return listeners.onEvent?.(event.name, state) ?? own?.call(environment, event, state);
    };
    return Promise.resolve(Reflect.apply(runFile, self, args)).finally(() => run.enterGroup(""));
  });
}

/** Those whose last try failed, and that may get another. @type {WeakSet<Block>} */
const undecided = new WeakSet();

/**
 * @param {string} file
 * @param {TestEvent} event
 * @param {State} state
 * @param {any} global
 */
function record(file, { name, test }, state, global) {
  if (name === "run_start") {
    // Namesakes are numbered in the order in which they stand, whichever of them run.
    testsIn(state.rootDescribeBlock).forEach((it) => nameOf(file, it));
  } else if (name === "test_start") {
    run.beginTest(nameOf(file, test));
  } else if (name === "test_skip" || name === "test_todo") {
    run.endTest(nameOf(file, test), "skipped");
  } else if (name === "test_done") {
    const retries = global[Symbol.for("RETRY_TIMES")] > 0 || state.describeRetryOptions?.size;
    if (retries && test.errors?.length) undecided.add(test);
    // The worst of a test's outcomes stands, so a try that may be repeated has the least.
    run.endTest(nameOf(file, test), !test.errors?.length ? "passed" : retries ? "skipped" : "failed");
  } else if (name === "run_finish") {
    const failures = testsIn(state.rootDescribeBlock).filter((it) => undecided.has(it) && it.errors?.length);
    failures.forEach((it) => run.endTest(nameOf(file, it), "failed"));
  }
}

/**
 * @param {Block} block
 * @returns {Block[]}
 */
function testsIn(block) {
  return block.children?.flatMap(testsIn) ?? [block];
}

/**
 * @param {string} file
 * @param {Block} test
 */
function nameOf(file, test) {
  /** @type {string[]} */
  const titles = [];
  let block = test;
  for (; block.parent; block = block.parent) titles.unshift(block.name);
  return run.testName(test, block, () => [file, titles]);
}

module.exports = { RUNNER, adaptRunner, adaptRuntime, adaptTransformer, listeners, nameOf, testsIn };
