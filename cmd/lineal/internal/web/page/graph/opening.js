// Chooses the shape, the zoom and the place at which a graph is first seen.

/** @typedef {import("./layout.js").Layout} Layout */
/** @typedef {import("./layout.js").Shape} Shape */
/** @typedef {import("./layout.js").Size} Size */

/** Below LEGIBLE, labels are too small to read. A subject that is not centred has AHEAD in view after it. */
const [LEGIBLE, LARGEST, AHEAD, NARROW] = [0.8, 1, 150, 600];

/** Returns the zoom that shows all of a drawing. @param {Size} drawing @param {Size} room */
export const zoomToFit = (drawing, room) => Math.min(LARGEST, room.width / drawing.width, room.height / drawing.height);

/**
 * Takes the first shape in which all is legible. If there is none, it takes the one that comes
 * closest, and begins as near to the sources as leaves the subject in view.
 * @param {(shape: Shape) => Layout} arrange @param {string} subject @param {Size} room
 */
export function opening(arrange, subject, room) {
  const [width, height] = [room.width / LEGIBLE, room.height / LEGIBLE];
  /** @type {Shape[]} */
  const [usual, other] = [room.width < NARROW ? { downwards: true } : { downwards: false, wrapAt: width }, { downwards: false }];
  const zoomOf = (/** @type {Shape} */ shape) => zoomToFit(arrange(shape), room);
  const shape = zoomOf(usual) >= LEGIBLE || zoomOf(usual) >= zoomOf(other) ? usual : other;
  if (zoomOf(shape) >= LEGIBLE) return { shape, zoom: zoomOf(shape), left: 0, top: 0 };
  const drawing = arrange(shape);
  const [box, vertical] = [drawing.box(subject), shape.downwards || drawing.wrapped];
  /** @type {(along: boolean, centre: number, size: number, seen: number) => number} */
  const start = (along, centre, size, seen) => LEGIBLE * Math.min(centre - size / 2 - 16, along ? centre + size / 2 + AHEAD - seen : centre - seen / 2);
  return { shape, zoom: LEGIBLE, left: start(!vertical, box.x, box.width, width), top: start(vertical, box.y, box.height, height) };
}
