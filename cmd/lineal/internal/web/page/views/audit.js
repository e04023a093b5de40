// The evidence behind a model, a row or a prediction. It says only what the report does.

import { access, get } from "../api.js";
import { h } from "../dom.js";
import { dropZone } from "../drop.js";
import { count, extent, figure, short, size, when } from "../format.js";
import { explorer } from "../graph/explorer.js";
import { Model } from "../graph/model.js";
import { detailOf, isStep, nodeLink, runLink, titleOf, versionLink } from "../nodes.js";
import { later, withheld } from "../states.js";
import { action, badge, block, card, columns, facts, field, form, heading, input, lineal, list, mono, muted, notice, numeric, padded, prose, row, stats, table } from "../ui.js";
import { href } from "../url.js";
import { trainedOn } from "./asset.js";
import { pairs, runFacts } from "./run.js";

/** Of more than LISTED versions, runs or gaps, only that many are listed. */
const LISTED = 100;
/** Overlap is looked for unasked in up to this many bytes. */
const SMALL = 256 << 20;
const OVERLAP = "Overlap of training and evaluation data";

/** @param {string} title @param {unknown[]} all */
const counted = (title, all) => [title, all.length > LISTED && muted(`the first ${LISTED} of ${all.length}`)];

/** @param {Evidence} r */
function answer({ answer: a, findings, row_found, row_readings }) {
  return [
    notice(a.confirmed && findings.length === 0 ? "good" : "warn", h("div", { class: "answer" }, h("strong", {}, a.made), h("p", {}, a.replay))),
    row_found === false && notice("info", "The row is in none of the tables that were searched."),
    row_readings?.map((text) => notice("info", text)),
    stats([
      ["Replay", a.exact ? (a.model_only ? "Model confirmed" : "Confirmed") : a.confirmed ? "Within a tolerance" : "Not confirmed", a.confirmed ? "good" : "warn"], ["Gaps", findings.length, findings.length > 0 ? "warn" : "good"],
      ["Versions upstream", a.data.length], ["Of which sources", a.sources.length],
    ]),
    findings.length > 0 && card(counted("Gaps in the evidence", findings),
      table("Gaps", ["Kind", prose("What")], findings.slice(0, LISTED).map((f) => [badge(f.kind, "warn"), f.text]))),
  ];
}

/** @param {Prediction} p */
function prediction(p) {
  const json = (/** @type {string} */ label, /** @type {unknown} */ value) => value !== null && value !== undefined && block(label, JSON.stringify(value, null, 2));
  const assumed = (/** @type {boolean} */ is) => is && badge("assumed");
  const rows = (/** @type {SourceRow[] | undefined} */ all) => (all ?? []).slice(0, LISTED).map((source) => [
    row(nodeLink(source), source.version && muted(`@${short(source.version)}`), source.file && mono(source.file), assumed(source.assumed), source.declared && badge("declared")),
    source.values && h("details", {}, h("summary", {}, "Values"), json("Values", source.values)),
  ]);
  const nodes = (/** @type {GraphNode[] | undefined} */ all) => all && all.length > 0 && list(all.slice(0, LISTED).map(nodeLink));
  return card([`Prediction ${p.id}`, muted(when(p.time))], padded(facts([
    ["Output", json("Output", p.output)], ["Model", p.models.map((model) => row(nodeLink(model), assumed(p.assumed)))], ["Features", json("Features", p.features)],
    ["Source rows", rows(p.sources)], ["Their origins", rows(p.origins)],
    ["Trained on", nodes(p.trained_on)], ["Held out, by its name", nodes(p.held_out)], ["Kept in", versionLink({ ...p, kind: "predictions" })],
  ])));
}

/** @param {Evidence} r */
function data(r) {
  const stated = new Map(r.assets.flatMap((asset) => asset.nodes.map((id) => [id, asset])));
  const owned = (/** @type {Asset | undefined} */ asset) => [
    asset?.owners?.join(", ") || muted("not stated"), asset?.licence || muted("not stated"),
    row(asset?.tags?.filter((t) => t.field || !/^licen[cs]e$/i.test(t.key)).map((t) => badge([t.field, `${t.key}=${t.value}`].filter(Boolean).join(": "), "accent"))),
  ];
  const outside = r.nodes.filter((n) => n.namespace && !isStep(n) && !n.row);
  const rows = [
    ...r.versions.map((v) => [
      versionLink(v), muted(extent(v.root.files, v.root.size)),
      v.run ? ["run ", runLink(v.run)] : [v.origin ? `imported from ${v.origin.name}` : "committed", v.author && ` by ${v.author}`, v.message && `: ${v.message}`], ...owned(stated.get(v.version)),
    ]),
    ...outside.map((n) => [nodeLink(n), "", "an outside source", ...owned(stated.get(n.id))]),
  ];
  return rows.length > 0 && card(counted("Data", rows), table("Data", ["Version", "Size", prose("Origin"), "Owner", "Licence", prose("Tags")], rows.slice(0, LISTED)));
}

/** @param {Evidence["runs"][0]} r */
function step(r) {
  return card([["Run ", runLink(r.run), ` of ${r.job}`], badge(r.status)],
    padded(runFacts(r, [["Metrics", pairs(r.metrics, figure)], ["Replay", [r.replay.text, r.replay.run && [" (run ", runLink(r.replay.run), ")"]]]])));
}

/** Reads the data, and so comes after the rest. @param {Query} query */
async function evaluation(query) {
  /** @type {Evidence} */
  const { evaluation: e } = await get("audit", { ...query, profile: true });
  if (!e || e.overlaps.length + e.notes.length === 0) return null;
  return card(OVERLAP,
    e.overlaps.length > 0 && table("Overlap", ["Evaluation", "Training", numeric("Shared"), prose("Basis")], e.overlaps.map((o) => [
      o.evaluation, o.training, badge(`${o.shared} of ${count(o.total, o.unit.replace(/s$/, ""))}`, o.shared + (o.shared_keys ?? 0) > 0 ? "bad" : "good"), [o.text, " ", muted(o.basis)],
    ])),
    e.notes.length > 0 && padded(list(e.notes)));
}

/** @param {Query} query @param {Evidence} r */
function overlap(query, r) {
  const look = () => later(() => evaluation(query), "Looking for overlap between training and evaluation data");
  const bytes = r.versions.reduce((sum, v) => sum + v.root.size, 0);
  if (bytes <= SMALL) return look();
  /** @type {HTMLElement} */
  const offer = card(OVERLAP, padded(row(h("button", { onclick: () => offer.replaceWith(look()) }, "Look for it"), muted(`That may read ${size(bytes)}.`))));
  return offer;
}

/** @param {Query} query @param {Evidence} [fetched] */
export async function evidence(query, fetched) {
  /** @type {Evidence} */
  const r = fetched ?? (await get("audit", query));
  const model = new Model(["up"]);
  model.begin(r, "up");
  const graph = model.subjects.size > 0 && (await explorer(model));
  if (r.withheld) return [withheld("The runs, gaps and replays behind it"), graph];
  const subject = query.prediction ? ["--prediction", String(query.prediction)] : [[short(r.subjects[0].version ?? r.subjects[0].run ?? ""), r.subjects[0].path].filter(Boolean).join(":")];
  return [
    answer(r), r.predictions?.slice(0, LISTED).map(prediction), graph, data(r), trainedOn(r), overlap(query, r),
    r.runs.length > 0 && columns(r.runs.slice(0, LISTED).map(step)),
    card("Take it with you", padded(muted("This writes the evidence as one page to print or send."), lineal("audit", ...subject, "--html", "audit.html"))),
  ];
}

/** @type {View} */
export async function audit(params) {
  const query = { node: params.get("node"), prediction: params.get("prediction"), row: params.get("row"), key: params.get("key") };
  if (!query.node && !query.prediction) {
    const ask = (/** @type {string} */ verb, /** @type {Child} */ fields) => padded(form(verb, fields, (values) => href("audit", values)));
    return [
      heading({ title: "Audit", below: "The data, code and runs behind a model or a prediction, and the gaps in that evidence." }), dropZone(),
      columns(card("A version or a run", ask("Audit it", field("Ref or id", input("node", null, "model.json@v1")))),
        card("A prediction", access.withheld ? padded(withheld("Predictions")) : ask("Find it", field("Its id", input("prediction", null))))),
    ];
  }
  if (access.withheld && (query.prediction || query.row)) return [heading({ title: "Audit" }), withheld("Predictions and rows")];
  /** @type {Evidence} */
  const r = await get("audit", query);
  const [first] = r.nodes;
  return [
    query.prediction
      ? heading({ title: query.prediction, symbol: "predictions", above: "Audit of the prediction" })
      : heading({
        title: titleOf(first), symbol: first.kind, above: "Audit of", beside: muted(detailOf(first), query.row && `, row ${query.row}`),
        actions: action(href("lineage", { node: query.node }), "graph", "Lineage"),
      }),
    await evidence(query, r),
  ];
}
