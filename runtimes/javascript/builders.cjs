// When this process is a compiler or a bundler, has glasstest repeat its work with probes once it has ended.
// crates/javascript/src/twin does that.
"use strict";

const { existsSync, realpathSync } = require("node:fs");
const { join } = require("node:path");
const { interceptExport } = require("./intercept.cjs");

/** Set in a build's own subprocesses and threads, which need no twin of their own. shim.sh sets it too. */
const BUILDING_VARIABLE = "GLASSTEST_BUILDING";
const PACKAGE = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;
const DOES_MORE_OR_LESS = /^(-w|-v|-h|--watch|--version|--help|--on-?[sS]uccess|--serve|serve|watch)($|=)/;

/**
 * Takes a builder's options and its package's folder. Gives the options of its twin, or nothing if it needs none.
 * @typedef {(options: string[], folder: string) => string[] | undefined} Twin
 */

/** @type {Twin} */
const same = (options) => (options.some((option) => DOES_MORE_OR_LESS.test(option)) ? undefined : options);
/** @type {Twin} */
const withoutTypes = (options, folder) => same(options, folder)?.concat("--no-dts");
/** The tsc that is written in JavaScript has a twin of its own. @type {Twin} */
const nativeTsc = (options, folder) => {
  if (!existsSync(join(folder, "lib/getExePath.js"))) return undefined;
  return require("./typescript/tsc.cjs").optionsOfTwin(options, true);
};

/** @type {Record<string, Twin>} */
const BUILDERS = {
  "@babel/cli": same,
  "@swc/cli": same,
  "@typescript/native-preview": nativeTsc,
  esbuild: same,
  rolldown: same,
  rollup: same,
  tsdown: withoutTypes,
  tsup: withoutTypes,
  typescript: nativeTsc,
  // A page's bundle is for a browser.
  vite: (options, folder) => (options[0] === "build" && !existsSync("index.html") ? same(options, folder) : undefined),
  webpack: same,
  "webpack-cli": same,
};

function install() {
  const [, script, ...options] = process.argv;
  if (!script?.includes("/node_modules/") || process.env[BUILDING_VARIABLE] || !existsSync(script)) return;
  const [folder = "", name = ""] = PACKAGE.exec(realpathSync.native(script)) ?? [];
  const twin = Object.hasOwn(BUILDERS, name) && BUILDERS[name](options, folder);
  if (!twin) return;
  process.env[BUILDING_VARIABLE] = "1";
  // A process that replaced itself would never get to its exit.
  Reflect.set(process, "execve", undefined);
  const [cwd, env] = [process.cwd(), { ...process.env }];
  process.on("exit", () => runTwin([...process.execArgv, script, ...twin], cwd, env));
}

/**
 * @param {string[]} args For Node.
 * @param {string} cwd
 * @param {NodeJS.ProcessEnv} env
 */
function runTwin(args, cwd, env) {
  const hook = ["hook", "javascript", process.execPath, ...args];
  require("node:child_process").spawnSync(env.GLASSTEST_PROGRAM ?? "", hook, { cwd, env, stdio: "ignore" });
}

/** Takes esbuild's path, its options as JSON with an index for each text, and those texts as `--name=text`. */
const ESBUILD_TWIN = `const [, esbuild, options, ...texts] = process.argv;
const textAt = (_, value) => (typeof value === "string" ? texts[value].replace(/^--\\w*=/, "") : value);
require(esbuild).buildSync(JSON.parse(options, textAt));`;

/**
 * Follows a script that calls esbuild. Only the call is repeated, which plug-ins rule out, and not the whole script.
 * @param {{exports: any, filename: string}} module
 */
function adaptEsbuild(module) {
  /** @param {any} options */
  const repeat = (options) => {
    if (process.env[BUILDING_VARIABLE] || options.write === false || options.plugins?.length || options.watch) return;
    /** @type {string[]} */
    const texts = [];
    /** @type {(name: string, value: unknown) => unknown} */
    const indexOf = (name, value) =>
      typeof value === "string" ? String(texts.push(`--${name.replace(/\W/g, "")}=${value}`) - 1) : value;
    const json = JSON.stringify(options, indexOf);
    runTwin(["-e", ESBUILD_TWIN, "--", module.filename, json, ...texts], process.cwd(), process.env);
  };
  for (const name of ["build", "buildSync"]) {
    interceptExport(module, name, (build, self, args) => {
      const result = Reflect.apply(build, self, args);
      if (name === "build") return result.then((/** @type {unknown} */ built) => (repeat(args[0]), built));
      repeat(args[0]);
      return result;
    });
  }
}

module.exports = { adaptEsbuild, install };
