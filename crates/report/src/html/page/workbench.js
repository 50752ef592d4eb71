// A listing beside an inspector, with the clicks, keys and buttons that move between its lines.

class Workbench {
  /**
   * @param {Listing} listing
   * @param {Place} home Where nothing is selected.
   * @param {string} noun What the listing's gaps are.
   */
  constructor(listing, home, noun) {
    this.listing = listing;
    this.home = home;
    /** The selected one, or 0. */
    this.line = 0;
    this.inspector = html("aside", { class: "inspector", "aria-label": "Details of the selection", tabindex: 0 });
    listing.element.tabIndex = 0;
    listing.element.addEventListener("click", ({ target }) => {
      if (target instanceof Element && getSelection()?.isCollapsed) this.select(listing.selectionAt(target));
    });
    if (!listing.file.text) {
      const { omissions } = listing.file;
      append(
        listing.element,
        omissions.map((it) => html("p", "nothing", `Not measured. Line ${it.lines[0]}: `, prose(it.reason))),
      );
    }

    const [gapLines, measuredLines] = [[...listing.gaps.keys()], [...listing.states.keys()]];
    this.keys = {
      n: () => this.stepThrough(gapLines, 1),
      p: () => this.stepThrough(gapLines, -1),
      j: () => this.stepThrough(measuredLines, 1),
      k: () => this.stepThrough(measuredLines, -1),
      Escape: () => this.select({}),
    };
    const [disabled, previous] = [!gapLines.length, `Previous ${noun}`];
    this.buttons = html(
      "div",
      "tabs",
      html("button", { click: this.keys.p, disabled, title: `${previous} (p)`, "aria-label": previous }, "↑"),
      html("button", { click: this.keys.n, disabled, title: `Next ${noun} (n)` }, `↓ Next ${noun}`),
    );
  }

  /** @param {Place | undefined} selection Takes the place of the current one in the history. */
  select(selection) {
    if (selection) location.replace(address({ ...this.home, ...selection }));
  }

  /**
   * @param {number[]} lines
   * @param {1 | -1} step
   */
  stepThrough(lines, step) {
    const line =
      step > 0
        ? (lines.find((it) => it > this.line) ?? lines[0])
        : (lines.findLast((it) => it < this.line) ?? lines.at(-1));
    if (line) this.select({ line });
  }

  /**
   * 0 if the place names no line of this file.
   * @param {URLSearchParams} place
   */
  lineIn(place) {
    return numberIn(place, "line") <= this.listing.starts.length ? Math.max(numberIn(place, "line"), 0) : 0;
  }

  /**
   * @param {number} line
   * @param {[range: TextRange, line: number][]} pieces To outline.
   * @param {Child} details Without any, the inspector stays as it is.
   */
  show(line, pieces, details) {
    this.line = line;
    if (details) {
      const close = line > 0 && html("a", { class: "close", href: address(this.home), "aria-label": "Close" }, "×");
      this.inspector.replaceChildren();
      append(this.inspector, [close, details]);
      this.inspector.scrollTop = 0;
    }
    this.listing.select(line, pieces);
  }

  /**
   * @param {Child} title
   * @param {Child} figures
   * @param {boolean} hasChanged
   * @param {Child} legend
   */
  layOut(title, figures, hasChanged, legend) {
    const notice =
      hasChanged && html("p", "notice", "This file has changed since the run. It is shown as it was measured.");
    return html(
      "main",
      "workbench",
      html("header", "", html("div", "title", title), figures),
      html("div", "source", notice, this.listing.element, html("p", "legend", legend)),
      this.inspector,
    );
  }
}
