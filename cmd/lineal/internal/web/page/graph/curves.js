// Pieces of an SVG path. Each goes on from its first point.

/** @typedef {import("./layout.js").Point} Point */

const RADIUS = 12;

/** Leaves and arrives in the direction in which the graph runs. @param {Point} a @param {Point} b @param {boolean} downwards */
export function curve(a, b, downwards) {
  const [x, y] = [(a.x + b.x) / 2, (a.y + b.y) / 2];
  return downwards ? `C${a.x},${y} ${b.x},${y} ${b.x},${b.y}` : `C${x},${a.y} ${x},${b.y} ${b.x},${b.y}`;
}

/** Joins points by straight lines with round corners. @param {Point[]} points */
export function rounded(points) {
  /** @type {(corner: Point, other: Point) => string} */
  const near = (corner, other) => {
    const share = Math.min(0.5, RADIUS / Math.hypot(other.x - corner.x, other.y - corner.y));
    return `${corner.x + share * (other.x - corner.x)},${corner.y + share * (other.y - corner.y)}`;
  };
  return points.slice(1).map((p, i) => (points[i + 2] ? `L${near(p, points[i])}Q${p.x},${p.y} ${near(p, points[i + 2])}` : `L${p.x},${p.y}`)).join("");
}
