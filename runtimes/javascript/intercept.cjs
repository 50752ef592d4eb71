// Ways to step in front of other code's functions.
"use strict";

/** Each stand-in, and the function that it stands for. @type {WeakMap<Function, Function>} */
const originals = new WeakMap();

/**
 * Makes a stand-in with the function's own name, length and properties.
 * @template {Function} F
 * @param {F} original
 * @param {ProxyHandler<F>} traps
 * @returns {F}
 */
function standIn(original, traps) {
  const proxy = new Proxy(original, traps);
  originals.set(proxy, originals.get(original) ?? original);
  return proxy;
}

/**
 * Routes the calls of a method through `apply`.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, self: any, args: any[]) => unknown} apply
 */
function intercept(owner, name, apply) {
  owner[name] = standIn(owner[name], { apply });
}

/**
 * Like `intercept`, for a compiled module whose exports can't be assigned. It gets a changed copy of them.
 * @param {{exports: any}} module
 * @param {string} name
 * @param {(original: Function, self: any, args: any[]) => unknown} apply
 */
function interceptExport(module, name, apply) {
  if (name === "default" && typeof module.exports === "function") return intercept(module, "exports", apply);
  replaceExport(module, name, standIn(module.exports[name], { apply }));
}

/**
 * @param {{exports: any}} module
 * @param {string} name
 * @param {unknown} value
 */
function replaceExport(module, name, value) {
  const properties = Object.getOwnPropertyDescriptors(module.exports);
  properties[name] = { value, enumerable: true, writable: true, configurable: true };
  module.exports = Object.defineProperties({}, properties);
}

/**
 * The calls that led to a trap, innermost first.
 * @param {Function} trap
 * @param {number} count
 * @returns {NodeJS.CallSite[]}
 */
function callersOf(trap, count) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: /** @type {NodeJS.CallSite[]} */ ([]) };
  try {
    // Unlike an assignment, this doesn't throw when `Error` is frozen.
    Reflect.set(Error, "prepareStackTrace", (/** @type {Error} */ _, /** @type {unknown} */ calls) => calls);
    Reflect.set(Error, "stackTraceLimit", count);
    Error.captureStackTrace(holder, trap);
    // While another stack is being formatted, V8 gives text.
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  }
}

module.exports = { callersOf, intercept, interceptExport, originals, replaceExport, standIn };
