// The views of mutants: the score with the most useful survivors, and one file's source with its mutants.

/** @type {Record<Mutant["state"], keyof typeof SIGNS>} */
const MUTANT_SIGNS = {
  detected: "covered",
  survived: "missed",
  justified: "justified",
  equivalent: "infeasible",
  pending: "partial",
};
const LINES_OF_A_DIFF = 8;

/**
 * @param {Score} score
 * @returns {Tally}
 */
function tallyOfScore({ killed, runaway, total, justified, equivalent }) {
  return [killed + runaway, total - equivalent, equivalent, justified];
}

/** @param {Mutant} mutant */
function mutantDiff({ diff }) {
  const indents = diff.flat().map((line) => (line.trim() ? line.search(/\S/) : Infinity));
  const indent = indents.reduce((a, b) => Math.min(a, b), Infinity);
  const sides = diff.map((lines, side) => [
    lines.slice(0, LINES_OF_A_DIFF).map((line) => html(side ? "ins" : "del", "", line.slice(indent))),
    lines.length > LINES_OF_A_DIFF && html(side ? "ins" : "del", "", "…"),
  ]);
  return html("pre", "diff", sides);
}

/** @param {Score} score */
function scoreCards(score) {
  const tally = tallyOfScore(score);
  /** @type {(name: string, figure: string, ...rest: Child[]) => Child} */
  const card = (name, figure, ...rest) =>
    html("div", "card", html("span", "name", name), html("strong", "", figure), rest);
  /** @type {(name: string, count: number, meaning: string) => Child} */
  const counting = (name, count, meaning) => card(name, numeral(count), html("small", "", meaning));
  const all = [
    card("Detected", percent(tally), bar(tally[0], tally[1]), html("small", "", fraction(tally))),
    counting("Killed", score.killed, "a test failed"),
    counting("Runaway", score.runaway, "past their budget"),
    counting("Survived", score.survived, "reached, and missed"),
    counting("Unreached", score.unreached, "no test runs them"),
    score.justified > 0 && counting("Justified", score.justified, "allowed to survive"),
    score.equivalent > 0 && counting("Equivalent", score.equivalent, "proved, so left out"),
    score.pending > 0 && counting("Not judged", score.pending, "the run was interrupted"),
  ].filter(Boolean);
  return html("div", { class: "cards", style: `--columns: ${all.length}` }, all);
}

/** @param {Mutation["files"]} files */
function mutatedFilesTable(files) {
  /** @type {(score: Score) => number} */
  const open = (score) => score.survived + score.unreached;
  const body = html("tbody", "");
  const sorted = [...files].sort((a, b) => open(b.score) - open(a.score));
  const more = paged(body, sorted, ROWS_PER_PAGE, ({ path, score, changed }) => {
    const name = html("span", "name file", html("bdi", "", path));
    const warning = changed && html("span", "tag warning", "changed");
    return html(
      "tr",
      "",
      html("th", { scope: "row" }, link({ mutants: path }, icon("file"), name, warning)),
      [score.total, score.survived, score.unreached].map((it) => html("td", it ? "count" : "count none", numeral(it))),
      html("td", "", tallyMeter(tallyOfScore(score))),
    );
  });
  const titles = ["File", "Mutants", "Survived", "Unreached", "Detected"];
  const head = titles.map((title, index) => html("th", { scope: "col", class: index % 4 > 0 && "count" }, title));
  return html(
    "div",
    "table-frame",
    html("table", "figures mutated", html("thead", "", html("tr", "", head)), body),
    more,
  );
}

/** @returns {Mutation} */
function mutationResults() {
  if (!project.mutation) throw new Error("This report has no mutants. Run `glasstest mutate` first.");
  return project.mutation;
}

/** @returns {View} */
function mutantsView() {
  const { commandLine, score, files, survivors, redundantTests } = mutationResults();
  const items = survivors.map(([path, mutant]) => {
    const place = link({ mutants: path, line: mutant.line }, `${path}:${mutant.line}`);
    return html("li", "", html("p", "", place, " ", mutant.reason), mutantDiff(mutant));
  });
  const facts = [counted(score.total, "mutant"), html("code", "", commandLine)].map((it) => html("span", "", it));
  const count = score.survived + score.unreached - score.justified;
  const element = html(
    "main",
    "page",
    html("header", "", html("h1", "", "Mutants"), html("p", "facts", facts)),
    !hasCoverage && project.failures.length > 0 && html("ul", "failures", project.failures.map(failureItem)),
    scoreCards(score),
    panel("Files", mutatedFilesTable(files)),
    panel(
      ["The most useful survivors", html("small", "", `of ${numeral(count)}`)],
      items.length ? html("ul", "mutants", items) : html("p", "nothing", "No survivors."),
    ),
    redundantTests && panel("The same mutants are detected without these tests", namedTests(redundantTests)),
  );
  return { title: "Mutants", element, parent: hasCoverage ? {} : undefined };
}

/** @param {string[]} names */
function namedTests(names) {
  const list = html("ul", "tests");
  return [list, paged(list, names, 8, (name) => html("li", "", html("code", "plain", name)))];
}

/** @param {Mutant} mutant */
function mutantDetails(mutant) {
  return html(
    "li",
    mutant.state,
    html("p", "", sign(MUTANT_SIGNS[mutant.state]), html("span", "tag", mutant.operator), " ", mutant.reason),
    mutantDiff(mutant),
    mutant.tests.length > 1 && html("details", "", html("summary", "", "tests"), namedTests(mutant.tests)),
    html("details", "", html("summary", "", "id"), html("code", "plain", mutant.id)),
  );
}

/**
 * The source as the listing takes it, with survivors for its gaps.
 * @param {MutatedFile} file
 * @param {Map<number, Mutant[]>} byLine
 */
function listingOfMutants({ language, text, mutants, skipped }, byLine) {
  /** @type {SourceFile["lines"]} */
  const lines = Array.from(byLine, ([line, all]) => {
    const detected = all.filter((it) => it.state === "detected").length;
    const equivalent = all.filter((it) => it.state === "equivalent").length;
    return [line, detected + equivalent === all.length ? "covered" : detected ? "partial" : "missed", 0];
  });
  const survivors = mutants.filter((it) => it.state === "survived");
  return new Listing({
    language,
    text,
    lines,
    gaps: survivors.map(({ id, line, operator, change }) => ({
      id,
      line,
      criterion: operator,
      message: change,
      range: [0, 0],
    })),
    omissions: skipped.map(([line, reason]) => ({ kind: "not mutated", lines: [line, line], reason })),
    marks: [],
    functions: [],
    decisions: [],
    definitions: [],
  });
}

/**
 * @param {string} path
 * @returns {Promise<View>}
 */
async function mutatedFileView(path) {
  const { files } = mutationResults();
  const index = files.findIndex((it) => it.path === path);
  if (index < 0) throw new Error(`This report has no mutants in \`${path}\`.`);
  /** @type {MutatedFile} */
  const file = await loadChunk(`mutants-${index}`);
  const byLine = grouped(file.mutants, (it) => it.line);
  const listing = listingOfMutants(file, byLine);
  const survivors = file.mutants.filter((it) => it.state === "survived");
  const bench = new Workbench(listing, { mutants: path }, "survivor");

  /** @param {number} line */
  function details(line) {
    const onLine = byLine.get(line) ?? [];
    const ordered = [...onLine].sort((a, b) => Number(b.state === "survived") - Number(a.state === "survived"));
    const list = html("ul", "mutants");
    return [
      html(
        "h2",
        "",
        line ? `${counted(onLine.length, "mutant")} on line ${line}` : counted(survivors.length, "survivor"),
      ),
      !line && html("p", "hint", "Click a line for all its mutants."),
      list,
      paged(list, line ? ordered : survivors, 50, mutantDetails),
    ];
  }

  /** @param {URLSearchParams} place */
  function moveTo(place) {
    if (place.get("mutants") !== path) return false;
    const line = bench.lineIn(place);
    bench.show(line, [], details(line));
    return true;
  }

  const title = project.files.some((it) => it.path === path)
    ? [breadcrumbs(path), bench.buttons, fileTabs(path, "mutants")]
    : [html("h1", "", link({ view: "mutants" }, "Mutants"), html("span", "slash", "/"), path), bench.buttons];
  const figure = html("div", "", html("span", "name", "Detected"), tallyMeter(tallyOfScore(files[index].score)));
  const words = { covered: "all detected", partial: "some detected", missed: "none detected" };
  const legend = Object.entries(words).map(([state, it]) => html("span", "", sign(/** @type {State} */ (state)), it));
  const element = bench.layOut(title, html("div", "small-figures", figure), files[index].changed, legend);
  return { title: `Mutants in ${path}`, element, parent: { view: "mutants" }, moveTo, keys: bench.keys };
}
