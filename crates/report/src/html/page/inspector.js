// The panel beside the source, which explains what is selected: a line, a decision, a variable, a function or the file.

/** @typedef {{path: string, file: SourceFile, listing: Listing}} OpenFile */

/**
 * @param {Child} title
 * @param {...Child} children
 */
function part(title, ...children) {
  return html("section", "", html("h3", "", title), children);
}

/**
 * For something that happened.
 * @param {SourceFile} file
 * @param {number} set
 */
function testsInBrief(file, set) {
  const count = testsIn(file, set).length;
  return count ? counted(count, "test") : "outside tests";
}

/**
 * @param {SourceFile} file
 * @param {number} set
 */
function testList(file, set) {
  const members = testsIn(file, set);
  if (!members.length) return html("p", "hint", "It ran outside any test, such as while the code was loaded.");
  const list = html("ul", "tests");
  const frame = html("div", "", list);
  loadTests().then(
    (tests) => frame.append(paged(list, members, 8, (it) => testItem(tests[it]))),
    (error) => append(frame, html("p", "hint", prose(error.message))),
  );
  return frame;
}

/**
 * Things that happened or not. Those that did open to show their tests.
 * @param {SourceFile} file
 * @param {Happening[]} list
 */
function happenings(file, list) {
  const items = list.map(([name, status, tests]) => {
    const row = [sign(status), html("span", "text", prose(name))];
    if (status !== "covered") return html("div", "", row, html("small", "", status === "missed" ? "never" : status));
    const details = html("details", "", html("summary", "", row, html("small", "", testsInBrief(file, tests))));
    details.addEventListener("toggle", () => details.append(testList(file, tests)), { once: true });
    return details;
  });
  return html("div", "happenings", items);
}

/**
 * @param {OpenFile} open
 * @param {Gap[]} gaps
 */
function gapList({ path }, gaps) {
  const list = html("ul", "links stacked");
  const item = (/** @type {Gap} */ gap) =>
    html(
      "li",
      "",
      link({ file: path, line: gap.line }, html("small", "", gap.line), html("span", "text", prose(gap.message))),
    );
  return [list, paged(list, gaps, 50, item)];
}

/**
 * The position of the innermost function on a line, or -1.
 * @param {OpenFile} open
 * @param {number} line
 */
function functionOn({ file, listing }, line) {
  const [start, end] = listing.rangeOf(line);
  return file.functions.findLastIndex(({ range }) => range[0] <= end && start < range[1]);
}

/**
 * Links to the function, the decisions and the variables on a line, which the keyboard can reach.
 * @param {OpenFile} open
 * @param {number} line
 */
function thingsOn(open, line) {
  const { path, file } = open;
  const variables = [...file.definitions.entries()].filter(
    ([, it]) => it.line === line || it.uses.some((use) => use[1] === line),
  );
  const named = new Map(variables.map(([index, it]) => [it.variable, index]));
  const owner = functionOn(open, line);
  return html(
    "p",
    "chips",
    owner >= 0 && link({ file: path, function: owner, line }, icon("function"), file.functions[owner].name),
    file.decisions.map(
      (it, index) => it.line === line && link({ file: path, decision: index }, "◇ ", quote(file, it.range)),
    ),
    Array.from(named, ([name, index]) => link({ file: path, variable: index, line }, name)),
  );
}

/** @param {OpenFile} open */
function inspectFile(open) {
  const { gaps, definitions } = open.file;
  const things = `a line for its tests, a decision for its truth table, ${definitions.length ? "a variable for its def-use pairs, " : ""}or a function's name for its flow graph`;
  const dataFlow =
    !project.criteria.some((it) => it.startsWith("all-")) && " `--criteria all` adds each variable's def-use pairs.";
  return [
    html("h2", "", gaps.length ? counted(gaps.length, "gap") : "No gaps"),
    html("p", "hint", `Click ${things}.`, dataFlow && prose(dataFlow)),
    gapList(open, gaps),
  ];
}

/**
 * @param {OpenFile} open
 * @param {number} line
 */
function inspectLine(open, line) {
  const { file, listing } = open;
  const measured = listing.states.get(line);
  const words = { covered: "Covered", partial: "Partly covered", missed: "Never ran" };
  const gaps = listing.gaps.get(line) ?? [];
  // The decision to open is the innermost that a gap is about. It may have started on an earlier line.
  const atFault = file.decisions.findLast(({ range }) =>
    gaps.some((it) => range[0] <= it.range[0] && it.range[1] <= range[1]),
  );
  return [
    html(
      "h2",
      "",
      `Line ${line}`,
      measured && html("span", `pill ${measured.state}`, sign(measured.state), words[measured.state]),
    ),
    thingsOn(open, line),
    !measured &&
      html("p", "hint", listing.excluded[line] ? "It is excluded." : "No statement that is counted starts here."),
    gaps.length > 0 &&
      html(
        "ul",
        "gaps",
        gaps.map((it) => html("li", "", criterionTag(it.criterion), prose(it.message), gapId(it))),
      ),
    listing.omissions.get(line)?.map((it) => html("p", "hint", html("span", "tag", it.kind), " ", prose(it.reason))),
    atFault && decisionDetails(file, atFault),
    file.loops.filter((it) => it.line === line).map((it) => part("The loop ran", happenings(file, it.visits))),
    measured &&
      measured.state !== "missed" &&
      part(
        ["Tests that ran it", html("small", "", testsIn(file, measured.tests).length)],
        testList(file, measured.tests),
      ),
    measured && sliceDetails(open, line),
  ];
}

/**
 * The id by which the project can justify a gap.
 * @param {Gap} gap
 */
function gapId(gap) {
  return html("details", "", html("summary", "", "id"), html("code", "plain", gap.id));
}

/**
 * @param {OpenFile} open
 * @param {Decision} decision
 */
function inspectDecision({ path, file }, decision) {
  const title = ["Decision on ", link({ file: path, line: decision.line }, `line ${decision.line}`)];
  return [html("h2", "", html("span", "", title)), decisionDetails(file, decision)];
}

/**
 * @param {OpenFile} open
 * @param {Definition[]} definitions Of one variable.
 * @param {number} line Where it was clicked.
 */
function inspectVariable(open, definitions, line) {
  const { path, file } = open;
  const parts = definitions.map((definition) => {
    const place = { file: path, variable: file.definitions.indexOf(definition), line: definition.line };
    /** @type {Happening[]} */
    const pairs = definition.uses.map(([, at, [verdict, status, tests]]) => [
      verdict ? `line ${at}, making ${verdict}` : `line ${at}`,
      status,
      tests,
    ]);
    const title = [
      definition.isParameter ? "Passed in on " : "Set on ",
      link(place, `line ${definition.line}`),
      ", and used on",
    ];
    return part(html("span", "", title), happenings(file, pairs));
  });
  return [
    html("h2", "", html("span", "", "Def-use pairs of ", html("code", "", definitions[0].variable))),
    thingsOn(open, line),
    parts,
  ];
}

/**
 * @param {OpenFile} open
 * @param {number} index
 */
function inspectFunction(open, index) {
  const { path, file } = open;
  const subject = file.functions[index];
  const testCount = testsIn(file, subject.tests).length;
  return [
    html("h2", "", html("code", "plain", subject.name)),
    html("p", "hint", complexityInWords(subject.figures)),
    smallFigures(subject.figures),
    subject.nodes.length > 0 &&
      part(
        "Flow graph",
        flowGraph(subject, (line) => ({ file: path, function: index, line })),
      ),
    testCount > 0 && part(["Tests that called it", html("small", "", testCount)], testList(file, subject.tests)),
  ];
}
