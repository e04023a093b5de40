// The statistics of a table's columns, as charts.

import { get, unless } from "../api.js";
import { bound, commonest, histogram } from "../charts.js";
import { h } from "../dom.js";
import { figure, percent, whole } from "../format.js";
import { empty } from "../states.js";
import { badge, lineal, muted, stats } from "../ui.js";

/** Draws how a column's values are spread. @param {Column} column @param {number} rows */
export function spread(column, rows) {
  if (column.histogram && column.distinct > 1) return histogram(column);
  return column.top.length > 0 ? commonest(column, rows) : h("p", { class: "muted" }, "No value is known to repeat.");
}

/** @param {Column} column @param {number} rows */
function summary(column, rows) {
  const about = (/** @type {string} */ name) => (column.estimated.includes(name) ? "~" : "");
  /** @type {[string, string | false][]} */
  const figures = [
    ["distinct", about("distinct") + whole(column.distinct)], ["nulls", percent(column.nulls, rows)],
    ["median", column.quantiles !== undefined && about("quantiles") + bound(column.quantiles.p50)], ["mean", column.mean !== undefined && figure(column.mean)],
    ["not finite", column.not_finite !== undefined && whole(column.not_finite)],
  ];
  return h("section", { class: "card chart" },
    h("header", {}, h("h2", {}, column.name || muted("unnamed")), badge(column.type, "plain")), spread(column, rows),
    h("dl", { class: "figures" }, figures.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)))));
}

/** @param {string} node */
export async function profile(node) {
  /** @type {{rows: number, files: number, columns: Column[]} | undefined} */
  const p = await get("profile", { node }).catch(unless(400));
  if (!p) return empty("features", "This cannot be read as one table", "Open one CSV, JSON Lines or Parquet file in it. This command says what is wrong:", lineal("profile", node));
  return [
    stats([["Rows", whole(p.rows)], ["Columns", whole(p.columns.length)], ["Files", whole(p.files)], ["Null cells", percent(p.columns.reduce((sum, c) => sum + c.nulls, 0), p.rows * p.columns.length)]]),
    h("div", { class: "grid" }, p.columns.map((column) => summary(column, p.rows))),
    p.columns.some((c) => c.estimated.length > 0) && muted("Estimates are marked with ~."),
  ];
}
