// Module hooks, such as tsx's, run on a thread that a fork lacks. A fork can do without it until it imports something new.
"use strict";

const Module = require("node:module");
const { callersOf, intercept } = require("../intercept.cjs");
const forks = require("./forks.cjs");

/** The ports that lead to the thread. @type {Set<unknown>} */
const ports = new Set();
let isRegistering = false;
/** @type {(() => void) | undefined} */
let onCall;

function watch() {
  if (!Module.register) return;
  intercept(MessagePort.prototype, "postMessage", (post, port, args) => {
    if (isRegistering) ports.add(port);
    else if (ports.has(port)) onCall?.();
    return Reflect.apply(post, port, args);
  });
  intercept(MessagePort.prototype, "close", close);
  intercept(Module, "register", (register, self, args) => {
    isRegistering = true;
    try {
      return forks.excusing(() => Reflect.apply(register, self, args));
    } finally {
      isRegistering = false;
    }
  });
  Module.syncBuiltinESMExports();
}

/**
 * Leaves open the ports on which the thread has answered. Closing takes a while and then wakes the thread's event loop,
 * whose memory a fork has used for something else.
 * @param {Function} original
 * @param {MessagePort} port
 * @param {unknown[]} args
 */
function close(original, port, args) {
  const isHooks = areInUse() && callersOf(close, 1)[0]?.getFileName() === "node:internal/modules/esm/hooks";
  return isHooks ? undefined : Reflect.apply(original, port, args);
}

function areInUse() {
  return ports.size > 0;
}

/** @param {() => void} listener */
function whenCalled(listener) {
  onCall = listener;
}

module.exports = { areInUse, watch, whenCalled };
