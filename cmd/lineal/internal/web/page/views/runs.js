// A table of runs to sort and filter, and their metrics over time.

import { access, get } from "../api.js";
import { trend } from "../charts.js";
import { h, icon, save } from "../dom.js";
import { csv, figure, own, short, took, when } from "../format.js";
import { outcomeOf, runLink } from "../nodes.js";
import { empty, failure, withheld } from "../states.js";
import { card, command, field, form, heading, input, link, muted, numeric, pager, select, table } from "../ui.js";
import { amended, go, href, offsetIn } from "../url.js";

const [LIMIT, CHARTS] = [50, 6];

/** @param {Run[]} all @param {"params" | "metrics"} part */
const namesIn = (all, part) => [...new Set(all.flatMap((r) => Object.keys(r[part] ?? {})))].sort();

/** Makes a heading that sorts by a name, or by time if that is empty. @param {URLSearchParams} params @param {string} name @returns {import("../ui.js").Head} */
function sorter(params, name) {
  const active = (params.get("sort") ?? "") === name;
  const rising = active && params.has("reverse");
  const to = amended({ sort: name, reverse: active && !rising, offset: null });
  return {
    name: h("a", { href: to, id: `sort-${encodeURIComponent(name)}` }, name || "Started", h("span", { "aria-hidden": "true" }, active ? (rising ? " ↑" : " ↓") : "")),
    class: name && "number", sort: active ? (rising ? "ascending" : "descending") : undefined,
  };
}

/** @param {Run[]} all @param {{params: URLSearchParams, picker: (run: Run) => Child}} [controls] */
export function runTable(all, controls) {
  if (all.length === 0) return empty("run", "No runs yet", "Put lineal run before a command, and it records what that reads and writes.", command("lineal", "run", "--", "python3", "train.py"));
  const [params, metrics] = [namesIn(all, "params"), namesIn(all, "metrics")];
  const head = (/** @type {string} */ name) => (controls ? sorter(controls.params, name) : name ? numeric(name) : "Started");
  return table("Runs", ["Run", "Job", "Status", head(""), numeric("Took"), ...metrics.map(head), ...params.map(head)], all.map((r) => [
    h("span", { class: "named" }, controls?.picker(r), runLink(r.run)), link(href("runs", { job: r.job }), r.job), outcomeOf(r), muted(when(r.started)), took(r),
    ...metrics.map((name) => figure(own(r.metrics, name))), ...params.map((name) => own(r.params, name)),
  ]));
}

/** Draws each metric that several runs of a job have. Replays only repeat them. @param {Run[]} all */
function trends(all) {
  const originals = all.filter((r) => !r.replays).sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
  const series = [...new Set(originals.map((r) => r.job))].flatMap((job) => namesIn(originals, "metrics").map((name) => ({
    job, name,
    points: originals.flatMap((r) => {
      const value = Number(own(r.metrics, name));
      return r.job === job && Number.isFinite(value) ? [{ value, time: r.started, label: `run ${short(r.run)}`, to: href("run", { node: r.run }) }] : [];
    }),
  }))).filter(({ points }) => points.length > 1);
  const charts = series.map(({ job, name, points }) => h("section", { class: "card chart" }, h("header", {}, h("h2", {}, name || muted("unnamed")), muted(job)), trend(name, points)));
  return charts.length > 0 && [
    h("div", { class: "grid wide trends", tabindex: 0, role: "group", "aria-label": "Metrics over time" }, charts.slice(0, CHARTS)),
    charts.length > CHARTS && h("details", {}, h("summary", {}, `${charts.length - CHARTS} more metrics`), h("div", { class: "grid wide" }, charts.slice(CHARTS))),
  ];
}

/** @param {Run[]} all */
function saveCSV(all) {
  const [params, metrics] = [namesIn(all, "params"), namesIn(all, "metrics")];
  save("runs.csv", csv([["run", "job", "status", "started", ...metrics, ...params], ...all.map((r) => [
    r.run, r.job, r.status, r.started, ...metrics.map((name) => String(own(r.metrics, name) ?? "")), ...params.map((name) => own(r.params, name) ?? ""),
  ])]));
}

/** The runs that are ticked, which stay so from page to page. @type {Map<string, Run>} */
const picked = new Map();

/** @param {URLSearchParams} params */
async function listing(params) {
  const offset = offsetIn(params);
  const filters = { job: params.get("job"), status: params.get("status"), where: params.get("where")?.split(",") };
  /** @type {{runs: Run[], more: boolean}} */
  const page = await get("runs", { ...filters, sort: params.get("sort"), reverse: params.has("reverse"), offset, limit: LIMIT });
  if (page.runs.length === 0 && (offset > 0 || Object.values(filters).some(Boolean))) return empty("run", "No run fits", link(href("runs"), "Clear the filters"));
  function compare() {
    const [from, to] = [...picked.values()].sort((a, b) => Date.parse(a.started) - Date.parse(b.started));
    picked.clear();
    go(href("compare", { from: from.run, to: to.run }));
  }
  const button = h("button", { class: "primary", onclick: compare });
  const update = () => Object.assign(button, { disabled: picked.size !== 2, textContent: picked.size === 2 ? "Compare" : `Tick two to compare${picked.size > 0 ? ` (${picked.size})` : ""}` });
  /** @param {Run} r */
  const picker = (r) => !access.withheld && h("input", {
    type: "checkbox", checked: picked.has(r.run), "aria-label": `Compare run ${short(r.run)}`, onchange: () => (picked.delete(r.run) || picked.set(r.run, r), update()),
  });
  const tools = page.runs.length > 0 && [h("button", { onclick: () => saveCSV(page.runs) }, icon("drop"), "CSV"), !access.withheld && update()];
  return [
    trends(page.runs),
    card([params.get("sort") ? `By ${params.get("sort")}` : params.has("reverse") ? "Oldest first" : "Newest first", tools],
      runTable(page.runs, { params, picker }), pager({ offset, shown: page.runs.length, limit: LIMIT, more: page.more })),
  ];
}

/** @type {View} */
export async function runs(params) {
  const statuses = ["succeeded", "failed", "interrupted", "unfinished"].map((status) => [status]);
  return [
    heading({ title: "Runs", beside: muted(params.get("job")) }),
    form("Filter", [
      field("Job", input("job", params.get("job"), "any")), field("Status", select("status", params.get("status"), [["", "any"], ...statuses])),
      !access.withheld && field("Where", input("where", params.get("where"), "accuracy>=0.9, depth=3")),
    ], (values) => amended({ ...values, offset: null, sort: values.job === (params.get("job") ?? "") ? params.get("sort") : null })),
    access.withheld && withheld("Parameters and metrics"),
    await listing(params).catch(failure),
  ];
}
