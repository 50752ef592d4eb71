// The run that this thread is part of: its units, its lane and its tests. Nothing is read until it is needed.
"use strict";

const { appendFileSync, existsSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");

/**
 * @typedef {{key: string, base: number, length: number, size: number}} Unit
 * @typedef {keyof typeof OUTCOMES} Outcome
 */

/**
 * As crates/javascript/src/launch.rs writes it.
 * @typedef {object} Index
 * @property {string} project
 * @property {string} cache
 * @property {string[]} packages
 * @property {string} instrumented
 * @property {number} extent
 * @property {Record<string, Unit>} units
 */

const LANE_VARIABLE = "GLASSTEST_LANE";
/** Holds the socket at which glasstest waits for a warm worker. */
const WORKER_VARIABLE = "GLASSTEST_WORKER";
const OUTCOMES = { passed: "P", failed: "F", skipped: "S", unknown: "?" };

// The program may replace any of these, and tests often do.
const { dlopen, env } = process;
const { parse } = JSON;
const { is } = Object;
const [Flags, Count, toBig, toNumber] = [Uint8Array, Uint32Array, BigInt, Number];

let lanePath = env[LANE_VARIABLE] ?? "";
const folder = dirname(lanePath);
const indexFile = join(folder, "javascript.json");

/**
 * Puts off making a value until its first use.
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
function lazily(make) {
  /** @type {[T] | undefined} */
  let made;
  return () => (made ??= [make()])[0];
}

const addon = lazily(() => {
  const addon = { exports: /** @type {import("./lane.d.ts").Addon} */ ({}) };
  try {
    dlopen(addon, join(__dirname, "lane.node"));
    return addon.exports;
  } catch (error) {
    try {
      appendFileSync(join(folder, "notes"), `${noteOf(`a Node process was not measured: ${error}`)}\n`);
    } catch {
      // The run is over.
    }
    return undefined;
  }
});

/** @param {string} warning */
function noteOf(warning) {
  return `warn\t${warning.replace(/\s+/g, " ")}`;
}

/** @param {string} file */
function read(file) {
  return addon()?.read(file);
}

/**
 * Adds a line to a file in the run's folder.
 * @param {string} name
 * @param {string} line
 */
function append(name, line) {
  addon()?.append(join(folder, name), `${line}\n`);
}

/** A process can outlive its run, whose folder is then gone. */
const index = lazily(() => {
  const empty = { project: folder, cache: folder, packages: [], instrumented: folder, extent: 0, units: {} };
  return /** @type {Index} */ (parse(read(indexFile) ?? "null") ?? empty);
});

const unitsByKey = lazily(() => new Map(Object.values(index().units).map((unit) => [unit.key, unit])));

/** The count of rounds lies over the first four bytes, which a tiny project may not fill. */
const lane = lazily(() => addon()?.open(lanePath, Math.max(index().extent, 4)));

/** What this thread has done so far. */
const progress = { hasRunSource: false, hasFailedTest: false };

/**
 * The array that a unit's probes write to.
 * @param {string} key
 */
function flagsOf(key) {
  const unit = unitsByKey().get(key);
  const mapped = unit && lane();
  if (!mapped) return new Flags(0);
  progress.hasRunSource = true;
  const flags = new Flags(mapped.flags, unit.base, unit.length);
  /** @type {(call: number, flag: number) => void} */
  const trace = (call, flag) => mapped.trace(call, unit.base + flag);
  const rounds = new Count(mapped.flags, 0, 1);
  /** @type {(flag: number, ...counts: number[]) => void} */
  const finish = (flag, ...counts) => {
    const shared = mapped.counts;
    // Calls in a row often count the same, and while the flag is up no test has ended between them.
    let isRepeat = flags[flag] !== 0 && shared[0] === unit.base + flag;
    for (let index = 0; index < counts.length; index++) {
      isRepeat &&= shared[2 + index] === counts[index];
      shared[2 + index] = counts[index];
    }
    if (isRepeat) return;
    shared[0] = unit.base + flag;
    shared[1] = counts.length;
    mapped.finish();
  };
  return Object.assign(flags, {
    openTrace: mapped.nextCall,
    trace,
    finish,
    rounds,
    compare,
    edge: edge.bind(undefined, flags),
  });
}

/**
 * Raises the flag for how far a comparison's left operand is from its right one, and gives that back.
 * @param {Uint8Array} flags
 * @param {unknown} left
 * @param {unknown} right
 * @param {number} first
 */
function edge(flags, left, right, first) {
  const [further, notIntegers] = [3, 4];
  let distance = notIntegers;
  if (isInteger(left) && isInteger(right)) {
    const difference =
      typeof left === "number" && typeof right === "number" ? left - right : toNumber(toBig(left) - toBig(right));
    distance = difference >= -1 && difference <= 1 ? difference + 1 : further;
  }
  flags[first + distance] = 1;
  return right;
}

/** @type {(value: unknown) => value is number | bigint} */
const isInteger = (value) => typeof value === "bigint" || (typeof value === "number" && value % 1 === 0);

/**
 * Raises a flag for each other operation, unless it gives plain operands the same result as the original.
 * @this {Uint8Array}
 * @param {number} first
 * @param {unknown} left
 * @param {unknown} right
 * @param {(a: unknown, b: unknown) => unknown} original
 * @param {...((a: unknown, b: unknown) => unknown)} others
 */
function compare(first, left, right, original, ...others) {
  const arePlain = (typeof left === "number" || typeof left === "string") && typeof right === typeof left;
  for (let index = 0; index < others.length; index++) {
    if (!this[first + index] && !(arePlain && is(original(left, right), others[index](left, right))))
      this[first + index] = 1;
  }
  return right;
}

/** Gives this thread, and the processes that it starts from now on, a lane apart from other threads' tests. */
const takeOwnLane = lazily(() => {
  const path = lane()?.makeOwn();
  if (path && env[LANE_VARIABLE]) env[LANE_VARIABLE] = path;
  lanePath = path ?? lanePath;
});

/** @type {WeakMap<object, string>} */
const testNames = new WeakMap();
/** How many tests under each root have had each name. @type {WeakMap<object, Map<string, number>>} */
const namesakes = new WeakMap();

/**
 * Names a test by its file, its suites and its title. Those that would share a name are numbered.
 * @param {object} test
 * @param {object} root What holds all the tests of its file.
 * @param {() => [string | undefined, string[]]} describe Gives its file and titles.
 */
function testName(test, root, describe) {
  let name = testNames.get(test);
  if (name === undefined) {
    const [file, titles] = describe();
    name = (file ? [relative(index().project, file), ...titles] : titles).join(" > ");
    const counts = namesakes.get(root) ?? new Map();
    const count = (counts.get(name) ?? 0) + 1;
    namesakes.set(root, counts.set(name, count));
    testNames.set(test, (name = count > 1 ? `${name} #${count}` : name));
  }
  return name;
}

/**
 * Names the tests that a runner loads together.
 * @param {string} runner
 * @param {string} [file] If it loads each file apart.
 */
function groupName(runner, file) {
  return file ? `${runner} ${relative(index().project, file)}` : runner;
}

// These files are named in runtimes/native/lane.rs.
const isMutation = lazily(() => existsSync(join(folder, "mutation")));
const isRecording = () => isMutation() && !existsSync(join(folder, "switched"));

/**
 * Says that a group is about to be loaded and run, or with no name that it has ended.
 * @param {string} name
 */
function enterGroup(name) {
  if (!isMutation()) return;
  takeOwnLane();
  lane()?.enterGroup(name);
}

/** @param {string} name */
function beginTest(name) {
  takeOwnLane();
  lane()?.beginTest(name);
}

/**
 * @param {string} name
 * @param {Outcome} outcome
 */
function endTest(name, outcome) {
  takeOwnLane();
  progress.hasFailedTest ||= outcome === "failed";
  lane()?.endTest(name, OUTCOMES[outcome].charCodeAt(0));
}

/** @param {string} message */
function warn(message) {
  append("notes", noteOf(message));
}

const isActive = lanePath !== "" && existsSync(indexFile);

module.exports = {
  LANE_VARIABLE,
  WORKER_VARIABLE,
  addon,
  append,
  beginTest,
  endTest,
  enterGroup,
  flagsOf,
  folder,
  groupName,
  index,
  isActive,
  isMutation,
  isRecording,
  lane,
  lanePath: () => lanePath,
  lazily,
  progress,
  read,
  takeOwnLane,
  testName,
  warn,
};
