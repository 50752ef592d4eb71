// A function's flow graph, drawn like a line diagram: a row for each node, in source order, and a lane for each way on.
// It takes time in proportion to the drawing, so no graph has to be laid out when the report is written.

const ROW_HEIGHT = 38;
const LANE_WIDTH = 28;
const NODE_RADIUS = 10;
const BEND = 8;
const MOST_LANES_FOR_A_SWITCH = 3;
/** With more, the inspector grows. */
const LANES_THAT_FIT = 6;
const EDGE_LOOKS = {
  taken: "taken",
  presumed: "taken, unless it always threw",
  untaken: "not taken",
  unknown: "not recorded",
};

/**
 * Gives each node and edge a lane. A node's farthest edge keeps its lane and nearer ones step to the right, so that nested
 * code is indented. The edges of a large switch share one lane, with the cases beside it. Edges back to a loop's top, past
 * such a case, or early to the exit go round all that they pass.
 * @param {SourceFunction} graph
 */
function assignLanes({ nodes, edges }) {
  const exit = nodes.length - 1;
  const nodeLanes = nodes.map(() => Infinity);
  const edgeLanes = edges.map(() => 0);
  const leaving = grouped([...edges.keys()], (edge) => edges[edge][0]);
  /** @type {number[]} The node that each lane is on its way to. */
  const heading = [];
  /** @type {number[]} The rightmost lane in use in each row. */
  const widest = [];
  /** @type {number[]} */
  const roundabout = [];
  /** @type {Map<number, number>} The lane beside the shared one, for each case of a large switch that is still to come. */
  const cases = new Map();

  for (let node = 0; node < exit; node++) {
    /** @type {(from: number) => number} */
    const freeLane = (from) => (heading[from] > node ? freeLane(from + 1) : from);
    const lane = (nodeLanes[node] = nodeLanes[node] === Infinity ? freeLane(cases.get(node) ?? 0) : nodeLanes[node]);
    cases.delete(node);
    const nextCase = Math.min(...cases.keys());
    /** @type {number | undefined} */
    let shared;
    const own = (leaving.get(node) ?? []).sort((a, b) => edges[b][1] - edges[a][1]);
    const isInTheWay =
      lane > 0 || heading.some((to) => to > node && to < exit) || (own.length === 1 && node < exit - 1);
    for (const edge of own) {
      const to = edges[edge][1];
      if (to <= node || to > nextCase || (to === exit && isInTheWay)) {
        roundabout.push(edge);
        continue;
      }
      if (shared !== undefined) {
        edgeLanes[edge] = shared;
        cases.set(to, shared + 1);
        continue;
      }
      // The operands of a long `or` would otherwise take a lane each.
      const joinsLeft = own.length > 1 && edge === own[0] && to > node + 1 && heading[lane - 1] === to;
      edgeLanes[edge] = joinsLeft ? lane - 1 : freeLane(lane);
      heading[edgeLanes[edge]] = to;
      nodeLanes[to] = Math.min(nodeLanes[to], edgeLanes[edge]);
      if (own.length > MOST_LANES_FOR_A_SWITCH) shared = edgeLanes[edge];
    }
    widest[node] = heading.reduce((last, to, index) => (to >= node ? Math.max(last, index) : last), lane);
  }
  nodeLanes[exit] = 0;
  widest[exit] = 0;

  // Edges to one node share a lane, and inner loops get theirs first.
  const bundles = [...grouped(roundabout, (edge) => edges[edge][1])].sort((a, b) => (b[0] % exit) - (a[0] % exit));
  for (const [to, bundle] of bundles) {
    const ends = [to, ...bundle.map((edge) => edges[edge][0])];
    const rows = [Math.min(...ends), Math.max(...ends) + 1];
    const lane = widest.slice(...rows).reduce((a, b) => Math.max(a, b)) + 0.7;
    widest.fill(lane, ...rows);
    for (const edge of bundle) edgeLanes[edge] = lane;
  }
  return { nodeLanes, edgeLanes, lastLane: widest.reduce((a, b) => Math.max(a, b)) };
}

/** @type {(lane: number) => number} */
const laneX = (lane) => 18 + lane * LANE_WIDTH;
/** @type {(node: number) => number} */
const rowY = (node) => (node + 0.5) * ROW_HEIGHT;

/**
 * An edge leaves its node downwards or sideways, runs along its lane, and comes in from above or from the side.
 * @param {FlowEdge} edge
 * @param {number[]} lanes Of its start, itself and its end.
 */
function edgePath([from, to], lanes) {
  const [start, along, end] = lanes.map(laneX);
  const isBack = to <= from;
  const [top, bottom] = [rowY(from) + (to === from ? 6 : 0), rowY(to) - (isBack ? 5 : 0)];
  const down = isBack ? -1 : 1;
  const bend = Math.min(BEND, Math.abs(bottom - top) / 2) * down;
  const turn = Math.sign(along - start) * BEND;
  const away = turn ? `M${start} ${top}H${along - turn}q${turn} 0 ${turn} ${bend}` : `M${start} ${top}`;
  if (along === end) return `${away}V${bottom - NODE_RADIUS - 3}`;
  const side = Math.sign(along - end);
  return `${away}V${bottom - bend}q0 ${bend} ${-side * BEND} ${bend}H${end + side * (NODE_RADIUS + (isBack ? 1 : 3))}`;
}

/** @param {boolean | null} taken */
function takenLook(taken) {
  return taken === null ? "unknown" : taken ? "taken" : "untaken";
}

/**
 * @param {SourceFunction} graph
 * @param {(line: number) => Place} placeOf Where a click on a node leads.
 */
function flowGraph(graph, placeOf) {
  const { nodeLanes, edgeLanes, lastLane } = assignLanes(graph);
  const leaving = grouped(graph.edges, (it) => it[0]);
  const arriving = grouped(graph.edges, (it) => it[1]);
  const looks = ["untaken", "unknown", "presumed", "taken"];
  const paths = graph.edges.map((edge, index) => {
    const [from, to, label, counts, taken] = edge;
    const d = edgePath(edge, [nodeLanes[from], edgeLanes[index], nodeLanes[to]]);
    const isOnlyWayOn = leaving.get(from)?.length === 1 && graph.nodes[from][3] && graph.nodes[to][3];
    const look = taken === null && isOnlyWayOn ? "presumed" : takenLook(taken);
    const words = `${from + 1} → ${to + 1}${label ? ` (${label})` : ""}: ${EDGE_LOOKS[look]}`;
    const attributes = { d, class: `edge ${look}${counts ? "" : " uncounted"}`, "marker-end": `url(#${look})` };
    return { path: svg("path", attributes, svg("title", {}, words)), layer: looks.indexOf(look) };
  });
  const shapes = graph.nodes.map(([, , , reached], index) => {
    const isDecision = (leaving.get(index) ?? []).filter((it) => it[3]).length > 1;
    const isJunction = (arriving.get(index) ?? []).length > 1;
    return svg(
      "g",
      {
        class: `node ${takenLook(reached)}${isJunction ? " junction" : ""}`,
        transform: `translate(${laneX(nodeLanes[index])} ${rowY(index)})`,
      },
      isDecision ? svg("path", { d: "M0 -13L13 0L0 13L-13 0z" }) : svg("circle", { r: NODE_RADIUS }),
      svg("text", { y: 3.5 }, index + 1),
    );
  });
  const arrows = looks.map((id) =>
    svg(
      "marker",
      {
        id,
        class: id,
        refX: 4,
        refY: 3.5,
        markerWidth: 7,
        markerHeight: 7,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      svg("path", { d: "M0 0L6 3.5L0 7z" }),
    ),
  );
  const size = { width: laneX(lastLane) + 18, height: graph.nodes.length * ROW_HEIGHT, "aria-hidden": "true" };
  const drawing = svg(
    "svg",
    size,
    arrows,
    paths.sort((a, b) => a.layer - b.layer).map((it) => it.path),
    shapes,
  );

  const captions = graph.nodes.map(([role, line, text, reached], index) => {
    // A large switch has no room for its labels, so they stand where its edges arrive.
    /** @type {(edge: FlowEdge) => boolean} */
    const isCase = ([from]) => (leaving.get(from) ?? []).length > MOST_LANES_FOR_A_SWITCH;
    const ways = [
      ...(arriving.get(index) ?? []).filter(isCase),
      ...(leaving.get(index) ?? []).filter((it) => !isCase(it)),
    ];
    const labels = ways
      .filter((it) => it[2])
      .map((edge) => {
        const [from, to, label, , taken] = edge;
        const words = isCase(edge) ? `${from + 1} → ${label}` : `${label} → ${to + 1}`;
        return html("span", takenLook(taken), taken === false && "✗ ", words);
      });
    const title = visible(`Node ${index + 1}, line ${line}: ${text}`);
    const attributes = { href: address(placeOf(line)), class: `${takenLook(reached)} ${role}`, title };
    return html("a", attributes, html("code", "plain", text), labels.length > 0 && html("small", "", labels));
  });
  const shown = Object.entries(EDGE_LOOKS).filter(([look]) => paths.some((it) => looks[it.layer] === look));
  const legend = shown.map(([look, words]) => html("span", look, words));
  return [
    html(
      "div",
      { class: lastLane > LANES_THAT_FIT ? "flow wide" : "flow", style: `--row: ${ROW_HEIGHT}px` },
      drawing,
      html("div", "captions", captions),
    ),
    html("p", "flow-legend", legend, html("b", "", "◇ decision")),
  ];
}
