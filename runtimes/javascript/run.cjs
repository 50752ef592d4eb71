// The run that this thread is part of: its units, its lane and its tests. Nothing is read until it is needed.
"use strict";

const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");

/**
 * @typedef {{key: string, base: number, length: number, size: number}} Unit
 * @typedef {{project: string, packages: string[], instrumented: string, extent: number, units: Record<string, Unit>}} Index
 * @typedef {keyof typeof OUTCOMES} Outcome
 */

const LANE_VARIABLE = "GLASSTEST_LANE";
const OUTCOMES = { passed: "P", failed: "F", skipped: "S", unknown: "?" };

// The program may replace any of these, and tests often do.
const { dlopen, env } = process;
const { parse } = JSON;
const Flags = Uint8Array;

const inheritedLane = env[LANE_VARIABLE] ?? "";
const folder = dirname(inheritedLane);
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

/** A process can outlive its run, whose folder is then gone. */
const index = lazily(() => {
  try {
    return /** @type {Index} */ (parse(readFileSync(indexFile, "utf8")));
  } catch {
    return { project: folder, packages: [], instrumented: folder, extent: 0, units: {} };
  }
});

const unitsByKey = lazily(() => new Map(Object.values(index().units).map((unit) => [unit.key, unit])));

const lane = lazily(() => {
  const addon = { exports: /** @type {import("./lane.d.ts").Addon} */ ({}) };
  try {
    dlopen(addon, join(__dirname, "lane.node"));
  } catch (error) {
    append("notes", `warn\ta Node process was not measured: ${String(error).replace(/\s+/g, " ")}`);
    return undefined;
  }
  return addon.exports.open(inheritedLane, index().extent);
});

/**
 * Adds a line to a file in the run's folder.
 * @param {string} name
 * @param {string} line
 */
function append(name, line) {
  try {
    appendFileSync(join(folder, name), `${line}\n`);
  } catch {
    // The run is over.
  }
}

/**
 * The array that a unit's probes write to.
 * @param {string} key
 */
function flagsOf(key) {
  const unit = unitsByKey().get(key);
  const mapped = unit && lane();
  if (!mapped) return new Flags(0);
  const flags = new Flags(mapped.flags, unit.base, unit.length);
  /** @type {(call: number, flag: number) => void} */
  const trace = (call, flag) => mapped.trace(call, unit.base + flag);
  return Object.assign(flags, { openTrace: mapped.nextCall, trace });
}

/** Gives this thread, and the processes that it starts from now on, a lane apart from other threads' tests. */
const takeOwnLane = lazily(() => {
  const path = lane()?.makeOwn();
  if (path) env[LANE_VARIABLE] = path;
});

/**
 * Names a test by its file, its suites and its title.
 * @param {string | undefined} file
 * @param {string[]} titles
 */
function testName(file, titles) {
  return (file ? [relative(index().project, file), ...titles] : titles).join(" > ");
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
  lane()?.endTest(name, OUTCOMES[outcome].charCodeAt(0));
}

/** @param {string} message */
function warn(message) {
  lane()?.warn(message);
}

const isActive = inheritedLane !== "" && existsSync(indexFile);

module.exports = { append, beginTest, endTest, flagsOf, folder, index, isActive, lazily, takeOwnLane, testName, warn };
