// A graph that grows on click, beside the facts of the node that was chosen.

import { left } from "../api.js";
import { fill, h } from "../dom.js";
import { short, when } from "../format.js";
import { detailOf, evidenceOf, graphOf, isRecord, nodeLink, pageOf, titleOf } from "../nodes.js";
import { failure } from "../states.js";
import { action, badge, facts, list, muted, row } from "../ui.js";
import { amended, here, href } from "../url.js";
import { Canvas, legend } from "./canvas.js";

/** @typedef {import("./model.js").Model} Model */

const NEIGHBOURS = 8;

/** @param {Model} model @param {GraphNode} node */
function about(model, node) {
  const page = pageOf(node);
  /** @type {(way: Way, title: string) => Child} */
  const neighbours = (way, title) => {
    const edges = model.edgesOf(node.id, way);
    const lines = edges.slice(0, NEIGHBOURS).map((edge) => [nodeLink(model.node(way === "up" ? edge.from : edge.to)), h("small", { class: "muted" }, evidenceOf(edge))]);
    return edges.length > 0 && [h("h3", {}, title), list(lines), edges.length > NEIGHBOURS && muted("and more")];
  };
  return [
    h("div", {}, h("p", { class: "above" }, node.kind), h("h2", {}, titleOf(node))),
    facts([
      ["Run", node.kind === "run" && detailOf(node).replace("run ", "")], ["Of", (node.column || node.row) && node.name], ["Namespace", node.namespace], ["Version", node.version && !node.row && detailOf(node).slice(1)],
      ["Time", when(node.time)], ["Status", node.status && badge(node.status)], ["Owners", node.owners?.join(", ")], ["Also", node.aliases?.map((a) => a.name).join(", ")],
    ]),
    row(page && action(page, node.kind, "Open"), isRecord(node) && action(href("audit", { node: node.id }), "audit", "Audit"),
      !model.subjects.has(node.id) && action(graphOf(node), "graph", "Start here")),
    neighbours("up", "Made from"), neighbours("down", "Leads to"),
  ];
}

/** The URL keeps what has grown, as a way's letter and the start of an id for each click. @param {Model} model */
export async function explorer(model) {
  const signal = left();
  const grown = here().params.get("grown")?.split(".").slice(0, 200) ?? [];
  for (const step of grown) {
    const node = [...model.nodes.values()].find(({ id }) => id.startsWith(step.slice(1)));
    if (node) await model.grow(node, step[0] === "u" ? "up" : "down");
  }
  let [chosen] = model.subjects;
  let working = 0;
  const panel = h("div", { class: "panel", "aria-live": "polite" });
  const canvas = new Canvas(model, ({ node, grows, fold }) => {
    if (!fold) choose(node.id);
    if (grows.length > 0) work(() => grow(node, grows));
    else if (matchMedia("(pointer: coarse)").matches) panel.scrollIntoView({ block: "nearest" }); // it may lie far below
  });
  const element = h("div", { class: "explorer" }, h("div", { class: "picture" }, canvas.element, legend()), panel);

  /** @param {string} id */
  function choose(id) {
    canvas.select((chosen = id));
    fill(panel, about(model, model.node(id)));
  }

  /** @param {() => Promise<void>} task */
  async function work(task) {
    element.setAttribute("aria-busy", String(++working > 0));
    await task().catch((error) => panel.prepend(failure(error)));
    element.setAttribute("aria-busy", String(--working > 0));
  }

  /** @param {GraphNode} node @param {Way[]} ways */
  async function grow(node, ways) {
    for (const way of ways) {
      await model.grow(node, way);
      grown.push(way[0] + short(node.id));
    }
    signal.throwIfAborted();
    history.replaceState(null, "", amended({ grown: grown.join(".") }));
    canvas.draw(node.id);
    choose(chosen);
    await countHubs();
  }

  /** The graph is usable before the counts come. */
  async function countHubs() {
    const hubs = model.picture().items.filter(({ fold, node, grows }) => fold && !fold.exact && model.side(node.id, grows[0]).total === undefined);
    if (hubs.length === 0) return;
    await Promise.all(hubs.map(({ node, grows }) => model.countAll(node, grows[0])));
    canvas.draw(chosen);
  }

  choose(chosen);
  work(countHubs);
  return element;
}
