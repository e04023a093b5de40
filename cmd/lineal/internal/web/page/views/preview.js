// Shows a stored file as a picture, a table or text. Stored markup is only ever text, or
// a picture in an img, where it runs nothing.

import { ApiError, call, get, left } from "../api.js";
import { fill, h, icon, save } from "../dom.js";
import { own, size, whole } from "../format.js";
import { empty, failure } from "../states.js";
import { block, card, lineal, link, muted, numeric, padded, pager, table } from "../ui.js";
import { amended, offsetIn } from "../url.js";

const MIB = 1 << 20;
const [MAX_THUMBNAIL, MAX_PICTURE, MAX_TEXT, MAX_DOWNLOAD] = [8 * MIB, 32 * MIB, MIB / 4, 256 * MIB];
const ROWS = 50;

/** @type {Record<string, string>} */
const PICTURES = { png: "png", jpg: "jpeg", jpeg: "jpeg", gif: "gif", webp: "webp", avif: "avif", bmp: "bmp", svg: "svg+xml" };

const pictureType = (/** @type {string} */ name) => own(PICTURES, /\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? "");

export const isPicture = (/** @type {string} */ name) => Boolean(pictureType(name));

export const isTable = (/** @type {string} */ name) => /\.(csv|tsv|tab|jsonl|ndjson|parquet|pq)(\.gz)?$/i.test(name);

/** @param {string} node @param {Entry} entry @param {string} alt */
async function picture(node, entry, alt) {
  const signal = left();
  const bytes = new Blob([await (await call("cat", { node })).blob()], { type: `image/${pictureType(entry.path)}` });
  const image = h("img", { alt });
  if (bytes.type.includes("svg")) {
    // A blob URL has this page's origin, and the user could open it as a page. A data URL has none.
    const reader = new FileReader();
    await new Promise((resolve) => (reader.addEventListener("loadend", resolve), reader.readAsDataURL(bytes)));
    image.src = String(reader.result);
  } else {
    image.src = URL.createObjectURL(bytes);
    signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
  }
  return image.decode().then(() => image, () => undefined);
}

/** Is fetched once it is in sight. @param {string} node @param {Entry} entry */
export function thumbnail(node, entry) {
  const holder = h("span", { class: "thumbnail" }, icon("file"));
  const watcher = new IntersectionObserver(async (changes) => {
    if (!changes.some((change) => change.isIntersecting)) return;
    watcher.disconnect();
    fill(holder, (await picture(node, entry, "").catch(() => undefined)) ?? icon("warn"));
  });
  if (entry.size <= MAX_THUMBNAIL) watcher.observe(holder);
  return holder;
}

/** Shows a value of a table. @param {string | null} value */
export const cell = (value) => (value === null ? h("i", { class: "muted" }, "null") : value);

/** @param {string} node @param {URLSearchParams} params */
async function rows(node, params) {
  const offset = offsetIn(params);
  /** @type {{columns: string[], rows: (string | null)[][], more: boolean, notes: string[]}} */
  const page = await get("preview", { node, offset, limit: ROWS });
  const heads = page.columns.map((name, i) => ({ name, class: page.rows.every((r) => /^(-?[\d.]+(e[+-]?\d+)?|NA|)$/i.test(r[i] ?? "")) ? "number" : "value" }));
  return [
    page.notes.length > 0 && padded(page.notes.map((note) => muted(note))),
    table("Rows", [numeric("Row"), ...heads], page.rows.map((values, i) => [muted(whole(offset + i + 1)), ...values.map(cell)])),
    page.rows.length === 0 && offset === 0 && empty("features", "This table has no rows"),
    pager({ offset, shown: page.rows.length, limit: ROWS, more: page.more }),
  ];
}

/** Reads no more than it shows. @param {string} node @param {Entry} entry */
async function text(node, entry) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ ((await call("cat", { node })).body).getReader();
  const decoder = new TextDecoder();
  let [shown, read] = ["", 0];
  for (let part = await reader.read(); !part.done && read < MAX_TEXT; part = await reader.read()) {
    shown += decoder.decode(part.value.subarray(0, MAX_TEXT - read), { stream: true });
    read += part.value.length;
  }
  await reader.cancel();
  if (shown === "") return empty("file", "This file is empty");
  if (shown.includes("\0")) return empty("file", "This file is not text", "To get its bytes:", lineal("cat", node));
  return [block("Text", shown), entry.size > MAX_TEXT && padded(muted(`This is the first ${size(MAX_TEXT)}. For all of it:`), lineal("cat", node))];
}

/** @param {string} node @param {Entry} entry @param {Child[]} title @param {URLSearchParams} params @param {boolean} tabular */
export async function preview(node, entry, title, params, tabular) {
  const [pictured, asText] = [isPicture(entry.path) && entry.size <= MAX_PICTURE, params.has("text")];
  const tabled = tabular || isTable(entry.path);
  async function content() {
    if (asText || !(pictured || tabled)) return text(node, entry);
    if (!pictured) return rows(node, params);
    const image = await picture(node, entry, entry.path);
    return image ? h("figure", {}, image, h("figcaption", { class: "muted" }, `${image.naturalWidth} × ${image.naturalHeight}`)) : empty("warn", "This is no picture that the browser can show", "Look at it as text.");
  }
  let gone = false;
  const body = h("div", {}, await content().catch((error) => ((gone = error instanceof ApiError && error.status === 410), failure(error))));
  if (gone) return card(title, body);
  const download = () => call("cat", { node }).then(async (reply) => save(entry.path.replace(/.*\//, ""), await reply.blob())).catch((error) => body.prepend(failure(error)));
  return card([...title,
    (pictured || tabled) && link(amended({ text: asText ? null : "true" }), asText ? `As a ${pictured ? "picture" : "table"}` : "As text"),
    entry.size <= MAX_DOWNLOAD && h("button", { onclick: download }, icon("drop"), "Download")], body);
}
