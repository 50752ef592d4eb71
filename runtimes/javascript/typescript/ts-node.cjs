// Under `mutate`, keeps what ts-node compiles for the rest of the run. It has no cache, and checks types each time.
"use strict";

const { createHash } = require("node:crypto");
const { renameSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { intercept } = require("../intercept.cjs");
const run = require("../run.cjs");

function remember() {
  const service = Reflect.get(process, Symbol.for("ts-node.register.instance"));
  if (!service) return;
  intercept(service, "compile", (compile, self, args) => {
    const path = join(run.folder, `ts-node-${createHash("sha256").update(args.join("\0")).digest("hex")}`);
    const known = run.read(path);
    if (known !== undefined) return known;
    const compiled = Reflect.apply(compile, self, args);
    // This process can be killed at any moment.
    writeFileSync(`${path}-${process.pid}`, compiled);
    renameSync(`${path}-${process.pid}`, path);
    return compiled;
  });
}

module.exports = { remember };
