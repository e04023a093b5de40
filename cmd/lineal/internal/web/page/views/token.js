// Asks for a token. The field has no name, so no form can put it in a URL.

import { token } from "../api.js";
import { h } from "../dom.js";
import { field, heading, mono, notice, row } from "../ui.js";
import { go, href } from "../url.js";

/** @type {View} */
export async function askForToken(params) {
  const then = params.get("then") ?? "";
  const secret = h("input", { type: "password", autocomplete: "off", required: true, pattern: "[ -~]+", title: "Letters, digits and ASCII punctuation", "data-focus": true });
  /** @param {string | null} value */
  function use(value) {
    token.set(value);
    go(then.startsWith("#/") ? then : href(""));
  }
  return h("form", { class: "card gate", onsubmit: (event) => (event.preventDefault(), use(secret.value.trim())) },
    heading({ title: "Enter a token", symbol: "lock" }),
    params.has("refused") && token.get() && h("div", { role: "alert" }, notice("warn", "The server did not accept that token.")),
    h("p", {}, "Ask whoever runs this server. Its ", mono("LINEAL_READ_TOKEN"), " shows the graph, and its ", mono("LINEAL_TOKEN"), " also shows contents, commands and logs."),
    field("Token", secret),
    row(h("button", { class: "primary" }, "Continue"), token.get() && h("button", { type: "button", onclick: () => use(null) }, "Forget the token")),
    h("p", { class: "muted" }, "It is kept until you close this tab."));
}
