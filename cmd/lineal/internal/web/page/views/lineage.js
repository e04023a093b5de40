// The graph around one thing.

import { get, unless } from "../api.js";
import { h } from "../dom.js";
import { explorer } from "../graph/explorer.js";
import { Model, routeOf } from "../graph/model.js";
import { addressOf, detailOf, isRecord, isSetting, isStep, titleOf } from "../nodes.js";
import { empty, failure } from "../states.js";
import { field, form, heading, input, link, muted, notice, select, tabs } from "../ui.js";
import { amended, href } from "../url.js";

/** A first picture has at most LIMIT nodes each way, before hubs are folded. Unless told how far, it goes the most HOPS that leave it no CROWD. */
const [LIMIT, HOPS, CROWD] = [150, ["3", "2", "1"], 40];

/** @param {Query} changes */
const changed = (changes) => amended({ grown: null, ...changes });

/** Returns the columns that an asset is known to have. @param {GraphNode} asset */
async function columnsOf(asset) {
  /** @type {Description | undefined} */
  const d = await get("show", { node: asset.name, namespace: asset.namespace }).catch(unless(404));
  return [...new Set([...(d?.columns.map((c) => c.feeds ?? "") ?? []), ...(d?.facets.schema?.map((f) => f.name) ?? [])])];
}

/** Returns the question that leads from a subject at one level. @param {GraphNode} subject @param {string} by @param {Query} given @returns {Promise<Query>} */
async function startOf(subject, by, given) {
  if (by === "asset") return { ...given, row: null, assets: true };
  if (isRecord(subject) && given.node === subject.name && !given.row) return addressOf(subject); // downstream, the name would mean every version
  if (by === "column" || subject.version || subject.run) return given;
  if (subject.kind !== "job") return subject.namespace ? { node: `${subject.name}@latest`, namespace: subject.namespace } : given;
  /** @type {Description} */
  const job = await get("show", given);
  return job.runs.length > 0 ? addressOf(job.runs[0]) : given;
}

/**
 * @param {URLSearchParams} params @param {Query} start @param {Way[]} ways @param {string[]} depths to try in turn
 * @returns {Promise<{model: Model, graphs: Graph[]}>}
 */
async function fetched(params, start, ways, [depth, ...fewer]) {
  const scope = { assets: start.assets, at: params.get("at"), since: params.get("since") };
  const model = new Model(ways, scope, params.get("code") === "shown");
  const graphs = await Promise.all(ways.map((way) => get(routeOf(way), { ...start, ...scope, depth, limit: LIMIT })));
  graphs.forEach((graph, i) => model.begin(graph, ways[i]));
  return fewer.length > 0 && model.picture().items.length > CROWD ? fetched(params, start, ways, fewer) : { model, graphs };
}

/** @param {URLSearchParams} params @param {Query} start @param {Way[]} ways */
async function drawn(params, start, ways) {
  const { model, graphs } = await fetched(params, start, ways, params.has("depth") ? params.getAll("depth") : HOPS);
  if (model.subjects.size === 0) return empty("graph", "It did not exist then", "Choose a later date.");
  return [
    graphs.some((g) => g.incomplete) && notice("warn", "Some ingested facts cannot be read, so lineage may be missing. Run lineal verify."),
    graphs.some((g) => g.loops) && notice("warn", "This graph has a feedback loop: predictions went into a later version of their model. ", link(href("check"), "See the findings"), "."),
    graphs.flatMap((g) => g.notes ?? []).map((note) => notice("info", note)),
    model.edges.size === 0 && notice("info", "Nothing is known to lead to it or from it, in this view. Record a job with lineal run, or bring in events with lineal ingest."),
    await explorer(model),
    graphs.some((g) => g.past_skipped) && h("p", {}, muted("Edges that jobs no longer have are left out. "), link(changed({ since: "1970-01-02" }), "Show them")),
  ];
}

/** @type {View} */
export async function lineage(params) {
  const given = { node: params.get("node"), namespace: params.get("namespace"), row: params.get("row"), key: params.get("key") };
  if (!given.node) return [heading({ title: "Lineage" }), empty("graph", "Choose where to start", link(href("search"), "Search for a dataset, a table or a job"))];
  /** @type {Graph} */
  const { nodes: [subject] } = await get("trace", { node: given.node, namespace: given.namespace, depth: 1, limit: 1 });
  const by = params.get("by") ?? (subject.version || subject.kind === "run" ? "version" : "asset");
  const way = params.get("way") ?? "both";
  const known = by === "column" ? await columnsOf(subject) : [];
  const column = by === "column" ? (params.get("column") ?? known[0] ?? "") : "";
  const levels = isSetting(subject) ? ["version"] : ["asset", "version", ...(isStep(subject) ? [] : ["column"])];
  const picture = by === "column" && !column
    ? empty("column", "No columns are known", "Type one above. Column lineage comes from SQL, dbt or OpenLineage events.")
    : await drawn(params, { ...(await startOf(subject, by, given)), column }, way === "up" || way === "down" ? [way] : ["up", "down"]).catch(failure);
  return [
    heading({
      title: titleOf(subject), symbol: subject.kind, above: "Lineage of", beside: muted(given.row ? `row ${given.row}` : by === "version" ? detailOf(subject) : subject.namespace),
      actions: [
        tabs("Direction", [["Upstream", "up"], ["Both", "both"], ["Downstream", "down"]].map(([text, to]) => [text, changed({ way: to }), to === way]), "segments"),
        tabs("Level", levels.map((to) => [`By ${to}`, changed({ by: to, row: null, key: null }), to === by]), "segments"),
      ],
    }),
    form("Draw", [
      by === "column" && field("Column", known.length > 0 ? select("column", column, [...new Set([...known, column])].map((c) => [c])) : input("column", column)),
      field("Hops", select("depth", params.get("depth"), [["", "auto"], ...[...new Set(["1", "2", "3", "5", "10", params.get("depth") || "1"])].map((hops) => [hops])])),
      by === "version" && field("Code and environments", select("code", params.get("code"), [["", "hidden"], ["shown"]])),
      field("As of", h("input", { type: "date", name: "at", id: "field-at", value: params.get("at") })),
    ], changed),
    picture,
  ];
}
