// Calls a module's functions on request. docs/architecture.md gives the protocol.
//
// Usage: caller.cjs FILE. Code at the end of the file leaves a description of each function in a global.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

/** @typedef {{call: Function, precondition?: Function}} Target */
/** @typedef {{functions: Target[], names: Record<string, any>}} Offer */

const MOST_ITEMS = 200;
const DEEPEST = 8;
const bits = new DataView(new ArrayBuffer(8));

/**
 * @param {string[]} words In reverse.
 * @param {Offer["names"]} names
 * @returns {any}
 */
function read(words, names) {
  const word = words.pop() ?? "";
  const [rest, next] = [word.slice(1), () => read(words, names)];
  switch (word[0]) {
    case "i":
      return Number(rest);
    case "b":
      return rest === "1";
    case "s":
      return Buffer.from(rest, "hex").toString();
    case "d":
      bits.setBigUint64(0, BigInt(rest));
      return bits.getFloat64(0);
    case "l":
      return Array.from({ length: Number(rest) }, next);
    case "t": {
      const [tag, [item]] = [next(), next()];
      if (tag === "sample") return vm.runInThisContext(`(${item})`);
      return tag === "bigint" ? BigInt(item) : undefined;
    }
    case "r": {
      const maker = next();
      const fields = Array.from({ length: Number(rest) }, () => [next(), next()]);
      return maker ? new names[maker](...fields.map((it) => it[1])) : Object.fromEntries(fields);
    }
    default:
      return null;
  }
}

/** @param {string} value */
const text = (value) => "s" + Buffer.from(value).toString("hex");

/**
 * @param {any} value
 * @returns {string}
 */
function write(value, depth = 0) {
  const list = (/** @type {unknown[]} */ items) =>
    [`l${items.length}`, ...items.map((it) => write(it, depth + 1))].join(" ");
  if (value === null) return "n";
  if (value === undefined) return `t ${text("undefined")} l0`;
  if (typeof value === "boolean") return `b${Number(value)}`;
  if (typeof value === "bigint") return `t ${text("bigint")} l1 i${value}`;
  if (Number.isSafeInteger(value) && !Object.is(value, -0)) return `i${value}`;
  if (typeof value === "number") {
    bits.setFloat64(0, value);
    return `d${bits.getBigUint64(0)}`;
  }
  if (typeof value === "string" && value.length <= 10 * MOST_ITEMS && !/\p{Surrogate}/u.test(value)) return text(value);
  const keys = typeof value === "object" && depth < DEEPEST ? Object.keys(value) : undefined;
  if (keys && keys.length <= MOST_ITEMS && Object.getOwnPropertySymbols(value).length === 0) {
    if (Array.isArray(value) && keys.length === value.length) return list(value);
    if (value instanceof Set && value.size <= MOST_ITEMS) return `t ${text("set")} ${list([...value])}`;
    if (value instanceof Map && value.size <= MOST_ITEMS) return `t ${text("map")} ${list([...value])}`;
    if (Object.prototype.toString.call(value) === "[object Object]") {
      const maker = Object.getPrototypeOf(value) === Object.prototype ? "" : value.constructor?.name || "Object";
      return [
        `r${keys.length}`,
        text(maker),
        ...keys.map((key) => `${text(key)} ${write(value[key], depth + 1)}`),
      ].join(" ");
    }
  }
  const isShown = value instanceof RegExp || value instanceof Error || ArrayBuffer.isView(value);
  return `o ${text(typeof value)} ${text(isShown && String(value).length <= MOST_ITEMS ? String(value) : "")}`;
}

/**
 * @param {Offer} offer
 * @param {string[]} words
 */
function answer({ functions, names }, words) {
  const { call, precondition } = functions[Number(words.pop())];
  /** @type {unknown[]} */
  let given;
  try {
    given = read(words, names);
    if (precondition && !precondition(...given)) return "rejected";
  } catch {
    return "rejected";
  }
  const before = given.map((it) => write(it));
  let ending;
  try {
    const result = call(...given);
    if (result instanceof Promise) result.catch(() => {});
    ending = `returned ${write(result)}`;
  } catch (error) {
    const [kind, message] = error instanceof Error ? [error.name, error.message] : ["", ""];
    ending = `raised ${text(String(kind))} ${text(String(message))}`;
  }
  const after = given.map((it) => write(it));
  return [ending, ...after.flatMap((now, at) => (now === before[at] ? [] : [`i${at} ${now}`]))].join(" ");
}

/**
 * Has `require` compile TypeScript, with the project's own esbuild or TypeScript. False if it has neither.
 * @param {string} file
 */
function requireTypeScript(file) {
  const own = (/** @type {string} */ name) => {
    try {
      return Module.createRequire(file)(name);
    } catch {
      return undefined;
    }
  };
  const esbuild = own("esbuild");
  const typescript = esbuild ? undefined : own("typescript");
  if (!esbuild && !typescript?.transpileModule) return false;
  /** @type {(code: string, fileName: string) => string} */
  const compile = (code, fileName) => {
    // Older JSX becomes calls of a `React` that the file imports.
    const isOlder = /^import .*\bReact\b/m.test(code);
    if (esbuild) {
      const loader = fileName.endsWith("x") ? "tsx" : "ts";
      return esbuild.transformSync(code, { loader, format: "cjs", jsx: isOlder ? "transform" : "automatic" }).code;
    }
    const jsx = isOlder ? "react" : "react-jsx";
    const compilerOptions = { module: "commonjs", target: "es2022", esModuleInterop: true, jsx };
    return typescript.transpileModule(code, { fileName: fileName.replace(/\.mts$/, ".ts"), compilerOptions })
      .outputText;
  };
  const loader = /** @type {any} */ (Module);
  const [loadScript, resolve] = [loader._extensions[".js"], loader._resolveFilename];
  for (const extension of [".ts", ".tsx", ".mts", ".cts"]) {
    loader._extensions[extension] = (/** @type {any} */ module, /** @type {string} */ name) => {
      const run = module._compile;
      module._compile = (/** @type {string} */ code) => run.call(module, compile(code, name), name);
      loadScript(module, name);
    };
  }
  // TypeScript's imports name the files that it would write.
  loader._resolveFilename = (/** @type {string} */ name, /** @type {unknown[]} */ ...rest) => {
    try {
      return resolve.call(Module, name, ...rest);
    } catch {
      return resolve.call(Module, name.replace(/\.jsx?$/, "").replace(/\.([cm])js$/, ".$1ts"), ...rest);
    }
  };
  return true;
}

async function serve() {
  const file = path.resolve(process.argv.splice(2)[0]);
  const isTypeScript = /\.[cm]?tsx?$/.test(file);
  if (isTypeScript && requireTypeScript(file)) require(file);
  else if (isTypeScript && !("typescript" in process.features))
    throw "TypeScript needs Node 22.18, or `typescript` or `esbuild` installed in the project";
  else await import(pathToFileURL(file).href);
  const offer = /** @type {Offer} */ (Reflect.get(globalThis, Symbol.for("glasstest.calls")));
  const [requests, replies] = ["requests", "replies"].map((it) =>
    fs.openSync(`${process.env.GLASSTEST_CALLS}/${it}`, "r+"),
  );
  fs.writeSync(replies, "ready\n");
  for (let buffer = Buffer.alloc(1 << 16), request = ""; ;) {
    request += buffer.toString("latin1", 0, fs.readSync(requests, buffer));
    if (!request.endsWith("\n")) continue;
    fs.writeFileSync(replies, answer(offer, request.trim().split(" ").reverse()) + "\n");
    request = "";
  }
}

serve().catch((error) => {
  // Only the last lines are shown, and the message comes first.
  console.error(
    String(error?.stack ?? error)
      .split("\n")
      .slice(0, 10)
      .join("\n"),
  );
  process.exit(1);
});
