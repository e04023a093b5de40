// Where a file came from, by its bytes.

import { get, left, unless } from "../api.js";
import { fill, h } from "../dom.js";
import { dropped, dropZone, hash } from "../drop.js";
import { count, size, when } from "../format.js";
import { marksOf, runLink, versionLink } from "../nodes.js";
import { empty, later } from "../states.js";
import { card, heading, link, mono, muted, row, table } from "../ui.js";
import { href } from "../url.js";
import { evidence } from "./audit.js";

/** @param {File} file */
function reading(file) {
  const signal = left();
  const bar = h("progress", { max: file.size || 1, value: 0, "aria-label": "Bytes read" });
  const holder = h("div", { class: "state", "aria-busy": "true" }, h("strong", {}, `Reading ${size(file.size)}`), bar, "The file stays on this computer. Only its hash is sent.");
  hash(file, (read) => (bar.value = read)).then(
    (id) => signal.aborted || location.replace(href("origin", { node: id, name: file.name })),
    (error) => fill(holder, h("strong", { role: "alert" }, error.message), dropZone()).removeAttribute("aria-busy"),
  );
  return [heading({ title: file.name, symbol: "file", above: "Origin of" }), holder];
}

/** A holder with no version is a run that recorded the file only by its hash. @param {Version} holder */
const refOf = (holder) => (holder.version ? [holder.version, holder.file?.path].filter(Boolean).join(":") : holder.run);

/** @type {View} */
export async function origin(params) {
  const node = params.get("node");
  if (!node) {
    const { file } = dropped;
    dropped.file = undefined;
    return file ? reading(file) : [heading({ title: "Find the origin of a file" }), dropZone()];
  }
  /** @type {{holders: Version[], more: boolean} | undefined} */
  const found = await get("origin", { node }).catch(unless(404));
  const top = heading({ title: params.get("name") ?? "A file", symbol: "file", above: "Origin of", below: ["BLAKE3 ", mono(node)] });
  if (!found) {
    return [top, empty("search", "No version holds these bytes", "The file was changed since it was made, or was never recorded here. If a colleague made it, ask them to run lineal push."), dropZone()];
  }
  const { holders, more } = found;
  return [
    top,
    card(holders.length === 1 ? "Found by its bytes" : `${more ? "Over " : ""}${count(holders.length, "version")} hold these bytes, so it may have come from any`,
      table("Holders", ["Version", "Made", "By", "Follow"], holders.map((v) => [
        v.version ? row(versionLink(v), v.file && mono(v.file.path), marksOf(v)) : "Recorded only by its hash",
        muted(when(v.time)), v.run ? ["run ", runLink(v.run)] : v.author || "a commit",
        row(link(href("lineage", { node: refOf(v) }), "Lineage"), link(href("audit", { node: refOf(v) }), "Audit")),
      ]))),
    holders.length === 1 && later(() => evidence({ node: refOf(holders[0]) })),
  ];
}
