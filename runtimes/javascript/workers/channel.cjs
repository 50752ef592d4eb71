// Lines of text over a blocking socket. A worker waits without its event loop, so that nothing happens between forks.
"use strict";

// Tests may replace any of these.
const { closeSync, readSync, writeSync } = require("node:fs");
const { parse, stringify } = JSON;

const LINE_END = 10;
const space = Buffer.allocUnsafe(1 << 16);

class Channel {
  /** How many are open. */
  static count = 0;

  /** What has been read past the last line. */
  #rest = Buffer.alloc(0);

  /** @param {number} file */
  constructor(file) {
    this.file = file;
    Channel.count++;
  }

  /**
   * False if the other end has closed.
   * @param {unknown} message
   */
  send(message) {
    const bytes = Buffer.from(`${stringify(message)}\n`);
    for (let sent = 0; sent < bytes.length;) {
      const count = attempt(() => writeSync(this.file, bytes, sent));
      if (!count) return false;
      sent += count;
    }
    return true;
  }

  /**
   * Nothing if the other end has closed.
   * @returns {any}
   */
  receive() {
    const parts = [this.#rest];
    while (!parts[parts.length - 1].includes(LINE_END)) {
      const count = attempt(() => readSync(this.file, space));
      if (!count) return undefined;
      parts.push(Buffer.from(space.subarray(0, count)));
    }
    const bytes = Buffer.concat(parts);
    const end = bytes.indexOf(LINE_END);
    this.#rest = bytes.subarray(end + 1);
    return parse(bytes.toString("utf8", 0, end));
  }

  close() {
    closeSync(this.file);
    Channel.count--;
  }
}

/**
 * Repeats a transfer that a signal interrupts. Gives the number of bytes, or 0 if it failed.
 * @param {() => number} transfer
 */
function attempt(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EINTR") return 0;
    }
  }
}

module.exports = { Channel };
