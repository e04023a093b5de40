// Calls the server. The token is sent only in a header, and is kept only as long as the tab.

export class ApiError extends Error {
  /** @param {number} status 0 if there was no answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  /** @param {string | null} value */
  set: (value) => (value ? sessionStorage.setItem("token", value) : sessionStorage.removeItem("token")),
};

/** What the token allows, and the store's URL if it is a remote. @type {{withheld: boolean, remote?: string}} */
export const access = { withheld: true };

let leaving = new AbortController();

/** Returns the signal that the present view has been left. */
export const left = () => leaving.signal;

/** Ends every request of the present view. */
export function leave() {
  leaving.abort();
  leaving = new AbortController();
}

/** Writes a query, less what is empty. @param {Query} query */
export function encode(query) {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const item of [value].flat()) if (item) params.append(name, String(item));
  }
  const text = params.toString().replaceAll("%2F", "/").replaceAll("%40", "@");
  return text && `?${text}`;
}

/** @param {string} route @param {Query} query */
export async function call(route, query) {
  const secret = token.get();
  const signal = left();
  const headers = secret ? { Authorization: `Bearer ${secret}` } : undefined;
  const reply = await fetch(`api/v1/${route}${encode(query)}`, { signal, headers }).catch(() => {
    signal.throwIfAborted();
    throw new ApiError(0, "the server does not answer");
  });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => ({}));
  throw new ApiError(reply.status, body.error ?? `the server answered ${reply.status}`);
}

/** Keeps the digits of a whole number that is too long for a double. @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
const exactly = (_, value, context) => (Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "") ? context?.source : value);

/** @param {string} route @param {Query} query @returns {Promise<any>} */
export async function get(route, query = {}) {
  const text = await (await call(route, query)).text();
  return JSON.parse(text, /\d{16}/.test(text) ? exactly : undefined);
}

/** Is for catch: it turns the given statuses into undefined. @param {number[]} statuses */
export const unless = (...statuses) => (/** @type {unknown} */ error) => {
  if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
  throw error;
};
