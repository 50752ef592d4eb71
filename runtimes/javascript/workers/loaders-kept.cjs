// The loaders that a host keeps, as many as there is memory for. worker.cjs says what those are.
"use strict";

const { freemem } = require("node:os");
const { addon } = require("./forks.cjs");

/**
 * @typedef {{id: number, channel: InstanceType<typeof import("./channel.cjs").Channel>}} Loader
 * @typedef {import("./worker.cjs").Request} Request
 */

/** What a fork says when it finds that it shouldn't have been one. */
const ASK_AGAIN = "again";
/** The share of the memory that was free at the start which kept loaders must leave so. */
const MEMORY_LEFT = 0.6;
const MOST_LOADERS = 400;
/** The first load may be the only one that starts a compiler's thread, or writes to its cache. */
const MOST_REFUSALS = 2;

const kill = process.kill.bind(process);
const availableMemory = () => process.availableMemory?.() ?? freemem();

class Loaders {
  /** By group, the one that was used longest ago first. @type {Map<string, Loader>} */
  #kept = new Map();
  /** How often each group's loader has found that it can't fork. @type {Map<string, number>} */
  #refusals = new Map();
  #floor = availableMemory() * MEMORY_LEFT;

  /**
   * Gives the loader for a request if there is one, and whether that or a new one is to stay afterwards.
   * @param {Request} request
   * @returns {{loader?: Loader, stays: boolean}}
   */
  take({ group, tests, reload }) {
    if (reload || (this.#refusals.get(group) ?? 0) >= MOST_REFUSALS) return { stays: false };
    const loader = this.#kept.get(group);
    this.#kept.delete(group);
    if (loader || (this.#kept.size < MOST_LOADERS && availableMemory() > this.#floor)) return { loader, stays: true };
    // A likely killer's group takes another's place. A sweep through all groups would only push out each in turn.
    const [oldest] = this.#kept;
    if (tests && oldest) {
      this.#kept.delete(oldest[0]);
      dismiss(oldest[1]);
    }
    return { stays: tests !== null };
  }

  /**
   * Gives the request's status, or nothing if it has to be run again.
   * @param {Loader} loader
   * @param {Request} request
   * @param {boolean} stays
   * @returns {number | undefined}
   */
  ask(loader, request, stays) {
    const { group } = request;
    loader.channel.send({ request, stays });
    // It gives null if it runs the tests itself, and nothing if it has ended.
    const status = loader.channel.receive();
    if (status === ASK_AGAIN) {
      this.#refusals.set(group, MOST_REFUSALS);
      return void dismiss(loader);
    }
    if (status === null) this.#refusals.set(group, (this.#refusals.get(group) ?? 0) + 1);
    else if (status !== undefined) this.#kept.set(group, loader);
    return status ?? finish(loader);
  }
}

/** @param {Loader} loader */
function finish({ id, channel }) {
  channel.close();
  return addon.wait(id) ?? addon.exit(1);
}

/** @param {Loader} loader */
function dismiss(loader) {
  kill(-loader.id, "SIGKILL");
  finish(loader);
}

module.exports = { ASK_AGAIN, Loaders };
