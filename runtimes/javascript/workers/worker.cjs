// Makes a test runner a warm worker. docs/architecture.md gives the protocol.
//
// The runner stops twice. In `serve` it has started, and has loaded no test: that process is the host, and makes a loader
// for each group of tests that it is asked for. In `hold` a loader has loaded its group: it is kept, and forks for each
// request. So tests always run in a process in which none has run before, and only mutants that matter to loading pay
// for it. A host that can't fork starts itself again instead, and a loader that can't runs the tests itself.
"use strict";

const { Server } = require("node:net");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");
const { Channel } = require("./channel.cjs");
const forks = require("./forks.cjs");
const hooks = require("./module-hooks.cjs");
const { ASK_AGAIN, Loaders } = require("./loaders-kept.cjs");

/**
 * @typedef {object} Request
 * @property {string} group
 * @property {string[] | null} tests The tests to run, if not all.
 * @property {string[]} without
 * @property {boolean} reload Whether the mutant matters while the group loads.
 * @property {boolean} bail
 */

/** Holds the numbers of the two sockets that a restarted host inherits. */
const LOADER_VARIABLE = "GLASSTEST_LOADER";

const { addon } = forks;
const { env } = process;
/** As they were before the runner could change them. */
const origin = { words: forks.commandFor([...process.execArgv, ...process.argv.slice(1)]), env: { ...env } };
const isUnchanged = forks.checkpoint();
hooks.watch();

/** @type {InstanceType<typeof Channel>} */
let glasstest;
/** In a loader, until it holds. @type {{host: InstanceType<typeof Channel>, mayStay: () => boolean} | undefined} */
let loading;
/** @type {{only?: Set<string>, without: Set<string>, bail: boolean} | undefined} */
let order;

/** Starts the process again with the options that forking needs, unless it has them. */
function becomeForkable() {
  if (forks.isPossible && !forks.hasOptions) addon.replaceWith(...forks.packed(origin.words, origin.env));
}

/** Whether this process is to be a host or a loader, and has not become one yet. */
function isWanted() {
  return env[run.WORKER_VARIABLE] !== undefined;
}

/**
 * Returns only in a loader, with what it is to load.
 * @template T
 * @param {(group: string) => T | undefined} find What a group's name stands for, if it is one of this runner's.
 * @param {object} [options]
 * @param {number} [options.runner] The process that the command started.
 * @param {(found: T) => void} [options.prepare] Lets the host do what a new loader, and those after it, then needn't.
 * @returns {T}
 */
function serve(find, { runner = process.pid, prepare } = {}) {
  const [socket = "", inherited] = [env[run.WORKER_VARIABLE], env[LOADER_VARIABLE]];
  for (const name of [run.WORKER_VARIABLE, LOADER_VARIABLE]) delete env[name];
  const [outer, inner] = inherited?.split(",").map(Number) ?? [addon.connect(socket) ?? addon.exit(1)];
  glasstest = new Channel(outer);
  const host = inner ? new Channel(inner) : answerRequests(find, runner, prepare);
  /** @type {{request: Request, stays: boolean}} */
  const { request, stays } = host.receive() ?? addon.exit(1);
  accept(request);
  forks.skipShutdown();
  reportTakenPorts();
  require("../typescript/ts-node.cjs").remember();
  forks.tuneCompiler(stays);
  if (stays) {
    const isStill = !inherited || isUnchanged({ ignoresTimers: true }) ? forks.checkpoint() : () => false;
    const [hasWritten, switchOn] = [forks.watchWrites(), switchOff()];
    loading = { host, mayStay: () => (switchOn(), isStill() && !hasWritten()) };
  }
  return find(request.group) ?? addon.exit(1);
}

/**
 * The host's loop. Returns only in a fork, with its socket to the host.
 * @template T
 * @param {(group: string) => T | undefined} find
 * @param {number} runner
 * @param {(found: T) => void} [prepare]
 */
function answerRequests(find, runner, prepare) {
  warmUp();
  const loaders = new Loaders();
  glasstest.send({ ready: { by_group: true, runner } });
  /** One that is to be run again. @type {Request | undefined} */
  let repeat;
  for (;;) {
    /** @type {Request} */
    const request = repeat ?? glasstest.receive() ?? addon.exit(0);
    const found = find(request.group);
    if (found === undefined) {
      glasstest.send({ done: -1 });
      continue;
    }
    let { loader, stays } = loaders.take(request);
    if (!loader) {
      prepare?.(found);
      loader = makeLoader();
      if (loader.id === 0) return loader.channel;
      glasstest.send({ process: loader.id });
    }
    const status = loaders.ask(loader, request, stays);
    repeat = status === undefined ? request : undefined;
    if (!repeat) glasstest.send({ done: status });
  }
}

/**
 * In a fork it gives the id 0, and the other end of the socket.
 * @returns {import("./loaders-kept.cjs").Loader}
 */
function makeLoader() {
  const canFork = isUnchanged({ ignoresTimers: true }) && !run.progress.hasRunSource && !hooks.areInUse();
  /** @type {number[]} */
  const pair = JSON.parse(addon.socketPair() ?? addon.exit(1));
  const [own, other] = pair.map((file) => new Channel(file));
  const id = canFork ? forks.fork() : restart(other.file);
  (id === 0 ? own : other).close();
  return { id, channel: id === 0 ? other : own };
}

/** Node loads and compiles much of itself only when it is first needed. */
function warmUp() {
  const assert = require("node:assert");
  for (const [actual, expected] of [
    [{ a: [new Map()] }, { a: [new Set()] }],
    ["a", "b"],
  ]) {
    try {
      assert.deepStrictEqual(actual, expected);
    } catch (error) {
      require("node:util").inspect(error);
    }
  }
  void [process.stdout, process.stderr];
}

/** @param {number} socket */
function restart(socket) {
  const sockets = `${glasstest.file},${socket}`;
  const command = forks.packed(origin.words, { ...origin.env, [LOADER_VARIABLE]: sockets });
  return addon.start(...command, sockets) ?? addon.exit(1);
}

/** Another job's tests may have the port, and then a failure is not the mutant's doing. */
function reportTakenPorts() {
  intercept(Server.prototype, "emit", (emit, server, args) => {
    if (args[0] === "error" && args[1]?.code === "EADDRINUSE") glasstest.send("crowded");
    return Reflect.apply(emit, server, args);
  });
}

/** Lowers all flags, so that no mutant can leave its mark on a loader that is kept. Gives what raises them again. */
function switchOff() {
  const flags = new Uint8Array(run.lane()?.flags ?? new ArrayBuffer(0));
  const saved = flags.slice();
  flags.fill(0);
  return () => saved.forEach((value, index) => value && (flags[index] = value));
}

/** @param {Request} request */
function accept({ tests, without, bail }) {
  order = { only: tests ? new Set(tests) : undefined, without: new Set(without), bail };
}

/**
 * Call it when the group has loaded. Returns only in the process that is to run tests.
 * @param {{mayFork?: boolean}} [state] Whether the runner knows of nothing against forks.
 */
function hold({ mayFork = true } = {}) {
  if (!loading) return;
  const { host, mayStay } = loading;
  loading = undefined;
  forks.tuneCompiler(false);
  if (!mayStay() || !mayFork) return void host.send(null);
  for (let child = forks.fork(); child !== 0; child = forks.fork()) {
    glasstest.send({ process: child });
    host.send(addon.wait(child) ?? addon.exit(1));
    accept((host.receive() ?? addon.exit(0)).request);
  }
  hooks.whenCalled(() => (host.send(ASK_AGAIN), addon.exit(1)));
}

/** Whether any of the group's tests is to be left out. */
function isSelective() {
  return order !== undefined && (order.only !== undefined || order.without.size > 0);
}

function bails() {
  return order?.bail ?? false;
}

/** The tests that are asked for, if they are all that has to be loaded. */
function testsToLoad() {
  return loading ? undefined : order?.only;
}

/** Whether the request is for some tests, and not the whole group. */
function isGuess() {
  return order?.only !== undefined;
}

/** Whether no more tests are to run. */
function hasBailed() {
  return bails() && run.progress.hasFailedTest;
}

/**
 * Call it as each test ends. Gives whether the request needs no more.
 * @param {string} test
 */
function isSatisfied(test) {
  order?.only?.delete(test);
  return hasBailed() || order?.only?.size === 0;
}

/** @param {string} test */
function wants(test) {
  if (hasBailed() || order?.without.has(test)) return false;
  // A subtest runs only as part of its test.
  return !order?.only || order.only.has(test) || [...order.only].some((name) => name.startsWith(`${test} > `));
}

module.exports = {
  bails,
  becomeForkable,
  hasBailed,
  hold,
  isGuess,
  isSatisfied,
  isSelective,
  isWanted,
  serve,
  testsToLoad,
  wants,
};
