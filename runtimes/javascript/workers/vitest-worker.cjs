// A process of Vitest's `forks` pool as a host, which vitest-main.cjs has started. Each file is a group.
"use strict";

const run = require("../run.cjs");
const vitest = require("../runners/vitest.cjs");
const forks = require("./forks.cjs");
const link = require("./vitest-link.cjs");
const memory = require("./vitest-memory.cjs");
const worker = require("./worker.cjs");

/** @typedef {import("../runners/vitest.cjs").Task} Task */

/**
 * What Vitest would have given the process of one file.
 * @typedef {{file: number, env: NodeJS.ProcessEnv, execArgv: string[], ignoresErrors: boolean, start: any, run: any}} Briefing
 */

/** Calls that only tell the main process of results. */
const REPORT = /^(on(?!TaskArtifactRecord)[A-Z]|snapshotSaved$)/;
/** Any other may set up something for a file that it has to tear down. */
const PLAIN_ENVIRONMENTS = ["node", "jsdom", "happy-dom"];
const STOP = { __vitest_worker_request__: true, type: "stop" };

const { addon } = forks;
const { env } = process;
const { setImmediate } = globalThis;
const emit = process.emit.bind(process);
const resolved = Promise.resolve();

/** @param {object} message */
const deliver = (message) => resolved.then(() => emit("message", message, undefined));

/** Takes what the pool's code sends. @type {(message: any) => void} */
let receive;

function install() {
  delete env[link.MAIN_VARIABLE];
  // The pool's code takes this as it loads, and then listens.
  process.send = (message) => (receive(message), true);
  process.on("newListener", function onListener(event) {
    if (event !== "message") return;
    process.off("newListener", onListener);
    setImmediate(worker.isWanted() ? serve : forkEachFile);
  });
}

/** For the recording, in which the main process decides what runs, and hears of everything. */
function forkEachFile() {
  /** @type {Briefing} */
  let briefing;
  do {
    [briefing] = link.ask({});
    memory.catchUp();
  } while (forks.fork() !== 0);
  link.hangUp();
  const { file } = briefing;
  link.ask({ file, isAlone: true });
  forks.skipShutdown();
  /** @type {object} */
  let finished;
  begin(briefing, {
    onCall: () => false,
    onFinished: (message) => (finished = message),
    onEnd(error) {
      link.ask({ file, message: { type: "testfileFinished", __vitest_worker_response__: true, error, ...finished } });
      addon.exit(0);
    },
  });
}

function serve() {
  /** @type {Briefing[]} */
  const briefings = link.ask({});
  const groups = new Map(briefings.map((briefing) => [groupOf(briefing), briefing]));
  const briefing = worker.serve((group) => groups.get(group), { runner: process.ppid, prepare: memory.catchUp });
  link.hangUp();
  /** @type {Task | undefined} */
  let root;
  let hasError = false;
  vitest.listeners.onTask = (task) => {
    // A file is current when it is about to be loaded, and again when it is about to run.
    if (!root && task?.filepath && task.tasks?.length) {
      root = task;
      link.hangUp();
      worker.hold({ mayFork: PLAIN_ENVIRONMENTS.includes(briefing.start.context.environment.name) });
      if (worker.isSelective()) prune(root);
    }
    if (root && worker.hasBailed()) root.tasks?.forEach(skipRest);
  };
  begin(briefing, {
    onCall(method) {
      hasError ||= method === "onUnhandledError" && !briefing.ignoresErrors;
      return REPORT.test(method);
    },
    onFinished: (message) => (hasError ||= message.error !== undefined),
    onEnd: (error) => addon.exit(error || hasError || !root || root.result?.state === "fail" ? 1 : 0),
  });
}

/**
 * Nothing if this process can't stand for the file's.
 * @param {Briefing} briefing
 */
function groupOf({ execArgv, run: { context } }) {
  const isAlike = execArgv.join() === process.execArgv.join() && context.files.length === 1;
  return isAlike ? run.groupName(vitest.RUNNER, context.files[0].filepath) : undefined;
}

/**
 * Has the pool's code start, run a file and stop.
 * @param {Briefing} briefing
 * @param {object} handlers
 * @param {(method: string) => boolean} handlers.onCall Gives whether the main process needn't hear of it.
 * @param {(message: {error?: unknown}) => void} handlers.onFinished
 * @param {(error: unknown) => void} handlers.onEnd
 */
function begin({ file, start, ...briefing }, { onCall, onFinished, onEnd }) {
  Object.assign(env, briefing.env);
  memory.useScripts();
  receive = (message) => {
    if (!message.__vitest_worker_response__) {
      const ask = () => link.ask({ file, message });
      const answer = onCall(message.m) ? { t: "s" } : memory.answerTo(start.context.config.name, message, ask);
      if (message.i) deliver({ ...answer, i: message.i });
    } else if (message.type === "testfileFinished") {
      onFinished(message);
      // A promise that was rejected with no handler shows only now.
      setImmediate(() => deliver(STOP));
    } else if (message.type === "started" && !message.error) {
      deliver(briefing.run);
    } else {
      onEnd(message.error);
    }
  };
  deliver(start);
}

/**
 * @param {Task} task
 * @returns {boolean}
 */
function prune(task) {
  if (!task.tasks) return worker.wants(vitest.nameOf(task));
  task.tasks = task.tasks.filter((child) => prune(child));
  return task.tasks.length > 0;
}

/**
 * Suites that have begun still run their `afterAll` hooks.
 * @param {Task} task
 */
function skipRest(task) {
  if (!task.result) task.mode = "skip";
  task.tasks?.forEach(skipRest);
}

module.exports = { install };
