// One run: what went in and came out, its log, and the command that replays it.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, extent, figure, quote, short, size, took, when } from "../format.js";
import { outcomeOf, runLink, versionLink } from "../nodes.js";
import { empty, later, withheld } from "../states.js";
import { action, badge, block, card, columns, facts, heading, lineal, link, list, mono, muted, notice, padded, row, stats, table } from "../ui.js";
import { href } from "../url.js";

/** @param {Record<string, Figure> | undefined} values @param {(value: Figure) => string} shown */
export const pairs = (values, shown = String) => Object.entries(values ?? {}).map(([name, value]) => [h("code", { class: "setting" }, `${name}=${shown(value)}`), " "]);

/** @param {Environment} e */
function software(e) {
  const packages = [...(e.packages ?? []), ...(e.conda ?? [])];
  return [
    [e.python && `${e.python.implementation} ${e.python.version}`, e.program && `${e.program.name} ${e.program.version ?? ""}`.trim(), e.distribution ?? e.system, e.architecture, e.image].filter(Boolean).join(", "),
    packages.length > 0 && h("details", {}, h("summary", {}, count(packages.length, "package")), block("Packages", packages.map((p) => `${p.name} ${p.version}\n`))),
  ];
}

/** Tells of a run, apart from its data and metrics. @param {Run} r @param {[string, Child][]} more */
export const runFacts = (r, more = []) => facts([
  ["Command", r.command && mono(quote(r.command))], ["Folder", r.dir !== "." && r.dir], ["Parameters", pairs(r.params)], ["Variables", pairs(r.variables)],
  ["Started", [when(r.started), r.author && ` by ${r.author}`, r.host && ` on ${r.host}`]], ["Took", took(r)], ["Exit status", r.exit_code],
  ["Code", r.code && [link(href("code", { node: r.run }), extent(r.code.files, r.code.size)), r.git?.commit && [", git ", mono(short(r.git.commit)), r.git.dirty && " with uncommitted changes"]]],
  ["Environment", r.environment && software(r.environment)],
  ["Machine", r.machine && [r.machine.cpu, r.machine.cores && count(r.machine.cores, "core"), ...(r.machine.gpus ?? [])].filter(Boolean).join(", ")],
  ["Replay of", r.replays && runLink(r.replays)],
  ["Drift", r.drift && list(r.drift.map((d) => `${d.kind} ${d.name}: was ${d.was || "absent"}, now ${d.now || "absent"}`))],
  ...more,
]);

/** Shows a log as a terminal would have left it, less its colours. @param {string} text */
// eslint-disable-next-line no-control-regex -- it finds a terminal's escapes
const plain = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").split("\n").map((line) => line.replace(/\r$/, "").split("\r").at(-1)).join("\n");

/** @param {Run} r */
async function log(r) {
  if (r.status === "unfinished") return empty("run", "There is no log yet", "It is stored when the run ends.");
  const { base64, skipped } = await get("run/log", { node: r.run, tail: 1 << 18 });
  const text = new TextDecoder().decode(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  return [
    skipped > 0 && padded(muted(`The first ${size(skipped)} are left out. For all of it:`), lineal("show", r.run, "--log")),
    text ? block("Log", plain(text)) : padded(muted("It printed nothing.")),
  ];
}

/** @param {Run} r */
function replays(r) {
  const repeats = r.repeats ?? [];
  return card("Replay",
    padded(muted("This rebuilds its code, data and environment in a fresh folder, runs it, and judges the result."), lineal("repro", short(r.replays ?? r.run)),
      repeats.length === 0 && !r.replays && muted("It has never been replayed.")),
    repeats.length > 0 && table("Replays", ["Replay", "Verdict", "Started"], repeats.map((other) => [runLink(other.run), badge(other.verdict ?? other.status), muted(when(other.started))])));
}

/** @type {View} */
export async function run(params) {
  /** @type {Run} */
  const r = await get("run", { node: params.get("node") });
  const data = (/** @type {Run["inputs"]} */ versions) => (versions.length > 0 ? list(versions.map(versionLink)) : muted("none"));
  const metrics = Object.entries(r.metrics ?? {});
  return [
    heading({
      title: r.job, symbol: "run", above: `Run ${short(r.run)}`, beside: row(outcomeOf(r)),
      actions: [action(href("runs", { job: r.job }), "job", "Its job"), action(href("lineage", { node: r.run }), "graph", "Lineage"), action(href("audit", { node: r.run }), "audit", "Audit")],
    }),
    r.withheld && withheld("The command, parameters, metrics, environment and log"),
    r.warnings?.map((warning) => notice("warn", warning)),
    metrics.length > 0 && stats(metrics.map(([name, value]) => [name, figure(value)])),
    columns(card("How it ran", padded(runFacts(r))), h("div", { class: "stack" }, card("Data", padded(facts([["Read", data(r.inputs)], ["Wrote", data(r.outputs)]]))), replays(r))),
    !r.withheld && card("Log", later(() => log(r))),
  ];
}
