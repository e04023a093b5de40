// Takes a file that is dropped anywhere on the page, and finds its id without sending it.

import { left } from "./api.js";
import { h, icon } from "./dom.js";
import { go, href } from "./url.js";

/** The file that the origin view is to read. @type {{file?: File}} */
export const dropped = {};

/** @param {File | undefined} file */
function take(file) {
  dropped.file = file;
  if (file) go(href("origin"));
}

export function takeDrops() {
  const mark = (/** @type {boolean} */ on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => mark(event.dataTransfer?.types.includes("Files") ?? false) && event.preventDefault());
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    mark(false);
    if (event.dataTransfer?.files.length) event.preventDefault();
    take(event.dataTransfer?.files[0]);
  });
}

export function dropZone() {
  /** @type {HTMLInputElement} */
  const chooser = h("input", { type: "file", class: "unseen", onchange: () => take(chooser.files?.[0]) });
  return h("label", { class: "drop" }, chooser, icon("drop"), h("strong", {}, "Drop a model file here"),
    h("span", { class: "muted" }, "or choose one, to find where it came from. It is hashed in your browser, and never uploaded."));
}

/** The policy lets the page make this one script URL, and no other. */
const trusted = /** @type {any} */ (globalThis).trustedTypes?.createPolicy("hasher", { createScriptURL: () => "hasher.js" });

/** @param {File} file @param {(read: number) => void} progress @returns {Promise<string>} */
export function hash(file, progress) {
  const worker = new Worker(trusted?.createScriptURL("") ?? "hasher.js", { type: "module" });
  left().addEventListener("abort", () => worker.terminate());
  worker.postMessage(file);
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${file.name} cannot be read; drop one file, and not a folder`));
    worker.onerror = fail;
    worker.onmessage = ({ data }) => (data.failed ? fail() : data.digest ? resolve(data.digest) : progress(data.read));
  });
}
