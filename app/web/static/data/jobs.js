// Jobs: starting them, and following them.

import { get, post, query } from "../base/api.js";
import { refreshAll } from "../base/pace.js";

const WAIT_SECONDS = 1;
const ENDED_MS = 10_000; // A job that has ended can still be renamed or deleted elsewhere.

/**
 * @param {{status: string}} job
 * @returns {boolean}
 */
export const isActive = ({ status }) => status === "queued" || status === "running";

/**
 * Post a job. A quick one has ended by the time the response comes.
 * @param {Object} spec
 * @param {{reference?: boolean}} [options] a reference job is not the person's own work
 * @returns {Promise<Object>}
 */
export const startJob = (spec, options) => post(`/jobs${query({ wait: 0.3, ...options })}`, spec);

/**
 * Show a job as it is now, and again whenever it changes.
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} job
 * @param {(job: Object) => Promise<void>} show
 */
export function followJob(visit, job, show) {
  let [shown, first] = [null, true];
  visit.poll(async () => {
    const latest = first ? job : await get(`/jobs/${job.id}?wait=${WAIT_SECONDS}`, visit.signal);
    first = false;
    // Lists show the status too. A job that has no steps yet may be waiting for the compiler.
    if (shown && (latest.status !== shown.status || (isActive(latest) && !latest.steps)))
      refreshAll();
    if (JSON.stringify(latest) !== JSON.stringify(shown)) await show(latest);
    shown = latest;
    return isActive(latest) ? 0 : ENDED_MS;
  });
}

/**
 * @param {Object} job
 * @param {number} variant
 * @returns {Object} the job's spec, with this variant's values in place of the sweep
 */
export const settingsOf = (job, variant) => ({ ...job.spec, ...job.variants[variant].params });

/**
 * @param {Object} spec a job's
 * @returns {number}
 */
export function variantCount({ sweep = {} }) {
  const sizeOf = (lists) => Object.values(lists).reduce((size, { length }) => size * length, 1);
  return [sweep].flat().reduce((total, lists) => total + sizeOf(lists), 0);
}

/**
 * @param {Object} spec a job's
 * @returns {string} the view that shows the job
 */
export const viewOf = (spec) => (variantCount(spec) > 1 ? "compare" : "train");
