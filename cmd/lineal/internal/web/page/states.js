// What is shown while there is no answer, when it is empty, and when it fails.

import { ApiError, left } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { capital } from "./format.js";
import { link, notice } from "./ui.js";
import { href, reload } from "./url.js";

export const loading = (text = "Loading") => h("div", { class: "state loading", role: "status" }, h("span", { class: "spinner" }), `${text}…`);

/** @param {string} symbol @param {string} title @param {Child[]} next what to do */
export const empty = (symbol, title, ...next) => h("div", { class: "state" }, icon(symbol), h("strong", {}, title), next.map((part) => h("div", {}, part)));

/** @param {string} things a plural */
export const withheld = (things) =>
  notice("lock", h("strong", {}, `${things} are withheld. `), "Your token may read only the graph. To see them, ", link(href("token", { then: location.hash }), "enter the token that may write"), ".");

/** @param {unknown} error */
export function failure(error) {
  const status = error instanceof ApiError ? error.status : -1;
  const again = h("button", { onclick: reload }, "Try again");
  /** @type {Record<number, Child[]>} */
  const advice = {
    0: ["Check that lineal serve is still running.", again],
    400: ["Change what you asked for, or go back."],
    401: [link(href("token", { then: location.hash }), "Enter a token")],
    403: [link(href("token", { then: location.hash }), "Enter another token")],
    404: [["Check the spelling, or ", link(href("search"), "search by name"), ". What was recorded elsewhere shows here after lineal push."]],
    409: ["Name one version from its history, or end the divergence with lineal merge."],
    410: ["Its names and ids remain. lineal journal shows who removed it, and why."],
  };
  const text = error instanceof Error ? error.message : String(error);
  const shown = empty("warn", status > 0 ? text : capital(text), ...(advice[status] ?? [again]));
  shown.setAttribute("role", "alert");
  return shown;
}

/** Returns an element that fills in when its content comes. @param {() => Promise<Child>} make @param {string} [doing] */
export function later(make, doing) {
  const signal = left();
  const holder = h("div", { class: "stack", "aria-busy": "true" }, loading(doing));
  make().catch(failure).then((content) => {
    if (!signal.aborted) fill(holder, content).removeAttribute("aria-busy");
  });
  return holder;
}
