// Draws a model as buttons over curves, in a pane that scrolls and zooms.

import { fill, h, icon, styled, svg } from "../dom.js";
import { whole } from "../format.js";
import { detailOf, evidenceOf, isStep, titleOf } from "../nodes.js";
import { arrange } from "./layout.js";

/** @typedef {import("./model.js").Shown} Shown */

const EVIDENCE = { observed: "seen by lineal", reported: "by an event", parsed: "from SQL", declared: "a user's word" };
const [LEAST_ZOOM, LEGIBLE_ZOOM, EASY_ZOOM, MOST_ZOOM] = [0.1, 0.68, 0.85, 1.6];

/** @param {Shown} item @returns {[string, string]} */
function textOf({ node, fold }) {
  if (!fold) return [titleOf(node), [!isStep(node) && detailOf(node), node.expired && "expired", node.status !== "succeeded" && node.status].filter(Boolean).join(" · ")];
  const kind = fold.kind && ` ${fold.kind}${fold.hidden === 1 || fold.kind.endsWith("s") ? "" : "s"}`;
  return [`${whole(fold.hidden)}${fold.exact ? "" : "+"} more${kind}`, ""];
}

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @param {Shown} item */
function sizeOf(item) {
  const family = getComputedStyle(document.body).fontFamily;
  const [slim, texts] = [item.fold || isStep(item.node), textOf(item)];
  const widths = texts.map((text, i) => {
    ruler.font = `${i === 0 ? "600 13px" : "11.5px"} ${family}`;
    return ruler.measureText(text).width;
  });
  return { width: Math.ceil(Math.min(slim ? 210 : 270, Math.max(...widths) + (slim ? 54 : 68))), height: !slim ? 52 : texts[1] ? 44 : 34 };
}

export const legend = () => h("ul", { class: "legend", "aria-label": "How an edge is known" },
  [...Object.entries(EVIDENCE), ["uncertain", "or past"]].map(([name, meaning]) =>
    h("li", {}, svg("svg", { viewBox: "0 0 28 8", "aria-hidden": "true" }, svg("path", { class: `edge ${name}`, d: "M1,4H27" })), name, h("span", { class: "muted" }, meaning))));

export class Canvas {
  zoom = 1;
  size = { width: 0, height: 0 };
  /** @type {Map<string, HTMLElement>} */ buttons = new Map();
  /** @type {[Edge, Element][]} */ curves = [];
  sheet = h("div", { class: "sheet" });
  frame = h("div", { class: "frame" }, this.sheet);
  pane = h("div", { class: "pane", role: "group", "aria-label": "Lineage graph" }, this.frame);

  /** @param {import("./model.js").Model} model @param {(item: Shown) => void} press */
  constructor(model, press) {
    this.model = model;
    this.press = press;
    /** @type {(symbol: string, label: string, act: () => void) => Child} */
    const tool = (symbol, label, act) => h("button", { class: "quiet", "aria-label": label, title: label, onclick: act }, icon(symbol));
    this.element = h("div", { class: "canvas" }, this.pane, h("div", { class: "zoom" },
      tool("plus", "Zoom in", () => this.zoomTo(this.zoom * 1.25)), tool("minus", "Zoom out", () => this.zoomTo(this.zoom / 1.25)), tool("fit", "Fit the graph", () => this.fit(0))));
    this.listen();
    const placed = new ResizeObserver(() => {
      placed.disconnect();
      this.fit(LEGIBLE_ZOOM);
    });
    placed.observe(this.pane);
  }

  listen() {
    const { pane } = this;
    pane.addEventListener("pointermove", (event) => {
      if (event.pointerType === "mouse" && event.buttons === 1) pane.scrollBy(-event.movementX, -event.movementY);
    });
    pane.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomTo(this.zoom * Math.exp(-event.deltaY / 400));
    }, { passive: false });
    pane.addEventListener("keydown", (event) => this.step(event));
  }

  /** Moves the focus to the nearest node in an arrow's direction. @param {KeyboardEvent} event */
  step(event) {
    const way = /** @type {Record<string, number[]>} */ ({ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] })[event.key];
    if (!way || event.altKey || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    const [x, y] = centreOf(event.target);
    const others = [...this.buttons.values()].map((button) => {
      const [dx, dy] = [centreOf(button)[0] - x, centreOf(button)[1] - y];
      return { button, ahead: dx * way[0] + dy * way[1], aside: Math.abs(dx * way[1] + dy * way[0]) };
    });
    others.filter((o) => o.ahead > 2).sort((a, b) => a.ahead + 2 * a.aside - b.ahead - 2 * b.aside)[0]?.button.focus();
  }

  /** Lays it out again. @param {string} [anchor] a node to keep where it is on the screen */
  draw(anchor = "") {
    const before = this.buttons.get(anchor)?.getBoundingClientRect();
    const focused = [...this.buttons].find(([, button]) => button === document.activeElement)?.[0];
    const { items, edges } = this.model.picture();
    const downwards = matchMedia("(max-width: 760px)").matches;
    const { box, path, width, height } = arrange(new Map(items.map((item) => [item.id, sizeOf(item)])), edges, downwards);
    const [along, across] = downwards ? /** @type {const} */ (["y", "x"]) : /** @type {const} */ (["x", "y"]);
    items.sort((a, b) => box(a.id)[along] - box(b.id)[along] || box(a.id)[across] - box(b.id)[across]);
    this.buttons = new Map(items.map((item) => [item.id, this.button(item, box(item.id))]));
    this.curves = edges.map((edge) => [edge, svg("path", {
      class: `edge ${edge.evidence}${edge.uncertain || edge.past ? " uncertain" : ""}`, d: path(edge), "marker-end": `url(#tip-${edge.evidence})`,
    }, svg("title", {}, evidenceOf(edge)))]);
    const tips = [...Object.keys(EVIDENCE), "folded"].map((name) =>
      svg("marker", { id: `tip-${name}`, class: name, viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" }, svg("path", { d: "M0,0L8,4L0,8z" })));
    fill(this.sheet, svg("svg", { width, height, "aria-hidden": "true" }, tips, this.curves.map(([, curve]) => curve)), [...this.buttons.values()]);
    this.sheet.classList.toggle("downwards", downwards);
    this.size = { width, height };
    this.zoomTo(this.zoom);
    const after = this.buttons.get(anchor)?.getBoundingClientRect();
    if (before && after) this.pane.scrollBy(after.x - before.x, after.y - before.y);
    if (focused) (this.buttons.get(focused) ?? this.buttons.get(anchor))?.focus({ preventScroll: true });
  }

  /** @param {Shown} item @param {import("./layout.js").Box} box */
  button(item, { x, y, width, height }) {
    const { node, fold, grows } = item;
    const [title, detail] = textOf(item);
    const look = fold ? "fold" : [`kind-${node.kind}`, isStep(node) && "step", this.model.subjects.has(node.id) && "subject", node.status === "failed" && "failed"].filter(Boolean).join(" ");
    const button = h("button", { class: `node ${look}`, title: fold ? "Show more" : `${title}\n${detailOf(node)}`, onclick: () => this.press(item) },
      h("span", { class: "tile" }, icon(fold ? "plus" : node.kind)),
      h("span", { class: "words" }, h("strong", {}, title), " ", detail && h("span", {}, detail)),
      !fold && grows.map((way) => h("span", { class: `more ${way}` }, icon("plus"), h("span", { class: "unseen" }, `, has more ${way}stream`))));
    return styled(button, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` });
  }

  /** Marks a node, and the edges that touch it. @param {string} id */
  select(id) {
    for (const [other, button] of this.buttons) button.setAttribute("aria-current", String(other === id));
    for (const [edge, curve] of this.curves) curve.classList.toggle("near", edge.from === id || edge.to === id);
  }

  /** Keeps the middle of the pane where it is. @param {number} zoom */
  zoomTo(zoom) {
    const { pane } = this;
    const ratio = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, zoom)) / this.zoom;
    const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    this.zoom *= ratio;
    this.sheet.style.transform = `scale(${this.zoom})`;
    styled(this.frame, { width: `${this.size.width * this.zoom}px`, height: `${this.size.height * this.zoom}px` });
    pane.scrollTo(x * ratio - pane.clientWidth / 2, y * ratio - pane.clientHeight / 2);
  }

  /** Shows all of it, or else what lies around the subject. @param {number} least the zoom below which all is too small */
  fit(least) {
    const { pane } = this;
    const all = Math.min(1.1, (pane.offsetWidth - 2) / this.size.width, (pane.offsetHeight - 2) / this.size.height);
    this.zoomTo(all >= least ? all : EASY_ZOOM);
    const subject = this.buttons.get([...this.model.subjects][0]);
    if (subject) pane.scrollBy(centreOf(subject)[0] - centreOf(pane)[0], centreOf(subject)[1] - centreOf(pane)[1]);
  }
}

/** @param {Element} element */
function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}
