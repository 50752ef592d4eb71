// Hands instrumented text to the code that loads modules, and to nothing else.
//
// Loaders get the text as they read the file, so that whatever compiles it afterwards carries the probes along. They are
// told from other readers by who is calling. This needs no loader thread, which would slow the start of every process.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { fileURLToPath } = require("node:url");
const { adaptEsbuild } = require("./builders.cjs");
const { callersOf, intercept } = require("./intercept.cjs");
const otherCoverage = require("./other-coverage.cjs");
const { hasProbes, isCommonJs } = require("./probes.cjs");
const { WORKER_VARIABLE, warn } = require("./run.cjs");
const { isOfInterest, textToRun } = require("./sources.cjs");

// Most processes need none of these.
const jest = () => require("./runners/jest.cjs");
const mocha = () => require("./runners/mocha.cjs");
const jestWorker = () => (process.env[WORKER_VARIABLE] ? require("./workers/jest-worker.cjs") : undefined);
const mochaWorker = () => (process.env[WORKER_VARIABLE] ? require("./workers/mocha-worker.cjs") : undefined);
const languageService = () => require("./typescript/language-service.cjs");
const tsc = () => require("./typescript/tsc.cjs");

const SOURCE_FILE = /\.[cm]?[jt]sx?$/;
const ES_MODULE_LOADER = "node:internal/modules/esm/load";
/** Newer versions of Node have their loaders read through this. */
const LOADER_HELPERS = "node:internal/modules/helpers";

/**
 * The code that reads a file in order to run it: its own file, and its function where that file has other readers.
 * @type {[RegExp, RegExp?][]}
 */
const LOADERS = [
  [/^node:internal\/modules\/(cjs\/loader|esm\/load)$/],
  [/\/node_modules\/(tsx|jiti)\/dist\//],
  [/\/node_modules\/(rolldown-)?vite\/dist\//, /^loadAndTransform$/],
  // Vitest's cache of compiled modules makes its keys from this read.
  [/\/node_modules\/vitest\/dist\//, /^readFileConcurrently$/],
];

/**
 * The modules of other tools that are changed once they have loaded.
 * @type {[RegExp, (module: {exports: any, filename: string}) => void][]}
 */
const TOOLS = [
  [/\/@jest\/transform\/build\/index\.js$/, (module) => jest().adaptTransformer(module)],
  [/\/jest-circus\/build\/(runner|legacy-code-todo-rewrite\/jestAdapter)\.js$/, (module) => jest().adaptRunner(module)],
  [/\/mocha\/lib\/runner\.c?js$/, (module) => mocha().adaptRunner(module)],
  [/\/jest-runtime\/build\/index\.js$/, (module) => jest().adaptRuntime(module)],
  [/\/jest-runner\/build\/index\.js$/, (module) => jestWorker()?.adaptScheduling(module)],
  [/\/mocha\/lib\/cli\/run-helpers\.c?js$/, (module) => mochaWorker()?.adaptCommand(module)],
  [/\/lib\/typescript\.js$/, (module) => languageService().adapt(module)],
  [/\/node_modules\/esbuild\/lib\/main\.js$/, adaptEsbuild],
  [/\/jest-config\/build\/index\.js$/, otherCoverage.adaptJestConfig],
  [/\/node_modules\/nyc\/index\.js$/, otherCoverage.adaptNyc],
  [/\/node_modules\/c8\/lib\/commands\/[\w-]+\.js$/, otherCoverage.adaptC8Command],
];

/** @param {unknown} path */
function fileOf(path) {
  return path instanceof URL && path.protocol === "file:" ? fileURLToPath(path) : path;
}

/**
 * What a loader is given for a file. Node finds a CommonJS module's exports by the look of its text, so for that it
 * keeps the original, which is replaced when it is compiled.
 * @param {string} file
 * @param {string} text
 * @param {boolean} findsExports
 */
function textToLoad(file, text, findsExports) {
  const replacement = textToRun(file, text);
  return findsExports && /\.c?js$/.test(file) && isCommonJs(replacement) ? text : replacement;
}

/**
 * Changes the text in what a read gave: a string, a buffer, or a promise of either.
 * @param {any} contents
 * @param {(text: string) => string} change
 * @returns {unknown}
 */
function changed(contents, change) {
  if (typeof contents.then === "function") return contents.then((/** @type {unknown} */ it) => changed(it, change));
  const text = contents.toString();
  const replacement = change(text);
  if (replacement === text) return contents;
  return typeof contents === "string" ? replacement : Buffer.from(replacement);
}

/**
 * @param {Function} original
 * @param {unknown} self
 * @param {unknown[]} args
 */
function read(original, self, args) {
  const contents = Reflect.apply(original, self, args);
  const file = fileOf(args[0]);
  if (typeof file !== "string" || !SOURCE_FILE.test(file)) return contents;
  const standIn = otherCoverage.standInFor(file);
  if (standIn) return changed(contents, () => standIn);
  if (!isOfInterest(file)) return contents;
  const caller = callersOf(read, 4).find((call) => call.getFileName() !== LOADER_HELPERS);
  const [module, name] = [caller?.getFileName() ?? "", caller?.getFunctionName() ?? ""];
  if (!LOADERS.some(([modules, names]) => modules.test(module) && (names?.test(name) ?? true))) return contents;
  return changed(contents, (text) => textToLoad(file, text, module === ES_MODULE_LOADER));
}

/**
 * @param {Function} original
 * @param {{exports: any}} module
 * @param {any[]} args
 */
function compile(original, module, [code, file, ...rest]) {
  if (typeof code === "string" && typeof file === "string") {
    if (file.endsWith("/typescript/lib/tsc.js")) code = tsc().adapt(code);
    if (isOfInterest(file) && !hasProbes(code)) code = textToRun(file, code);
  }
  return Reflect.apply(original, module, [code, file, ...rest]);
}

/**
 * Tools are adapted here and not when they are compiled, because caches of compiled code take that step over.
 * @param {Function} original
 * @param {{exports: any, filename: string}} module
 * @param {any[]} args
 */
function load(original, module, args) {
  const result = Reflect.apply(original, module, args);
  try {
    TOOLS.find(([path]) => path.test(args[0]))?.[1](module);
  } catch {
    warn(`results may be incomplete, because glasstest doesn't know this version of ${args[0]}`);
  }
  return result;
}

function install() {
  intercept(fs, "readFileSync", read);
  intercept(fs.promises, "readFile", read);
  intercept(Module.prototype, "_compile", compile);
  intercept(Module.prototype, "load", load);
}

module.exports = { install };
