// What one of Vitest's forks has had to ask for or compile, kept in the host so that later forks needn't.
"use strict";

const vm = require("node:vm");
const { intercept } = require("../intercept.cjs");
const { tuneCompiler } = require("./forks.cjs");
const link = require("./vitest-link.cjs");

/** @typedef {{call: string, answer: object} | {code: string, options: vm.ScriptOptions}} Lesson */

/** Every fork pays for the size of the host. */
const MOST_CHARACTERS = 50e6;
/** The calls that always get the same answer, each with how many of its arguments count. */
const STEADY_CALLS = new Map([
  ["fetch", 4],
  ["resolve", 3],
]);
const SOURCE_MAP = /\n\/\/# sourceMappingURL=data:.*/;

const { stringify } = JSON;
const { structuredClone } = globalThis;

/** @type {Map<string, object>} */
const answers = new Map();
/** By file name. @type {Map<string | undefined, {code: string, script: vm.Script}>} */
const scripts = new Map();
let [lessonCount, characters] = [0, 0];

/** In the host: takes in what its forks have told the main process. */
function catchUp() {
  if (characters > MOST_CHARACTERS) return;
  /** @type {Lesson[]} */
  const lessons = link.ask({ lessonsFrom: lessonCount });
  lessonCount += lessons.length;
  tuneCompiler(true);
  for (const lesson of lessons) {
    if ("call" in lesson) {
      answers.set(lesson.call, lesson.answer);
    } else if (!scripts.has(lesson.options.filename)) {
      const { code, options } = lesson;
      // Vitest reads source maps from its own copy of the code.
      scripts.set(options.filename, { code, script: new vm.Script(code.replace(SOURCE_MAP, "\n"), options) });
      characters += code.length;
    }
  }
  tuneCompiler(false);
}

/** @param {Lesson} lesson */
function teach(lesson) {
  if (characters <= MOST_CHARACTERS) link.ask({ lesson });
}

/**
 * In a fork: gives the answer to a call of the main process.
 * @param {string} project
 * @param {{m: string, a: unknown[]}} call
 * @param {() => any} ask
 */
function answerTo(project, { m: method, a: args }, ask) {
  if (!STEADY_CALLS.has(method)) return ask();
  const call = stringify([project, method, ...args.slice(0, STEADY_CALLS.get(method))]);
  const known = answers.get(call);
  if (known) return structuredClone(known);
  const answer = ask();
  if (answer.r && !answer.r.invalidate) teach({ call, answer });
  return answer;
}

/** In a fork: has Vitest run the modules that the host has compiled. */
function useScripts() {
  intercept(vm, "runInThisContext", (original, self, args) => {
    const [code, options] = args;
    if (typeof code !== "string" || !code.startsWith("'use strict';async ("))
      return Reflect.apply(original, self, args);
    const known = scripts.get(options.filename);
    if (known?.code === code) return known.script.runInThisContext();
    const result = Reflect.apply(original, self, args);
    if (!known && !options.importModuleDynamically) teach({ code, options });
    return result;
  });
}

module.exports = { answerTo, catchUp, useScripts };
