// Decides what text is run in place of a file's own.
"use strict";

const { join, relative, sep } = require("node:path");
const { followWorkers } = require("./children.cjs");
const { withoutProbes } = require("./probes.cjs");
const run = require("./run.cjs");

/** @typedef {{original: string, instrumented: string}} Texts */

const SOURCE_MAP_COMMENT = /^\/\/# sourceMappingURL=.*/m;

/** @type {Map<string, Texts>} */
const textsByKey = new Map();
/** @type {Set<string>} */
const listed = new Set();

/**
 * @param {string} file
 * @returns {import("./run.cjs").Unit | undefined}
 */
function unitOf(file) {
  const { units } = run.index();
  return Object.hasOwn(units, file) ? units[file] : undefined;
}

/** @param {string} file */
function isInstalled(file) {
  return file.includes(`${sep}node_modules${sep}`);
}

/**
 * Whether a file is worth a closer look: it is no dependency, or it is a copy of one of the project's own packages.
 * @param {string} file
 */
function isOfInterest(file) {
  if (!isInstalled(file) || unitOf(file)) return true;
  return run.index().packages.some((name) => file.includes(`${sep}node_modules${sep}${name}${sep}`));
}

/** @param {string} text */
function withoutByteOrderMark(text) {
  return text.startsWith("\ufeff") ? text.slice(1) : text;
}

/**
 * A measured source's texts.
 * @param {string} file
 */
function textsOf(file) {
  const unit = unitOf(file);
  if (!unit) return undefined;
  let texts = textsByKey.get(unit.key);
  if (!texts) {
    const instrumented = run.read(join(run.index().instrumented, unit.key));
    if (instrumented === undefined) return undefined;
    textsByKey.set(unit.key, (texts = { original: withoutProbes(instrumented), instrumented }));
  }
  return texts;
}

/**
 * Where a build's twin keeps what it made of one of the build's outputs: a JSON file of `Texts`, with any source map.
 * @param {string} output
 */
function twinOf(output) {
  return join(run.folder, "compiled", `${output}.json`);
}

/**
 * The instrumented text of a file that holds `text`, if it has one.
 * @param {string} file
 * @param {string} text
 */
function instrumentedText(file, text) {
  /** @type {Texts & {sourceMap?: string} | undefined} */
  const texts = JSON.parse(run.read(twinOf(file)) ?? "null") ?? textsOf(file);
  if (texts?.original !== withoutByteOrderMark(text)) return undefined;
  if (!texts.sourceMap) return texts.instrumented;
  const url = `data:application/json;base64,${Buffer.from(texts.sourceMap).toString("base64")}`;
  return texts.instrumented.replace(SOURCE_MAP_COMMENT, `//# sourceMappingURL=${url}`);
}

/**
 * What to run for a file that is being loaded and holds `text`.
 * @param {string} file
 * @param {string} text
 */
function textToRun(file, text) {
  if (!isOfInterest(file)) return text;
  if (text.includes("worker_threads")) followWorkers();
  const instrumented = instrumentedText(file, text);
  if (!listed.has(file)) {
    listed.add(file);
    // crates/javascript/src/copies.rs reads this list.
    run.append("javascript.loaded", `${instrumented === undefined ? "plain" : "measured"} ${file}`);
    if (instrumented === undefined && unitOf(file)) {
      const cause = "it changed during the run, or a loader that glasstest doesn't know compiled it";
      run.warn(`${relative(run.index().project, file)} ran without being measured: ${cause}`);
    }
  }
  return instrumented ?? text;
}

const filesBySize = run.lazily(() => {
  /** @type {Map<number, string[]>} */
  const files = new Map();
  for (const [file, { size }] of Object.entries(run.index().units)) {
    if (!files.get(size)?.push(file)) files.set(size, [file]);
  }
  return files;
});

/**
 * The measured source whose text this is. Where several have it, only `name` can tell which.
 * @param {string} text
 * @param {unknown} name
 */
function fileWithText(text, name) {
  const sameSize = filesBySize().get(Buffer.byteLength(text)) ?? [];
  const files = sameSize.filter((file) => textsOf(file)?.original === withoutByteOrderMark(text));
  return files.length === 1 ? files[0] : files.find((file) => file === name || file.endsWith(`${sep}${name}`));
}

module.exports = {
  fileWithText,
  instrumentedText,
  isOfInterest,
  textToRun,
  textsOf,
  twinOf,
  unitOf,
  withoutByteOrderMark,
};
