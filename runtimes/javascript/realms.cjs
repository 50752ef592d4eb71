// Makes probes work in every realm: this thread's own, and the `vm` contexts of Jest, jsdom and the program.
"use strict";

const vm = require("node:vm");
const { intercept, originals, standIn } = require("./intercept.cjs");
const { BIND, withOwnNames, withoutProbes } = require("./probes.cjs");
const run = require("./run.cjs");
const vitest = require("./runners/vitest.cjs");
const { fileWithText, textToRun, unitOf } = require("./sources.cjs");

const { Script, isContext } = vm;
const { runInContext, runInThisContext } = Script.prototype;

// A top-level `let` is no property of the global object, so nothing that lists globals sees it.
const EQUIP = `let ${BIND}; (bind) => ((${BIND} = bind), (() => {}).constructor.prototype)`;
const equipment = run.lazily(() => new Script(EQUIP));

/** The contexts that have been equipped. @type {WeakSet<object>} */
const equipped = new WeakSet();
/** The variables that the probes of a script declare. @type {WeakMap<object, Set<string>>} */
const variablesOf = new WeakMap();

function isEquipped() {
  return vm.runInThisContext(`typeof ${BIND}`) !== "undefined";
}

/**
 * Gives a realm the function that binds flags, and makes its functions show their text without probes.
 * @param {(bind: typeof run.flagsOf) => object} setBind
 */
function equip(setBind) {
  intercept(setBind(run.flagsOf), "toString", (toString, self, args) => {
    return withoutProbes(Reflect.apply(toString, originals.get(self) ?? self, args));
  });
}

/** @param {vm.Context} context */
function equipContext(context) {
  if (!equipped.has(context)) {
    equipped.add(context);
    equip(Reflect.apply(runInContext, equipment(), [context]));
  }
  return context;
}

/**
 * What to run for code that the program gives to `vm`: it may be a source file that it read itself.
 * @param {unknown} code
 * @param {any} options
 */
function scriptFor(code, options) {
  const file = typeof code === "string" && fileWithText(code, options?.filename ?? options);
  return file ? withOwnNames(textToRun(file, code), unitOf(file)?.key ?? "") : { code, names: new Set() };
}

/**
 * Declares a script's variables ahead of it, so that they are not listed among the globals.
 * @param {Iterable<string>} names
 * @param {object} global
 */
function hide(names, global) {
  for (const name of names) {
    if (!Object.hasOwn(global, name)) Reflect.defineProperty(global, name, { writable: true, configurable: true });
  }
}

/**
 * Gets a realm ready to run a script.
 * @param {Iterable<string>} names
 * @param {any} context
 */
function prepare(names, context) {
  if (context !== globalThis && !(typeof context === "object" && context && isContext(context))) return;
  vitest.watch(context);
  hide(names, context);
}

/**
 * `runInNewContext` makes its context out of sight, unless it is given one.
 * @param {unknown} sandbox
 * @param {any} options
 */
function newContext(sandbox, options) {
  const {
    contextName: name,
    contextOrigin: origin,
    contextCodeGeneration: codeGeneration,
    microtaskMode,
  } = options ?? {};
  return vm.createContext(/** @type {vm.Context} */ (sandbox), { name, origin, codeGeneration, microtaskMode });
}

function install() {
  equip(Reflect.apply(runInThisContext, equipment(), []));
  intercept(vm, "createContext", (create, self, args) => equipContext(Reflect.apply(create, self, args)));
  intercept(vm, "compileFunction", (compile, self, [code, parameters, options]) => {
    return Reflect.apply(compile, self, [scriptFor(code, options).code, parameters, options]);
  });
  intercept(vm, "runInThisContext", (original, self, [source, options]) => {
    const { code, names } = scriptFor(source, options);
    prepare(names, globalThis);
    return Reflect.apply(original, self, [code, options]);
  });
  for (const method of ["runInContext", "runInNewContext"]) {
    intercept(vm, method, (original, self, [source, context, options]) => {
      const { code, names } = scriptFor(source, options);
      if (method === "runInNewContext" && names.size > 0) context = newContext(context, options);
      prepare(names, context);
      return Reflect.apply(original, self, [code, context, options]);
    });
  }
  interceptScripts();
}

function interceptScripts() {
  /** @type {any} */ (vm).Script = standIn(Script, {
    construct(original, [source, options], subclass) {
      const { code, names } = scriptFor(source, options);
      const script = Reflect.construct(original, [code, options], subclass);
      variablesOf.set(script, names);
      return script;
    },
  });
  for (const method of ["runInContext", "runInNewContext", "runInThisContext"]) {
    intercept(Script.prototype, method, (original, script, args) => {
      const names = variablesOf.get(script);
      if (method === "runInNewContext" && names?.size) args[0] = newContext(args[0], args[1]);
      if (names) prepare(names, method === "runInThisContext" ? globalThis : args[0]);
      return Reflect.apply(original, script, args);
    });
  }
}

module.exports = { install, isEquipped };
