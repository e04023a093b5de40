// Places boxes in layers, and finds a curve for each edge.

import { Graph, layout } from "../third_party/dagre.js";
import { curve, rounded } from "./curves.js";
import { wrap } from "./rows.js";

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Size
 * @typedef {Point & Size} Box x and y are its centre.
 * @typedef {{downwards: boolean, wrapAt?: number}} Shape Unless it runs downwards it runs to the right, in rows if it is wider than wrapAt.
 * @typedef {Size & {wrapped: boolean, box: (id: string) => Box, path: (edge: Edge) => string}} Layout
 */

const MARGIN = 16;

/** Returns a way to lay a graph out in any shape. @param {Map<string, Size>} sizes @param {Edge[]} edges @returns {(shape: Shape) => Layout} */
export function arranger(sizes, edges) {
  const between = edges.filter((edge) => edge.from !== edge.to);
  /** @type {Map<boolean, Graph>} */
  const layered = new Map();
  return ({ downwards, wrapAt }) => {
    const graph = layered.get(downwards) ?? inLayers(sizes, between, downwards);
    layered.set(downwards, graph);
    const routes = new Map(between.map((edge) => [edge, stopsOf(graph, edge, downwards)]));
    const rows = wrapAt ? wrap([...sizes.keys()].map((id) => graph.node(id)), [...routes.values()], wrapAt, MARGIN) : undefined;
    /** @type {(id: string) => Box} */
    const box = (id) => ({ ...graph.node(id), ...rows?.place(graph.node(id)) });
    /** @param {Edge} edge */
    function path(edge) {
      const [stops, { x, y, height }] = [routes.get(edge), box(edge.from)];
      if (!stops) return `M${x - 14},${y - height / 2}c0,-22 28,-22 28,-2`;
      const placed = rows ? stops.map(rows.place) : stops;
      return `M${placed[0].x},${placed[0].y}${stops.slice(1).map((stop, i) => {
        const corners = rows?.turn(stops[i], stop);
        return corners ? rounded([placed[i], ...corners, placed[i + 1]]) : curve(placed[i], placed[i + 1], downwards);
      }).join("")}`;
    }
    return { box, path, wrapped: Boolean(rows), width: rows?.width ?? Number(graph.graph().width), height: rows?.height ?? Number(graph.graph().height) };
  };
}

/** @param {Map<string, Size>} sizes @param {Edge[]} edges @param {boolean} downwards */
function inLayers(sizes, edges, downwards) {
  const graph = new Graph();
  graph.setGraph({ rankdir: downwards ? "TB" : "LR", nodesep: downwards ? 10 : 16, ranksep: downwards ? 32 : 40, edgesep: 12, marginx: MARGIN, marginy: MARGIN });
  for (const [id, size] of sizes) graph.setNode(id, { ...size });
  // Dagre puts the last edge first.
  for (const edge of edges.toReversed()) graph.setEdge(edge.from, edge.to, {});
  layout(graph);
  return graph;
}

/** Returns the points that an edge passes, from rim to rim. @param {Graph} graph @param {Edge} edge @param {boolean} downwards @returns {Point[]} */
function stopsOf(graph, edge, downwards) {
  /** @type {Box[]} */
  const [from, to] = [graph.node(edge.from), graph.node(edge.to)];
  const sense = (downwards ? to.y > from.y : to.x > from.x) ? 1 : -1;
  /** @type {(p: Point, along: number, across?: number) => Point} */
  const moved = ({ x, y }, along, across = 0) => (downwards ? { x: x + across, y: y + sense * along } : { x: x + sense * along, y: y + across });
  const half = (/** @type {Box} */ box) => (downwards ? box.height : box.width) / 2;
  const aside = sense < 0 ? 12 : 0; // so that an edge back does not hide the one forth
  const reach = downwards ? 16 : 34;
  /** Every other point lies in a layer that the edge crosses. @type {Point[]} */
  const through = graph.edge(edge.from, edge.to).points.slice(1, -1).filter((/** @type {Point} */ _, /** @type {number} */ i) => i % 2 === 1);
  return [moved(from, half(from), aside), ...through.flatMap((p) => [moved(p, -reach), moved(p, reach)]), moved(to, -half(to) - 8, aside)];
}
