// A page of one folder, or one file.

import { access, get } from "../api.js";
import { h, icon } from "../dom.js";
import { short, size, whole } from "../format.js";
import { empty, withheld } from "../states.js";
import { badge, card, field, form, input, link, mono, muted, numeric, padded, row, table } from "../ui.js";
import { amended } from "../url.js";
import { isPicture, preview, thumbnail } from "./preview.js";

/** @typedef {{id: string, name: string, path: string}} Place A path in a version, or in a run's code. */

const LIMIT = 60;

/** @param {string} path */
const to = (path) => amended({ path, cursor: null, start: null, offset: null, text: null });

/** @param {Entry} entry */
const nameOf = (entry) => entry.path.slice(entry.path.lastIndexOf("/") + 1);

/** @param {Place} place */
function crumbs({ name, path }) {
  const parts = path ? path.split("/") : [];
  return [name, ...parts].map((part, i) => (i === parts.length ? part : [link(to(parts.slice(0, i).join("/")), part), muted(" / ")]));
}

/** @param {Entry} entry */
const canOpen = (entry) => !entry.path_base64 && entry.erasure !== "erased" && entry.type !== "link";

/** @param {Entry[]} entries */
const listing = (entries) => table("Files", ["Name", numeric("Files"), numeric("Size"), "Id"], entries.map((entry) => [
  h("span", { class: "named" }, icon(entry.type === "folder" ? "folder" : "file"), canOpen(entry) ? link(to(entry.path), nameOf(entry)) : nameOf(entry),
    entry.type === "link" && muted(entry.target ? `→ ${entry.target}` : "a link"), entry.erasure && badge(entry.erasure)),
  entry.type === "folder" && whole(entry.files), size(entry.size), muted(mono(short(entry.id))),
]));

/** @param {Place} place @param {Entry[]} entries */
const gallery = (place, entries) => h("ul", { class: "gallery" }, entries.map((entry) =>
  h("li", {}, link(to(entry.path), thumbnail(`${place.id}:${entry.path}`, entry), h("span", {}, nameOf(entry)), muted(size(entry.size))))));

/** @param {Place} place @param {URLSearchParams} params @param {boolean} tabular says that one file is a table, whatever its name */
export async function files(place, params, tabular) {
  const node = `${place.id}:${place.path}`;
  const [start, cursor] = [params.get("start"), params.get("cursor")];
  /** @type {Listing & {expired: boolean}} */
  const page = await get("ls", { node, start, cursor, limit: LIMIT });
  if (!page.folder) {
    const [entry] = page.files;
    const title = [crumbs(place), muted(size(entry.size)), entry.erasure && badge(entry.erasure)];
    return access.withheld ? withheld("The contents of files") : preview(place.path ? node : place.id, entry, title, params, tabular);
  }
  const pictures = new Set(access.withheld || page.expired ? [] : page.files.filter((entry) => entry.type !== "folder" && canOpen(entry) && isPicture(entry.path)));
  const others = page.files.filter((entry) => !pictures.has(entry));
  const paged = Boolean(page.next || start || cursor);
  return card([crumbs(place)],
    paged && padded(form("Go", field("Begin at the name", input("start", start)))),
    page.files.length === 0 && empty("folder", paged ? "No name comes that late" : "This folder is empty", paged && "Begin at an earlier one."),
    others.length > 0 && listing(others),
    pictures.size > 0 && gallery(place, [...pictures]),
    paged && h("div", { class: "pager" }, row(
      (start || cursor) && h("a", { class: "button", id: "previous", href: to(place.path) }, "First"),
      page.next && h("a", { class: "button", id: "next", href: amended({ cursor: page.next, start: null }) }, "Next"))));
}
