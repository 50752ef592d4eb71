// The main process of Vitest under `mutate`. It can't fork, and stays to transform modules for a host that does.
//
// Where it would start a process for a file, it is given a stand-in. That notes what the process would have been told, for
// vitest-worker.cjs to repeat, and carries the calls of the file's forks. As a warm worker, Vitest is let start all files
// at once, and none of them ever ends. In the recording, each is forked in its turn, which is much quicker than a start.
"use strict";

const childProcess = require("node:child_process");
const { EventEmitter } = require("node:events");
const { mkdtempSync, rmSync } = require("node:fs");
const { join } = require("node:path");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const forks = require("./forks.cjs");
const link = require("./vitest-link.cjs");

/** @typedef {{env: NodeJS.ProcessEnv, execArgv: string[]}} Options */

const POOL_ENTRY = /\/vitest\/dist\/workers\/forks\.js$/;
const NODE_POOLS = ["forks", "threads", "vmForks", "vmThreads"];
/** Options that load code which is not Vitest's or glasstest's, and may keep the host from forking. */
const PRELOADS = /(^| )(-r|--require|--import|--(experimental-)?loader)[ =](?!\S*\/vitest\/)/;

const socket = process.env[run.WORKER_VARIABLE];

/** Stands for the process of one test file. */
class StandIn extends EventEmitter {
  /** What takes the answer to each call that is under way. @type {Map<string, (answer: object) => void>} */
  #callers = new Map();
  #calls = 0;
  hasFinished = false;
  /** @type {number | undefined} */
  exitCode;

  /** @param {Options} options */
  constructor({ env, execArgv }) {
    super();
    this.briefing = { file: standIns.length, env, execArgv, ignoresErrors, start: undefined, run: undefined };
  }

  /** @param {any} message */
  send(message) {
    if (!message.__vitest_worker_request__) {
      this.#callers.get(message.i)?.(message);
      this.#callers.delete(message.i);
    } else if (message.type === "run") {
      this.briefing.run = message;
      briefed.push(this.briefing);
      news.emit("briefed");
    } else {
      this.briefing.start ??= message;
      const type = message.type === "start" ? "started" : "stopped";
      setImmediate(() => this.emit("message", { type, __vitest_worker_response__: true }));
    }
  }

  /**
   * Forks give their calls the same ids, and one that was killed may still be owed an answer.
   * @param {any} message
   */
  relay(message) {
    this.hasFinished ||= message.type === "testfileFinished";
    if (!message.i) return void this.emit("message", message);
    const id = String(this.#calls++);
    return new Promise((answer) => {
      this.#callers.set(id, answer);
      this.emit("message", { ...message, i: id });
    });
  }

  kill() {
    if (this.exitCode !== undefined) return;
    setImmediate(() => this.emit("exit"));
    if (this.briefing.run) news.emit("ended");
    this.exitCode = 0;
  }
}

/** @type {StandIn[]} */
const standIns = [];
/** Those that the host has yet to be given. @type {StandIn["briefing"][]} */
const briefed = [];
/** @type {object[]} */
const lessons = [];
const news = new EventEmitter();
/** How many briefings the host is given at once. */
let batchSize = 1;
let ignoresErrors = false;

/** A reporter is the one way in that needs no change to the project's settings. */
class Reporter {
  /** @param {{config: any, projects: {config: {pool: string}}[]}} vitest */
  onInit(vitest) {
    ignoresErrors = vitest.config.dangerouslyIgnoreUnhandledErrors;
    for (const { config } of vitest.projects) if (NODE_POOLS.includes(config.pool)) config.pool = "forks";
  }

  /** @param {{pool: string, project: {config: any}}[]} files */
  onTestRunStart(files) {
    batchSize = files.filter((file) => file.pool === "forks").length;
    for (const { project } of files) {
      project.config.maxWorkers = batchSize + 1;
      project.config.sequence.groupOrder = 0;
    }
  }
}

/** @param {string} folder Of the package. */
function install(folder) {
  const [major, minor] = (JSON.parse(run.read(join(folder, "package.json")) ?? "{}").version ?? "").split(".");
  // Earlier versions talk to their processes in other ways.
  if (!(major > 4 || (major === "4" && minor > 0))) return;
  if (socket) {
    Object.defineProperty(globalThis, Symbol.for("glasstest.reporter"), { value: Reporter });
    process.argv.splice(2, 0, `--reporter=${join(__dirname, "vitest-reporter.mjs")}`);
    delete process.env[run.WORKER_VARIABLE];
  } else if (forks.addon.countIdleThreads?.() === undefined) {
    return;
  }
  intercept(childProcess, "fork", (fork, self, args) => {
    const [entry, , options] = args;
    if (!POOL_ENTRY.test(entry) || !(socket || suitsHost(options))) return Reflect.apply(fork, self, args);
    if (standIns.length === 0) startHost(entry, options);
    standIns.push(new StandIn(options));
    return standIns.at(-1);
  });
  require("node:module").syncBuiltinESMExports();
}

/** @param {Options} options */
function suitsHost({ env, execArgv }) {
  const hasOwnOptions = env.NODE_OPTIONS?.trim() === env.GLASSTEST_NODE_OPTIONS && !PRELOADS.test(execArgv.join(" "));
  return hasOwnOptions && execArgv.join() === (standIns[0]?.briefing.execArgv ?? execArgv).join();
}

/**
 * @param {any} question
 * @param {import("node:net").Socket} caller
 */
async function answer({ file, message, lesson, lessonsFrom, isAlone }, caller) {
  if (lesson) return void lessons.push(lesson);
  if (lessonsFrom !== undefined) return lessons.slice(lessonsFrom);
  if (message) return standIns[file].relay(message);
  if (isAlone) return void caller.on("close", () => standIns[file].hasFinished || standIns[file].kill());
  while (briefed.length < batchSize) await EventEmitter.once(news, "briefed");
  return briefed.splice(0, batchSize);
}

/**
 * @param {string} entry
 * @param {Options} options
 */
function startHost(entry, { env, execArgv }) {
  // A socket's path must be short.
  const folder = socket ? undefined : mkdtempSync("/tmp/glasstest");
  if (folder) process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const path = `${socket ?? join(folder ?? "", "main")}-${process.pid}`;
  link.listen(path, answer);
  const [node, ...args] = forks.commandFor([...execArgv, entry]);
  const variables = { ...env, [run.WORKER_VARIABLE]: socket, [link.MAIN_VARIABLE]: path };
  const host = childProcess.spawn(node, args, { env: variables, stdio: "inherit" });
  host.on("exit", (status) => process.exit(status ?? 1));
  // It keeps this process alive only while a file is running.
  let running = 0;
  news.on("briefed", () => ++running && host.ref()).on("ended", () => --running || host.unref());
}

module.exports = { install };
