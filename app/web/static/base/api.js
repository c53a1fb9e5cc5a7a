// Requests to the public API. Every request passes through here, so every view notices a lost
// server, recovers when it is back, and stops when the person changes.

import { serverIsLost, setServerState } from "./notices.js";
import { pauseUntilRefresh, refreshAll } from "./pace.js";
import { checkPerson, me, restart } from "./person.js";

const RETRY_MS = 2000;
const GATEWAY_STATUSES = [502, 503, 504];

/** An RFC 9457 problem document. Its `detail` is the message. */
export class Problem extends Error {
  /** @param {{detail: string, code: string, errors?: {field: string, detail: string}[]}} document */
  constructor({ detail, errors = [], ...members }) {
    super(detail);
    Object.assign(this, members, { errors });
  }
}

/**
 * A query string with its "?", or nothing. Null is left out, and an array repeats its name.
 * @param {Object} fields
 * @returns {string}
 */
export function query(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

function unreachable() {
  setServerState("lost");
  const detail = "The server did not respond. Try again when it is back.";
  return new Problem({ code: "unreachable", detail });
}

/** Send one request, without retrying. `read` reads the body of a successful response. */
async function send(method, path, options, read) {
  checkPerson();
  let response, body;
  try {
    response = await fetch(`/v1${path}`, { method, ...options });
    body = await (response.ok ? read(response) : response.text());
  } catch (error) {
    throw error.name === "AbortError" ? error : unreachable();
  }
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  if (!isProblem && GATEWAY_STATUSES.includes(response.status)) throw unreachable();
  if (serverIsLost()) setServerState("ready");
  if (response.ok) return body;
  const other = { detail: `The request failed with status ${response.status}.` };
  const problem = new Problem(isProblem ? JSON.parse(body) : other);
  if (problem.code === "token_required" && me) restart();
  throw problem;
}

/**
 * Send one request, without retrying.
 * @param {string} method
 * @param {string} path below /v1
 * @param {RequestInit} [options]
 * @returns {Promise<any>} the JSON of the response, or null if it is empty
 */
export const request = (method, path, options) =>
  send(method, path, options, (response) => (response.status === 204 ? null : response.json()));

/**
 * @param {string} path
 * @param {BodyInit} [body] a file to post, from which the server makes the one to get
 * @returns {Promise<Blob>}
 */
export const getFile = (path, body) =>
  send(body ? "POST" : "GET", path, { body }, (response) => response.blob());

const asJson = (body) => ({
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

/** A request that changes nothing is safe to repeat, so it waits for a lost or busy server. */
async function untilAnswered(method, path, options) {
  for (;;) {
    try {
      return await request(method, path, options);
    } catch (error) {
      if (!["unreachable", "busy"].includes(error.code)) throw error;
      await pauseUntilRefresh(RETRY_MS, options.signal);
    }
  }
}

/**
 * Read something. If the server is lost, this waits until it is back.
 * @param {string} path
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export const get = (path, signal) => untilAnswered("GET", path, { signal });

/**
 * A POST that stores nothing, such as a preview. It waits for a lost server as `get` does.
 * @param {string} path
 * @param {Object} body
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export const compute = (path, body, signal) =>
  untilAnswered("POST", path, { ...asJson(body), signal });

/**
 * Post a file to a route where sending it twice does no harm. It waits for a lost server too.
 * @param {string} path
 * @param {ArrayBuffer} body
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export const postFile = (path, body, signal) => untilAnswered("POST", path, { body, signal });

/**
 * A POST that changes something. It is sent only once.
 * @param {string} path
 * @param {Object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export const post = (path, body = {}, signal = undefined) =>
  request("POST", path, { ...asJson(body), signal });

/**
 * Change some fields of a record, and refresh whatever shows it.
 * @param {string} path
 * @param {Object} changes
 * @returns {Promise<any>}
 */
export const patch = (path, changes) => request("PATCH", path, asJson(changes)).finally(refreshAll);

/**
 * Replace a setting, and refresh whatever shows it.
 * @param {string} path
 * @param {Object} setting
 * @returns {Promise<any>}
 */
export const put = (path, setting) => request("PUT", path, asJson(setting)).finally(refreshAll);

/**
 * Delete a record, and refresh whatever shows it. One that is already gone is no error.
 * @param {string} path
 * @returns {Promise<void>}
 */
export const remove = (path) =>
  request("DELETE", path).catch(nullIf("not_found")).finally(refreshAll);

/**
 * A handler for `catch` that turns one kind of problem into null.
 * @param {string} code
 * @returns {(error: Error) => null}
 */
export function nullIf(code) {
  return (error) => {
    if (error.code !== code) throw error;
    return null;
  };
}
