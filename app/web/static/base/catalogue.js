// What the server offers: layouts and algorithms. Neither ever changes, so each is fetched once.

import { get, query } from "./api.js";

/** Up to this many cells, a layout is edited, solved and inspected without being asked to. */
export const SMALL_CELLS = 128 * 128;

const fetched = new Map();

function once(path) {
  if (!fetched.has(path)) {
    const answer = get(path);
    fetched.set(path, answer);
    answer.catch(() => fetched.delete(path));
  }
  return fetched.get(path);
}

/**
 * @param {string} id
 * @returns {Promise<Object>} a layout, with its grid if it has one
 */
export const layoutOf = (id) => once(`/layouts/${id}`);

/** @returns {Promise<Object[]>} every algorithm, with the schemas of its parameters */
export const allAlgorithms = async () => (await once("/algorithms")).items;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Object[]>} summaries of the layouts that this person can read
 */
export async function allLayouts(signal) {
  const layouts = [];
  let cursor = null;
  do {
    const page = await get(`/layouts${query({ cursor, limit: 1000 })}`, signal);
    layouts.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return layouts;
}
