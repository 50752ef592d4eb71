// tsc checks and compiles the user's own text, and writes what it always would. Then a twin of it compiles the
// instrumented text, into the run's folder. Loaders are given the twin's output in place of tsc's.
"use strict";

const fs = require("node:fs");
const { resolve } = require("node:path");
const { intercept } = require("../intercept.cjs");
const { countFiles, hasProbes } = require("../probes.cjs");
const run = require("../run.cjs");
const { instrumentedText, withoutByteOrderMark } = require("../sources.cjs");
const cache = require("./twin-cache.cjs");

const TWIN_VARIABLE = "GLASSTEST_TSC_TWIN";
const EMITS_NOTHING =
  /^--?(noEmit|emitDeclarationOnly|showConfig|listFilesOnly|init|clean|dry|v|version|h|help|all|w|watch)$/i;
const REPORTS_TYPE_ERRORS = /function getBindAndCheckDiagnosticsForFile\([\w, ]*\) \{/;

const { existsSync, readFileSync } = fs;

/**
 * Call it before the compiler starts. Gives the code to run in place of the compiler's.
 * @param {string} code
 */
function adapt(code) {
  if (!process.env[TWIN_VARIABLE]) {
    followWithTwin();
    return code;
  }
  becomeTwin();
  // Without `--noCheck`, `tsc --build` writes nothing for a project in which probes have caused errors.
  return code.replace(REPORTS_TYPE_ERRORS, "$& return [];");
}

function followWithTwin() {
  const [, script, ...options] = process.argv;
  const twin = optionsOfTwin(options, canSkipChecks(script));
  if (!twin) return;
  const [cwd, env] = [process.cwd(), { ...process.env, [TWIN_VARIABLE]: "1" }];
  process.on("exit", () => {
    if (cache.reuse([cwd, script, ...twin])) return;
    const { spawnSync } = require("node:child_process");
    spawnSync(process.execPath, [...process.execArgv, script, ...twin], { cwd, env, stdio: "ignore" });
  });
}

/**
 * The options that make tsc write all its code again, whatever the errors. Gives nothing if it writes none.
 * @param {string[]} options
 * @param {boolean} skipsChecks
 */
function optionsOfTwin(options, skipsChecks) {
  const builds = /^--?b(uild)?$/.test(options[0]);
  /** @type {(option: string, index: number) => boolean} */
  const stopsOutput = (option, index) => EMITS_NOTHING.test(option) && options[index + 1] !== "false";
  // In build mode `-v` is short for `--verbose`.
  if (options.some((option, index) => stopsOutput(option, index) && !(builds && option === "-v"))) return undefined;
  return [...options, ...(builds ? ["--force"] : ["--noEmitOnError", "false"]), ...(skipsChecks ? ["--noCheck"] : [])];
}

/**
 * `--noCheck` came with TypeScript 5.6.
 * @param {string} script
 */
function canSkipChecks(script) {
  const manifest = resolve(fs.realpathSync(script), "../../package.json");
  const [major, minor] = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version.split(".") : [];
  return major > 5 || (major === "5" && minor >= 6);
}

/** Makes this process read instrumented sources and no record of earlier builds, and change nothing on disk. */
function becomeTwin() {
  const command = [process.cwd(), ...process.argv.slice(1)];
  /** @type {Record<string, string>} */
  const settings = {};
  intercept(fs, "readFileSync", (read, self, args) => {
    const [file, contents] = [resolve(String(args[0])), Reflect.apply(read, self, args)];
    if (file.endsWith(".tsbuildinfo")) return Buffer.alloc(0);
    if (file.endsWith(".json")) settings[file] = withoutByteOrderMark(contents.toString());
    const instrumented = Buffer.isBuffer(contents) && instrumentedText(file, contents.toString());
    return instrumented ? Buffer.from(instrumented) : contents;
  });

  // tsc writes each file with one call of `writeSync`.
  /** @type {Map<number, string>} */
  const opened = new Map();
  /** @type {Map<string, string>} */
  const outputs = new Map();
  const { openSync, writeSync } = fs;
  intercept(fs, "openSync", (open, self, args) => {
    if (args[1] !== "w") return Reflect.apply(open, self, args);
    const descriptor = open("/dev/null", "w");
    opened.set(descriptor, resolve(args[0]));
    return descriptor;
  });
  intercept(fs, "writeSync", (write, self, args) => {
    const file = opened.get(args[0]);
    if (file) outputs.set(file, String(args[1]));
    return Reflect.apply(write, self, args);
  });
  for (const name of ["mkdirSync", "unlinkSync", "utimesSync"]) intercept(fs, name, () => {});
  process.on("exit", (status) => {
    Object.assign(fs, { openSync, writeSync });
    const code = [...outputs].filter(([file]) => /\.[cm]?jsx?$/.test(file));
    const twins = code.flatMap(([file, text]) => paired(file, text, outputs.get(`${file}.map`)));
    cache.publish(Object.fromEntries(twins));
    if (status === 0 && twins.length === code.length)
      cache.save(command, { settings, outputs: Object.fromEntries(twins) });
  });
}

/**
 * Puts what the twin wrote beside what the real build did, if it can.
 * @param {string} output
 * @param {string} code
 * @param {string | undefined} sourceMap
 * @returns {[string, import("./twin-cache.cjs").Twin][]}
 */
function paired(output, code, sourceMap) {
  const original = cache.textOf(output);
  if (original === undefined) return [];
  const instrumented = hasProbes(code) ? withoutByteOrderMark(code) : original;
  if (countFiles(instrumented) > 1) {
    run.warn(`${output} is not measured, because tsc joined several sources in it`);
    return [];
  }
  return [[output, { original, instrumented, sourceMap: hasProbes(code) ? sourceMap : null }]];
}

module.exports = { adapt, optionsOfTwin };
