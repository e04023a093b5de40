// Holds the part of the graph that has been fetched, and decides what of it is shown.

import { get } from "../api.js";
import { addressOf, isSetting, isStep } from "../nodes.js";

/** A node with more neighbours on one side than HUB shows FIRST of them, and STEP more each time that it grows. */
const [HUB, FIRST, STEP] = [8, 5, 10];

/**
 * @typedef {object} Side What is known on one side of a node.
 * @property {Set<string>} ids
 * @property {boolean} whole The server has no more.
 * @property {number} [shown]
 * @property {number} [total]
 *
 * @typedef {object} Shown A node to draw, or a fold that stands for the rest of its neighbours.
 * @property {string} id
 * @property {GraphNode} node
 * @property {Way[]} grows The ways in which there is more.
 * @property {{hidden: number, exact: boolean, kind: string}} [fold]
 */

/** @param {Way} way */
export const routeOf = (way) => (way === "up" ? "trace" : "impact");

export class Model {
  /** @type {Map<string, GraphNode>} */ nodes = new Map();
  /** @type {Map<string, Edge>} */ edges = new Map();
  /** @type {Map<string, Side>} */ sides = new Map();
  /** @type {Set<string>} */ subjects = new Set();

  /** @param {Way[]} ways @param {Query} scope for every request @param {boolean} withCode shows code and environments */
  constructor(ways, scope = {}, withCode = false) {
    this.ways = ways;
    this.scope = scope;
    this.withCode = withCode;
  }

  /** @param {string} id @param {Way} way */
  side(id, way) {
    const side = this.sides.get(way + id) ?? { ids: new Set(), whole: false };
    this.sides.set(way + id, side);
    return side;
  }

  /** @param {Graph} graph @param {Way} way */
  add(graph, way) {
    for (const node of graph.nodes) {
      if (!this.withCode && node.depth > 0 && isSetting(node)) continue;
      if (!this.nodes.has(node.id)) this.nodes.set(node.id, node);
      this.side(node.id, way).whole ||= !node.more;
    }
    for (const edge of graph.edges) {
      if (!this.nodes.has(edge.from) || !this.nodes.has(edge.to)) continue;
      // A walk that begins past the place where the answer widened does not know that it has.
      const uncertain = edge.uncertain || this.edges.get(edge.from + edge.to)?.uncertain;
      this.edges.set(edge.from + edge.to, { ...edge, uncertain });
      if (way === "up") this.side(edge.to, way).ids.add(edge.from);
      else this.side(edge.from, way).ids.add(edge.to);
    }
  }

  /** Takes in the walk from the subjects. @param {Graph} graph @param {Way} way */
  begin(graph, way) {
    this.add(graph, way);
    for (const node of graph.nodes) if (node.depth === 0) this.subjects.add(node.id);
  }

  /** @param {GraphNode} node @param {Way} way @param {Query} bounds @returns {Promise<Graph>} */
  ask(node, way, bounds) {
    return get(routeOf(way), { ...this.scope, ...addressOf(node), depth: 1, ...bounds });
  }

  /** Shows more of a node's neighbours. @param {GraphNode} node @param {Way} way */
  async grow(node, way) {
    const side = this.side(node.id, way);
    const wanted = shownOf(side) + STEP;
    if (side.ids.size > 0) side.shown = wanted;
    if (side.whole || side.ids.size > wanted) return;
    const graph = await this.ask(node, way, { limit: Math.max(100, 12 * wanted, 4 * side.ids.size) });
    const widened = !this.subjects.has(node.id) && this.edgesOf(node.id, way === "up" ? "down" : "up").every((edge) => edge.uncertain);
    for (const edge of graph.edges) edge.uncertain ||= widened;
    this.add(graph, way);
    side.whole ||= !graph.truncated;
  }

  /** Counts the neighbours of a hub of which only some were fetched. @param {GraphNode} node @param {Way} way */
  async countAll(node, way) {
    const side = this.side(node.id, way);
    const { counts = {} } = await this.ask(node, way, { count: true });
    // One hop from an asset passes through its jobs, and also counts what lies beyond them.
    const kinds = Object.keys(counts).filter((kind) => this.withCode || !isSetting({ kind }));
    const steps = kinds.filter((kind) => kind === "run" || kind === "job");
    const near = [...side.ids].map((id) => this.node(id));
    const counted = steps.length === 0 ? kinds : near.every(isStep) ? steps : [];
    side.total = counted.reduce((sum, kind) => sum + counts[kind], 0);
  }

  node(/** @type {string} */ id) {
    return /** @type {GraphNode} */ (this.nodes.get(id));
  }

  /** @param {string} id @param {Way} way */
  edgesOf(id, way) {
    return [...this.edges.values()].filter((edge) => (way === "up" ? edge.to : edge.from) === id);
  }

  /** Returns what to draw. */
  picture() {
    /** @type {Map<string, Shown>} */
    const shown = new Map();
    /** @type {Edge[]} */
    const stubs = [];
    for (const way of this.ways) {
      const reached = new Set(this.subjects);
      for (const id of reached) {
        const [node, side] = [this.node(id), this.side(id, way)];
        const item = shown.get(id) ?? { id, node, grows: [] };
        shown.set(id, item);
        for (const next of [...side.ids].slice(0, shownOf(side))) reached.add(next);
        const rest = [...side.ids].filter((next) => !reached.has(next));
        if (rest.length === 0) {
          if (!side.whole) item.grows.push(way);
          continue;
        }
        const kinds = new Set(rest.map((next) => this.node(next).kind));
        const unfetched = side.whole ? 0 : Math.max(0, (side.total ?? 0) - side.ids.size);
        const fold = { hidden: rest.length + unfetched, exact: side.whole || Boolean(side.total), kind: kinds.size === 1 ? [...kinds][0] : "" };
        shown.set(way + id, { id: way + id, node, grows: [way], fold });
        stubs.push(way === "up" ? { from: way + id, to: id, evidence: "folded" } : { from: id, to: way + id, evidence: "folded" });
      }
    }
    return { items: [...shown.values()], edges: [...[...this.edges.values()].filter((edge) => shown.has(edge.from) && shown.has(edge.to)), ...stubs] };
  }
}

/** @param {Side} side */
const shownOf = (side) => Math.min(side.ids.size, side.shown ?? (side.ids.size > HUB ? FIRST : HUB));
