// What events, SQL and declarations say of an asset, a job or an outside run.

import { get } from "../api.js";
import { h } from "../dom.js";
import { size, when, whole } from "../format.js";
import { addressOf, detailOf, evidenceOf, graphOf, isRecord, nodeLink } from "../nodes.js";
import { withheld } from "../states.js";
import { action, badge, block, card, columns, facts, heading, link, list, mono, muted, padded, prose, row, table } from "../ui.js";
import { href } from "../url.js";

const LISTED = 12;

/** @param {string} title @param {Neighbour[]} all @param {string} graph the URL that has the rest */
function neighbours(title, all, graph) {
  const lines = all.slice(0, LISTED).map((n) => [nodeLink(n), h("small", { class: "muted" }, evidenceOf(n.edge))]);
  return card(title, padded(all.length > 0 ? list(lines) : muted("Nothing that is known."), all.length > LISTED && link(graph, "See the rest in the graph")));
}

/** @param {Description} d */
function schema(d) {
  const fields = d.facets.schema ?? [];
  const unlisted = [...new Set(d.columns.map((c) => c.feeds ?? ""))].filter((name) => !fields.some((f) => f.name === name));
  /** @type {Field[]} */
  const all = [...fields, ...unlisted.map((name) => ({ name }))];
  return all.length > 0 && card("Columns", table("Columns", ["Column", "Type", prose("Made from"), prose("About")], all.map((f) => [
    link(href("lineage", { node: d.name, namespace: d.namespace, by: "column", column: f.name }), f.name || "unnamed"), f.type && mono(f.type),
    list(d.columns.filter((c) => c.feeds === f.name).map((c) => [nodeLink(c), h("small", { class: "muted" }, evidenceOf(c.edge))])),
    row(f.description, d.facets.tags?.filter((t) => t.field === f.name).map((t) => badge(`${t.key}=${t.value}`, "accent"))),
  ])));
}

/** @param {Description} d */
function schemaChanges(d) {
  const changes = d.schema_changes.slice(0, -1); // the first schema is all added
  return changes.length > 0 && card("Changes of schema", table("Changes of schema", ["Time", prose("Change")], changes.map((c) => [
    muted(when(c.time)),
    list([
      ...(c.added ?? []).map((f) => row(badge("added"), f.name)), ...(c.removed ?? []).map((f) => row(badge("removed"), f.name)),
      ...(c.retyped ?? []).map((f) => row(badge("retyped"), f.name, muted(`${f.was} → ${f.type}`))),
    ]),
  ])));
}

/** @param {Definition | null} d */
const formulas = (d) => d && list([d.text, ...Object.entries(d.columns ?? {}).map(([name, c]) => [mono(name), " ", c.text])].filter(Boolean));

/** @param {Description} d */
const definitions = (d) => [
  d.definitions && card("Definitions", table("Definitions", ["Since", "Until", prose("Definition"), "Declared in"],
    d.definitions.map((p) => [muted(when(p.since)), p.until ? muted(when(p.until)) : badge("now", "good"), formulas(p), p.source]))),
  trainedOn(d),
];

/** @param {{trained_on?: Training[]}} of */
export const trainedOn = ({ trained_on: all }) => all && card("Definitions that it was trained on", table("Trained on", ["Asset", prose("Definition"), prose("Basis")],
  all.map((t) => [row(t.asset.name, t.now !== undefined && badge("changed")), formulas(t.definition), t.basis])));

/** @param {string} title @param {GraphNode[]} nodes @param {number} total */
const latest = (title, nodes, total) => nodes.length > 0 &&
  card([title, total > nodes.length && muted(`the latest ${nodes.length} of ${whole(total)}`)],
    table(title, ["Which", "Time", "Status"], nodes.map((n) => [nodeLink(n), muted(when(n.time)), badge(n.status ?? "succeeded")])));

/** Describes all but the name. @param {Description} d */
export function description(d) {
  const f = d.facets;
  const about = facts([
    ["Description", f.description], ["Status", d.status && badge(d.status)], ["Time", when(d.time)], ["Owners", f.owners?.map((o) => o.name).join(", ")],
    ["Tags", f.tags?.some((t) => !t.field) && row(f.tags.filter((t) => !t.field).map((t) => badge(`${t.key}=${t.value}`, "accent")))],
    ["Also named", d.aliases && list(d.aliases.map((a) => [a.namespace, a.name].filter(Boolean).join("/")))], ["Last change", f.lifecycle?.change.toLowerCase()],
    ["Rows", f.quality?.rows !== undefined && whole(f.quality.rows)], ["Size", f.quality?.bytes !== undefined && size(f.quality.bytes)],
    ["Code", f.code && mono([f.code.url, f.code.path].filter(Boolean).join(" "))],
    ["Tests", f.assertions && list(f.assertions.map((t) => row(badge(t.success ? "passed" : "failed"), t.assertion, t.column && mono(t.column))))],
  ]);
  const error = [f.error?.message, f.error?.stack].filter(Boolean).join("\n");
  return [
    about.hasChildNodes() && card("About", padded(about)),
    d.withheld && withheld("SQL, definitions and the texts of errors"),
    error && card("Error", block("Error", error)),
    schema(d),
    definitions(d),
    columns(neighbours("Made from", d.inputs, `${graphOf(d)}&way=up`), neighbours("Leads to", d.outputs, `${graphOf(d)}&way=down`)),
    f.sql?.query && card("SQL", block("SQL", f.sql.query)),
    schemaChanges(d),
    latest("Versions", d.versions, d.total),
    latest(d.kind === "run" ? "Runs within it" : "Runs", d.runs, d.total),
  ];
}

/** @type {View} */
export async function asset(params) {
  /** @type {Description} */
  const d = await get("show", { node: params.get("node"), namespace: params.get("namespace") });
  const exact = Boolean(d.version || d.run);
  const parent = addressOf({ ...d, version: "", run: undefined, kind: d.run ? "job" : d.kind });
  return [
    heading({
      title: d.name, symbol: d.kind, above: d.kind, beside: exact && muted(detailOf(d)), below: d.namespace,
      actions: [
        exact && action(href("asset", parent), d.run ? "job" : d.kind, d.run ? "The job" : "All versions"),
        d.kind === "job" && d.runs.some(isRecord) && action(href("runs", { job: d.name }), "metric", "Runs and metrics"),
        action(graphOf(d), "graph", "Lineage"),
      ],
    }),
    description(d),
  ];
}
