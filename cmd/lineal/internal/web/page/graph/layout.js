// Places boxes in layers, and finds a curve for each edge.

import { Graph, layout } from "../third_party/dagre.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box x and y are its centre. */

const MARGIN = 24;

/** @param {Map<string, {width: number, height: number}>} sizes @param {Edge[]} edges @param {boolean} downwards or else from left to right */
export function arrange(sizes, edges, downwards) {
  const graph = new Graph();
  graph.setGraph({ rankdir: downwards ? "TB" : "LR", nodesep: 16, ranksep: 40, edgesep: 12, marginx: MARGIN, marginy: MARGIN });
  for (const [id, size] of sizes) graph.setNode(id, { ...size });
  // Dagre puts the last edge first.
  for (const edge of edges.toReversed()) if (edge.from !== edge.to) graph.setEdge(edge.from, edge.to, {});
  layout(graph);
  /** @type {(id: string) => Box} */
  const box = (id) => graph.node(id);
  /** @param {Edge} edge */
  function path(edge) {
    const [from, to] = [box(edge.from), box(edge.to)];
    if (from === to) return `M${from.x - 14},${from.y - from.height / 2}c0,-22 28,-22 28,-2`;
    /** @type {Point[]} */
    const points = graph.edge(edge.from, edge.to).points;
    // Every other point lies in a layer that the edge crosses.
    return curve(from, points.slice(1, -1).filter((_, i) => i % 2 === 1), to, downwards);
  }
  return { box, path, width: Number(graph.graph().width), height: Number(graph.graph().height) };
}

/** @param {Box} from @param {Point[]} through @param {Box} to @param {boolean} downwards */
function curve(from, through, to, downwards) {
  /** @type {(p: Point) => [number, number]} */
  const turned = (p) => (downwards ? [p.y, p.x] : [p.x, p.y]);
  /** @type {(along: number, across: number) => string} */
  const at = (along, across) => (downwards ? `${across},${along}` : `${along},${across}`);
  const sense = turned(to)[0] > turned(from)[0] ? 1 : -1;
  const aside = sense < 0 ? 12 : 0; // so that an edge back does not hide the one forth
  /** @type {(box: Box, way: number, gap: number) => [number, number]} */
  const rim = (box, way, gap) => [turned(box)[0] + way * ((downwards ? box.height : box.width) / 2 + gap), turned(box)[1] + aside];
  const reach = downwards ? 24 : 50;
  const points = [rim(from, sense, 0), ...through.map(turned).flatMap(([a, b]) => [[a - sense * reach, b], [a + sense * reach, b]]), rim(to, -sense, 8)];
  const bends = points.slice(1).map(([along, across], i) => {
    const middle = (points[i][0] + along) / 2;
    return `C${at(middle, points[i][1])} ${at(middle, across)} ${at(along, across)}`;
  });
  return `M${at(points[0][0], points[0][1])}${bends.join("")}`;
}
