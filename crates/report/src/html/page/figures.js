// Showing figures: percentages, bars and cards.

/** @type {Record<string, [title: string, short: string, meaning: string]>} */
const CRITERIA = {
  function: ["Function", "Function", "Each function was entered"],
  class: ["Class", "Class", "One function of each class was entered"],
  line: ["Line", "Line", "A statement began on each line"],
  statement: ["Statement", "Statement", "Each statement began"],
  instruction: ["Instruction", "Instruction", "Each read, write, operator and call ran"],
  branch: ["Branch", "Branch", "Each outcome of each decision was taken"],
  condition: ["Condition", "Condition", "Each condition was true, and was false"],
  "condition-decision": ["Condition/decision", "Cond./dec.", "Branches and conditions together"],
  mcdc: ["MC/DC", "MC/DC", "Each condition was shown to decide the result on its own"],
  "multiple-condition": ["Multiple condition", "Multi-cond.", "Each way to evaluate each decision happened"],
  loop: ["Loop", "Loop", "Each loop ran zero times, once, and more than once"],
  exception: ["Exception", "Exception", "Each handler and each throw ran"],
  boundary: ["Boundary", "Boundary", "The operands of each comparison of integers met on both sides of its edge"],
  "loop-bounds": ["Loop bounds", "Loop bounds", "Each bounded loop ran its least count, its greatest, and one between"],
  "all-defs": ["All defs", "All defs", "Each value that a variable is given was used"],
  "all-uses": ["All uses", "All uses", "Each use read each value that can reach it"],
  "du-path": ["Du-path", "Du-path", "Each value went along each simple path to each use"],
  "basis-path": ["Basis path", "Basis", "As many independent paths ran as the complexity"],
  path: ["Prime path", "Path", "A call ran along each prime path"],
};

/** @param {string} criterion */
function describeCriterion(criterion) {
  const [title, short, meaning] = CRITERIA[criterion] ?? [criterion, criterion, criterion];
  return { title, short, meaning };
}

/**
 * Rounded down, so that 100% means that nothing is missed.
 * @param {Tally} tally
 */
function percent([covered, feasible]) {
  return feasible ? `${Math.floor((covered * 100) / feasible)}%` : "–";
}

/** @param {Tally} tally */
function tallyInWords([covered, feasible, infeasible, justified]) {
  if (!feasible && !infeasible) return "Nothing to cover";
  const missed = `${numeral(feasible - covered)} missed${justified ? ` (${numeral(justified)} justified)` : ""}`;
  return `${numeral(covered)} covered, ${missed}${infeasible ? `, ${numeral(infeasible)} infeasible` : ""}`;
}

/**
 * What is covered is solid and what is missed is striped.
 * @param {number} covered
 * @param {number} whole
 */
function bar(covered, whole) {
  /** @type {(kind: string, size: number) => Child} */
  const part = (kind, size) => size > 0 && html("i", { class: kind, style: `flex-grow: ${size}` });
  return html("span", "bar", part("covered", covered), part("missed", whole - covered));
}

/** @param {Tally} tally */
function fraction([covered, feasible]) {
  return `${numeral(covered)}/${numeral(feasible)}`;
}

/** @param {Figures} figures */
function cards(figures) {
  const all = figures.tallies.map((tally, index) => {
    const { title, short, meaning } = describeCriterion(project.criteria[index]);
    const [covered, feasible, infeasible, justified] = tally;
    const remarks = [
      feasible > covered && `${numeral(feasible - covered)} missed`,
      justified && `${numeral(justified)}\u00a0justified`,
      infeasible && `${numeral(infeasible)}\u00a0infeasible`,
    ];
    return html(
      "div",
      { class: feasible ? "card" : "card empty", title: `${title}: ${meaning}. ${tallyInWords(tally)}.` },
      html("span", "name", short),
      html("strong", "", percent(tally)),
      bar(covered, feasible),
      html("small", "", html("span", "", fraction(tally)), html("span", "", remarks.filter(Boolean).join(", "))),
    );
  });
  const rows = Math.ceil(all.length / 7);
  return html("div", { class: "cards", style: `--columns: ${Math.max(Math.ceil(all.length / rows), 4)}` }, all);
}

/**
 * The figures in little room, without the criteria that ask nothing.
 * @param {Figures} figures
 */
function smallFigures(figures) {
  const all = figures.tallies.map((tally, index) => {
    const { short, meaning } = describeCriterion(project.criteria[index]);
    const attributes = { title: `${meaning}. ${tallyInWords(tally)}.` };
    return tally[1] > 0 && html("div", attributes, html("span", "name", short), tallyMeter(tally));
  });
  return html("div", "small-figures", all);
}

/** @param {Tally} tally */
function tallyMeter(tally) {
  const missed = tally[1] - tally[0];
  return meter(percent(tally), missed > 0 && `−${numeral(missed)}`, tally[0], tally[1]);
}

/**
 * @param {Child} figure
 * @param {Child} remark
 * @param {number} covered
 * @param {number} whole
 */
function meter(figure, remark, covered, whole) {
  return html("span", "meter", html("b", "", figure), html("small", "", remark), bar(covered, whole));
}

/** @param {Figures} figures */
function complexityInWords(figures) {
  return `Complexity ${numeral(figures.complexity)}, ${numeral(figures.missedComplexity)} missed`;
}

/** Signs that tell states apart without their colours. */
const SIGNS = { covered: "✓", partial: "◐", missed: "✗", infeasible: "∅", justified: "§" };

/** @param {keyof typeof SIGNS} state */
function sign(state) {
  return html("span", { class: `sign ${state}`, role: "img", "aria-label": state, title: state }, SIGNS[state]);
}

/** @param {string} criterion */
function criterionTag(criterion) {
  return html("span", "tag", describeCriterion(criterion).short);
}
