// The files and the rows that differ between two versions.

import { access, get } from "../api.js";
import { h } from "../dom.js";
import { count, short, when, whole } from "../format.js";
import { empty, later, withheld } from "../states.js";
import { badge, card, field, form, input, link, mono, muted, notice, numeric, padded, pager, prose, row, select, stats, table } from "../ui.js";
import { amended, href, offsetIn } from "../url.js";
import { cell, isTable } from "./preview.js";
import { spread } from "./profile.js";

const [LIMIT, SAMPLES, MOVES] = [100, 20, 6];

/** Shows a value before and after. @param {Child} was @param {Child} now */
export const change = (was, now) => h("span", { class: "change" }, h("del", {}, was), " → ", h("ins", {}, now));

/** @param {RowChanges} d */
function changedRows(d) {
  const key = (/** @type {Sample} */ s) => s.key.map((value, i) => `${d.key?.[i]}=${value}`).join(" ");
  return table("Changed rows", [numeric("Row"), "Key", prose("Change")], d.samples.changed.map((s) => [
    muted(whole(s.new_row ?? 0)), mono(key(s)), s.fields.map((f) => row(muted(f.column), change(cell(f.old), cell(f.new)))),
  ]));
}

/** @param {string} label @param {Sample[]} samples */
const wholeRows = (label, samples) => table(label, [numeric("Row"), ...samples[0].fields.map((f) => ({ name: f.column, class: "value" }))],
  samples.map((s) => [muted(whole(s.new_row ?? s.old_row ?? 0)), ...s.fields.map((f) => cell(f.new ?? f.old))]));

/** @param {Query} sides @param {string | null} key */
async function rowChanges(sides, key) {
  /** @type {RowChanges} */
  const d = await get("diff/rows", { ...sides, key, samples: SAMPLES });
  const { rows, columns } = d;
  const moved = d.distributions.filter((m) => m.changed > 0 || (m.shift ?? 0) >= 0.02).slice(0, MOVES);
  const altered = /** @type {const} */ (["added", "removed", "retyped"]).flatMap((sort) => columns[sort].map((name) => row(badge(sort), name)));
  const repeated = d.duplicates.old.keys + d.duplicates.new.keys;
  return [
    stats([["Rows", `${whole(rows.old)} → ${whole(rows.new)}`], ["Added", whole(rows.added), "good"], ["Removed", whole(rows.removed), "bad"], ["Changed", whole(rows.changed), "warn"]]),
    !d.key?.length && rows.added > 0 && rows.removed > 0 && notice("info", "With no key, a changed row counts as removed and added. Name the key's column above."),
    repeated > 0 && notice("warn", `Several rows have the same key, for ${count(repeated, "key")} in the two versions.`),
    altered.length > 0 && card("Columns", padded(altered)),
    moved.length > 0 && h("div", { class: "grid wide" }, moved.map((m) => h("section", { class: "card chart" },
      h("header", {}, h("h2", {}, m.name || muted("unnamed")), badge(m.shift === null ? "shift unknown" : `shift ${m.shift.toFixed(3)}`, (m.shift ?? 0) >= 0.1 ? "warn" : "plain")),
      h("div", { class: "pair" }, h("div", { class: "before" }, muted("Before"), spread(m.old, rows.old)), h("div", {}, muted("After"), spread(m.new, rows.new)))))),
    /** @type {const} */ (["changed", "removed", "added"]).map((sort) => d.samples[sort].length > 0 &&
      card([`Rows ${sort}`, rows[sort] > d.samples[sort].length && muted(`the first ${d.samples[sort].length} of ${whole(rows[sort])}`)],
        sort === "changed" ? changedRows(d) : wholeRows(`Rows ${sort}`, d.samples[sort]))),
  ];
}

/** @param {Changes} d @param {(path: string) => string} inside @param {string} from @param {string} to @param {number} offset */
function fileChanges(d, inside, from, to, offset) {
  const open = (/** @type {string} */ node, /** @type {string} */ path) => link(href("dataset", { node, path: inside(path) }), path);
  const lines = [
    ...d.modified.map((path) => [badge("modified"), row(open(to, path), isTable(path) && !access.withheld && link(amended({ path: inside(path), offset: null }), "Rows"))]),
    ...d.added.map((path) => [badge("added"), open(to, path)]),
    ...d.removed.map((path) => [badge("removed"), open(from, path)]),
    ...d.renamed.map((r) => [badge("renamed"), [r.from, " → ", open(to, r.to)]]),
  ];
  const totals = Object.entries(d.totals).filter(([, n]) => n > 0).map(([sort, n]) => `${whole(n)} ${sort}`);
  const shown = Math.max(d.added.length, d.removed.length, d.modified.length, d.renamed.length);
  return card(["Files", muted(totals.join(", "))], table("Changed files", ["Change", prose("Path")], lines), pager({ offset, shown, limit: LIMIT, more: d.more }));
}

/** @param {Version} v @param {string} path @param {URLSearchParams} params @param {boolean} folder @param {boolean} tabular */
export async function changes(v, path, params, folder, tabular) {
  /** @type {Log} */
  const { versions } = await get("log", { node: v.dataset });
  const others = versions.filter((other) => other.version !== v.version);
  const from = params.get("from") ?? v.parents[0] ?? others[0]?.version;
  if (!from) return empty("dataset", "This is the only version", "Commit another, and its changes will show here.");
  const choices = others.map((other) => [other.version, [short(other.version), ...other.tags, when(other.time)].join(" · ")]);
  const [sides, offset] = [{ from: `${from}:${path}`, to: `${v.version}:${path}` }, offsetIn(params)];
  async function differences() {
    /** @type {Changes} */
    const d = await get("diff", { ...sides, offset, limit: LIMIT });
    if (Object.values(d.totals).every((n) => n === 0)) return empty("good", "No difference", "Choose another version to compare with.");
    const tables = folder ? !d.more && offset === 0 && [...d.added, ...d.removed, ...d.modified, ...d.renamed.map((r) => r.to)].every(isTable) : tabular;
    return [
      (folder || !tables || access.withheld) && fileChanges(d, (name) => (folder ? [path, name].filter(Boolean).join("/") : path), from, v.version, offset),
      tables && (access.withheld ? withheld("Changes of rows") : later(() => rowChanges(sides, params.get("key")), "Comparing rows")),
    ];
  }
  return [
    form("Compare", [
      field(path ? `${path}, against` : "Against", select("from", from, choices.some(([id]) => id === from) ? choices : [[from, short(from)], ...choices])),
      tabular && !access.withheld && field("Key column", input("key", params.get("key"), v.key?.join(","))),
    ]),
    later(differences),
  ];
}
