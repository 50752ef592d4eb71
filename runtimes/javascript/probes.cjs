// What the runtime knows of how probes are spelled. crates/javascript/src/spell is the other side.
"use strict";

/** Every name that probes use starts with this. */
const PREFIX = "cov_$";
/** The global function that gives a unit's flags. */
const BIND = "cov_$g";

const OPENING_MARK = "\v\f";
// The text of an arrow function stops short of its last mark.
const INSERTION = /\v\f[^\f]*(?:\f\v|$)/g;
const FILE_NAME = /cov_\$(?!g)\w*/g;

// A bundler adds to a name to keep one file's apart from another's.
const FLAGS = String.raw`cov_\$(?:f[\d$]*\(\)|[\d$]*)`;
const OPERATION = [
  String.raw`${FLAGS}\[[^\]]*\]\s*=\s*1`,
  String.raw`cov_\$\d+\s*\+?=\s*(?:cov_\$\d+\s*\?\s*2\s*:\s*1|\d+)`,
  String.raw`cov_\$\d+\s*=\s*\[[^\]]*\]\[[^\]]*\](?:\s*\|\|\s*\d+)?`,
  String.raw`cov_\$[\d$]*\s*\|\|\s*cov_\$f[\d$]*\(\)`,
  String.raw`${FLAGS}\.finish\s*&&\s*${FLAGS}\.finish\([^)]*\)`,
  String.raw`var cov_\$\d+(?:\s*,\s*cov_\$\d+)*`,
].join("|");
const REPRINTED_OPERATION = new RegExp(String.raw`(?:${OPERATION})\s*(?:[,;]\s*|(?=\}))`, "g");
const REMAINING_FLAGS = new RegExp(String.raw`${FLAGS}(?=[[.])`, "g");

/**
 * Takes the probes out of code. Unless a compiler has reprinted it, the result is exactly the original; if one has, it
 * is code that does the same and needs nothing of the runtime.
 * @param {string} code
 */
function withoutProbes(code) {
  if (code.includes(OPENING_MARK)) return code.replace(INSERTION, "");
  return hasProbes(code) ? code.replace(REPRINTED_OPERATION, "").replace(REMAINING_FLAGS, "[]") : code;
}

/** @param {string} code */
function hasProbes(code) {
  return code.includes(PREFIX);
}

/**
 * How many instrumented files are in this code.
 * @param {string} code
 */
function countFiles(code) {
  return code.split(`typeof ${BIND}`).length - 1;
}

/**
 * Whether instrumented code exports through `exports` or `module`.
 * @param {string} code
 */
function isCommonJs(code) {
  return code.includes(`${OPENING_MARK}/*commonjs*/`);
}

/**
 * Gives the probes' variables names that no other file has, for scripts, which all share their top-level variables.
 * @param {string} code
 * @param {string} key
 */
function withOwnNames(code, key) {
  /** @type {Set<string>} */
  const names = new Set();
  /** @param {string} name */
  const rename = (name) => {
    names.add(`${name}_${key}`);
    return `${name}_${key}`;
  };
  return { code: code.replace(INSERTION, (insertion) => insertion.replace(FILE_NAME, rename)), names };
}

module.exports = { BIND, countFiles, hasProbes, isCommonJs, withOwnNames, withoutProbes };
