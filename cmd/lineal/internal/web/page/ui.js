// The parts that views are made of.

import { access } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { own, quote, whole } from "./format.js";
import { amended, go } from "./url.js";

/** @param {string} to @param {Child[]} children */
export const link = (to, ...children) => h("a", { href: to }, children);

/** @param {string} to @param {string} symbol @param {string} text */
export const action = (to, symbol, text) => h("a", { href: to, class: "button" }, icon(symbol), text);

export const muted = (/** @type {Child[]} */ ...children) => h("span", { class: "muted" }, children);

export const mono = (/** @type {Child[]} */ ...children) => h("code", {}, children);

export const row = (/** @type {Child[]} */ ...children) => h("div", { class: "row" }, children);

export const columns = (/** @type {Child[]} */ ...children) => h("div", { class: "columns" }, children);

/** @type {Record<string, string>} */
const tones = {
  succeeded: "good", identical: "good", equivalent: "good", passed: "good", added: "good",
  failed: "bad", different: "bad", erased: "bad", removed: "bad", diverged: "bad",
  interrupted: "warn", unfinished: "warn", expired: "warn", redacted: "warn", assumed: "warn", modified: "warn", changed: "warn", retyped: "warn",
};

/** @param {string} text @param {string} tone by default that of the word, if it is a status */
export const badge = (text, tone = own(tones, text) ?? "plain") => h("span", { class: `badge ${tone}` }, text);

/** @param {{title: string, symbol?: string, above?: Child, beside?: Child, below?: Child, actions?: Child}} parts */
export function heading({ title, symbol, above, beside, below, actions }) {
  return h("div", { class: "heading" },
    symbol && h("span", { class: `tile kind-${symbol}` }, icon(symbol)),
    h("div", { class: "titles" }, above && h("p", { class: "above" }, above), row(h("h1", {}, title), beside), below && h("p", { class: "muted" }, below)),
    actions && row(actions));
}

/** @param {string | Child[]} title or the title and what goes beside it @param {Child[]} children */
export function card(title, ...children) {
  const [name, ...tools] = typeof title === "string" ? [title] : title;
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, name), row(tools)), children);
}

export const padded = (/** @type {Child[]} */ ...children) => h("div", { class: "padded" }, children);

/** @typedef {string | {name: Child, class?: string, sort?: string}} Head */

/** @param {string} label @param {Head[]} heads @param {Child[][]} rows */
export function table(label, heads, rows) {
  const full = heads.map((head) => (typeof head === "string" ? { name: head } : head));
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label },
    h("table", {},
      h("thead", {}, h("tr", {}, full.map((head) => h("th", { scope: "col", class: head.class, "aria-sort": head.sort }, head.name || muted("unnamed"))))),
      h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", { class: full[i]?.class }, cell)))))));
}

/** @param {string} name @returns {Head} */
export const numeric = (name) => ({ name, class: "number" });

/** @param {string} name @returns {Head} */
export const prose = (name) => ({ name, class: "prose" });

/** Lists labelled values, less the empty ones. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value || value === 0));
  return h("dl", { class: "facts" }, known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {[string, Child, string?][]} figures each a name, a value and a tone */
export const stats = (figures) => h("dl", { class: "stats" }, figures.map(([name, value, tone]) => h("div", { class: tone }, h("dt", {}, name), h("dd", {}, value))));

export const list = (/** @type {Child[]} */ items) => h("ul", { class: "list" }, items.map((item) => h("li", {}, item)));

/** @param {string} label @param {[string, string, boolean][]} choices each a text, a URL, and whether it is the present one @param {string} look */
export const tabs = (label, choices, look = "tabs") =>
  h("nav", { class: look, "aria-label": label }, choices.map(([text, to, current]) => h("a", { href: to, id: `${label} ${text}`.replaceAll(" ", "-"), "aria-current": current && "true" }, text)));

/** @param {string} label @param {Child[]} text */
export const block = (label, ...text) => h("pre", { tabindex: 0, role: "group", "aria-label": label }, text);

/** @param {"info" | "warn" | "good" | "lock"} tone @param {Child[]} children */
export const notice = (tone, ...children) => h("div", { class: `notice ${tone}` }, icon(tone), h("div", {}, children));

/** Shows a command to copy. @param {string[]} args */
export function command(...args) {
  const text = h("code", {}, quote(args));
  const said = h("span", { role: "status" });
  async function copy() {
    try {
      await navigator.clipboard.writeText(quote(args));
      fill(said, "Copied");
    } catch {
      getSelection()?.selectAllChildren(text); // there is no clipboard over plain HTTP
      fill(said, "Selected");
    }
  }
  return h("div", { class: "command" }, text, said, h("button", { class: "quiet", "aria-label": `Copy ${quote(args.slice(0, 2))}`, onclick: copy }, icon("copy")));
}

/** Shows a command of lineal for the repository that is served. @param {string[]} args */
export const lineal = (...args) => command("lineal", ...args, ...(access.remote ? ["--remote", access.remote] : []));

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} name @param {string | null} value @param {string} placeholder */
export const input = (name, value, placeholder = "") => h("input", { name, id: `field-${name}`, value, placeholder, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });

/** @param {string} name @param {string | null} chosen @param {string[][]} options each a value, and a text if that differs */
export const select = (name, chosen, options) =>
  h("select", { name, id: `field-${name}` }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text ?? value)));

/** Makes a form that leads to a URL, by default the present one with its values. @param {string} verb @param {Child} fields @param {(values: Query) => string} to */
export function form(verb, fields, to = (values) => amended({ offset: null, cursor: null, ...values })) {
  const element = h("form", { class: "form" }, fields, h("button", { id: `submit-${verb.replaceAll(" ", "-")}` }, verb));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    go(to(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()]))));
  });
  return element;
}

/** Leads to the pages before and after. @param {{offset: number, shown: number, limit: number, more: boolean}} page */
export function pager({ offset, shown, limit, more }) {
  if (offset === 0 && !more) return null;
  return h("div", { class: "pager" }, muted(shown > 0 ? `${whole(offset + 1)} to ${whole(offset + shown)}` : "Past the end"),
    offset > 0 && h("a", { class: "button", id: "previous", href: amended({ offset: Math.max(0, offset - limit) }) }, "Previous"),
    more && h("a", { class: "button", id: "next", href: amended({ offset: offset + shown }) }, "Next"));
}
