// The frame round every view, the keys, and going from place to place.

const KEYS = [
  ["/", "Search"],
  ["j k", "Next or previous row, or line"],
  ["n p", "Next or previous gap"],
  ["g", "Flow graph of the function at this line"],
  ["f", "Source, or classes and functions"],
  ["Esc", "Clear the selection"],
  ["u", "Up a level"],
  ["o r", "Overview, or riskiest functions"],
  ["m", "Mutants"],
  ["t", "Light or dark"],
  ["?", "This list"],
];
const SECTIONS = [
  ["", "Overview"],
  ["riskiest", "Riskiest functions"],
  ["mutants", "Mutants"],
  ["run", "Run and exclusions"],
].filter(([name]) => (name === "mutants" ? project.mutation : hasCoverage));

/** @type {View} */
let view = { title: "", element: html("main", "") };
/** Counts moves, so that a view that loads slowly doesn't replace a later one. */
let moves = 0;

/** @param {URLSearchParams} place */
async function viewOf(place) {
  const [path, mutated] = [place.get("file"), place.get("mutants")];
  if (mutated !== null) return mutatedFileView(mutated);
  if (place.get("view") === "mutants" || !hasCoverage) return mutantsView();
  if (path !== null) return fileView(path, place);
  if (place.get("view") === "riskiest") return riskiestView();
  if (place.get("view") === "run") return runView();
  return folderView(place.get("folder") ?? "");
}

/**
 * @param {Error} error
 * @returns {View}
 */
function errorView(error) {
  const message = html("p", "nothing", prose(error.message), " ", link({}, "Go to the overview"));
  return { title: "Not found", element: html("main", "page", message), parent: {} };
}

async function showPlace() {
  const place = new URLSearchParams(location.hash.slice(1));
  const move = ++moves;
  if (view.moveTo?.(place)) return;
  const next = await viewOf(place).catch(errorView);
  if (move !== moves) return;
  view.element.replaceWith(next.element);
  view = next;
  view.moveTo?.(place);
  // With the focus, the part that scrolls takes the arrow and page keys.
  const scrolling = view.element.querySelector(".listing") ?? Object.assign(view.element, { tabIndex: -1 });
  /** @type {HTMLElement} */ (scrolling).focus({ preventScroll: true });
  document.title = visible(`${view.title} · ${project.name} · glasstest`);
  const section = place.has("mutants") || !hasCoverage ? "mutants" : place.has("file") ? "" : (place.get("view") ?? "");
  sectionLinks.forEach((it, index) => it.setAttribute("aria-current", String(SECTIONS[index][0] === section)));
}

/** @param {string} [theme] To keep for next time. Without one, the kept one is used, if there is any. */
function applyTheme(theme) {
  try {
    if (theme) localStorage.setItem("glasstest-theme", theme);
    theme ??= localStorage.getItem("glasstest-theme") ?? "";
  } catch {
    // Browsers may deny storage to a page on disk; the choice then lasts until it is closed.
  }
  document.documentElement.style.colorScheme = theme ?? "";
}

function switchTheme() {
  const chosen = document.documentElement.style.colorScheme;
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  applyTheme(isDark ? "light" : "dark");
}

function showKeys() {
  const rows = KEYS.map(([keys, action]) => [
    html(
      "dt",
      "",
      keys.split(" ").map((key) => html("kbd", "", key)),
    ),
    html("dd", "", action),
  ]);
  openDialog("Keys", html("h2", "", "Keys"), html("dl", "", rows));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => hasCoverage && openSearch(),
    "?": showKeys,
    t: switchTheme,
    j: () => focusRow(1),
    k: () => focusRow(-1),
    o: () => go({}),
    r: () => go({ view: "riskiest" }),
    m: () => go({ view: "mutants" }),
    u: () => view.parent && go(view.parent),
    ...view.keys,
  };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

const sectionLinks = SECTIONS.map(([name, title]) => link(name ? { view: name } : {}, title));

applyTheme();
append(document.body, [
  html(
    "header",
    "top",
    html("a", { class: "brand", href: "#" }, icon("check"), "glasstest"),
    html("nav", "", sectionLinks),
    html(
      "button",
      { hidden: !hasCoverage, class: "search", click: openSearch },
      icon("search"),
      html("span", "", "Search"),
      html("kbd", "", "/"),
    ),
    html("button", { click: switchTheme, title: "Light or dark (t)", "aria-label": "Light or dark" }, icon("theme")),
    html("button", { click: showKeys, title: "Keys (?)", "aria-label": "Keys" }, icon("keys")),
  ),
  html(
    "div",
    "notices",
    project.since &&
      html("p", "notice scope", "Only code that has changed since ", html("code", "", project.since), " is counted."),
    project.notices.map((it) => html("p", { class: "notice", role: "alert" }, html("b", "", "Warning: "), prose(it))),
  ),
  view.element,
]);
addEventListener("hashchange", showPlace);
addEventListener("keydown", onKey);
showPlace();
