// Draws a model as buttons over curves, in a pane that scrolls and zooms.

import { fill, h, icon, styled, svg } from "../dom.js";
import { whole } from "../format.js";
import { detailOf, evidenceOf, isStep, titleOf } from "../nodes.js";
import { arranger } from "./layout.js";
import { opening, zoomToFit } from "./opening.js";

/** @typedef {import("./model.js").Shown} Shown */

const EVIDENCE = { observed: "seen by lineal", reported: "by an event", parsed: "from SQL", declared: "a user's word" };
const [LEAST_ZOOM, MOST_ZOOM] = [0.1, 1.6];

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
  chosen = "";
  /** It has none until it is on the page. @type {import("./layout.js").Shape | undefined} */ shape;
  /** @type {Map<string, HTMLElement>} */ buttons = new Map();
  /** @type {[Edge, Element][]} */ curves = [];
  sheet = h("div", { class: "sheet" });
  frame = h("div", { class: "frame" }, this.sheet);
  pane = h("div", { class: "pane", role: "group", "aria-label": "Lineage graph" }, this.frame);
  beyond = h("button", { class: "beyond", title: "Fit the graph", hidden: true, onclick: () => this.fit() });

  /** @param {import("./model.js").Model} model @param {(item: Shown) => void} press */
  constructor(model, press) {
    this.model = model;
    this.press = press;
    /** @type {(symbol: string, label: string, act: () => void) => Child} */
    const tool = (symbol, label, act) => h("button", { class: "quiet", "aria-label": label, title: label, onclick: act }, icon(symbol));
    this.element = h("div", { class: "canvas", "aria-busy": "true" }, this.pane, this.beyond, h("div", { class: "zoom" },
      tool("plus", "Zoom in", () => this.zoomTo(this.zoom * 1.25)), tool("minus", "Zoom out", () => this.zoomTo(this.zoom / 1.25)), tool("fit", "Fit the graph", () => this.fit())));
    this.listen();
    let width = 0;
    new ResizeObserver(() => {
      if (Math.abs(this.element.offsetWidth - width) < 24) return; // as when a scroll bar comes
      width = this.element.offsetWidth;
      requestAnimationFrame(() => this.element.isConnected && this.open());
    }).observe(this.element);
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
    pane.addEventListener("scroll", () => this.countBeyond());
  }

  /** Moves the focus to the nearest node in an arrow's direction. Along the graph it follows an edge, into another row too. @param {KeyboardEvent} event */
  step(event) {
    const way = /** @type {Record<string, number[]>} */ ({ ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] })[event.key];
    if (!way || event.altKey || !(event.target instanceof HTMLButtonElement)) return;
    event.preventDefault();
    const [x, y] = centreOf(event.target);
    const along = way[this.shape?.downwards ? 1 : 0];
    const joined = this.curves.flatMap(([{ from, to }]) => {
      const [here, there] = (along > 0 ? [from, to] : [to, from]).map((id) => this.buttons.get(id));
      return along !== 0 && here === event.target && there && there !== here ? [there] : [];
    });
    const others = (joined.length > 0 ? joined : [...this.buttons.values()]).map((button) => {
      const [dx, dy] = [centreOf(button)[0] - x, centreOf(button)[1] - y];
      return { button, ahead: dx * way[0] + dy * way[1], aside: Math.abs(dx * way[1] + dy * way[0]) };
    });
    others.filter((o) => joined.length > 0 || o.ahead > 2).sort((a, b) => a.ahead + 2 * a.aside - b.ahead - 2 * b.aside)[0]?.button.focus();
  }

  measure() {
    const { items, edges } = this.model.picture();
    return { items, edges, arrange: arranger(new Map(items.map((item) => [item.id, sizeOf(item)])), edges) };
  }

  /** Shapes it for the room that it has. */
  open() {
    const measured = this.measure();
    this.element.style.setProperty("--drawn", "9999px"); // for the style sheet to cut down
    const { shape, zoom, left, top } = opening(measured.arrange, [...this.model.subjects][0], this.room());
    Object.assign(this, { shape, zoom });
    this.draw("", measured);
    this.pane.scrollTo(left, top);
    this.countBeyond();
    this.element.removeAttribute("aria-busy");
  }

  room() {
    return { width: this.pane.offsetWidth - 2, height: this.pane.offsetHeight - 2 };
  }

  /** Lays it out again, in the shape that it has. @param {string} anchor a node to keep where it is on the screen */
  draw(anchor, { items, edges, arrange } = this.measure()) {
    if (!this.shape) return;
    const before = this.buttons.get(anchor)?.getBoundingClientRect();
    const focused = [...this.buttons].find(([, button]) => button === document.activeElement)?.[0];
    const { downwards } = this.shape;
    const { box, path, width, height } = arrange(this.shape);
    const unwrapped = arrange({ downwards }).box;
    const [along, across] = downwards ? /** @type {const} */ (["y", "x"]) : /** @type {const} */ (["x", "y"]);
    items.sort((a, b) => unwrapped(a.id)[along] - unwrapped(b.id)[along] || unwrapped(a.id)[across] - unwrapped(b.id)[across]);
    this.buttons = new Map(items.map((item) => [item.id, this.button(item, box(item.id))]));
    this.curves = edges.map((edge) => [edge, svg("path", {
      class: `edge ${edge.evidence}${edge.uncertain || edge.past ? " uncertain" : ""}`, d: path(edge), "marker-end": `url(#tip-${edge.evidence})`,
    }, svg("title", {}, evidenceOf(edge)))]);
    const tips = [...Object.keys(EVIDENCE), "folded"].map((name) =>
      svg("marker", { id: `tip-${name}`, class: name, viewBox: "0 0 8 8", refX: 1, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" }, svg("path", { d: "M0,0L8,4L0,8z" })));
    fill(this.sheet, svg("svg", { width, height, "aria-hidden": "true" }, tips, this.curves.map(([, curve]) => curve)), [...this.buttons.values()]);
    this.select(this.chosen);
    this.sheet.classList.toggle("downwards", downwards);
    this.size = { width, height };
    this.element.style.setProperty("--drawn", `${Math.ceil(height * this.zoom) + 2}px`);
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
    this.chosen = id;
    for (const [other, button] of this.buttons) button.setAttribute("aria-current", String(other === id));
    for (const [edge, curve] of this.curves) curve.classList.toggle("near", edge.from === id || edge.to === id);
  }

  /** Keeps the middle of the pane where it is. @param {number} zoom */
  zoomTo(zoom) {
    const { pane } = this;
    const ratio = Math.min(MOST_ZOOM, Math.max(Math.min(LEAST_ZOOM, zoomToFit(this.size, this.room())), zoom)) / this.zoom;
    const [x, y] = [pane.scrollLeft + pane.clientWidth / 2, pane.scrollTop + pane.clientHeight / 2];
    this.zoom *= ratio;
    this.sheet.style.transform = `scale(${this.zoom})`;
    styled(this.frame, { width: `${this.size.width * this.zoom}px`, height: `${this.size.height * this.zoom}px` });
    pane.scrollTo(x * ratio - pane.clientWidth / 2, y * ratio - pane.clientHeight / 2);
    this.countBeyond();
  }

  fit() {
    this.zoomTo(zoomToFit(this.size, this.room()));
  }

  /** Says how many nodes lie outside the pane. */
  countBeyond() {
    const { left, right, top, bottom } = this.pane.getBoundingClientRect();
    const beyond = [...this.buttons.values()].map(centreOf).filter(([x, y]) => x < left || x > right || y < top || y > bottom).length;
    fill(this.beyond, `${whole(beyond)} out of view`).hidden = beyond === 0;
  }
}

/** @param {Element} element */
function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}
