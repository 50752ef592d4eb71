// The views of the project and its folders, and of the riskiest functions.

/** @type {Map<string, Row[]>} What is directly in each folder: its folders, then its files. */
const folderContents = new Map(project.folders.map((it) => [it.path, []]));
for (const { path, figures } of project.folders.slice(1)) {
  folderContents.get(parentOf(path))?.push({ kind: "folder", name: lastPart(path), place: { folder: path }, figures });
}
for (const { path, figures, changed, skipped } of project.files) {
  const warning = skipped ? "not measured" : changed ? "changed" : undefined;
  folderContents
    .get(parentOf(path))
    ?.push({ kind: "file", name: lastPart(path), place: { file: path }, figures, warning });
}

/**
 * The first folder at or under this one that holds more than just another folder.
 * @param {string} path
 * @returns {string}
 */
function firstFork(path) {
  const rows = folderContents.get(path) ?? [];
  return rows.length === 1 && rows[0].kind === "folder" ? firstFork(String(rows[0].place.folder)) : path;
}

/**
 * The nearest folder above that shows something other than `path` does.
 * @param {string} path
 * @returns {Place}
 */
function placeAbove(path) {
  const parent = parentOf(path);
  if (parent && firstFork(parent) === firstFork(path)) return placeAbove(parent);
  return firstFork("") === parent || !parent ? {} : { folder: parent };
}

/**
 * The way from the project to a folder or file.
 * @param {string} path
 * @param {...Child} rest
 */
function breadcrumbs(path, ...rest) {
  const parts = path ? path.split("/") : [];
  const steps = parts.map((part, index) => {
    const place = parts.slice(0, index + 1).join("/");
    return link(folderContents.has(place) ? { folder: place } : { file: place }, part);
  });
  const all = [link({}, project.name), ...steps, ...rest.filter(Boolean)];
  return html(
    "h1",
    "",
    all.map((step, index) => [index > 0 && html("span", "slash", "/"), step]),
  );
}

/**
 * @param {string} path Empty for the project.
 * @returns {View}
 */
function folderView(path) {
  const folder = project.folders.find((it) => it.path === path);
  if (!folder) throw new Error(`This report has no folder \`${path}\`.`);
  const rows = (folderContents.get(firstFork(path)) ?? []).map((row) => {
    const target = row.kind === "folder" ? firstFork(String(row.place.folder)) : String(row.place.file);
    const name = row.kind === "folder" ? target.slice(String(row.place.folder).length - row.name.length) : row.name;
    return { ...row, name, place: { [row.kind]: target } };
  });
  const files = project.files.filter((it) => !path || it.path.startsWith(`${path}/`)).length;
  const facts = [counted(files, "file"), complexityInWords(folder.figures)];
  const element = html(
    "main",
    "page",
    html(
      "header",
      "",
      breadcrumbs(path),
      html(
        "p",
        "facts",
        facts.map((it) => html("span", "", it)),
        !path && runInBrief(),
      ),
    ),
    !path && project.failures.length > 0 && html("ul", "failures", project.failures.map(failureItem)),
    cards(folder.figures),
    panel(
      firstFork(path) === path ? "Contents" : ["Contents of ", html("code", "", firstFork(path))],
      figuresTable(rows),
    ),
    !path && html("div", "side-by-side", bestGaps(), riskiestInBrief()),
  );
  return { title: path || "Overview", element, parent: path ? placeAbove(path) : undefined };
}

/** @param {string} failure Its first line says what failed, and the others what would mend it. */
function failureItem(failure) {
  return html(
    "li",
    "",
    failure.split("\n").map((line, index) => html("p", index ? "" : "alarm", prose(line))),
  );
}

function bestGaps() {
  const items = project.gaps.map(([file, line, criterion, message]) => {
    const place = html("small", "", `${lastPart(file)}:${line}`);
    return html("li", "", link({ file, line }, criterionTag(criterion), html("span", "text", prose(message)), place));
  });
  const title = ["Gaps worth closing first", html("small", "", `of ${numeral(project.gapCount)}`)];
  return panel(title, items.length ? html("ul", "links", items) : html("p", "nothing", "No gaps."));
}

function riskiestInBrief() {
  const items = project.riskiest.map((it) => {
    const { complexity, missedComplexity } = it.figures;
    const name = html(
      "span",
      "text",
      html("code", "plain", it.name),
      " ",
      html("small", "", lastPart(project.files[it.file].path)),
    );
    const figure = meter(`${missedComplexity} of ${complexity}`, "missed", complexity - missedComplexity, complexity);
    return html("li", "", link(placeOfFunction(it), name, figure));
  });
  const title = [
    "Riskiest functions",
    html("small", "", "by missed complexity"),
    link({ view: "riskiest" }, "See all"),
  ];
  return panel(title, items.length ? html("ul", "links", items) : html("p", "nothing", "No complexity is missed."));
}

/** @returns {Promise<View>} */
async function riskiestView() {
  /** @type {Row[]} */
  const rows = (await loadFunctions()).map((it) => ({
    kind: "function",
    name: it.name,
    detail: `${lastPart(project.files[it.file].path)}:${it.line}`,
    place: placeOfFunction(it),
    figures: it.figures,
  }));
  const explanation =
    "Ranked by missed complexity: about how many more tests it takes to cover every branch and condition.";
  const element = html(
    "main",
    "page",
    html("header", "", html("h1", "", "Riskiest functions"), html("p", "facts", explanation)),
    panel(counted(rows.length, "function"), figuresTable(rows, { ranked: true })),
  );
  return { title: "Riskiest functions", element, parent: {} };
}
