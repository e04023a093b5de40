// The repository's own datasets.

import { get } from "../api.js";
import { h, icon } from "../dom.js";
import { short, size, when, whole } from "../format.js";
import { marksOf } from "../nodes.js";
import { empty } from "../states.js";
import { badge, card, command, heading, link, mono, muted, numeric, pager, row, table } from "../ui.js";
import { href, offsetIn } from "../url.js";

const LIMIT = 100;

/** @param {Version[]} all of which some may have no version */
export function datasetTable(all) {
  if (all.length === 0) {
    return empty("dataset", "No datasets here", "Store a version of a file or a folder. Tables of other systems are found by search.", command("lineal", "commit", "data/raw"));
  }
  return table("Datasets", ["Name", "Kind", "Version", numeric("Files"), numeric("Size"), "Made", "Follow"], all.map((v) => [
    h("span", { class: "named" }, icon(v.kind), link(href("dataset", { name: v.dataset }), v.dataset)),
    ...(v.version
      ? [v.kind, row(mono(short(v.version)), marksOf(v)), whole(v.files), size(v.bytes), muted(when(v.time)),
        row(link(href("lineage", { node: v.version }), "Lineage"), link(href("audit", { node: v.version }), "Audit"))]
      : ["", badge("has_diverged" in v && v.has_diverged ? "diverged" : "no good version"), "", "", "", ""]),
  ]));
}

/** @type {View} */
export async function datasets(params) {
  const offset = offsetIn(params);
  const page = await get("datasets", { offset, limit: LIMIT });
  return [
    heading({ title: "Datasets", below: ["The files and folders that this repository keeps. For tables and topics of other systems, ", link(href("search"), "search"), "."] }),
    card("By name", datasetTable(page.datasets), pager({ offset, shown: page.datasets.length, limit: LIMIT, more: page.more })),
  ];
}
