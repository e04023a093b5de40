// Assets, jobs and columns by name, and records by id.

import { access, get, unless } from "../api.js";
import { h, icon } from "../dom.js";
import { count } from "../format.js";
import { graphOf, nodeLink, pageOf, titleOf } from "../nodes.js";
import { empty } from "../states.js";
import { card, field, form, heading, input, link, muted, notice, padded, select, table } from "../ui.js";
import { href } from "../url.js";

const KINDS = ["dataset", "model", "features", "predictions", "metric", "dashboard", "api", "job", "column"];
const LIMIT = 100;

/** Returns what has the text for its id. @param {string} text */
async function byId(text) {
  if (!/^[0-9a-f][0-9a-f-]{5,63}$/i.test(text)) return [];
  /** @type {Graph | undefined} */
  const found = await get("trace", { node: text, depth: 1, limit: 1 }).catch(unless(400, 404));
  return found?.nodes.filter((node) => node.depth === 0) ?? [];
}

/** @param {string} text @param {string | null} kind */
async function results(text, kind) {
  /** @type {[Graph, GraphNode[]]} */
  const [found, identified] = await Promise.all([get("search", { text, kind, limit: LIMIT }), byId(text)]);
  const asPrediction = !access.withheld && link(href("audit", { prediction: text }), "Audit the prediction with this id");
  return [
    identified.length > 0 && notice("good", "That is the id of ", identified.map((node) => [nodeLink(node), " "])),
    (found.nodes.length > 0 || identified.length === 0) && card(found.truncated ? `The closest ${LIMIT}` : count(found.nodes.length, "result"),
      found.nodes.length === 0
        ? empty("search", `Nothing has “${text}” in its name`, "Try fewer words, or another kind. Other systems' tables come in by lineal ingest.", asPrediction)
        : table("Results", ["Name", "Kind", "Where", "Owners", "Follow"], found.nodes.map((node) => [
          h("span", { class: "named" }, icon(node.kind), link(pageOf(node) ?? graphOf(node), titleOf(node)), node.column && muted(`of ${node.name}`)),
          node.kind, muted(node.namespace || "this repository"), node.owners?.join(", "), link(graphOf(node), "Lineage"),
        ])),
      found.truncated && padded(muted("There are more. Add a word, or choose a kind."))),
  ];
}

/** @type {View} */
export async function search(params) {
  const [text, kind] = [params.get("text")?.trim() ?? "", params.get("kind")];
  return [
    heading({ title: "Search" }),
    form("Search", [field("Words or an id", input("text", text)), field("Kind", select("kind", kind, [["", "any"], ...KINDS.map((k) => [k])]))]),
    text ? await results(text, kind) : empty("search", "Type a part of a name", "Each word must be in the name or its namespace, in any case."),
  ];
}
