// Breaks a long graph into rows, as text is broken into lines. An edge that is cut goes round
// the end of its row, and back to the start of the next.

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {import("./layout.js").Box} Box */

/** A row ends only where at most LANES edges are cut. They run LANE apart, and CLEAR of any box. */
const [LANES, LANE, CLEAR] = [5, 7, 26];

/** @typedef {{left: number, right: number, cut: Point[][]}} Layer Its cut has the pieces of edges that lead to the next, from the top down. */

/** @param {Box[]} boxes @param {Point[][]} routes @returns {Layer[]} */
function layersOf(boxes, routes) {
  /** @type {Layer[]} */
  const layers = [];
  for (const { x, width } of boxes.toSorted((a, b) => a.x - b.x || b.width - a.width)) {
    const last = layers.at(-1);
    if (last && x < last.right) Object.assign(last, { left: Math.min(last.left, x - width / 2), right: Math.max(last.right, x + width / 2) });
    else layers.push({ left: x - width / 2, right: x + width / 2, cut: [] });
  }
  const pieces = routes.flatMap((stops) => stops.slice(1).map((stop, i) => [stops[i], stop].sort((a, b) => a.x - b.x)));
  pieces.sort((a, b) => a[0].y - b[0].y || a[1].y - b[1].y);
  return layers.map((layer) => ({ ...layer, cut: pieces.filter(([a, b]) => a.x < endOf(layer) && b.x > endOf(layer)) }));
}

/** Is halfway to the next layer. @param {Layer} layer */
const endOf = (layer) => layer.right + 20;

/** Is the room that the edges cut after a layer need. @param {Layer | undefined} layer */
const roomOf = (layer) => (layer?.cut.length ? CLEAR + LANE * (layer.cut.length - 1) : 0);

/** Returns the first layer of each row: the fewest rows, then even ones that cut few edges. @param {Layer[]} layers @param {number} most */
function startsOf(layers, most) {
  const best = [{ cost: 0, starts: /** @type {number[]} */ ([]) }];
  layers.forEach((last, end) => {
    best.push({ cost: Infinity, starts: [] });
    for (let start = end; start >= 0 && last.cut.length <= LANES; start--) {
      const width = roomOf(layers[start - 1]) + last.right - layers[start].left + roomOf(last);
      if (width > most) break;
      const cost = best[start].cost + 100 + (width / most) ** 2 + 0.2 * last.cut.length;
      if (cost < best[end + 1].cost) best[end + 1] = { cost, starts: [...best[start].starts, start] };
    }
  });
  return best[layers.length].starts;
}

/**
 * Returns nothing if one row holds the graph, or it cannot be broken.
 * @param {Box[]} boxes @param {Point[][]} routes the stops of each edge @param {number} most the width @param {number} margin
 */
export function wrap(boxes, routes, most, margin) {
  const layers = layersOf(boxes, routes);
  const starts = startsOf(layers, most - 2 * margin);
  if (starts.length < 2) return undefined;
  let top = margin;
  const rows = starts.map((start, i) => {
    const [before, last] = [layers[start - 1], layers[(starts[i + 1] ?? layers.length) - 1]];
    const within = (/** @type {Point} */ p) => p.x < endOf(last) && (!before || p.x >= endOf(before));
    const ys = [...boxes.filter(within).flatMap((box) => [box.y - box.height / 2, box.y + box.height / 2]), ...routes.flat().filter(within).map((p) => p.y)];
    const [dx, dy] = [margin + roomOf(before) - layers[start].left, top - Math.min(...ys)];
    const bottom = Math.max(...ys) + dy;
    top = bottom + roomOf(last) + CLEAR;
    return { within, dx, dy, bottom, last, right: last.right + dx + roomOf(last) };
  });
  const rowOf = (/** @type {Point} */ p) => rows.find((row) => row.within(p)) ?? rows[0];
  const place = (/** @type {Point} */ p) => ({ x: p.x + rowOf(p).dx, y: p.y + rowOf(p).dy });
  /** Returns the corners between two stops, if they lie in different rows. @param {Point} a @param {Point} b @returns {Point[] | undefined} */
  function turn(a, b) {
    if (a.x > b.x) return turn(b, a)?.reverse();
    const row = rowOf(a);
    if (row === rowOf(b)) return undefined;
    const inset = LANE * row.last.cut.findIndex(([stop]) => stop === a);
    const [right, left, y] = [row.right - inset, margin + roomOf(row.last) - CLEAR - inset, row.bottom + roomOf(row.last) - inset];
    return [{ x: right, y: place(a).y }, { x: right, y }, { x: left, y }, { x: left, y: place(b).y }];
  }
  return { place, turn, width: Math.max(...rows.map((row) => row.right)) + margin, height: rows[rows.length - 1].bottom + margin };
}
