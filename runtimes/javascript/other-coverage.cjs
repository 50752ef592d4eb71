// Switches off the coverage tool that a test command already has. It would take the probes for the user's code, write
// wrong reports, and fail the command on its thresholds.
"use strict";

const { interceptExport } = require("./intercept.cjs");
const run = require("./run.cjs");

const VITEST_PROVIDER = /\/@vitest\/coverage-(v8|istanbul)\/dist\/index\.js$/;
const IDLE_VITEST_PROVIDER = `export default {
  getProvider: () => ({
    name: "glasstest",
    initialize(vitest) { this.options = vitest.config.coverage; },
    resolveOptions() { return this.options; },
    clean() {},
    onAfterSuiteRun() {},
    generateCoverage() {},
    reportCoverage() {},
  }),
};`;

/** @param {string} tool */
function tell(tool) {
  run.warn(`${tool} was switched off, because it would count glasstest's probes as code; run it on its own`);
}

/** @param {{exports: any}} module */
function adaptJestConfig(module) {
  interceptExport(module, "readConfigs", async (read, self, args) => {
    const configs = await Reflect.apply(read, self, args);
    if (!configs.globalConfig.collectCoverage) return configs;
    tell("Jest's coverage");
    return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, collectCoverage: false }) };
  });
}

/** @param {{exports: any}} module */
function adaptNyc(module) {
  for (const method of ["wrap", "addAllFiles", "checkCoverage", "report"]) {
    module.exports.prototype[method] = async () => tell("nyc");
  }
}

/** @param {{exports: any}} module */
function adaptC8Command(module) {
  for (const name of ["outputReport", "checkCoverages"]) module.exports[name] &&= async () => tell("c8");
}

/**
 * What to load in place of one of Vitest's coverage providers, if the file is one.
 * @param {string} file
 */
function standInFor(file) {
  if (!VITEST_PROVIDER.test(file)) return undefined;
  tell("Vitest's coverage");
  return IDLE_VITEST_PROVIDER;
}

/** Node reads its own options before any code runs. */
function warnOfNodesOwn() {
  if (process.execArgv.includes("--experimental-test-coverage")) {
    run.warn("Node's own coverage is wrong beside glasstest's probes; leave out --experimental-test-coverage");
  }
}

module.exports = { adaptC8Command, adaptJestConfig, adaptNyc, standInFor, warnOfNodesOwn };
