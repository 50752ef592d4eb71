// A process of Vitest's `forks` pool as a warm worker. Each file is a group. vitest-main.cjs starts it, and has no channel
// to it of the usual kind, which forks would share: each connects for itself, and only to have modules transformed.
"use strict";

const { deserialize, serialize } = require("node:v8");
const run = require("../run.cjs");
const vitest = require("../runners/vitest.cjs");
const { Channel } = require("./channel.cjs");
const { addon } = require("./forks.cjs");

/** @typedef {import("../runners/vitest.cjs").Task} Task */

/**
 * What Vitest would have given the process of one file.
 * @typedef {{env: NodeJS.ProcessEnv, execArgv: string[], start: any, run: any}} Briefing
 */

/** Holds the socket of the main process. */
const MAIN_VARIABLE = "GLASSTEST_VITEST";
/** Calls that only tell the main process of results. */
const REPORT = /^(on(?!TaskArtifactRecord)[A-Z]|snapshotSaved$)/;
/** Any other may set up something for a file that it has to tear down. */
const PLAIN_ENVIRONMENTS = ["node", "jsdom", "happy-dom"];

const { env } = process;
const { setImmediate } = globalThis;
const emit = process.emit.bind(process);
const resolved = Promise.resolve();
const mainSocket = env[MAIN_VARIABLE] ?? "";

/** @param {unknown} value */
const encode = (value) => serialize(value).toString("base64");
/** @param {string} text */
const decode = (text) => deserialize(Buffer.from(text, "base64"));
/** @param {object} message */
const deliver = (message) => resolved.then(() => emit("message", message, undefined));

/** @type {InstanceType<typeof Channel> | undefined} */
let main;

/** @param {{file?: number, call?: object}} question */
function askMain(question) {
  main ??= new Channel(addon.connect(mainSocket) ?? addon.exit(1));
  main.send(encode(question));
  return decode(main.receive() ?? addon.exit(1));
}

function leaveMain() {
  main?.close();
  main = undefined;
}

function install() {
  const worker = require("./worker.cjs");
  delete env[MAIN_VARIABLE];
  /** @type {(message: any) => void} */
  let receive;
  // The pool's code takes this as it loads, and then listens.
  process.send = (message) => (receive(message), true);
  process.on("newListener", function onListener(event) {
    if (event !== "message") return;
    process.off("newListener", onListener);
    setImmediate(() => {
      /** @type {Briefing[]} */
      const briefings = askMain({});
      leaveMain();
      const files = new Map(briefings.map((briefing, file) => [groupOf(briefing), file]));
      const file = worker.serve((group) => files.get(group), process.ppid);
      receive = runFile(worker, briefings[file], file);
    });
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
 * Tells the pool's code to run a file. Gives what takes its messages.
 * @param {typeof import("./worker.cjs")} worker
 * @param {Briefing} briefing
 * @param {number} file
 */
function runFile(worker, briefing, file) {
  /** @type {Task | undefined} */
  let root;
  let hasError = false;
  vitest.listeners.onTask = (task) => {
    // A file is current when it is about to be loaded, and again when it is about to run.
    if (!root && task?.filepath && task.tasks?.length) {
      root = task;
      leaveMain();
      worker.hold({ mayFork: PLAIN_ENVIRONMENTS.includes(briefing.start.context.environment.name) });
      if (worker.isSelective()) prune(root, worker.wants);
    }
    if (root && worker.hasBailed()) root.tasks?.forEach(skipRest);
  };
  Object.assign(env, briefing.env);
  deliver(briefing.start);
  return (/** @type {any} */ message) => {
    if (!message.__vitest_worker_response__) {
      hasError ||= message.m === "onUnhandledError";
      const answer = REPORT.test(message.m) ? { t: "s" } : askMain({ file, call: message });
      if (message.i) deliver({ ...answer, i: message.i });
    } else if (message.error) {
      addon.exit(1);
    } else if (message.type === "started") {
      deliver(briefing.run);
    } else if (message.type === "testfileFinished") {
      // A promise that was rejected with no handler shows only now.
      setImmediate(() => deliver({ __vitest_worker_request__: true, type: "stop" }));
    } else if (message.type === "stopped") {
      addon.exit(hasError || !root || root.result?.state === "fail" ? 1 : 0);
    }
  };
}

/**
 * @param {Task} task
 * @param {(test: string) => boolean} wants
 * @returns {boolean}
 */
function prune(task, wants) {
  if (!task.tasks) return wants(vitest.nameOf(task));
  task.tasks = task.tasks.filter((child) => prune(child, wants));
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

module.exports = { MAIN_VARIABLE, decode, encode, install };
