// NODE_OPTIONS has every Node process and worker thread of the command load this first. The runtime's modules are
// joined into one file for that, because each file that is loaded slows every start.
"use strict";

const realms = require("./realms.cjs");
const run = require("./run.cjs");

// When runs are nested, the innermost one's runtime comes first and serves alone.
if (run.isActive && !realms.isEquipped()) {
  realms.install();
  require("./builders.cjs").install();
  require("./children.cjs").install();
  require("./loaders.cjs").install();
  require("./other-coverage.cjs").warnOfNodesOwn();
  require("./runners/node-test.cjs").install();
  if (run.isMutation()) require("./workers/runner-process.cjs").install();
}
