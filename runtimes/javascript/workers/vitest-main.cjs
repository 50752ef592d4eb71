// The main process of Vitest, when it is a warm worker. It can't fork, and stays to transform modules for those that do.
//
// Vitest is let start a process for every file at once, but is given stand-ins. They note what each process would have
// been told, for vitest-worker.cjs to repeat, and carry the calls of that file's forks.
"use strict";

const childProcess = require("node:child_process");
const { EventEmitter } = require("node:events");
const { createServer } = require("node:net");
const { join } = require("node:path");
const { createInterface } = require("node:readline");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const { commandFor } = require("./forks.cjs");
const { MAIN_VARIABLE, decode, encode } = require("./vitest-worker.cjs");

const POOL_ENTRY = /\/vitest\/dist\/workers\/forks\.js$/;
const NODE_POOLS = ["forks", "threads", "vmForks", "vmThreads"];

/** Stands for the process of one test file. */
class StandIn extends EventEmitter {
  /** @type {Record<string, unknown>} */
  messages = {};
  /** What takes the answer to each call that is under way. @type {Map<string, (answer: object) => void>} */
  #callers = new Map();
  #calls = 0;

  /**
   * @param {{env: NodeJS.ProcessEnv, execArgv: string[]}} options
   * @param {() => void} onTold
   */
  constructor({ env, execArgv }, onTold) {
    super();
    Object.assign(this.messages, { env, execArgv });
    this.onTold = onTold;
  }

  /** @param {any} message */
  send(message) {
    if (!message.__vitest_worker_request__) {
      this.#callers.get(message.i)?.(message);
      this.#callers.delete(message.i);
    } else if (message.type === "start") {
      this.messages.start = message;
      setImmediate(() => this.emit("message", { type: "started", __vitest_worker_response__: true }));
    } else if (message.type === "run") {
      this.messages.run = message;
      this.onTold();
    }
  }

  /**
   * Forks give their calls the same ids, and one that was killed may still be owed an answer.
   * @param {object} call
   * @param {(answer: object) => void} answer
   */
  relay(call, answer) {
    const id = String(this.#calls++);
    this.#callers.set(id, answer);
    this.emit("message", { ...call, i: id });
  }

  kill() {}
}

/** @type {StandIn[]} */
const standIns = [];
let fileCount = 0;

/** A reporter is the one way in that needs no change to the project's settings. */
class Reporter {
  /** @param {{projects: {config: {pool: string}}[]}} vitest */
  onInit(vitest) {
    for (const { config } of vitest.projects) if (NODE_POOLS.includes(config.pool)) config.pool = "forks";
  }

  /** @param {{pool: string, project: {config: any}}[]} files */
  onTestRunStart(files) {
    fileCount = files.filter((file) => file.pool === "forks").length;
    for (const { project } of files) project.config.maxWorkers = fileCount + 1;
    for (const { project } of files) project.config.sequence.groupOrder = 0;
  }
}

/** @param {string} folder Of the package. */
function install(folder) {
  // Earlier versions leave their processes to another package.
  if (!(parseInt(JSON.parse(run.read(join(folder, "package.json")) ?? "{}").version) >= 4)) return;
  Object.defineProperty(globalThis, Symbol.for("glasstest.reporter"), { value: Reporter });
  process.argv.splice(2, 0, `--reporter=${join(__dirname, "vitest-reporter.mjs")}`);
  const socket = process.env[run.WORKER_VARIABLE];
  delete process.env[run.WORKER_VARIABLE];
  /** @type {(value?: unknown) => void} */
  let onAllTold;
  const allTold = new Promise((resolve) => (onAllTold = resolve));
  let told = 0;
  intercept(childProcess, "fork", (fork, self, args) => {
    const [entry, , options] = args;
    if (!POOL_ENTRY.test(entry)) return Reflect.apply(fork, self, args);
    if (standIns.length === 0) startHost(entry, options, `${socket}`, allTold);
    standIns.push(new StandIn(options, () => ++told === fileCount && onAllTold()));
    return standIns.at(-1);
  });
  require("node:module").syncBuiltinESMExports();
}

/**
 * @param {string} entry
 * @param {{env: NodeJS.ProcessEnv, execArgv: string[]}} options
 * @param {string} socket Where glasstest waits.
 * @param {Promise<unknown>} allTold
 */
function startHost(entry, { env, execArgv }, socket, allTold) {
  const path = `${socket}-${process.pid}`;
  const server = createServer((connection) => {
    /** @param {unknown} value */
    const answer = (value) => connection.write(`${JSON.stringify(encode(value))}\n`);
    const lines = createInterface(connection.on("error", () => {})).on("error", () => {});
    lines.on("line", (line) => {
      // A fork that is killed can leave half a line.
      if (!line.endsWith('"')) return;
      const { file, call } = decode(JSON.parse(line));
      if (call) standIns[file].relay(call, answer);
      else allTold.then(() => answer(standIns.map((it) => it.messages)));
    });
  });
  server.listen(path, () => {
    const [node, ...args] = commandFor([...execArgv, entry]);
    const variables = { ...env, [run.WORKER_VARIABLE]: socket, [MAIN_VARIABLE]: path };
    childProcess
      .spawn(node, args, { env: variables, stdio: "inherit" })
      .on("exit", (status) => process.exit(status ?? 1));
  });
}

module.exports = { install };
