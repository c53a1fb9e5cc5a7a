// From a job's spec to what its form holds, and back. Doing both must change nothing.

import { textsOf } from "./value-boxes.js";

export const RUN_LENGTH = "run length"; // Only the form has this choice. It is not sent.
const OF_ALL_SWEEPS = ["runs", "seed", "world"];

/** @typedef {Object<string, import("./value-boxes.js").Texts[]>} Values by their names */

/**
 * @typedef {Object} TypedSweep one sweep, with the settings that the job fixes for it
 * @property {string[]} algorithms
 * @property {Values} values
 * @property {string[]} swept the names that are swept although they have only one value
 * @property {string[]} pinned the names that the job fixes, although another sweep lists them
 */

/**
 * @typedef {Object} Typed everything in the form, as it was typed
 * @property {string} layout
 * @property {string} name
 * @property {string[]} metrics
 * @property {string[]} keep
 * @property {Object[]} changes
 * @property {Values} shared the values that cannot be swept
 * @property {TypedSweep[]} sweeps
 */

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

const asValues = (entries) =>
  Object.fromEntries(entries.map(([name, list]) => [name, list.map(textsOf)]));

/**
 * @param {Object} spec
 * @param {Object} automatic the values that the server fills in from the world. They are left out,
 *   so that another world brings its own
 * @returns {Typed}
 */
export function typedOf(spec, automatic) {
  const { layout, name, sweep = {}, metrics = [], keep = [], changes = [], ...others } = spec;
  const fixed = Object.entries(others)
    .filter(([key, value]) => !same(value, automatic[key]))
    .map(([key, value]) => [key, [value]]);
  const sweptAnywhere = new Set([sweep].flat().flatMap(Object.keys));
  const isShared = ([key]) => OF_ALL_SWEEPS.includes(key);

  function typedSweep(lists) {
    const own = Object.fromEntries(fixed.filter((entry) => !isShared(entry)));
    const { algorithm: algorithms = ["q_learning"], ...given } = { ...own, ...lists };
    if (given.total_steps) given[RUN_LENGTH] = ["total_steps"];
    const swept = Object.keys(lists).filter((key) => lists[key].length === 1);
    const pinned = Object.keys(own).filter((key) => !(key in lists) && sweptAnywhere.has(key));
    return { algorithms, values: asValues(Object.entries(given)), swept, pinned };
  }

  const [shared, sweeps] = [asValues(fixed.filter(isShared)), [sweep].flat().map(typedSweep)];
  return { layout, name: name ?? "", metrics, keep, changes, shared, sweeps };
}

/**
 * A value is fixed for the job if it is the only one in all the sweeps that have its name.
 * @param {{lists: Object<string, unknown[]>, swept: string[], pinned: string[]}[]} sweeps an empty
 *   list leaves a value to the server
 * @returns {Object} the fixed values, and `sweep`
 */
export function settingsOf(sweeps) {
  const isSingle = ({ lists, swept }, name) => lists[name].length === 1 && !swept.includes(name);
  const overrides = (sweep, name) => sweep.lists[name].length > 0 && !sweep.pinned.includes(name);

  function isFixed(sweep, name) {
    const having = sweeps.filter(({ lists }) => Object.hasOwn(lists, name));
    const sharing = having.filter(
      (other) => !(sweep.pinned.includes(name) && overrides(other, name)),
    );
    return sharing.every(
      (other) => isSingle(other, name) && same(other.lists[name], sweep.lists[name]),
    );
  }

  const entries = (areFixed) => (sweep) =>
    Object.entries(sweep.lists).filter(
      ([name, list]) => list.length && isFixed(sweep, name) === areFixed,
    );
  const [fixed, lists] = [
    sweeps.flatMap(entries(true)),
    sweeps.map(entries(false)).map(Object.fromEntries),
  ];
  return {
    ...Object.fromEntries(fixed.map(([name, [value]]) => [name, value])),
    sweep: lists.length > 1 ? lists : lists[0],
  };
}
