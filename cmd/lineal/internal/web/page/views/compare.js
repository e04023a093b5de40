// What made two runs differ.

import { access, get } from "../api.js";
import { h } from "../dom.js";
import { capital, figure, short } from "../format.js";
import { runLink } from "../nodes.js";
import { empty, withheld } from "../states.js";
import { badge, block, card, heading, lineal, link, list, muted, notice, numeric, padded, row, table } from "../ui.js";
import { href } from "../url.js";
import { change } from "./changes.js";

/** @param {string} text */
const patch = (text) => block("Changes of code", text.trimEnd().split("\n").map((line) =>
  h("span", { class: `line ${/^(\+\+\+|---|@@) /.test(line) ? "muted" : { "+": "good", "-": "bad" }[line[0]] ?? ""}` }, `${line}\n`)));

/** @param {Cause} c @param {string} value */
const side = (c, value) => (c.factor === "data" ? value.replace(`${c.name}@`, "@") : value) || "none";

/** @param {Cause} c @returns {Child} */
const cause = (c) => h("li", {},
  row(badge(c.factor, "accent"), h("strong", {}, c.name), change(side(c, c.was), side(c, c.now)),
    c.factor === "data" && c.was && c.now && link(href("dataset", { node: c.now, from: c.was, tab: "changes" }), "See the changes")),
  c.columns.length > 0 && row(muted("Columns"), c.columns.map((name) => badge(name, "plain"))),
  c.details.length > 0 && list(c.details),
  c.diff && patch(c.diff),
  c.upstream && [muted(`Made by ${c.job}, whose runs differ in:`), h("ol", { class: "causes" }, c.upstream.map(cause))]);

/** @param {Comparison["metric_changes"][0]} metric */
function difference({ was, now }) {
  if (typeof was !== "number" || typeof now !== "number") return "";
  return `${now > was ? "+" : ""}${figure(now - was)}`;
}

/** @type {View} */
export async function compare(params) {
  const title = "Why they differ";
  if (access.withheld) return [heading({ title }), withheld("Comparisons, which quote commands, code and data,")];
  if (!params.get("from") || !params.get("to")) return [heading({ title }), empty("run", "Choose two runs", link(href("runs"), "Tick them in the table of runs"))];
  /** @type {Comparison} */
  const c = await get("why", { from: params.get("from"), to: params.get("to") });
  const [a, b] = [short(c.a), short(c.b)];
  return [
    heading({ title, symbol: "run", below: ["From run ", runLink(c.a), " to run ", runLink(c.b)], actions: h("a", { class: "button", href: href("compare", { from: c.b, to: c.a }) }, "Swap") }),
    c.warnings.map((warning) => notice("warn", capital(warning))),
    card("Metrics that differ", c.metric_changes.length === 0
      ? padded(muted("None does."))
      : table("Metrics", ["Metric", numeric(a), numeric(b), numeric("Change")], c.metric_changes.map((m) => [m.name, figure(m.was), figure(m.now), h("strong", {}, difference(m))]))),
    card("Causes, the likeliest first", c.causes.length === 0
      ? empty("good", "Nothing that went into them differs", "If their results do, the run is not deterministic. This measures its noise:", lineal("repro", a, "--repeat", "5"))
      : padded(h("ol", { class: "causes" }, c.causes.map(cause)), muted("That order is a guess. This measures each effect, by replays:"), lineal("why", a, b, "--isolate"))),
  ];
}
