// How processes of Vitest's pool talk to its main process when they fork. The usual channel would be shared by the forks,
// so each connects for itself, and waits for the answer to whatever it says.
"use strict";

const { createServer } = require("node:net");
const { createInterface } = require("node:readline");
const { deserialize, serialize } = require("node:v8");
const { Channel } = require("./channel.cjs");
const { addon } = require("./forks.cjs");

/** Holds the socket of the main process. */
const MAIN_VARIABLE = "GLASSTEST_VITEST";
const socket = process.env[MAIN_VARIABLE] ?? "";

/** @param {unknown} value */
const encode = (value) => serialize(value).toString("base64");
/** @param {string} text */
const decode = (text) => deserialize(Buffer.from(text, "base64"));

/** @type {InstanceType<typeof Channel> | undefined} */
let main;

/** @param {object} question */
function ask(question) {
  main ??= new Channel(addon.connect(socket) ?? addon.exit(1));
  main.send(encode(question));
  return decode(main.receive() ?? addon.exit(0));
}

/** Call it before forking, or in the fork. */
function hangUp() {
  main?.close();
  main = undefined;
}

/**
 * The main process's side. It doesn't keep that alive.
 * @param {string} path
 * @param {(question: any, caller: import("node:net").Socket) => unknown} answer May give a promise.
 */
function listen(path, answer) {
  const server = createServer((caller) => {
    const lines = createInterface(caller.unref().on("error", () => {})).on("error", () => {});
    lines.on("line", async (line) => {
      // A fork that is killed can leave half a line.
      if (line.endsWith('"')) caller.write(`"${encode(await answer(decode(JSON.parse(line)), caller))}"\n`);
    });
  });
  server.listen(path).unref();
}

module.exports = { MAIN_VARIABLE, ask, hangUp, listen };
