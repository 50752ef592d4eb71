// What was run, and what was left out of the figures.

/** @param {Run} run */
function startOf(run) {
  return run.started.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC");
}

/** @param {Run} run */
function endingOf(run) {
  if (run.interrupted) return "interrupted";
  return run.status ? `failed with status ${run.status}` : "succeeded";
}

function testsInWords() {
  const all = Object.values(project.outcomes).reduce((sum, count) => sum + count, 0);
  const others = Object.entries(project.outcomes).filter(([outcome]) => outcome !== "passed");
  return [counted(all, "test"), ...others.map(([outcome, count]) => `${numeral(count)} ${outcome}`)].join(", ");
}

function runInBrief() {
  const latest = project.runs.at(-1);
  const earlier = project.runs.length - 1;
  return [
    html("span", project.outcomes.failed ? "alarm" : "", testsInWords()),
    project.omissionCount > 0 && html("span", "", link({ view: "run" }, `${numeral(project.omissionCount)} left out`)),
    latest && [
      html(
        "span",
        "command",
        html("code", "", latest.commandLine),
        earlier > 0 && ` and ${counted(earlier, "earlier run")}`,
      ),
      html("span", "", startOf(latest)),
      latest.commit && html("span", "", "commit ", html("code", "", latest.commit.slice(0, 12))),
      endingOf(latest) !== "succeeded" && html("span", "alarm", endingOf(latest)),
    ],
  ];
}

/** @param {[string, Child][]} entries Those with nothing to say are left out. */
function definitionList(entries) {
  return html(
    "dl",
    "",
    entries.map(([term, value]) => value && [html("dt", "", term), html("dd", "", value)]),
  );
}

/** @param {Run} run */
function runDetails(run) {
  return definitionList([
    ["Command", html("code", "", run.commandLine)],
    ["Started", startOf(run)],
    ["Ending", endingOf(run)],
    ["Commit", run.commit && html("code", "", run.commit)],
    ["Files excluded", run.excluded.length > 0 && run.excluded.map((it) => [html("code", "", it), " "])],
    ["glasstest", run.version],
  ]);
}

/** @param {Omission} omission */
function linesOf({ lines: [first, last] }) {
  return first === last ? `${first}` : `${first}–${last}`;
}

/** @param {Test} test */
function testItem([name, outcome]) {
  return html("li", "", html("code", "plain", name), outcome !== "passed" && html("span", `tag ${outcome}`, outcome));
}

/** @param {Project["justifications"][number]} entry */
function justificationItem({ id, reason, state }) {
  const tag = html("span", state === "lapsed" ? "tag warning" : "tag", state.replace("-", " "));
  return html("li", "", html("span", "", html("code", "", id), " ", reason), tag);
}

/** @returns {Promise<View>} */
async function runView() {
  const [omissions, tests] = await Promise.all([loadOmissions(), loadTests()]);
  const entries = omissions.flatMap((list, file) =>
    list.map((omission) => ({ path: project.files[file].path, omission })),
  );
  const leftOut = html("ul", "links wide-tags");
  const moreLeftOut = paged(leftOut, entries, ROWS_PER_PAGE, ({ path, omission }) => {
    const parts = [html("span", "tag", omission.kind), html("span", "text", prose(omission.reason))];
    return html(
      "li",
      "",
      link({ file: path, line: omission.lines[0] }, parts, html("small", "", `${path}:${linesOf(omission)}`)),
    );
  });
  const order = ["failed", "unknown", "skipped", "passed"];
  const listed = html("ul", "tests");
  const moreTests = paged(
    listed,
    [...tests].sort((a, b) => order.indexOf(a[1]) - order.indexOf(b[1])),
    20,
    testItem,
  );
  const measured = definitionList([
    ["Criteria", project.criteria.map((it) => describeCriterion(it).title).join(", ")],
    ["MC/DC", project.mcdcVariant],
    ["Gates passed", project.passedGates.length > 0 && project.passedGates.map((it) => html("p", "", it))],
    [
      "Failed",
      project.failures.length > 0 && project.failures.map((it) => html("p", "alarm", it.split(/\. Start with|\n/)[0])),
    ],
  ]);
  const element = html(
    "main",
    "page",
    html("header", "", html("h1", "", "Run and exclusions")),
    html(
      "div",
      "side-by-side",
      panel(project.runs.length > 1 ? "Runs" : "Run", project.runs.map(runDetails)),
      panel("Measured", measured),
    ),
    panel(
      ["Skipped, excluded and justified", html("small", "", numeral(entries.length))],
      entries.length ? [leftOut, moreLeftOut] : html("p", "nothing", "Nothing in the measured files was left out."),
    ),
    project.justifications.length > 0 &&
      panel("Justifications on record", html("ul", "tests", project.justifications.map(justificationItem))),
    panel(testsInWords(), listed, moreTests),
  );
  return { title: "Run and exclusions", element, parent: {} };
}
