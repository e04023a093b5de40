// One version of a dataset, by a ref or by the exact name of the dataset. Each tab has a file of its own.

import { access, get } from "../api.js";
import { extent, short, when } from "../format.js";
import { marksOf, runLink } from "../nodes.js";
import { later, withheld } from "../states.js";
import { action, heading, muted, notice, tabs } from "../ui.js";
import { href } from "../url.js";
import { asset, description } from "./asset.js";
import { changes } from "./changes.js";
import { files } from "./files.js";
import { history } from "./history.js";
import { isTable } from "./preview.js";
import { profile } from "./profile.js";

/** @type {View} */
export async function dataset(params) {
  const name = params.get("name");
  /** @type {Version | undefined} */
  const v = name ? (await get("datasets", { name })).datasets[0] : await get("version", { node: params.get("node") });
  if (!v) return asset(new URLSearchParams({ node: name ?? "" })); // it is only declared, or told of by events
  if (!v.version) {
    const why = "has_diverged" in v && v.has_diverged ? "It has diverged, until lineal merge joins its versions." : "Only failed runs or replays have made it.";
    return [heading({ title: v.dataset, symbol: "dataset" }), notice("warn", `${why} Choose a version below.`), await history(v.dataset, "", params, true)];
  }
  const path = params.get("path") ?? v.file?.path ?? "";
  const tab = params.get("tab") ?? "files";
  const place = { id: v.version, name: v.dataset, path };
  /** @type {Listing} */
  const { folder } = await get("ls", { node: `${v.version}:${path}`, limit: 1 });
  const tabular = folder || isTable(path || v.dataset) || Boolean(v.key);
  /** @type {[string, string, () => Promise<Child>][]} */
  const all = [
    ["files", folder ? "Files" : "Preview", () => files(place, params, tabular)],
    ["profile", "Profile", async () => (access.withheld ? withheld("Profiles") : profile(`${v.version}:${path}`))],
    ["history", "History", () => history(v.dataset, v.version, params, params.has("all"))],
    ["changes", "Changes", () => changes(v, path, params, folder, tabular)],
    ["about", "About", async () => description(await get("show", { node: v.dataset }))],
  ];
  const offered = all.filter(([part]) => part !== "profile" || tabular);
  const [chosen, , content] = offered.find(([part]) => part === tab) ?? offered[0];
  return [
    heading({
      title: v.dataset, symbol: v.kind, above: v.kind, beside: [muted(`@${short(v.version)}`), marksOf(v)],
      below: [extent(v.files, v.bytes), ` · ${when(v.time)}`, v.run ? [" · by run ", runLink(v.run)] : v.author && ` · by ${v.author}`, v.origin && ` · from ${v.origin}`],
      actions: [action(href("lineage", { node: v.version }), "graph", "Lineage"), action(href("audit", { node: v.version }), "audit", "Audit")],
    }),
    v.expired && notice("warn", "This version was expired: its names and ids remain, but not its bytes."),
    tabs("Parts", offered.map(([part, text]) => [text, href("dataset", { node: params.get("node"), name, path, tab: part }), part === chosen])),
    later(content),
  ];
}
