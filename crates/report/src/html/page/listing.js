// The source, with each line's state, marks on its sub-expressions, and its gaps under it.

const LINES_PER_BLOCK = 100;
/** A longer file's later blocks are drawn when the browser is idle, or when they are asked for. */
const BLOCKS_AT_ONCE = 10;
const GAPS_UNDER_A_LINE = 3;

/**
 * A piece of code that can be clicked.
 * @typedef {object} Target
 * @property {TextRange} range
 * @property {"decision" | "variable" | "function"} kind
 * @property {number} index
 * @property {string} look
 * @property {string} hint
 * @property {string} [badge] Stands after it.
 */

/** @typedef {Omit<SourceFile, "classes" | "loops" | "tests">} ListedSource */

/**
 * @param {Decision} decision
 * @param {number} index
 * @returns {Target[]}
 */
function decisionTargets(decision, index) {
  const wasMade = decision.outcomes.some((it) => it[1] === "covered");
  const isOpen = wasMade && decision.outcomes.some((it) => it[1] === "missed");
  const hint = "Show this decision";
  /** @type {Target} */
  const whole = {
    range: decision.range,
    kind: "decision",
    index,
    hint,
    look: isOpen && !decision.conditions.length ? "decision partial" : "decision",
  };
  const conditions = decision.conditions.map(({ range, was: [wasFalse, wasTrue], mcdc }) => {
    // The conditions inside a macro all have its range.
    const isShared = decision.conditions.filter((it) => String(it.range) === String(range)).length > 1;
    const unevaluated = isShared ? "decision partial" : "decision unrun";
    if (!wasFalse && !wasTrue) return { ...whole, range, look: wasMade ? unevaluated : "decision" };
    if (wasFalse !== wasTrue)
      return { ...whole, range, look: "decision partial", badge: wasTrue ? "only true" : "only false" };
    return mcdc === "missed" ? { ...whole, range, look: "decision partial", badge: "no pair" } : { ...whole, range };
  });
  return [whole, ...conditions];
}

/**
 * Later targets lie over earlier ones.
 * @param {ListedSource} file
 * @returns {Target[]}
 */
function targetsIn(file) {
  /** @type {Target[]} */
  const functions = file.functions.flatMap(({ head, name }, index) =>
    name === "<module>"
      ? []
      : [{ range: head, kind: "function", index, look: "function", hint: "Show this function's flow graph" }],
  );
  const variables = file.definitions.flatMap((definition, index) =>
    [definition.range, ...definition.uses.map((it) => it[0])].map(
      /** @returns {Target} */
      (range) => ({ range, kind: "variable", index, look: "variable", hint: "Show this variable's def-use pairs" }),
    ),
  );
  const decisions = file.decisions
    .flatMap(decisionTargets)
    .sort((a, b) => a.range[0] - b.range[0] || b.range[1] - a.range[1]);
  return [...decisions, ...functions, ...variables];
}

class Listing {
  /** @param {ListedSource} file */
  constructor(file) {
    const { text } = file;
    this.file = file;
    /** Where each line starts. They end where the model's do: at LF, CRLF or a lone CR. */
    this.starts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (it) => it.index + it[0].length)];
    if (this.starts.at(-1) === text.length) this.starts.pop();
    this.states = new Map(file.lines.map(([line, state, tests]) => [line, { state, tests }]));
    this.gaps = grouped(file.gaps, (it) => it.line);
    this.omissions = grouped(file.omissions, (it) => it.lines[0]);
    this.excluded = new Uint8Array(this.starts.length + 1);
    for (const { kind, lines } of file.omissions)
      if (kind === "excluded") this.excluded.fill(1, lines[0], lines[1] + 1);

    // For each code unit: its token's class, whether it never ran, and one more than the position of what lies over it.
    this.tokens = tokenClasses(text, file.language);
    this.unrun = new Uint8Array(text.length);
    for (const [range, ran] of file.marks) this.unrun.fill(ran ? 0 : 1, ...range);
    this.targets = targetsIn(file);
    this.decisionAt = new Uint32Array(text.length);
    this.nameAt = new Uint32Array(text.length);
    this.targets.forEach((it, index) =>
      (it.kind === "decision" ? this.decisionAt : this.nameAt).fill(index + 1, ...it.range),
    );

    this.blocks = Array.from({ length: Math.ceil(this.starts.length / LINES_PER_BLOCK) }, () => html("div", "block"));
    this.element = html(
      "div",
      { class: "listing", style: `--digits: ${Math.max(String(this.starts.length).length, 3)}` },
      this.blocks,
    );
    this.drawFrom(0);
  }

  /** @param {number} first */
  drawFrom(first) {
    for (let block = first; block < Math.min(first + BLOCKS_AT_ONCE, this.blocks.length); block++)
      this.drawBlock(block);
    if (first + BLOCKS_AT_ONCE < this.blocks.length) {
      setTimeout(() => this.element.isConnected && this.drawFrom(first + BLOCKS_AT_ONCE), 30);
    }
  }

  /** @param {number} block */
  drawBlock(block) {
    if (this.blocks[block].firstChild) return;
    const last = Math.min((block + 1) * LINES_PER_BLOCK, this.starts.length);
    for (let line = block * LINES_PER_BLOCK + 1; line <= last; line++) this.blocks[block].append(this.drawLine(line));
  }

  /** @param {number} line */
  row(line) {
    const block = Math.floor((line - 1) / LINES_PER_BLOCK);
    if (!this.blocks[block]) return undefined;
    this.drawBlock(block);
    return this.blocks[block].children[(line - 1) % LINES_PER_BLOCK];
  }

  /**
   * Without its line end.
   * @param {number} line
   * @returns {TextRange}
   */
  rangeOf(line) {
    const start = this.starts[line - 1];
    let end = this.starts[line] ?? this.file.text.length;
    while (end > start && "\r\n".includes(this.file.text[end - 1])) end--;
    return [start, end];
  }

  /** @param {number} line */
  drawLine(line) {
    const state = this.states.get(line)?.state;
    const [start, end] = this.rangeOf(line);
    const indent = /^[ \t]*/.exec(this.file.text.slice(start, end))?.[0] ?? "";
    const onlyCloses = /^[\s)}\];,]*$/.test(this.file.text.slice(start, end));
    const code = html("code", "", indent, this.pieces(start + indent.length, end, state !== "missed" && !onlyCloses));
    const gaps = this.gaps.get(line) ?? [];
    const notes = [
      ...gaps.slice(0, GAPS_UNDER_A_LINE).map((it) => html("p", "", criterionTag(it.criterion), prose(it.message))),
      ...(gaps.length > GAPS_UNDER_A_LINE ? [html("p", "", `and ${gaps.length - GAPS_UNDER_A_LINE} more`)] : []),
      ...(this.omissions.get(line) ?? []).map((it) => html("p", "", html("span", "tag", it.kind), prose(it.reason))),
    ];
    const columns = Math.min(indent.replaceAll("\t", "    ").length, 40);
    return html(
      "div",
      { class: `line ${state ?? (this.excluded[line] ? "excluded" : "")}`, "data-line": line },
      html("span", "number", line),
      state ? sign(state) : html("span", "sign"),
      code,
      notes.length > 0 && html("div", { class: "notes", style: `--indent: ${columns}` }, notes),
    );
  }

  /**
   * Cuts code where anything about it changes.
   * @param {number} start
   * @param {number} end
   * @param {boolean} marksUnrun Whether to mark code that never ran; a line that is red all over needs no marks.
   */
  *pieces(start, end, marksUnrun) {
    const layers = [this.tokens, this.unrun, this.decisionAt, this.nameAt];
    for (let from = start, to = start + 1; from < end; from = to++) {
      while (to < end && layers.every((layer) => layer[to] === layer[from])) to++;
      const token = TOKEN_CLASSES[this.tokens[from]];
      const [decision, name] = [this.decisionAt, this.nameAt].map((layer) => this.targets[layer[from] - 1]);
      const text = this.file.text.slice(from, to);
      const isUnrun = this.unrun[from] && marksUnrun && token !== "comment" && !/^\s*[{}]\s*$/.test(text);
      const look = [token, isUnrun && "unrun", decision?.look, name?.look].filter(Boolean).join(" ");
      yield look ? html("span", { class: look, "data-at": from, title: (name ?? decision)?.hint }, text) : text;
      if (decision?.badge && decision.range[1] === to) {
        yield html("span", { class: "badge", "data-badge": decision.badge, "data-decision": decision.index });
      }
    }
  }

  /**
   * What a click on this element selects.
   * @param {Element} element
   * @returns {Place | undefined}
   */
  selectionAt(element) {
    if (element.hasAttribute("data-decision")) return { decision: Number(element.getAttribute("data-decision")) };
    const at = Number(element.getAttribute("data-at") ?? -1);
    const target = this.targets[this.nameAt[at] - 1] ?? this.targets[this.decisionAt[at] - 1];
    const line = element.closest("[data-line]")?.getAttribute("data-line");
    if (!line) return undefined;
    return target ? { [target.kind]: target.index, line } : { line };
  }

  /**
   * Outlines some code, and makes one line the current one.
   * @param {number} line
   * @param {[range: TextRange, line: number][]} pieces Each with the line on which it starts.
   */
  select(line, pieces) {
    for (const element of this.element.querySelectorAll(".selected")) element.classList.remove("selected");
    for (const [[start, end], first] of pieces) {
      for (let each = first; this.starts[each - 1] < end; each++) {
        for (const piece of this.row(each)?.querySelectorAll("[data-at]") ?? []) {
          const at = Number(piece.getAttribute("data-at"));
          if (start <= at && at < end) piece.classList.add("selected");
        }
      }
    }
    const row = this.row(line);
    if (!row) return;
    row.classList.add("selected");
    const [box, frame] = [row, this.element].map((it) => it.getBoundingClientRect());
    if (box.top < frame.top || box.bottom > frame.bottom)
      this.element.scrollTop += box.top - frame.top - frame.height / 4;
  }
}
