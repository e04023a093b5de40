// Every view is at #/NAME?PARAMETERS, so no name reaches a proxy's log with the page's address.

import { encode } from "./api.js";

/** @param {string} view @param {Query} query */
export const href = (view, query = {}) => `#/${view}${encode(query)}`;

export function here() {
  const [, view = "", query = ""] = /^#\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** Returns the present URL with some parameters changed. @param {Query} changes */
export function amended(changes) {
  const { view, params } = here();
  return href(view, { ...Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)])), ...changes });
}

/** @param {string} to */
export function go(to) {
  if (to === location.hash) reload();
  else location.hash = to;
}

export const reload = () => dispatchEvent(new Event("hashchange"));

/** @param {URLSearchParams} params */
export const offsetIn = (params) => Math.max(0, Math.trunc(Number(params.get("offset"))) || 0);
