// Keeps what a twin of tsc made for later runs, since it takes as long as a whole build.
//
// That holds while the sources, the settings and the outputs of the measured sources are the same. A test may change.
"use strict";

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const run = require("../run.cjs");
const { twinOf, withoutByteOrderMark } = require("../sources.cjs");

/**
 * @typedef {{original: string, instrumented: string, sourceMap?: string | null}} Twin
 * @typedef {object} Build
 * @property {Record<string, string>} settings The text of each JSON file that tsc read.
 * @property {Record<string, Twin>} outputs
 */

// A twin replaces these.
const { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = fs;

/** @param {unknown} value */
const hash = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");
const sources = () => hash(Object.entries(run.index().units).map(([file, { key }]) => [file, key]));
/** @param {string[]} command */
const fileOf = (command) => join(run.index().cache, "tsc", hash(command));
/** @param {string} file */
const textOf = (file) => (existsSync(file) ? withoutByteOrderMark(readFileSync(file, "utf8")) : undefined);

/**
 * Makes a build's outputs known to this run's loaders.
 * @param {Build["outputs"]} outputs
 */
function publish(outputs) {
  for (const [output, twin] of Object.entries(outputs)) {
    mkdirSync(dirname(twinOf(output)), { recursive: true });
    writeFileSync(twinOf(output), JSON.stringify(twin));
  }
}

/**
 * @param {string[]} command The twin's folder, script and options.
 * @param {Build} build
 */
function save(command, build) {
  const file = fileOf(command);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, JSON.stringify({ ...build, sources: sources() }));
  renameSync(`${file}.${process.pid}`, file);
}

/**
 * Publishes what the command made in an earlier run, and says whether it could.
 * @param {string[]} command
 */
function reuse(command) {
  /** @type {Build & {sources: string}} */
  let build;
  try {
    build = JSON.parse(readFileSync(fileOf(command), "utf8"));
  } catch {
    return false;
  }
  if (build.sources !== sources()) return false;
  if (Object.entries(build.settings).some(([file, text]) => textOf(file) !== text)) return false;
  for (const [output, twin] of Object.entries(build.outputs)) {
    const text = textOf(output);
    if (text === twin.original) continue;
    if (text === undefined || twin.instrumented !== twin.original) return false;
    twin.original = twin.instrumented = text;
  }
  publish(build.outputs);
  return true;
}

module.exports = { publish, reuse, save, textOf };
