// The slices of a line, within its file.

/**
 * The lines that affect a line, and those that it affects. Nothing if it has no slices.
 * @param {number} index The file's.
 * @param {number} line
 */
async function slicesOf(index, line) {
  /** @type {[lines: number[], slices: string[]]} Each slice has a bit for each of the lines, in hexadecimal. */
  const [lines, slices] = await loadChunk(`slices-${index}`);
  const own = lines.indexOf(line);
  /** @type {(slice: number, member: number) => number} */
  const has = (slice, member) => (parseInt(slices[slice][member >> 2], 16) >> (member & 3)) & 1;
  return own < 0 ? undefined : [lines.filter((_, it) => has(own, it)), lines.filter((_, it) => has(it, own))];
}

/**
 * Fades all but these lines, until something else is selected. With none, shows all again.
 * @param {Listing} listing
 * @param {number[]} lines
 */
function showSlice(listing, lines) {
  for (const row of listing.element.querySelectorAll(".in-slice")) row.classList.remove("in-slice");
  for (const line of lines) listing.row(line)?.classList.add("in-slice");
  listing.element.classList.toggle("sliced", lines.length > 0);
  if (lines.length) addEventListener("hashchange", () => showSlice(listing, []), { once: true });
}

/**
 * @param {Listing} listing
 * @param {number[][]} slices The backward and the forward one.
 */
function sliceButtons(listing, slices) {
  const buttons = ["What affects it", "What it affects"].map((name, index) => {
    const click = () => {
      const isOn = buttons[index].getAttribute("aria-pressed") !== "true";
      buttons.forEach((it, other) => it.setAttribute("aria-pressed", String(isOn && other === index)));
      showSlice(listing, isOn ? slices[index] : []);
    };
    const size = html("small", "", counted(slices[index].length, "line"));
    return html("button", { type: "button", "aria-pressed": "false", click }, name, " ", size);
  });
  return html("p", "slices", buttons);
}

/**
 * @param {OpenFile} open
 * @param {number} line
 */
function sliceDetails({ path, listing }, line) {
  const [section, index] = [part("Slices"), project.files.findIndex((it) => it.path === path)];
  const command = `\`glasstest slice ${path}:${line}\``;
  const fill = async () => {
    /** @type {number[]} */
    const sliced = await loadChunk("slices");
    const slices = sliced.includes(index) && (await slicesOf(index, line));
    if (!slices) return `This report has none for the line; run ${command}, or add \`--slices\` to the report.`;
    section.append(sliceButtons(listing, slices));
    return `These stay in this file. ${command} follows the whole project.`;
  };
  fill()
    .catch((error) => error.message)
    .then((hint) => append(section, html("p", "hint", prose(hint))));
  return section;
}
