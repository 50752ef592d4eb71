// Search, over the names of folders, files and functions.

const MOST_MATCHES = 40;

/** @typedef {{kind: "folder" | "file" | "function", name: string, detail: string, place: Place}} Findable */

/**
 * Those that hold every word. A name that is the query, or starts with it, comes before one that merely holds it.
 * @param {Findable[]} all
 * @param {string} query
 */
function search(all, query) {
  const words = query
    .toLowerCase()
    .split(/\s+|::/)
    .filter(Boolean);
  const last = words.at(-1) ?? "";
  /** @type {Findable[][]} */
  const ranks = [[], [], [], []];
  for (const item of all) {
    const [name, detail] = [item.name.toLowerCase(), item.detail.toLowerCase()];
    if (!words.every((word) => `${detail}/${name}`.includes(word))) continue;
    const bare = item.kind === "function" ? name.slice(name.lastIndexOf(".") + 1) : name;
    ranks[bare === last ? 0 : bare.startsWith(last) ? 1 : name.includes(last) ? 2 : 3].push(item);
  }
  return ranks.flat().slice(0, MOST_MATCHES);
}

/** @returns {Promise<Findable[]>} */
async function allFindable() {
  /** @type {(kind: "folder" | "file", path: string) => Findable} */
  const ofPath = (kind, path) => ({ kind, name: lastPart(path), detail: parentOf(path), place: { [kind]: path } });
  /** @type {(listed: ListedFunction) => Findable} */
  const ofFunction = (it) => ({
    kind: "function",
    name: it.name,
    detail: project.files[it.file].path,
    place: placeOfFunction(it),
  });
  return [
    ...project.files.map((it) => ofPath("file", it.path)),
    ...project.folders.slice(1).map((it) => ofPath("folder", it.path)),
    ...(await loadFunctions().catch(() => [])).map(ofFunction),
  ];
}

/**
 * Opens a dialog, which closes on a click outside it or on a link in it.
 * @param {string} label
 * @param {...Child} children
 */
function openDialog(label, ...children) {
  const dialog = html("dialog", { "aria-label": label, close: () => dialog.remove() }, html("div", "", children));
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || (target instanceof Element && target.closest("a"))) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
}

function openSearch() {
  const findable = allFindable();
  const matches = html("ul", { class: "links", id: "matches", role: "listbox" });
  let chosen = 0;

  /** @param {number} index */
  function choose(index) {
    chosen = Math.max(Math.min(index, matches.children.length - 1), 0);
    [...matches.children].forEach((it, position) => it.setAttribute("aria-selected", String(position === chosen)));
    matches.children[chosen]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `match-${chosen}`);
  }

  async function update() {
    const found = search(await findable, input.value).map(({ kind, name, detail, place }, index) =>
      html(
        "li",
        { role: "option", id: `match-${index}` },
        link(place, icon(kind), html("span", "text", name), html("small", "", html("bdi", "", detail))),
      ),
    );
    matches.replaceChildren(...(found.length ? found : [html("li", "nothing", "Nothing has that name.")]));
    choose(0);
  }

  const placeholder = "Find a file, folder or function";
  const input = html("input", {
    placeholder,
    "aria-label": placeholder,
    role: "combobox",
    "aria-controls": "matches",
    input: update,
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") choose(chosen + (event.key === "ArrowDown" ? 1 : -1));
    else if (event.key === "Enter") findable.then(() => matches.children[chosen]?.querySelector("a")?.click());
    else return;
    event.preventDefault();
  });
  openDialog("Search", html("label", "query", icon("search"), input), matches);
  update();
}
