// Small charts. Each has a text that says what it shows.

import { h, styled, svg } from "./dom.js";
import { count, figure, percent, when, whole } from "./format.js";

/** Cuts a time to its day. @param {Figure | undefined} value */
export const bound = (value) => figure(value).replace(/^(\d{4}-\d\d-\d\d)[T ].*/, "$1");

/** @param {Column} column */
export function histogram(column) {
  const bins = column.histogram ?? [];
  const most = Math.max(1, ...bins);
  const label = `${column.name} from ${figure(column.min)} to ${figure(column.max)}, in bins of ${bins.join(", ")} rows`;
  return h("div", { class: "histogram" },
    h("div", { class: "bins", role: "img", "aria-label": label },
      bins.map((n) => styled(h("span", { title: count(n, "row") }), { height: `${n && Math.max(2, (100 * n) / most)}%` }))),
    h("div", { class: "ends" }, h("span", {}, bound(column.min)), h("span", {}, bound(column.max))));
}

/** Shows a share of 1. @param {number} share */
export const meter = (share) => h("span", { class: "meter" }, styled(h("span"), { width: `${100 * share}%` }));

/** @param {Column} column @param {number} rows */
export function commonest(column, rows) {
  const about = column.estimated.includes("top") ? "~" : "";
  return h("ul", { class: "commonest" }, column.top.slice(0, 4).map(({ value, count: n }) =>
    h("li", { title: `${value}: ${about}${whole(n)}` }, h("span", {}, value), meter(n / rows), h("span", { class: "muted" }, about + percent(n, rows)))));
}

/** Returns round values that span a range. @param {number} low @param {number} high */
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) / 5 || 1) / 3;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((n) => n * unit >= rough) ?? 10);
  const margin = low === high ? 1 : 0;
  const first = Math.floor(low / step) - margin;
  return Array.from({ length: Math.min(8, Math.max(2, Math.ceil(high / step) + margin - first + 1)) }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}

/**
 * Draws a metric over the runs of one job, which are evenly spaced in the order of their starts.
 * @param {string} name @param {{value: number, time: string, label: string, to: string}[]} points
 */
export function trend(name, points) {
  const [width, height, left, right, top, bottom] = [340, 150, 48, 14, 10, 26];
  const levels = ticks(Math.min(...points.map((p) => p.value)), Math.max(...points.map((p) => p.value)));
  const x = (/** @type {number} */ i) => left + 8 + ((width - left - right - 8) * i) / (points.length - 1);
  const y = (/** @type {number} */ value) => height - bottom - ((height - top - bottom) * (value - levels[0])) / (levels[levels.length - 1] - levels[0]);
  const line = points.map((p, i) => `${x(i)},${y(p.value)}`).join(" ");
  const brief = (/** @type {number} */ n) => (figure(n).length > 6 ? n.toExponential(2).replace(/\.?0+e\+?/, "e") : figure(n));
  const label = `${name} over ${count(points.length, "run")}, from ${figure(points[0].value)} to ${figure(points.at(-1)?.value)}`;
  return svg("svg", { class: "trend", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    levels.map((level) => [
      svg("line", { x1: left, x2: width - right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 6, y: y(level) + 3.5, "text-anchor": "end" }, brief(level)),
    ]),
    svg("text", { x: left, y: height - 6 }, when(points[0].time).slice(0, 16)),
    svg("text", { x: width - right, y: height - 6, "text-anchor": "end" }, when(points.at(-1)?.time).slice(0, 16)),
    svg("polyline", { points: line }),
    points.map((p, i) => svg("circle", { cx: x(i), cy: y(p.value), r: points.length > 25 ? 2.5 : 4, onclick: () => location.assign(p.to) },
      svg("title", {}, `${figure(p.value)}, ${p.label}, ${when(p.time)}`))));
}
