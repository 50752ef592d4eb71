// The views of one file: its source beside the inspector, and the table of its classes and functions.

/**
 * @param {string} path
 * @param {URLSearchParams} place
 * @returns {Promise<View>}
 */
async function fileView(path, place) {
  const index = project.files.findIndex((it) => it.path === path);
  if (index < 0) throw new Error(`This report has no file \`${path}\`.`);
  const file = await loadFile(index);
  return place.has("view") ? membersView(index, file, numberIn(place, "class")) : sourceView(index, file);
}

/**
 * -1 if the place has no such number.
 * @param {URLSearchParams} place
 * @param {string} key
 */
function numberIn(place, key) {
  return /^\d+$/.test(place.get(key) ?? "") ? Number(place.get(key)) : -1;
}

/**
 * @param {string} path
 * @param {"source" | "members" | "mutants"} current
 */
function fileTabs(path, current) {
  /** @type {(place: Place, name: string, title: string) => Child} */
  const tab = (place, name, title) =>
    html("a", { href: address(place), "aria-current": name === current && "page" }, title);
  return html(
    "nav",
    "tabs",
    tab({ file: path }, "source", "Source"),
    tab({ file: path, view: "members" }, "members", "Classes and functions"),
    project.mutation?.files.some((it) => it.path === path) && tab({ mutants: path }, "mutants", "Mutants"),
  );
}

/**
 * @param {number} index
 * @param {SourceFile} file
 * @param {number} classIndex -1 for the whole file.
 * @returns {View}
 */
function membersView(index, file, classIndex) {
  const { path, figures } = project.files[index];
  const owner = file.classes[classIndex];
  const inClasses = new Set(file.classes.flatMap((it) => it.members));
  /** @type {Row[]} */
  const classes = file.classes.map((it, position) => ({
    ...it,
    kind: "class",
    detail: counted(it.members.length, "function"),
    place: { file: path, view: "members", class: position },
  }));
  /** @type {Row[]} */
  const functions = (owner?.members ?? [...file.functions.keys()].filter((it) => !inClasses.has(it))).map(
    (position) => {
      const it = file.functions[position];
      const name = owner && it.name.startsWith(`${owner.name}.`) ? it.name.slice(owner.name.length + 1) : it.name;
      return {
        kind: "function",
        name,
        detail: `line ${it.line}`,
        place: { file: path, function: position },
        figures: it.figures,
      };
    },
  );
  const shown = owner?.figures ?? figures;
  const title = html(
    "div",
    "title",
    breadcrumbs(path, owner && link({ file: path, line: owner.line }, owner.name)),
    fileTabs(path, "members"),
  );
  const element = html(
    "main",
    "page",
    html("header", "", title, html("p", "facts", complexityInWords(shown))),
    cards(shown),
    panel(
      owner || !classes.length ? "Functions" : "Classes and functions",
      figuresTable(owner ? functions : [...classes, ...functions]),
    ),
  );
  const parent = owner ? { file: path, view: "members" } : placeAbove(path);
  return { title: path, element, parent, keys: { f: () => go({ file: path }) } };
}

/**
 * What a place selects: its line, the code to outline, and what the inspector says.
 * @param {OpenFile} open
 * @param {URLSearchParams} place
 * @param {number} line The one that it names, or 0.
 * @returns {{line: number, pieces?: [TextRange, number][], details: Child}}
 */
function selectionOf(open, place, line) {
  const { file } = open;
  const decision = file.decisions[numberIn(place, "decision")];
  if (decision)
    return { line: decision.line, pieces: [[decision.range, decision.line]], details: inspectDecision(open, decision) };
  const definition = file.definitions[numberIn(place, "variable")];
  if (definition) {
    const all = file.definitions.filter(
      (it) => it.function === definition.function && it.variable === definition.variable,
    );
    /** @type {[TextRange, number][]} */
    const pieces = [];
    for (const it of all)
      for (const [range, at] of [/** @type {const} */ ([it.range, it.line]), ...it.uses]) pieces.push([range, at]);
    return { line: line || definition.line, pieces, details: inspectVariable(open, all, line || definition.line) };
  }
  const subject = numberIn(place, "function");
  if (file.functions[subject])
    return { line: line || file.functions[subject].line, details: inspectFunction(open, subject) };
  return { line, details: line ? inspectLine(open, line) : inspectFile(open) };
}

/**
 * @param {number} index
 * @param {SourceFile} file
 * @returns {View}
 */
function sourceView(index, file) {
  const { path, figures, changed } = project.files[index];
  const listing = new Listing(file);
  const open = { path, file, listing };
  const bench = new Workbench(listing, { file: path }, "gap");
  let graphShown = -1;

  /** @param {URLSearchParams} place */
  function moveTo(place) {
    if (place.get("file") !== path || place.has("view")) return false;
    const { line, pieces = [], details } = selectionOf(open, place, bench.lineIn(place));
    const staysInGraph = graphShown >= 0 && graphShown === numberIn(place, "function");
    graphShown = numberIn(place, "function");
    bench.show(line, pieces, !staysInGraph && details);
    return true;
  }

  const keys = {
    ...bench.keys,
    g: () => bench.select(bench.line ? { function: functionOn(open, bench.line), line: bench.line } : { function: 0 }),
    f: () => go({ file: path, view: "members" }),
  };
  const legend = [
    /** @type {State[]} */ (["covered", "partial", "missed"]).map((state) => html("span", "", sign(state), state)),
    html("span", "", html("code", "partial", "partly tested")),
    html("span", "", html("code", "unrun", "never ran")),
  ];
  const title = [breadcrumbs(path), bench.buttons, fileTabs(path, "source")];
  const element = bench.layOut(title, smallFigures(figures), changed, legend);
  return { title: path, element, parent: placeAbove(path), moveTo, keys };
}
