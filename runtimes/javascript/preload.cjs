// NODE_OPTIONS has every Node process and worker thread of the command load this first.
"use strict";

const realms = require("./realms.cjs");
const run = require("./run.cjs");

// When runs are nested, the innermost one's runtime comes first and serves alone.
if (run.isActive && !realms.isEquipped()) {
  realms.install();
  require("./loaders.cjs").install();
  require("./runners/node-test.cjs").install();
}

// Everything is loaded by now, and the program has no business seeing it.
for (const file of Object.keys(require.cache)) {
  if (file.startsWith(__dirname)) delete require.cache[file];
}
