// The start: search, a place to drop a model, and what is newest.

import { get } from "../api.js";
import { h, icon } from "../dom.js";
import { dropZone } from "../drop.js";
import { later } from "../states.js";
import { card, form, link } from "../ui.js";
import { href } from "../url.js";
import { datasetTable } from "./datasets.js";
import { runTable } from "./runs.js";

const LISTED = 8;

/** @type {View} */
export async function home() {
  const { datasets } = await get("datasets", { limit: LISTED });
  const box = h("input", { type: "search", name: "text", required: true, "aria-label": "Name or id", placeholder: "A table, model, job or id" });
  return [
    h("div", { class: "hero" },
      h("div", {},
        h("h1", {}, "Where did it come from?"),
        h("p", { class: "muted" }, "Follow any model back to its data, code and runs, or any table forward to what depends on it."),
        form("Search", h("div", { class: "box" }, icon("search"), box), (values) => href("search", values))),
      dropZone()),
    card(["Datasets", link(href("datasets"), "All datasets")], datasetTable(datasets)),
    card(["Latest runs", link(href("runs"), "All runs")], later(async () => runTable((await get("runs", { limit: LISTED })).runs))),
  ];
}
