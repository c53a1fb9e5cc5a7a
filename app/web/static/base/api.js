// Requests to the public API, and its refusals as errors.

/** An RFC 9457 problem document. Its `detail` is the message. */
export class Problem extends Error {
  /** @param {{detail: string, code: string, errors?: {field: string, detail: string}[]}} document */
  constructor({ detail, code, errors = [] }) {
    super(detail);
    this.code = code;
    this.errors = errors;
  }
}

/**
 * A query string with its "?", or nothing. Values that are null or undefined are left out.
 * @param {Object} fields
 * @returns {string}
 */
export function query(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/**
 * @param {string} method
 * @param {string} path below /v1
 * @param {RequestInit} [options]
 * @returns {Promise<any>} the answer's JSON, if it has any
 */
export async function request(method, path, options = {}) {
  const response = await fetch(`/v1${path}`, { method, ...options }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem({
      code: "unreachable",
      detail: "The server does not answer. Is it running?",
    });
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const fromProxy = { code: "unreachable", detail: `The server answered ${response.status}.` };
  throw new Problem(await response.json().catch(() => fromProxy));
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export const get = (path, signal) => request("GET", path, { signal });

/**
 * @param {string} path
 * @param {Object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export function post(path, body = {}, signal = undefined) {
  const headers = { "Content-Type": "application/json" };
  return request("POST", path, { headers, body: JSON.stringify(body), signal });
}

/**
 * A handler for `catch` that turns one kind of refusal into null.
 * @param {string} code
 * @returns {(error: Error) => null}
 */
export function nullIf(code) {
  return (error) => {
    if (error.code !== code) throw error;
    return null;
  };
}
