// When glasstest waits for a warm worker, finds out whether this process is a runner that can be one.
"use strict";

const { realpathSync } = require("node:fs");

const RUNS_TESTS_ITSELF = /\/node_modules\/(mocha\/(bin\/[^/]+|lib\/cli\/cli\.c?js)|jest(-cli)?\/bin\/jest\.js)$/;
const VITEST = /^(.*\/node_modules\/vitest)\/(vitest\.mjs|dist\/workers\/forks\.js)$/;

function script() {
  try {
    return realpathSync.native(process.argv[1]);
  } catch {
    return "";
  }
}

function install() {
  if (!require("node:worker_threads").isMainThread) return;
  const path = script();
  const [, vitest, entry] = VITEST.exec(path) ?? [];
  if (RUNS_TESTS_ITSELF.test(path)) require("./worker.cjs").becomeForkable();
  else if (entry === "vitest.mjs") require("./vitest-main.cjs").install(vitest);
  else if (entry && process.env.GLASSTEST_VITEST) require("./vitest-worker.cjs").install();
}

module.exports = { install };
