// Under `mutate`, finds out whether this process is a runner that can be made to fork.
"use strict";

const { realpathSync } = require("node:fs");
const run = require("../run.cjs");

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
  const path = script();
  const [, vitest, entry] = VITEST.exec(path) ?? [];
  if (!entry && !RUNS_TESTS_ITSELF.test(path)) return;
  const isWanted = process.env[run.WORKER_VARIABLE];
  if (!(isWanted || (entry && run.isRecording())) || !require("node:worker_threads").isMainThread) return;
  if (!entry) require("./worker.cjs").becomeForkable();
  else if (entry === "vitest.mjs") require("./vitest-main.cjs").install(vitest);
  else if (process.env.GLASSTEST_VITEST) require("./vitest-worker.cjs").install();
}

module.exports = { install };
