// Writes figures, times and commands as text.

export const short = (/** @type {string} */ id) => id.slice(0, 10);

export const whole = (/** @type {number} */ n) => n.toLocaleString("en");

/** @param {number} n @param {string} thing */
export const count = (n, thing) => `${whole(n)} ${thing}${n === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const step = Math.min(5, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const scaled = bytes / 1024 ** step;
  return `${scaled.toFixed(step > 0 && scaled < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][step]}`;
}

/** @param {number} files @param {number} bytes */
export const extent = (files, bytes) => `${count(files, "file")}, ${size(bytes)}`;

/** Is in UTC, as dates in refs are. @param {string | undefined} time */
export const when = (time) => (time ? `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC` : "");

/** @param {Run} run */
export function took(run) {
  if (!run.ended) return "";
  const seconds = (Date.parse(run.ended) - Date.parse(run.started)) / 1000;
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** Cuts a long fraction to six digits. @param {Figure | undefined} value */
export function figure(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  return Math.abs(value) >= 1e6 ? value.toFixed(0) : String(Number(value.toPrecision(6)));
}

/** @param {number} n @param {number} of */
export function percent(n, of) {
  const share = (100 * n) / Math.max(1, of);
  if (n > 0 && share < 0.1) return "<0.1%";
  return n < of && share > 99.9 ? ">99.9%" : `${Number(share.toFixed(1))}%`;
}

export const capital = (/** @type {string} */ text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Writes a command for a POSIX shell. @param {string[]} args */
export const quote = (args) => args.map((arg) => (/^[\w./:@=,+%-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`)).join(" ");

/** Writes rows so that a spreadsheet takes no cell for a formula. @param {string[][]} rows */
export function csv(rows) {
  const inert = (/** @type {string} */ cell) => (/^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(cell) && !/^-?[\d.]+(e[+-]?\d+)?$/i.test(cell) ? `'${cell}` : cell);
  return rows.map((row) => `${row.map((cell) => `"${inert(cell).replaceAll('"', '""')}"`).join(",")}\r\n`).join("");
}

/** Reads what a user named, and nothing that every object inherits. @template T @param {Record<string, T> | undefined} object @param {string} name */
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);
