// Makes a test runner a warm worker. docs/architecture.md gives the protocol.
//
// The runner stops twice. In `serve` it has started, and has loaded no test: that process is the host, and makes a loader
// for each group of tests that it is asked for. In `hold` a loader has loaded its group: it is kept, and forks for each
// request. So tests always run in a process in which none has run before, and only mutants that matter to loading pay
// for it. A host that can't fork starts itself again instead, and a loader that can't runs the tests itself.
"use strict";

const { freemem } = require("node:os");
const run = require("../run.cjs");
const { Channel } = require("./channel.cjs");
const forks = require("./forks.cjs");

/**
 * @typedef {object} Request
 * @property {string} group
 * @property {string[] | null} tests The tests to run, if not all.
 * @property {string[]} without
 * @property {boolean} reload Whether the mutant matters while the group loads.
 * @property {boolean} bail
 */

/** @typedef {{id: number, channel: InstanceType<typeof Channel>}} Loader */

/** Holds the numbers of the two sockets that a restarted host inherits. */
const LOADER_VARIABLE = "GLASSTEST_LOADER";
/** The share of the memory that was free at the start which kept loaders must leave so. */
const MEMORY_LEFT = 0.6;
const MOST_LOADERS = 400;

const { addon } = forks;
const { env } = process;
const kill = process.kill.bind(process);
/** As they were before the runner could change them. */
const origin = { words: forks.commandFor([...process.execArgv, ...process.argv.slice(1)]), env: { ...env } };
const isUnchanged = forks.checkpoint();

/** @type {Loader["channel"]} */
let glasstest;
/** In a loader, until it holds. @type {{host: Loader["channel"], mayStay: () => boolean} | undefined} */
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
 * @param {number} [runner] The process that the command started.
 * @returns {T}
 */
function serve(find, runner = process.pid) {
  const [socket = "", inherited] = [env[run.WORKER_VARIABLE], env[LOADER_VARIABLE]];
  for (const name of [run.WORKER_VARIABLE, LOADER_VARIABLE]) delete env[name];
  const [outer, inner] = inherited?.split(",").map(Number) ?? [addon.connect(socket) ?? addon.exit(1)];
  glasstest = new Channel(outer);
  const host = inner ? new Channel(inner) : answerRequests((group) => find(group) !== undefined, runner);
  /** @type {{request: Request, stays: boolean}} */
  const { request, stays } = host.receive() ?? addon.exit(1);
  accept(request);
  forks.skipShutdown();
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
 * @param {(group: string) => boolean} knows
 * @param {number} runner
 */
function answerRequests(knows, runner) {
  warmUp();
  const canFork = () => isUnchanged({ ignoresTimers: true }) && !run.progress.hasRunSource;
  /** The groups whose loaders can't fork. */
  const restless = new Set();
  /** By group, the one that was used longest ago first. @type {Map<string, Loader>} */
  const kept = new Map();
  const floor = availableMemory() * MEMORY_LEFT;
  const hasRoom = () => kept.size < MOST_LOADERS && availableMemory() > floor;
  glasstest.send({ ready: { by_group: true, runner } });
  for (;;) {
    /** @type {Request} */
    const request = glasstest.receive() ?? addon.exit(0);
    if (!knows(request.group)) {
      glasstest.send({ done: -1 });
      continue;
    }
    const mayKeep = !request.reload && !restless.has(request.group);
    let loader = mayKeep ? kept.get(request.group) : undefined;
    // A likely killer's group takes another's place. A sweep through all groups would only push out each in turn.
    if (!loader && mayKeep && request.tests && !hasRoom()) dismissOldest(kept);
    const stays = mayKeep && (loader !== undefined || request.tests !== null || hasRoom());
    if (!loader) {
      const forksItself = canFork();
      /** @type {Loader["channel"][]} */
      const [own, other] = JSON.parse(addon.socketPair() ?? addon.exit(1)).map(
        (/** @type {number} */ it) => new Channel(it),
      );
      const id = forksItself ? forks.fork() : restart(other.file);
      (id === 0 ? own : other).close();
      if (id === 0) return other;
      glasstest.send({ process: id });
      loader = { id, channel: own };
    }
    loader.channel.send({ request, stays });
    // It gives null if it runs the tests itself, and nothing if it has ended.
    const status = loader.channel.receive();
    if (stays) kept.delete(request.group);
    if (status === null) restless.add(request.group);
    else if (status !== undefined) kept.set(request.group, loader);
    glasstest.send({ done: status ?? finish(loader) });
  }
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

function availableMemory() {
  return process.availableMemory?.() ?? freemem();
}

/** @param {number} socket */
function restart(socket) {
  const sockets = `${glasstest.file},${socket}`;
  const command = forks.packed(origin.words, { ...origin.env, [LOADER_VARIABLE]: sockets });
  return addon.start(...command, sockets) ?? addon.exit(1);
}

/** @param {Loader} loader */
function finish({ id, channel }) {
  channel.close();
  return addon.wait(id) ?? addon.exit(1);
}

/** @param {Map<string, Loader>} kept */
function dismissOldest(kept) {
  const [oldest] = kept;
  if (!oldest) return;
  kept.delete(oldest[0]);
  kill(oldest[1].id, "SIGKILL");
  finish(oldest[1]);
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
  host.close();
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
  isSatisfied,
  isSelective,
  isWanted,
  serve,
  testsToLoad,
  wants,
};
