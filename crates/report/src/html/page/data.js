// The report's data, and the addresses of its places.

/** @param {string} name */
function embeddedChunk(name) {
  const element = document.getElementById(`chunk-${name}`);
  return element && JSON.parse(element.textContent ?? "");
}

/** @type {Project} */
const project = embeddedChunk("project");
const hasCoverage = project.runs.length > 0;

/** @type {Map<string, Promise<any>>} */
const chunks = new Map();
/** @type {Map<string, (chunk: unknown) => void>} */
const awaitedChunks = new Map();

/**
 * Each chunk's script calls this.
 * @param {string} name
 * @param {unknown} chunk
 */
function receiveChunk(name, chunk) {
  awaitedChunks.get(name)?.(chunk);
}

/**
 * A page on disk can't fetch, but it can load scripts.
 * @param {string} name
 */
function loadChunk(name) {
  const loading =
    chunks.get(name) ??
    new Promise((resolve, reject) => {
      const embedded = embeddedChunk(name);
      if (embedded) return resolve(embedded);
      awaitedChunks.set(name, resolve);
      const src = `glasstest-data/${name}.js`;
      const fail = () => reject(new Error(`Can't load \`${src}\`. Keep that folder beside this page.`));
      document.head.append(html("script", { src, error: fail, load: fail }));
    });
  chunks.set(name, loading);
  return loading;
}

/** @type {(index: number) => Promise<SourceFile>} */
const loadFile = (index) => loadChunk(`file-${index}`);
/** @type {() => Promise<ListedFunction[]>} The riskiest first. */
const loadFunctions = () => loadChunk("functions");
/** @type {() => Promise<Test[]>} */
const loadTests = () => loadChunk("tests");
/** @type {() => Promise<Omission[][]>} For each file. */
const loadOmissions = () => loadChunk("omissions");

/**
 * The positions among all tests of those in one of a file's sets.
 * @param {SourceFile} file
 * @param {number} set
 */
function testsIn(file, set) {
  const { testers, sets } = file.tests;
  return testers.filter((_, bit) => (parseInt(sets[set][bit >> 2] ?? "0", 16) >> (bit & 3)) & 1);
}

/** @param {Place} place */
function address(place) {
  const query = new URLSearchParams(Object.entries(place).map(([key, value]) => [key, String(value)]));
  return `#${String(query).replaceAll("%2F", "/")}`;
}

/**
 * @param {Place} place
 * @param {...Child} children
 */
function link(place, ...children) {
  return html("a", { href: address(place) }, children);
}

/** @param {Place} place */
function go(place) {
  location.hash = address(place);
}

/** @param {string} path */
function parentOf(path) {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** @param {string} path */
function lastPart(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {ListedFunction} listed */
function placeOfFunction(listed) {
  return { file: project.files[listed.file].path, function: listed.index };
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} keyOf
 */
function grouped(items, keyOf) {
  /** @type {Map<number, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return groups;
}
