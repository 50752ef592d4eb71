// Sortable tables of folders, files, classes and functions.

/**
 * @typedef {object} Row
 * @property {"folder" | "file" | "class" | "function"} kind
 * @property {string} name
 * @property {Place} place
 * @property {Figures} figures
 * @property {string} [detail] Stands after the name.
 * @property {string} [warning]
 */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} meaning
 * @property {(a: Row, b: Row) => number} compare Puts first what needs attention most.
 * @property {boolean} [descends] Whether that is the greatest figure.
 * @property {(row: Row) => HTMLElement} cell
 */

const ROWS_PER_PAGE = 100;

/** The order that the reader last chose, which holds from one table to the next. */
let chosenOrder = { title: "", reversed: false };

/**
 * @param {Row[]} rows In the order to show until the reader chooses one.
 * @returns {Column[]}
 */
function columnsFor(rows) {
  /** @type {Intl.Collator} Slow to make, and seldom needed. */
  let names;
  /** @type {Column["compare"]} */
  const byName = (a, b) => (names ??= new Intl.Collator("en", { numeric: true })).compare(a.name, b.name);
  /** @type {(title: string, meaning: string, key: "complexity" | "missedComplexity") => Column} */
  const counting = (title, meaning, key) => ({
    title,
    meaning,
    descends: true,
    compare: (a, b) => b.figures[key] - a.figures[key],
    cell: (row) => html("td", row.figures[key] ? `count ${key}` : "count none", numeral(row.figures[key])),
  });
  const asked = project.criteria
    .map((_, index) => index)
    .filter((index) => rows.some((it) => it.figures.tallies[index][1]));
  return [
    { title: "Name", meaning: "Name", compare: byName, cell: nameCell },
    counting("Cxty", "Cyclomatic complexity", "complexity"),
    counting(
      "Missed",
      "Missed complexity: about how many more tests it takes to cover every branch and condition",
      "missedComplexity",
    ),
    ...asked.map(criterionColumn),
  ];
}

/**
 * @param {number} index
 * @returns {Column}
 */
function criterionColumn(index) {
  const { short, meaning } = describeCriterion(project.criteria[index]);
  /** @type {(row: Row) => Tally} */
  const tallyOf = (row) => row.figures.tallies[index];
  /** @type {(tally: Tally) => number} */
  const share = ([covered, feasible]) => (feasible ? covered / feasible : 2);
  return {
    title: short,
    meaning,
    compare: (a, b) => share(tallyOf(a)) - share(tallyOf(b)) || tallyOf(b)[1] - tallyOf(a)[1],
    cell: (row) =>
      html(
        "td",
        { title: tallyInWords(tallyOf(row)) },
        tallyOf(row)[1] ? tallyMeter(tallyOf(row)) : html("span", "none", "–"),
      ),
  };
}

/** @param {Row} row */
function nameCell(row) {
  const name = link(row.place, icon(row.kind), html("span", `name ${row.kind}`, html("bdi", "", row.name)));
  append(name, [row.warning && html("span", "tag warning", row.warning), row.detail && html("small", "", row.detail)]);
  name.title = visible(`${row.name} ${row.detail ?? ""}`);
  return html("th", { scope: "row" }, name);
}

/**
 * @param {Row[]} rows
 * @param {{ranked?: boolean}} options Rows that are `ranked` start in their own order, whatever was chosen elsewhere.
 */
function figuresTable(rows, { ranked = false } = {}) {
  const columns = columnsFor(rows);
  const frame = html("div", "table-frame");
  let order = ranked ? { title: "Missed", reversed: false } : chosenOrder;

  /** @param {Column} column */
  function heading(column) {
    const isChosen = column.title === order.title;
    const sort = () => {
      chosenOrder = order = { title: column.title, reversed: isChosen && !order.reversed };
      draw();
      /** @type {HTMLElement | null} */ (frame.querySelector("[aria-sort] button"))?.focus();
    };
    const direction = order.reversed === Boolean(column.descends) ? "ascending" : "descending";
    const attributes = { scope: "col", class: column.descends && "count", "aria-sort": isChosen && direction };
    return html("th", attributes, html("button", { title: column.meaning, click: sort }, column.title));
  }

  function draw() {
    const compare = columns.find((it) => it.title === order.title)?.compare;
    const sorted = compare ? [...rows].sort((a, b) => (order.reversed ? compare(b, a) : compare(a, b))) : rows;
    const body = html("tbody", "");
    const more = paged(body, sorted, ROWS_PER_PAGE, (row) =>
      html(
        "tr",
        "",
        columns.map((it) => it.cell(row)),
      ),
    );
    frame.replaceChildren(
      html("table", "figures", html("thead", "", html("tr", "", columns.map(heading))), body),
      more,
    );
  }

  draw();
  return frame;
}

/**
 * Moves the focus to the name in the next or the previous row.
 * @param {1 | -1} step
 */
function focusRow(step) {
  const links = [...document.querySelectorAll("main tbody th a")];
  const next = links[Math.max(links.findIndex((it) => it === document.activeElement) + step, 0)];
  if (next instanceof HTMLElement) next.focus();
}
