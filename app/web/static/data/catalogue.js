// What the server offers: layouts, algorithms, and the rules for the fields of forms.

import { Problem, get, query } from "../base/api.js";
import { me } from "../base/person.js";

/** The page edits, solves and inspects a layout of up to this many cells without being asked. */
export const SMALL_CELLS = 128 * 128;

const CHECK_MS = 10_000;

/** @returns {() => Promise<any>} a reader that asks the server only once */
function cached(path) {
  let response = null;
  function forget(error) {
    response = null;
    throw error;
  }
  return () => (response ??= get(path).catch(forget));
}

const algorithmList = cached("/algorithms");

/** @returns {Promise<Object[]>} every algorithm, with the schemas of its parameters */
export const allAlgorithms = async () => (await algorithmList()).items;

/** The defaults and bounds of the fields of a layout, a tile and a job. */
export const fieldSchemas = cached("/schemas");

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {number | string | null} [world] which world of a family
 * @returns {Promise<Object>} a layout, with its grid if it has one
 */
export const layoutOf = (id, signal, world) => get(`/layouts/${id}${query({ world })}`, signal);

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Object>} what a job takes from this layout, and the numbers that it may change
 */
export const worldSettings = (id, signal) =>
  get(`/layouts/${encodeURIComponent(id)}/settings`, signal);

/**
 * @param {Object} first a layout that is already known
 * @param {AbortSignal} signal
 * @returns {(id?: string, world?: number | string) => Promise<Object>} reads each layout of a
 *   changing world, and each world of a family, only once
 */
export function layoutReader(first, signal) {
  const known = new Map([[`${first.id} ${first.world}`, first]]);
  return async (id, world) => {
    const key = `${(id ??= first.id)} ${(world ??= first.world)}`;
    if (!known.has(key)) known.set(key, await layoutOf(id, signal, world));
    return known.get(key);
  };
}

/**
 * @param {string} path of a list
 * @param {Object} filters
 * @param {AbortSignal} [signal]
 * @returns {Promise<Object[]>} the items of all its pages
 */
export async function allItems(path, filters, signal) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(`${path}${query({ ...filters, cursor, limit: 1000 })}`, signal);
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Object[]>} summaries of the layouts that this person can read
 */
export const allLayouts = (signal) => allItems("/layouts", {}, signal);

/**
 * Notice when a layout is renamed, shared or deleted. This reads the list of layouts, because a
 * layout itself can be a large download.
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} layout
 * @param {(summary: Object) => void} [show]
 * @param {() => boolean} [survives] called if it is deleted. Unless this is true, the view ends
 */
export function watchLayout(visit, { id, owner }, show = () => {}, survives = () => false) {
  if (owner === null) return;
  visit.poll(async () => {
    const latest = (await allLayouts(visit.signal)).find((each) => each.id === id);
    if (latest) show(latest);
    else if (!survives()) throw new Problem({ code: "not_found" });
    return CHECK_MS;
  });
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, string>>} everyone's names by their ids, for the staff alone
 */
export async function studentNames(signal) {
  if (!(me.lab && me.staff)) return new Map();
  const { students, assistants } = await get("/class", signal);
  const names = new Map([...students, ...assistants].map(({ id, name }) => [id, name]));
  return me.teacher ? names : names.set("teacher", "the teacher");
}

/**
 * @param {Object} layout with its `grid` and `tiles`
 * @param {string} kind of tile
 * @returns {number[]} the cells of that kind
 */
export function cellsOfKind({ grid, tiles }, kind) {
  return [...grid.join("")].flatMap((symbol, state) => (tiles[symbol].kind === kind ? state : []));
}

/**
 * @param {Object} layout
 * @returns {boolean} whether an episode can be a success
 */
export function hasGoals({ grid, tiles, goals }) {
  if (!grid) return goals?.length > 0;
  const isUsed = (symbol) => grid.some((row) => row.includes(symbol));
  return Object.entries(tiles).some(([symbol, { kind }]) => kind === "goal" && isUsed(symbol));
}

/**
 * @param {Object} layout
 * @returns {Set<number>} the cells of the goals and traps in which the agent still acts, with any action
 */
export function exitsOf(layout) {
  const kinds = layout.tile_reward === "exit" ? ["goal", "trap"] : [];
  return new Set(kinds.flatMap((kind) => cellsOfKind(layout, kind)));
}
