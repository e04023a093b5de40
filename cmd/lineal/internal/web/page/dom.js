// Makes elements. A string always becomes text, and never markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child === null || child === undefined || child === false) return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replaces what an element holds.
 * @template {Element} E @param {E} element @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
  return element;
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, children);
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @template {keyof SVGElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Sets styles from script, since the policy forbids the style attribute.
 * @template {HTMLElement} E @param {E} element @param {Partial<CSSStyleDeclaration>} styles
 */
export function styled(element, styles) {
  Object.assign(element.style, styles);
  return element;
}

/** @type {Record<string, string>} */
const outlines = {
  dataset: "M4 6c0-4 16-4 16 0S4 10 4 6v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0",
  model: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  features: "M4 5h16v14H4zM4 10h16M10 5v14",
  predictions: "M12 3a9 9 0 1 0 .01 0M12 8a4 4 0 1 0 .01 0M12 12h.01",
  metric: "M4 4v16h16M8 15l4-5 3 3 5-7",
  dashboard: "M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z",
  api: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3",
  run: "M8 5l11 7-11 7z",
  job: "M5 11a7 7 0 0 1 13-3M18 4v4h-4M19 13a7 7 0 0 1-13 3M6 20v-4h4",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  env: "M12 4l9 5-9 5-9-5zM3 14l9 5 9-5",
  column: "M8 3h8v18H8zM8 9h8M8 15h8",
  row: "M3 8h18v8H3zM9 8v8M15 8v8",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  folder: "M3 6h6l2 2h10v11H3z",
  graph: "M3 4h5v5H3zM3 15h5v5H3zM16 9.5h5v5h-5zM8 6.5c5 0 3 5.5 8 5.5M8 17.5c5 0 3-5.5 8-5.5",
  audit: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM9 12l2 2 4-4",
  search: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5L21 21",
  drop: "M12 4v11M8 11l4 4 4-4M4 16v4h16v-4",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  warn: "M12 4l10 17H2zM12 10v5M12 18h.01",
  good: "M12 3a9 9 0 1 0 .01 0M8 12l3 3 5-6",
  info: "M12 3a9 9 0 1 0 .01 0M12 11v5M12 8h.01",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
};

/** @param {string} name */
export function icon(name) {
  const known = Object.hasOwn(outlines, name) ? name : "dataset";
  return svg("svg", { class: `icon icon-${known}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: outlines[known] }));
}

/** Hands the user a file. @param {string} name @param {BlobPart} content */
export function save(name, content) {
  const url = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
