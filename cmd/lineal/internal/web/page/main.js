// Draws the bar, and the view that the URL names.

import { access, ApiError, get, leave, left, token } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { takeDrops } from "./drop.js";
import { own } from "./format.js";
import { empty, failure, loading } from "./states.js";
import { heading, link } from "./ui.js";
import { go, here, href } from "./url.js";
import { asset } from "./views/asset.js";
import { audit } from "./views/audit.js";
import { check } from "./views/check.js";
import { code } from "./views/code.js";
import { compare } from "./views/compare.js";
import { dataset } from "./views/dataset.js";
import { datasets } from "./views/datasets.js";
import { home } from "./views/home.js";
import { lineage } from "./views/lineage.js";
import { origin } from "./views/origin.js";
import { run } from "./views/run.js";
import { runs } from "./views/runs.js";
import { search } from "./views/search.js";
import { askForToken } from "./views/token.js";

/** @type {Record<string, View>} */
const views = { "": home, asset, audit, check, code, compare, dataset, datasets, lineage, origin, run, runs, search, token: askForToken };

/** Each is a text, and the views that belong to it. */
const sections = [["Datasets", "datasets", "dataset"], ["Runs", "runs", "run", "compare", "code"], ["Audit", "audit", "origin"], ["Check", "check"]];

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = h("nav", { "aria-label": "Sections" });
const tokenLink = h("span");
const box = h("input", { type: "search", placeholder: "Search", "aria-keyshortcuts": "/", "aria-label": "Search by name", autocomplete: "off" });

/** @type {View} */
const unknown = async () => [heading({ title: "No such page" }), empty("search", "This address leads nowhere", link(href(""), "Go to the start"))];

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
}

/** @param {Event} event */
function find(event) {
  event.preventDefault();
  go(href("search", { text: box.value.trim() }));
  box.value = "";
}

/** The token of which access is known. @type {string | null | undefined} */
let checked;

/** @param {string} view @param {URLSearchParams} params */
async function content(view, params) {
  try {
    if (checked !== token.get() && view !== "token") {
      Object.assign(access, { remote: undefined }, await get("access"));
      checked = token.get();
    }
    return await (own(views, view) ?? unknown)(params);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return askForToken(new URLSearchParams({ then: location.hash, refused: "true" }));
    return [heading({ title: error instanceof ApiError && error.status === 404 ? "Not found" : "This cannot be shown" }), failure(error)];
  }
}

/** @type {string | undefined} */
let shown;

async function draw() {
  leave();
  const signal = left();
  const [{ view, params }, url] = [here(), location.hash];
  const subject = `${view} ${params.get("node") ?? params.get("name")}`;
  const focused = document.activeElement?.id;
  main.setAttribute("aria-busy", "true");
  const slow = setTimeout(() => signal.aborted || fill(main, loading()), 300);
  const parts = await content(view, params);
  clearTimeout(slow);
  if (signal.aborted) return;
  fill(nav, sections.map(([text, ...its]) => h("a", { href: href(its[0]), "aria-current": its.includes(view) && "page" }, text)));
  fill(tokenLink, token.get() && h("a", { class: "button quiet", href: href("token", { then: params.get("then") ?? location.hash }) }, icon("lock"), access.withheld ? "Read-only" : "Token"));
  Object.assign(main.dataset, { view, url });
  fill(main, parts).removeAttribute("aria-busy");
  document.title = [view && main.querySelector("h1")?.textContent, "lineal"].filter(Boolean).join(" · ");
  if (subject !== shown || focused === "next" || focused === "previous") scrollTo(0, 0);
  // The keyboard stays on the control that was used, if the view still has it.
  const target = (focused && document.getElementById(focused)) || main.querySelector("[data-focus]") || (shown && main);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  shown = subject;
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document.body.prepend(h("header", { class: "bar" },
  h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the content"),
  h("a", { class: "brand", href: href("") }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "lineal"),
  nav,
  h("form", { role: "search", "aria-label": "Everywhere", onsubmit: find }, icon("search"), box, h("kbd", { "aria-hidden": "true" }, "/")),
  tokenLink,
  h("button", { class: "quiet", "aria-label": "Switch between light and dark", onclick: switchTheme }, icon("theme"))));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || document.activeElement?.matches("input, select")) return;
  event.preventDefault();
  box.focus();
});
addEventListener("hashchange", draw);
takeDrops();
draw();
