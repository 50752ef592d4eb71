// ts-jest and ts-node check and compile with a language service. It is split in two, so that the checker sees only the
// user's own text: probes would spoil narrowing and inference.
"use strict";

const { resolve } = require("node:path");
const { interceptExport } = require("../intercept.cjs");
const { lazily } = require("../run.cjs");
const { textsOf, withoutByteOrderMark } = require("../sources.cjs");

/**
 * @typedef {import("typescript").LanguageServiceHost} Host
 * @typedef {import("../sources.cjs").Texts} Texts
 */

/** @param {{exports: any}} module */
function adapt(module) {
  const { ScriptSnapshot } = module.exports;
  // Other packages have a file of the same name.
  if (!ScriptSnapshot) return;
  interceptExport(module, "createLanguageService", (create, self, [host, ...rest]) => {
    const checker = Reflect.apply(create, self, [viewOf(host, "original", ScriptSnapshot), ...rest]);
    const compiler = lazily(() => {
      return Reflect.apply(create, self, [viewOf(host, "instrumented", ScriptSnapshot)]);
    });
    /** @type {(file: string, ...options: unknown[]) => unknown} */
    const getEmitOutput = (file, ...options) => {
      const service = versionIn(host, file) === "instrumented" ? compiler() : checker;
      return service.getEmitOutput(file, ...options);
    };
    return { ...checker, getEmitOutput };
  });
}

/**
 * Which text of a measured source the host has, if either.
 * @param {Host} host
 * @param {string} file
 * @returns {keyof Texts | undefined}
 */
function versionIn(host, file) {
  const texts = textsOf(resolve(file));
  const snapshot = texts && host.getScriptSnapshot(file);
  if (!snapshot) return undefined;
  const text = withoutByteOrderMark(snapshot.getText(0, snapshot.getLength()));
  if (text === texts.original) return "original";
  // Jest blanks out a hashbang before it compiles.
  return withoutHashbang(text) === withoutHashbang(texts.instrumented) ? "instrumented" : undefined;
}

/** @param {string} text */
function withoutHashbang(text) {
  return text.replace(/^#!.*/, "");
}

/**
 * A host that always has one text of each measured source, whichever the real one has.
 * @param {Host} host
 * @param {keyof Texts} version
 * @param {typeof import("typescript").ScriptSnapshot} ScriptSnapshot
 * @returns {Host}
 */
function viewOf(host, version, ScriptSnapshot) {
  /** @type {Partial<Host>} */
  const changed = {
    getScriptVersion: (file) => (versionIn(host, file) ? version : host.getScriptVersion(file)),
    getScriptSnapshot(file) {
      const texts = versionIn(host, file) && textsOf(resolve(file));
      return texts ? ScriptSnapshot.fromString(texts[version]) : host.getScriptSnapshot(file);
    },
  };
  if (version === "instrumented") {
    changed.getCompilationSettings = () => ({ ...host.getCompilationSettings(), noCheck: true, noEmitOnError: false });
  }
  return new Proxy(host, {
    get(_, name) {
      const value = Reflect.get(Object.hasOwn(changed, name) ? changed : host, name);
      return typeof value === "function" ? value.bind(host) : value;
    },
  });
}

module.exports = { adapt };
