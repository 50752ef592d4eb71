// Carries the run into the processes and threads that this one starts, whatever environment they are given.
"use strict";

const { basename, join } = require("node:path");
const { intercept, standIn } = require("./intercept.cjs");
const run = require("./run.cjs");

/** @typedef {Record<string, string | undefined>} Environment */
/** @typedef {(words: string[], env: Environment) => void} SpawnListener It may change the variables. */

/** Holds the NODE_OPTIONS of an environment that the run was added to, as JSON. */
const ADDED_VARIABLE = "GLASSTEST_ADDED";
const RUNS_NODE = /(^|\/)node$|\.[cm]?js$|\/node_modules\/\.bin\/[^/]+$/;
const SHELL = /^(ba|da|z)?sh$/;
const SHIMS = join(__dirname, "shims");
const PRELOAD = `--require "${__filename.replace(/["\\]/g, "\\$&")}"`;

/** @type {SpawnListener | undefined} */
let spawnListener;

/** @param {SpawnListener} listener */
function whenSpawning(listener) {
  spawnListener = listener;
}

function install() {
  hideAdditions();
  // Loading node:child_process here would slow every start, so this steps in below it.
  const { binding } = /** @type {any} */ (process);
  const { noDeprecation } = process;
  Reflect.set(process, "noDeprecation", true);
  const [processes, synchronous] = [binding?.("process_wrap").Process.prototype, binding?.("spawn_sync")];
  if (noDeprecation === undefined) delete process.noDeprecation;
  else Reflect.set(process, "noDeprecation", noDeprecation);
  for (const owner of [processes, synchronous]) if (owner) intercept(owner, "spawn", spawn);
}

/** A program that was given an environment of its own sees just that. */
function hideAdditions() {
  const { env } = process;
  if (env[ADDED_VARIABLE] === undefined) return;
  const options = JSON.parse(env[ADDED_VARIABLE]);
  for (const name of [ADDED_VARIABLE, run.LANE_VARIABLE, "NODE_OPTIONS"]) delete env[name];
  if (options !== null) env.NODE_OPTIONS = options;
}

/**
 * The variables that must be set in an environment for Node to join the run.
 * @param {Environment} env
 * @returns {Environment}
 */
function additionsTo(env) {
  const options = env.NODE_OPTIONS;
  const NODE_OPTIONS = options?.includes(PRELOAD) ? options : `${PRELOAD} ${options ?? ""}`;
  if (env[run.LANE_VARIABLE]) return { NODE_OPTIONS };
  return { NODE_OPTIONS, [run.LANE_VARIABLE]: run.lanePath(), [ADDED_VARIABLE]: JSON.stringify(options ?? null) };
}

/**
 * @param {Function} original
 * @param {unknown} self
 * @param {any[]} args One object of options, or in newer versions of Node a list of them.
 */
function spawn(original, self, args) {
  const options = typeof args[0] === "string" ? { file: args[0], args: args[1], envPairs: args[3] } : args[0];
  const { file, args: words, envPairs: pairs } = options ?? {};
  if (typeof file === "string" && Array.isArray(pairs)) {
    /** @type {Environment} */
    const env = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
    if (env[run.LANE_VARIABLE] || file === process.execPath || RUNS_NODE.test(file)) {
      Object.assign(env, additionsTo(env));
      // A script can set NODE_OPTIONS for its command, which only a shim can then add to.
      if (SHELL.test(basename(file)) && env.PATH && !SHIMS.includes(":")) env.PATH = `${SHIMS}:${env.PATH}`;
      spawnListener?.(words, env);
      pairs.splice(0, pairs.length, ...Object.entries(env).map((pair) => pair.join("=")));
    }
  }
  return Reflect.apply(original, self, args);
}

/** Call it before the program first takes `Worker`. */
const followWorkers = run.lazily(() => {
  const threads = require("node:worker_threads");
  /** @type {any} */ (threads).Worker = standIn(threads.Worker, {
    construct(original, [file, options], subclass) {
      const env = options?.env ?? process.env;
      if (typeof env === "object" && !(env === process.env && env[run.LANE_VARIABLE])) {
        options = { ...options, env: { ...env, ...additionsTo(env) } };
      }
      return Reflect.construct(original, [file, options], subclass);
    },
  });
  require("node:module").syncBuiltinESMExports();
});

module.exports = { followWorkers, install, whenSpawning };
