// Jobs: starting them, following them, and reading their variants.

import { get, post } from "./api.js";
import { me } from "./me.js";
import { poll } from "./pace.js";
import { setting, symbolOf } from "./words.js";

/** The numbers of a grid that a job may sweep. */
export const GRID_NUMBERS = ["step_reward", "bump_reward", "slip", "gust"];

const WAIT_SECONDS = 1;

/**
 * @param {{status: string}} job
 * @returns {boolean}
 */
export const isActive = ({ status }) => status === "queued" || status === "running";

/**
 * Post a job. A quick one has ended by the time it is answered.
 * @param {Object} spec
 * @returns {Promise<Object>}
 */
export const startJob = (spec) => post("/jobs?wait=0.3", spec);

/**
 * This person's recent job of the spec's name, or else a new one.
 * @param {Object} spec
 * @returns {Promise<Object>}
 */
export async function namedJob(spec) {
  const { items } = await get("/jobs");
  const found = items.find(
    (job) =>
      job.owner === me.id &&
      job.spec.name === spec.name &&
      (isActive(job) || job.status === "succeeded"),
  );
  return found ? get(`/jobs/${found.id}`) : startJob(spec);
}

/**
 * Show a job as it is now, and then as it goes on, until it ends.
 * @param {Object} job
 * @param {(job: Object) => Promise<void>} show
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function followJob(job, show, signal) {
  return poll(async () => {
    await show(job);
    if (!isActive(job)) return null;
    job = await get(`/jobs/${job.id}?wait=${WAIT_SECONDS}`, signal);
    return 0;
  }, signal);
}

/**
 * @param {Object} job
 * @param {number} variant
 * @returns {Object} the job's spec, with this variant's values in place of the sweep
 */
export const settingsOf = (job, variant) => ({ ...job.spec, ...job.variants[variant].params });

/**
 * @param {Object} settings a variant's
 * @returns {Object | null} the layout's numbers that it changes, if any
 */
export function changesOf(settings) {
  const changed = Object.entries(settings).filter(([name]) => GRID_NUMBERS.includes(name));
  return changed.length ? Object.fromEntries(changed) : null;
}

/**
 * @param {Object} job
 * @param {number} variant
 * @param {Object[]} algorithms
 * @returns {string} such as "SARSA, α 0.5"
 */
export function variantLabel(job, variant, algorithms) {
  const { algorithm = job.spec.algorithm, ...swept } = job.variants[variant].params;
  const values = Object.entries(swept).map(
    ([name, value]) => `${symbolOf(name)} ${setting(value)}`,
  );
  return [algorithms.find(({ name }) => name === algorithm).title, ...values].join(", ");
}

/**
 * @param {Object} spec a job's
 * @param {Object[]} algorithms
 * @returns {string} such as "Q-learning and SARSA, by α"
 */
export function sweepTitle(spec, algorithms) {
  const { algorithm: used = [spec.algorithm], ...others } = spec.sweep;
  const listed = (words) => new Intl.ListFormat("en-GB").format(words);
  const titles = listed(
    algorithms.filter(({ name }) => used.includes(name)).map(({ title }) => title),
  );
  const swept = listed(Object.keys(others).map(symbolOf));
  return swept ? `${titles}, by ${swept}` : titles;
}
