// Jest as a warm worker. Each file is a group, and runs in band.
"use strict";

const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const jest = require("../runners/jest.cjs");
const { addon } = require("./forks.cjs");
const worker = require("./worker.cjs");

/**
 * The parts of Jest's types that are used here.
 * @typedef {{path: string, context: {config: {testEnvironment: string}}}} File
 * @typedef {import("../runners/jest.cjs").Block} Block
 * @typedef {import("../runners/jest.cjs").State} State
 */

/** Any other may set up something for a file that it has to tear down. */
const PLAIN_ENVIRONMENT = /\/jest-environment-(node|jsdom)\/build\/index\.js$/;
const AS_COMMONJS = {
  isInternalModule: false,
  supportsDynamicImport: false,
  supportsExportNamespaceFrom: false,
  supportsStaticESM: false,
  supportsTopLevelAwait: false,
};
const NEVER = new Promise(() => {});
const { setImmediate } = globalThis;

/** @param {{exports: any}} module */
function adaptScheduling(module) {
  const { runTests } = module.exports.default.prototype;
  intercept(module.exports.default.prototype, "runTests", (original, runner, args) => {
    // Jest 27 passes callbacks too.
    if (!worker.isWanted() || args.length !== 3) return Reflect.apply(original, runner, args);
    return serve(args[0], async (file) => {
      // One that no reporter listens to.
      const quiet = new module.exports.default(runner._globalConfig, runner._context);
      let hasPassed = false;
      quiet.on("test-file-success", (/** @type {any[]} */ [, result]) => {
        hasPassed = result.numFailingTests === 0 && !result.testExecError;
      });
      await Reflect.apply(runTests, quiet, [[file], args[1], { serial: true }]);
      return hasPassed;
    });
  });
}

/**
 * @param {File[]} files
 * @param {(file: File) => Promise<boolean>} runFile Gives whether it passed.
 */
async function serve(files, runFile) {
  const isPlain = (/** @type {File} */ file) => PLAIN_ENVIRONMENT.test(environmentOf(file));
  /** By a project's settings. @type {Map<object, {transform: Function}>} */
  const transformers = new Map();
  jest.listeners.onTransformer = (transformer, config) => transformers.set(config, transformer);
  for (const file of files) if (!transformers.has(file.context.config) && isPlain(file)) await warmUp(file, runFile);
  const groups = new Map(files.map((file) => [run.groupName(jest.RUNNER, file.path), file]));
  const prepare = (/** @type {File} */ { path, context }) => compile(path, transformers.get(context.config));
  const file = worker.serve((group) => groups.get(group), { prepare });
  const mayFork = isPlain(file);
  jest.listeners.onEvent = (event, state) => follow(event, state, file.path, mayFork);
  addon.exit((await runFile(file)) ? 0 : 1);
}

/** @param {File} file */
function environmentOf({ path, context }) {
  const [, own] = /@jest-environment[ \t]+(?:jest-environment-)?(\S+)/.exec(run.read(path) ?? "") ?? [];
  return own ? `/jest-environment-${own}/build/index.js` : context.config.testEnvironment;
}

/**
 * Compiles a file in the host, so that a compiler that is slow to start does so only once.
 * @param {string} file
 * @param {{transform: Function} | undefined} transformer
 */
function compile(file, transformer) {
  try {
    transformer?.transform(file, AS_COMMONJS);
  } catch {
    // The loader will find that out for itself, if it is so with the right options too.
  }
}

/**
 * Goes through the motions of running a file, with none of the project's code, so that loaders find Jest's own loaded.
 * @param {File} file
 * @param {(file: File) => Promise<boolean>} runFile
 */
async function warmUp(file, runFile) {
  jest.listeners.onRuntime = (runtime) => {
    for (const method of ["requireModule", "unstable_importModule"]) {
      intercept(runtime, method, (load, self, args) => {
        const isProjects = args[1] === undefined && !args[2]?.isInternalModule;
        return isProjects ? {} : Reflect.apply(load, self, args);
      });
    }
  };
  await runFile(file);
  jest.listeners.onRuntime = undefined;
}

/**
 * @param {string} event
 * @param {State} state
 * @param {string} file
 * @param {boolean} mayFork
 */
function follow(event, state, file, mayFork) {
  const root = state.rootDescribeBlock;
  if (event === "run_start") {
    worker.hold({ mayFork });
    if (worker.isSelective()) prune(root, file);
  } else if (event === "test_done" && worker.hasBailed()) {
    skipAll(root);
  } else if (event === "run_finish" && mayFork && hasFailed(root, state)) {
    // Describing a failure takes longer than most tests do.
    addon.exit(1);
  } else if (event === "teardown" && mayFork) {
    // A promise that was rejected with no handler may yet end the process.
    setImmediate(() => addon.exit(hasFailed(root, state) || process.exitCode ? 1 : 0));
    return NEVER;
  }
}

/**
 * @param {Block} block
 * @param {string} file
 * @returns {boolean}
 */
function prune(block, file) {
  if (!block.children) return worker.wants(jest.nameOf(file, block));
  block.children = block.children.filter((child) => prune(child, file));
  return block.children.length > 0;
}

/**
 * Blocks that have begun still run their `afterAll` hooks.
 * @param {Block} block
 */
function skipAll(block) {
  block.mode = "skip";
  block.children?.forEach(skipAll);
}

/**
 * @param {Block} root
 * @param {State} state
 */
function hasFailed(root, state) {
  return state.unhandledErrors.length > 0 || jest.testsIn(root).some((test) => test.errors?.length);
}

module.exports = { adaptScheduling };
