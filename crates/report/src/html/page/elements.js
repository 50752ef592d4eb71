// Making elements. All of the user's text enters the page through here, and only ever as text.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {{[Symbol.iterator](): Iterator<Child>}} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Characters that are invisible or that reorder text become pictures of themselves, or the replacement character.
 * @param {string} text
 */
function visible(text) {
  return text.replace(/[^\P{Cc}\t]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return String.fromCharCode(code < 32 ? 0x2400 + code : 0xfffd);
  });
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes Functions are listeners for the event that their key names.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child} child
 */
function append(element, child) {
  if (child instanceof Node) element.append(child);
  else if (typeof child === "string" || typeof child === "number") element.append(visible(String(child)));
  else if (child) for (const each of child) append(element, each);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes A string gives the classes.
 * @param {...Child} children
 */
function html(tag, attributes, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
  return fill(document.createElement(tag), all, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const ICONS = {
  folder: "M1.5 3.5h4.5l1.5 2h7v7.5h-13z",
  file: "M3.5 1.5h6l3 3v10h-9zM9.5 1.5v3h3",
  class: "M8 1.5l5.5 3v7l-5.5 3-5.5-3v-7zM2.5 4.5l5.5 3 5.5-3M8 7.5v7",
  function: "M12 2.5c-3-1-3.5 1-4 5.5s-1 6.5-4 5.5M5 6.5h6",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.5 10.5l3.5 3.5",
  theme: "M13.5 9.5a6 6 0 0 1-7-7 6 6 0 1 0 7 7z",
  keys: "M1.5 4h13v8h-13zM4 6.5h1M7.5 6.5h1M11 6.5h1M5 9.5h6",
  check: "M3.5 8.5l3 3 6-6.5",
};

/** @param {keyof typeof ICONS} name */
function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
}

/**
 * A message in which code stands between backticks.
 * @param {string} message
 */
function prose(message) {
  const parts = message.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? html("code", "", part) : part)) : message;
}

/** @param {number} number */
function numeral(number) {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Adds items to `container` a page at a time, and gives the button that adds the next page.
 * @template Item
 * @param {HTMLElement} container
 * @param {Item[]} items
 * @param {number} firstPage
 * @param {(item: Item) => Child} draw
 */
function paged(container, items, firstPage, draw) {
  let shown = 0;
  const button = html("button", { class: "more", click: () => show(Math.max(shown * 2, 200)) });
  /** @param {number} count */
  function show(count) {
    append(container, items.slice(shown, shown + count).map(draw));
    shown += count;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${numeral(items.length - shown)} left)`;
  }
  show(firstPage);
  return button;
}

/**
 * @param {Child} title
 * @param {...Child} children
 */
function panel(title, ...children) {
  return html("section", "panel", html("h2", "", title), children);
}
