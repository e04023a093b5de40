// Names the things of the graph, and leads to their views.

import { h, icon } from "./dom.js";
import { short } from "./format.js";
import { badge, link, mono, muted } from "./ui.js";
import { href } from "./url.js";

/** Reports whether data passes through it. @param {GraphNode} node */
export const isStep = (node) => node.kind === "run" || node.kind === "job";

/** Reports whether it is the code or the environment of a run. @param {{kind: string}} node */
export const isSetting = ({ kind }) => kind === "code" || kind === "env";

/** Reports whether it is a record of this repository. @param {GraphNode} node */
export const isRecord = (node) => !node.namespace && (node.version === node.id || (node.kind === "run" && !node.run));

/** @param {GraphNode} node */
export const titleOf = (node) => node.column || (node.row && `row ${node.row}`) || (node.kind === "env" ? "environment" : node.name || node.kind);

/** Says which one of its name it is. @param {GraphNode} node */
export function detailOf(node) {
  if (node.column || node.row) return node.name;
  if (node.kind === "run") return `run ${short(node.run?.replaceAll("-", "") ?? node.id)}`;
  if (node.version) return `@${node.tags?.[0] ?? (node.version.length > 30 ? short(node.version.replaceAll("-", "")) : node.version)}`;
  return node.namespace || (isSetting(node) ? short(node.id) : node.kind);
}

/** Returns the parameters by which the API knows it. @param {GraphNode} node @returns {Record<string, string>} */
export function addressOf(node) {
  const { name, namespace, column } = node;
  if (node.row) return { node: node.version, row: node.row };
  if (isRecord(node) || isSetting(node) || !name) return { node: node.id };
  if (node.run) return { node: node.run, namespace };
  if (node.version) return { node: `${name}@${node.version}`, namespace };
  return { node: node.kind === "job" ? `job:${name}` : name, namespace, column };
}

/** @param {GraphNode} node */
export function pageOf(node) {
  if (isRecord(node) || node.row) return href(node.kind === "run" ? "run" : "dataset", { node: node.version || node.id });
  if (node.namespace || node.version || isStep(node)) return href("asset", { ...addressOf(node), column: null });
  return node.name && !isSetting(node) ? href("dataset", { name: node.name }) : undefined;
}

/** @param {GraphNode} node */
export function graphOf(node) {
  const by = node.column ? "column" : node.version || node.kind === "run" || isSetting(node) ? "version" : "asset";
  return href("lineage", { ...addressOf(node), by });
}

/** @param {GraphNode} node */
export function nodeLink(node) {
  const to = node.column ? graphOf(node) : pageOf(node);
  const detail = detailOf(node);
  return h("span", { class: "named" }, icon(node.kind), to ? link(to, titleOf(node)) : titleOf(node), detail !== node.kind && muted(detail));
}

/** @param {{dataset: string, version: string, kind?: string}} version */
export const versionLink = ({ dataset, version, kind = "dataset" }) =>
  h("span", { class: "named" }, icon(kind), link(href("dataset", { node: version }), dataset), muted(`@${short(version)}`));

export const runLink = (/** @type {string} */ id) => link(href("run", { node: id }), mono(short(id)));

/** Lists a version's refs, and what is unusual about it. @param {Version} v */
export const marksOf = (v) => [
  v.branches.map((name) => badge(name, "plain")), v.tags.map((name) => badge(name, "accent")),
  v.standing && badge(v.standing), v.expired && badge("expired"), v.redacted && badge("redacted"),
];

/** @param {Run} run */
export const outcomeOf = (run) => (run.verdict ? [badge("replay"), " ", badge(run.verdict)] : badge(run.status));

/** Says how an edge is known. @param {Edge} edge */
export const evidenceOf = (edge) =>
  [edge.evidence, edge.transformation?.toLowerCase(), (edge.count ?? 0) > 1 && `${edge.count} runs`, edge.past && "past", edge.by_time && "by time", edge.uncertain && "uncertain"].filter(Boolean).join(", ");
