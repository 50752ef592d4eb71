// Opens a page from disk in headless Chromium. Playwright is found through NODE_PATH.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const found = process.env.CHROMIUM || onPath.find((it) => fs.existsSync(it));
  assert(found, "there is no `chromium` on PATH; run scripts/setup, or set CHROMIUM to a browser's path");
  return found;
}

/**
 * Fails if the page logs an error, throws, opens a dialog or asks for anything that is not on disk.
 * @param {string} file
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 */
async function withPage(file, use) {
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(60_000);
    const fault = new Promise((_, fail) => {
      page.on("console", (message) => ["error", "warning"].includes(message.type()) && fail(message.text()));
      page.on("pageerror", (error) => fail(error.stack));
      page.on("dialog", (dialog) => fail(`dialog: ${dialog.message()}`));
      page.on("request", (request) => /^(file|data):/.test(request.url()) || fail(`request: ${request.url()}`));
    });
    await Promise.race([fault, page.goto(pathToFileURL(file).href).then(() => use(page))]);
  } finally {
    await browser.close();
  }
}

module.exports = { withPage };
