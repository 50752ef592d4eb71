// Walks through an HTML report, as a reader would. crates/glasstest/tests/cli/html.rs makes the reports.
// Usage: node walks.cjs WALK PAGE [ARGUMENT…]

const assert = require("node:assert/strict");
const { withPage } = require("./browser.cjs");

/** @typedef {import("playwright-core").Page} Page */

/**
 * The text of each match, once there is one, with white space collapsed.
 * @param {Page} page
 * @param {string} selector
 */
async function texts(page, selector) {
  await page.locator(selector).first().waitFor({ state: "attached" });
  return (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());
}

/** @type {(page: Page, name: string) => Promise<void>} */
const openRow = (page, name) => page.locator("tbody th").getByText(name, { exact: true }).click();

/** @type {(page: Page, text: string) => Promise<void>} */
const awaitInspector = (page, text) => page.locator(".inspector h2", { hasText: text }).waitFor();

/**
 * In the textbook sample, `(a > 0 && b > 0) || c > 0` is evaluated as TT-, F-T and F-F, so `b > 0` has no pair.
 * @param {Page} page
 * @param {string[]} names The file's, and its class's if it has one.
 */
async function mcdcGap(page, [file, className]) {
  assert.deepEqual(await texts(page, ".card:has-text('MC/DC') .name"), ["MC/DC"]);
  await openRow(page, file);
  await page.getByRole("link", { name: "Classes and functions" }).click();
  if (className) await openRow(page, className);
  await openRow(page, "both_or_third");
  await awaitInspector(page, "both_or_third");
  assert.equal(await page.locator(".flow .node").count(), 7);
  assert.equal(await page.locator(".flow .edge").count(), 9);
  assert.deepEqual(await texts(page, ".flow .edge.untaken"), ["3 → 4 (false): not taken"]);
  assert.equal(await page.locator(".flow .unknown:not(marker)").count(), 0);

  const line = page.locator(".line.selected + .line.partial");
  assert.equal((await line.locator("code .partial").allTextContents()).join(""), "b > 0");
  assert.equal(await line.locator(".badge").getAttribute("data-badge"), "only true");
  await line.locator("code .partial", { hasText: ">" }).click();
  await awaitInspector(page, "Decision");
  assert.deepEqual(await texts(page, ".truth tbody tr"), [
    "1TT·true✓1 test",
    "2TFTtrue✗never",
    "3TFFfalse✗completes B",
    "4F·Ttrue✓1 test",
    "5F·Ffalse✓1 test",
  ]);
  assert.deepEqual(await texts(page, ".conditions p"), [
    "Rows 1 and 5 show that it decides on its own.",
    "Never false. Row 3 would complete its pair:a > 0 trueb > 0 falsec > 0 false",
    "Rows 4 and 5 show that it decides on its own.",
  ]);
}

/** @param {Page} page Of the shop project. */
async function overviewAndTables(page) {
  assert.deepEqual(await texts(page, "tbody .name"), ["deep/er", "broken.js", "prices.js"]);
  assert.deepEqual(await texts(page, ".tag.warning"), ["not measured"]);
  assert.match((await texts(page, ".facts"))[0], /3 files.*3 tests, 1 failed.*node --test.*UTC.*failed with status 1/);
  assert.deepEqual(await texts(page, ".card:has(.name:text-is('Branch')) small span"), ["3/6", "3 missed"]);
  await page.getByRole("button", { name: "Cxty" }).click();
  assert.deepEqual(await texts(page, "tbody .name"), ["prices.js", "deep/er", "broken.js"]);
  await page.getByRole("button", { name: "Cxty" }).click();
  assert.deepEqual(await texts(page, "tbody .name"), ["broken.js", "deep/er", "prices.js"]);

  await page.keyboard.press("r");
  await page.getByText("Ranked by").waitFor();
  assert.deepEqual((await texts(page, "tbody .name")).slice(0, 2), ["unused", "Basket.total"]);

  await page.getByRole("link", { name: "Run and exclusions" }).click();
  const omissions = await texts(page, ".wide-tags a");
  assert.equal(omissions.length, 2);
  assert.match(omissions[0], /^skipped file.*shop\/broken\.js:1$/);
  assert.match(omissions[1], /^excluded.*glasstest: ignore.*shop\/prices\.js:11–13$/);
  assert.match((await texts(page, ".tests li"))[0], /wrong.*failed$/);
}

/** @param {Page} page Of the shop project. */
async function sourceByKeyboard(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("prices total");
  await page.locator("#match-0", { hasText: "Basket.total" }).waitFor();
  await page.keyboard.press("Enter");
  await awaitInspector(page, "Basket.total");
  assert.deepEqual(await texts(page, ".flow .node.untaken"), ["7"]);

  await page.keyboard.press("n");
  await awaitInspector(page, "Line 4");
  await page.keyboard.press("j");
  await awaitInspector(page, "Line 5");
  assert.match((await texts(page, ".inspector .tests li")).join(), /^[^,]*two items$/);
  await page.keyboard.press("k");
  await awaitInspector(page, "Line 4");
  assert.match((await texts(page, ".inspector .tests li")).join(), /^[^,]*nothing,[^,]*two items$/);

  // Marks count characters as the page does, though the line holds some of several bytes.
  assert.equal((await texts(page, "[data-line='6'] .unrun")).join(""), "label.length");
  assert.deepEqual(await texts(page, "[data-line='6'] > .sign"), ["◐"]);

  await page.locator("[data-line='3'] .variable").click();
  await awaitInspector(page, "Def-use pairs of amount");
  const fromLine3 = ".inspector section:has(h3:has-text('line 3')) .happenings > *";
  assert.deepEqual(await texts(page, fromLine3), ["✓line 51 test", "✓line 61 test"]);

  await page.keyboard.press("u");
  await page.locator("tbody .name", { hasText: "prices.js" }).waitFor();
  const background = () => page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
  const light = await background();
  await page.keyboard.press("t");
  assert.notEqual(await background(), light);
}

/**
 * @param {Page} page
 * @param {string[]} expected As they are to be shown: the file's name, its first line, and a test's name.
 */
async function awkwardText(page, [file, line, test]) {
  await openRow(page, file);
  assert.deepEqual(await texts(page, "[data-line='1'] > code"), [line]);
  await page.locator("[data-line='3'] > .number").click();
  assert.deepEqual(await texts(page, ".inspector .tests li"), [test]);
  await page.keyboard.press("g");
  await page.locator(".captions a", { hasText: "</script>" }).first().waitFor();
  await page.reload();
  await page.locator(".captions a").first().waitFor();
  assert.equal(await page.title(), `${file} · project · glasstest`);
  await page.getByRole("link", { name: "Run and exclusions" }).click();
  assert.deepEqual(await texts(page, ".page .tests li"), [test]);
  assert.equal(await page.locator("img").count(), 0);
}

/** @param {Page} page */
async function changedSource(page) {
  assert.match((await texts(page, "[role=alert]")).join(), /app\.js has changed since the run/);
  assert.deepEqual(await texts(page, ".tag.warning"), ["changed"]);
  await openRow(page, "app.js");
  assert.deepEqual(await texts(page, ".line.missed > code"), ["process.abort();"]);
  assert.match((await texts(page, ".source .notice"))[0], /shown as it was measured/);
}

/**
 * @param {Page} page
 * @param {string[]} expected A file, and all its code that is marked within lines that ran.
 */
async function neverRan(page, [file, code]) {
  await openRow(page, file);
  await page.locator(".listing").waitFor();
  assert.equal((await page.locator(".listing .unrun").allTextContents()).join(""), code);
}

/** @param {Page} page */
async function marksAndSwitch(page) {
  await neverRan(page, ["app.js", "?.c.d"]);
  await page.locator("code .function").click();
  assert.equal((await texts(page, ".captions small .taken")).filter((it) => it.includes("case")).join(), "6 → case 1");
  assert(Number(await page.locator(".flow svg").getAttribute("width")) < 200);
}

/**
 * @param {Page} page
 * @param {string[]} expected The commit, and glasstest's version.
 */
async function audit(page, [commit, version]) {
  assert.match((await texts(page, "[role=alert]")).join(), /app\.js::old@0#branch:0 has lapsed/);
  assert.match((await texts(page, ".failures .alarm")).join(), /^branch is 75\.0% \(3\/4\), under 100%/);
  assert.deepEqual(await texts(page, ".card:has(.name:text-is('Branch')) small span"), [
    "2/4",
    "2 missed, 1 justified",
  ]);

  await page.getByRole("link", { name: "Run and exclusions" }).click();
  const [terms, values] = [await texts(page, "dt"), await texts(page, "dd")];
  const said = (/** @type {string} */ term) => values[terms.indexOf(term)];
  assert.deepEqual(["Command", "Ending", "Commit", "Files excluded", "glasstest", "MC/DC", "Gates passed"].map(said), [
    "node app.js",
    "succeeded",
    commit,
    "made/",
    version,
    "unique-cause MC/DC with short-circuiting",
    "line is 100.0% (4/4), which meets 100%",
  ]);
  assert.deepEqual(await texts(page, ".panel:has(h2:has-text('on record')) .tag"), ["applies", "lapsed"]);

  await page.getByRole("link", { name: "Callers <b>check</b>" }).click();
  await awaitInspector(page, "Line 2");
  assert.match((await texts(page, "[data-line='2'] .notes"))[0], /^justified.*never true.*Callers <b>check<\/b>$/);
  await page.locator("[data-line='2'] .decision", { hasText: "<" }).click();
  await awaitInspector(page, "Decision");
  assert.deepEqual(await texts(page, ".happenings > *"), ["✓false1 test", "§truejustified"]);
}

/**
 * For an SVG from `glasstest graph`: each node's text lies within its shape, and no two nodes overlap.
 * @param {Page} page
 * @param {string[]} expected Text that one of the nodes must show.
 */
async function drawing(page, [text]) {
  assert((await texts(page, ".node text")).includes(text));
  const boxes = await page
    .locator(".node")
    .evaluateAll((nodes) =>
      nodes.map((node) =>
        [node, node.querySelector(".shape") ?? node].map((it) => it.getBoundingClientRect().toJSON()),
      ),
    );
  for (const [index, [whole, shape]] of boxes.entries()) {
    assert(whole.width <= shape.width + 1 && whole.height <= shape.height + 1, `text spills out of node ${index + 1}`);
    for (const [other] of boxes.slice(0, index)) {
      assert(
        other.right < whole.left || whole.right < other.left || other.bottom < whole.top || whole.bottom < other.top,
      );
    }
  }
}

/**
 * In lib.py, `a < 10` is tried only far from its boundary.
 * @param {Page} page
 * @param {string[]} words `covered` if there is coverage too.
 */
async function mutants(page, [covered]) {
  if (covered) {
    await openRow(page, "lib.py");
    await page.locator("main").getByRole("link", { name: "Mutants" }).click();
    await page.getByRole("link", { name: "Source" }).waitFor();
    await page.keyboard.press("m");
  }
  assert.deepEqual(await texts(page, ".card:has-text('Survived') strong"), ["2"]);
  assert.deepEqual(await texts(page, ".mutated tbody td.count"), ["3", "2", "0"]);
  assert.deepEqual(await texts(page, ".mutants ins"), ["return a < 11 # <b>", "return a <= 10 # <b>"]);
  await openRow(page, "lib.py");
  await awaitInspector(page, "2 survivors");
  await page.keyboard.press("n");
  await awaitInspector(page, "3 mutants on line 2");
  assert.equal(await page.locator(".line.selected.partial .notes p").count(), 2);
  assert.deepEqual(await texts(page, ".inspector .detected > p"), ["✓relational killed by test_lib.Tests.test_small"]);
}

/**
 * The same mutants in the viewer for the mutation-testing-report-schema.
 * @param {Page} page
 */
async function strykerViewer(page) {
  await page.getByRole("link", { name: "lib.py" }).first().click();
  await page.locator(".mutant-dot.Survived").first().waitFor();
  assert.equal(await page.locator(".mutant-dot.Survived").count(), 2);
  await page.locator(".mutant-dot.Survived").first().click();
  assert.match((await texts(page, ".diff-new"))[0], /return a (< 11|<= 10)/);
}

/**
 * @param {Page} page
 * @param {string[]} words The file, a line, and the lines of its backward and forward slices.
 */
async function slices(page, [file, line, backward, forward]) {
  await openRow(page, file);
  await page.locator(`.line[data-line="${line}"] > .number`).click();
  for (const [name, lines] of Object.entries({ "What affects it": backward, "What it affects": forward })) {
    await page.getByRole("button", { name }).click();
    assert.equal((await texts(page, ".sliced .in-slice > .number")).join(" "), lines);
  }
  await page.locator('.line[data-line="2"] > .number').click();
  await page.locator(".listing:not(.sliced)").waitFor();
  assert.equal(await page.locator(".in-slice").count(), 0);
}

/** @type {Record<string, (page: Page, words: string[]) => Promise<void>>} */
const WALKS = {
  mcdcGap,
  awkwardText,
  changedSource,
  neverRan,
  marksAndSwitch,
  audit,
  drawing,
  mutants,
  slices,
  strykerViewer,
  shop: (page) => overviewAndTables(page).then(() => sourceByKeyboard(page)),
};

const [walk, file, ...words] = process.argv.slice(2);
withPage(file, (page) => WALKS[walk](page, words));
