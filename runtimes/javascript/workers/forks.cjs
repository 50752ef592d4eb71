// Forks a Node process, where that is safe.
//
// A fork has only the thread that made it, and new ones for V8 and libuv. So V8 must have no work under way on another,
// and the program must not have started any. Forks also share open files, and find that time has passed.
"use strict";

const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { resolve } = require("node:path");
const { setFlagsFromString } = require("node:v8");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const { Channel } = require("./channel.cjs");

const { access, readdirSync, readlinkSync } = fs;
const addon = /** @type {import("../lane.d.ts").Addon} */ (run.addon());

/**
 * V8 then does its work on the thread that needs it. It also puts off collecting the whole heap, which every fork would
 * do again, and keeps what it has compiled.
 */
const OPTIONS = [
  "--single-threaded",
  "--no-wasm-async-compilation",
  "--no-incremental-marking",
  "--initial-old-space-size=256",
  "--no-flush-bytecode",
];
const isPossible = process.platform === "linux";
const hasOptions = OPTIONS.every((option, index) => process.execArgv[index] === option);
// Tests, and the processes that they fork, see the user's options.
if (hasOptions) process.execArgv.splice(0, OPTIONS.length);

/** Which argument each of them changes. Node's other ways to write go through these. */
const WRITERS = { mkdir: 0, mkdtemp: 0, writeFile: 0, appendFile: 0, copyFile: 1, cp: 1, rename: 1, symlink: 1 };
const TOOLS_CACHE = /\/(node_modules|\.cache|jest_\w+|tsx-[^/]+|v8-compile-cache[^/]*|node-compile-cache)(\/|$)/;
/** What the event loop opens for itself. */
const LOOP_FILE = /^(anon_inode:|\/dev\/null$|\/$|\/proc\/)/;

/**
 * The words that start Node so that it can fork.
 * @param {string[]} args
 */
function commandFor(args) {
  return [process.execPath, ...(isPossible ? OPTIONS : []), ...args];
}

/**
 * A command as the addon takes it.
 * @param {string[]} words
 * @param {NodeJS.ProcessEnv} env
 * @returns {[string, string]}
 */
function packed(words, env) {
  const variables = Object.entries(env).filter(([, value]) => value !== undefined);
  return [words.join("\0"), variables.map((pair) => pair.join("=")).join("\0")];
}

/** What doesn't count against forking. */
const excused = { threads: 0, files: 0 };

/**
 * Runs code whose threads and files a fork can do without.
 * @param {() => unknown} code
 */
function excusing(code) {
  if (!hasOptions) return code();
  const [threads, files] = [countThreads(), countOpenFiles()];
  const result = code();
  excused.threads += countThreads() - threads || 0;
  excused.files += countOpenFiles() - files;
  return result;
}

/** Gives NaN if one is at work. */
function countThreads() {
  return (addon.countIdleThreads() ?? NaN) - excused.threads;
}

function countOpenFiles() {
  const isShared = (/** @type {string} */ number) => {
    try {
      return !LOOP_FILE.test(readlinkSync(`/proc/self/fd/${number}`));
    } catch {
      // It was the listing's own.
      return false;
    }
  };
  // tsx tries to reach a parent that isn't there.
  const vain = requestsUnderWay().filter((it) => TOOLS_CACHE.test(it.address ?? "")).length;
  return readdirSync("/proc/self/fd").filter(isShared).length - Channel.count - excused.files - vain;
}

function countTimers() {
  return process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
}

/** @returns {{address?: string}[]} */
function requestsUnderWay() {
  return /** @type {any} */ (process)._getActiveRequests();
}

/**
 * Gives a function that says whether the process can still fork: whether it has started no thread since, and
 * has no more files open or timers set.
 * @returns {(options?: {ignoresTimers: boolean}) => boolean}
 */
function checkpoint() {
  if (!hasOptions) return () => false;
  const [threads, files, timers] = [countThreads(), countOpenFiles(), countTimers()];
  return (options) =>
    countThreads() === threads && countOpenFiles() <= files && (options?.ignoresTimers || countTimers() <= timers);
}

/**
 * Gives a function that says whether a file has been made since, which one fork could take away from the next.
 * @returns {() => boolean}
 */
function watchWrites() {
  const { project, cache } = run.index();
  let hasWritten = false;
  /** @type {(index: number) => Parameters<typeof intercept>[2]} */
  const noting = (index) => (original, self, args) => {
    const path = typeof args[index] === "string" ? resolve(args[index]) : project;
    const within = [project, tmpdir()].find((folder) => path.startsWith(folder)) ?? "";
    hasWritten ||=
      ![cache, run.folder].some((it) => path.startsWith(it)) && !TOOLS_CACHE.test(path.slice(within.length));
    return Reflect.apply(original, self, args);
  };
  for (const [name, index] of Object.entries(WRITERS)) {
    intercept(fs, name, noting(index));
    intercept(fs, `${name}Sync`, noting(index));
    intercept(fs.promises, name, noting(index));
  }
  require("node:module").syncBuiltinESMExports();
  return () => hasWritten;
}

/**
 * Has V8 optimise only code that is ten times as hot as usual, since few forks live long enough to gain by it.
 * @param {boolean} isEager Whether to compile functions before their first call, for the forks to come.
 */
function tuneCompiler(isEager) {
  const isOld = parseInt(process.versions.node) < 21;
  setFlagsFromString(isOld ? "--interrupt-budget=1350000" : "--invocation-count-for-turbofan=30000");
  setFlagsFromString(isEager ? "--no-lazy" : "--lazy");
}

/** Gives the child's id, or 0 in the child. */
function fork() {
  const parent = process.pid;
  const child = addon.fork() ?? addon.exit(1);
  if (child === 0) {
    Object.defineProperty(process, "pid", { value: Number(readlinkSync("/proc/self")) });
    Reflect.defineProperty(process, "ppid", { value: parent });
    // libuv's pool has done what it was asked. The new event loop hears of that only when it does more.
    if (requestsUnderWay().length > 0) access("/", () => {});
  }
  return child;
}

/** Has the process end as soon as its `exit` listeners have run. Node would wait for the threads that a fork lacks. */
function skipShutdown() {
  intercept(process, "reallyExit", (_original, _self, [status]) => addon.exit(status));
  intercept(process, "emit", (emit, self, args) => {
    const result = Reflect.apply(emit, self, args);
    return args[0] === "exit" && Reflect.get(process, "_exiting") ? addon.exit(Number(process.exitCode ?? 0)) : result;
  });
}

module.exports = {
  addon,
  checkpoint,
  commandFor,
  excusing,
  fork,
  hasOptions,
  isPossible,
  packed,
  skipShutdown,
  tuneCompiler,
  watchWrites,
};
