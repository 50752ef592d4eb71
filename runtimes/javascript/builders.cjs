// When this process is a compiler or a bundler, has glasstest repeat its work with probes once it has ended.
// crates/javascript/src/twin does that.
"use strict";

const { existsSync, realpathSync } = require("node:fs");
const { join } = require("node:path");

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
  process.on("exit", () => {
    const hook = ["hook", "javascript", process.execPath, ...process.execArgv, script, ...twin];
    require("node:child_process").spawnSync(env.GLASSTEST_PROGRAM ?? "", hook, { cwd, env, stdio: "ignore" });
  });
}

module.exports = { install };
