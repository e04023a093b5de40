// A dataset's versions.

import { access, get } from "../api.js";
import { short, size, when, whole } from "../format.js";
import { marksOf, runLink } from "../nodes.js";
import { empty, withheld } from "../states.js";
import { badge, card, link, mono, muted, numeric, pager, prose, row, table } from "../ui.js";
import { amended, href, offsetIn } from "../url.js";

const LIMIT = 50;

/** @param {string} name @param {string} shown a version's id @param {URLSearchParams} params @param {boolean} all takes in failed runs and replays */
export async function history(name, shown, params, all) {
  const offset = offsetIn(params);
  /** @type {Log} */
  const { versions, more } = await get("log", { node: name, all, offset, limit: LIMIT });
  const toggle = shown && link(amended({ all: all ? null : "true", offset: null }), all ? "Hide failed runs and replays" : "Show failed runs and replays");
  return [
    card(["Versions", toggle],
      versions.length === 0
        ? empty("dataset", "No versions to list", "Show those of failed runs and replays, or go back a page.")
        : table("Versions", ["Version", prose("Message or run"), "Made", "By", numeric("Files"), numeric("Size"), "Compare"], versions.map((v) => [
          row(link(href("dataset", { node: v.version }), mono(short(v.version))), marksOf(v), v.version === shown && badge("shown")),
          v.run ? ["run ", runLink(v.run)] : v.message, muted(when(v.time)), v.author, whole(v.files), size(v.bytes),
          row(v.parents.map((id) => link(href("dataset", { node: v.version, tab: "changes", from: id }), v.parents.length > 1 ? short(id) : "Changes"))),
        ])),
      pager({ offset, shown: versions.length, limit: LIMIT, more })),
    access.withheld && withheld("Messages and authors"),
  ];
}
