// What the inspector says about a decision: its outcomes, its truth table and its MC/DC pairs.

const EVALUATIONS_PER_PAGE = 32;

/**
 * A, B, … Z, then A2 and so on.
 * @param {number} index
 */
function conditionName(index) {
  return String.fromCharCode(65 + (index % 26)) + (index < 26 ? "" : Math.floor(index / 26) + 1);
}

/**
 * @param {SourceFile} file
 * @param {TextRange} range
 */
function quote(file, range) {
  const code = file.text.slice(...range).replace(/\s+/g, " ");
  return code.length > 200 ? `${code.slice(0, 200)}…` : code;
}

/**
 * @param {SourceFile} file
 * @param {Decision} decision
 */
function decisionDetails(file, decision) {
  const hasPairs = decision.conditions.some((it) => it.mcdc);
  const conditions = decision.conditions.map((it, index) => conditionItem(file, decision, it, index));
  return [
    html("pre", "quote", quote(file, decision.range)),
    conditions.length > 0 &&
      part(hasPairs ? "Conditions and MC/DC pairs" : "Conditions", html("ul", "conditions", conditions)),
    decision.evaluations.length > 0 && part("Truth table", truthTable(file, decision)),
    part("Branches", happenings(file, decision.outcomes)),
  ];
}

/**
 * @param {SourceFile} file
 * @param {Decision} decision
 * @param {Condition} condition
 * @param {number} index
 */
function conditionItem(file, decision, condition, index) {
  const [wasFalse, wasTrue] = condition.was;
  const state = condition.mcdc ?? (wasFalse && wasTrue ? "covered" : "missed");
  const values =
    wasFalse && wasTrue ? "Was true and false." : wasFalse || wasTrue ? `Never ${wasFalse}.` : "Never evaluated.";
  return html(
    "li",
    "",
    html("b", "letter", conditionName(index)),
    html("code", "plain", quote(file, condition.range)),
    sign(state),
    html("p", "", !condition.pair && `${values} `, pairInWords(file, decision, condition)),
  );
}

/**
 * @param {SourceFile} file
 * @param {Decision} decision
 * @param {Condition} condition
 * @returns {Child}
 */
function pairInWords(file, decision, { mcdc, pair, completing }) {
  if (!mcdc) return undefined;
  if (pair) return `Rows ${pair[0] + 1} and ${pair[1] + 1} show that it decides on its own.`;
  if (mcdc === "infeasible") return "No pair is possible.";
  if (completing === null) return "A pair takes two new evaluations.";
  const values = [...decision.evaluations[completing][0][0]].flatMap((value, index) =>
    value === "-" ? [] : [[html("code", "", quote(file, decision.conditions[index].range)), ` ${value === "T"}`]],
  );
  return html(
    "span",
    "advice",
    html("b", "", `Row ${completing + 1} would complete its pair:`),
    values.map((it) => html("span", "", it)),
  );
}

/**
 * @param {SourceFile} file
 * @param {Decision} decision
 */
function truthTable(file, decision) {
  const { conditions, evaluations } = decision;
  const names = conditions.map((_, index) => conditionName(index));
  const shownTests = html("div", "");
  const body = html("tbody", "");
  const more = paged(
    body,
    [...evaluations.entries()],
    EVALUATIONS_PER_PAGE,
    ([row, [[values, status, tests], result]]) => {
      const completed = names.filter((_, index) => conditions[index].completing === row);
      const cells = [...values].map((value, index) => {
        const look = conditions[index].pair?.includes(row)
          ? "paired"
          : conditions[index].completing === row
            ? "wanted"
            : "";
        return html("td", "value", html("span", look, value === "-" ? "·" : value));
      });
      const showTests = () => shownTests.replaceChildren(part(`Tests of row ${row + 1}`, testList(file, tests)));
      const remark =
        status === "covered"
          ? html("button", { class: "text-button", click: showTests }, testsInBrief(file, tests))
          : completed.length
            ? `completes ${completed.join(", ")}`
            : "never";
      const look = completed.length ? "completing" : status;
      return html(
        "tr",
        look,
        html("th", { scope: "row" }, row + 1),
        cells,
        html("td", "result", String(result)),
        html("td", "seen", sign(status), remark),
      );
    },
  );
  const head = html(
    "tr",
    "",
    ["Row", ...names, "Result", "Happened"].map((it) => html("th", { scope: "col" }, it)),
  );
  const key =
    conditions.length > 1 && html("p", "hint", "A dot is a condition that is not evaluated. Boxed values make a pair.");
  return [html("div", "scrolls", html("table", "truth", html("thead", "", head), body)), more, key, shownTests];
}
