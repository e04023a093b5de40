// The code of a run, as it was.

import { get } from "../api.js";
import { short } from "../format.js";
import { action, heading } from "../ui.js";
import { href } from "../url.js";
import { files } from "./files.js";

/** @type {View} */
export async function code(params) {
  /** @type {Run} */
  const r = await get("run", { node: params.get("node") });
  return [
    heading({ title: r.job, symbol: "code", above: `Code of run ${short(r.run)}`, actions: action(href("run", { node: r.run }), "run", "The run") }),
    await files({ id: r.run, name: "code", path: params.get("path") ?? "" }, params, false),
  ];
}
