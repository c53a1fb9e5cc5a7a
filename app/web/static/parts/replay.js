// One run, snapshot by snapshot: its values, arrows and mistakes, under a time slider.

import { get, query } from "../base/api.js";
import { SMALL_CELLS } from "../base/catalogue.js";
import { scaleOf, whereActing } from "../board/heat.js";
import { policyFigure } from "../board/policy.js";
import { Timeline } from "./timeline.js";

const PLANNERS_UNITS = { value_iteration: "Sweep", policy_iteration: "Iteration" };
const MOST_KEPT_STATES = 400_000; // Over all the snapshots that are kept for playing again.

/**
 * @typedef {Object} Snapshot
 * @property {Object} policy
 * @property {number[][] | null} q
 * @property {number[]} shown its actions, with -1 where all are valued alike so far
 */

export class Replay {
  #kept = new Map();
  #options;

  /** Whether to draw four Q-values in each cell, in place of the largest. */
  showsQ = false;

  /** Whether to mark the cells whose action is worse than the best. */
  marksWrong = false;


  /** @type {import("../board/heat.js").Scale | undefined} by default, each snapshot's own range */
  scale = undefined;

  /** @type {Snapshot | null} */
  snapshot = null;

  /**
   * @param {Object} options
   * @param {string} options.job its id
   * @param {number} options.variant
   * @param {Object} options.layout
   * @param {Object} options.settings the variant's
   * @param {AbortSignal} options.signal
   * @param {(snapshot: Snapshot) => void} [options.onDraw]
   * @param {(moment: number) => void} [options.onRest]
   */
  constructor(options) {
    const { layout, settings, signal, onRest = () => {} } = (this.#options = options);
    this.figure = policyFigure(layout);
    const draw = async (at) => {
      this.snapshot = await this.#fetch(at);
      this.redraw();
    };
    const unit = PLANNERS_UNITS[settings.algorithm];
    const time = unit ? { unit } : { unit: "Episode", last: settings.episodes };
    this.timeline = new Timeline({ ...time, draw, onRest, signal });
  }

  /**
   * Shade every snapshot alike, from the first value to those of the optimum.
   * @param {Object} solution
   * @param {number} first
   */
  scaleTo(solution, first) {
    const scale = scaleOf([...whereActing(solution, solution.values), first]);
    if (scale.low < scale.high) this.scale = scale;
  }

  /** @param {number} [wanted] the snapshot to show; by default the latest */
  async refresh(wanted) {
    const { episodes } = await this.#result("snapshots");
    await this.timeline.setMoments(episodes, wanted);
  }

  redraw() {
    if (!this.snapshot) return;
    const { policy, q, shown } = this.snapshot;
    const decided = (state) => shown[state] >= 0;
    this.figure.show({
      actions: policy.actions,
      shown,
      values: policy.estimates,
      name: this.showsQ ? "Q" : policy.iterations ? "Value" : "Max Q",
      path: policy.path.slice(0, -1).every(decided) ? policy.path : [],
      wrong: this.marksWrong && policy.wrong_states.filter(decided),
      q: this.showsQ ? q : null,
      scale: this.scale,
    });
    this.#options.onDraw?.(this.snapshot);
  }

  #result(name, at) {
    const { job, variant, signal } = this.#options;
    return get(`/jobs/${job}/${name}${query({ variant, at })}`, signal);
  }

  async #fetch(at) {
    if (this.#kept.has(at)) return this.#kept.get(at);
    const { n_states } = this.#options.layout;
    const [policy, table] = await Promise.all([
      this.#result("policy", at),
      n_states <= SMALL_CELLS ? this.#result("q", at) : null,
    ]);
    const q = table?.q ?? null;
    const undecided = (state) =>
      q?.[state].length > 1 && q[state].every((value) => value === q[state][0]);
    const snapshot = {
      policy,
      q,
      shown: policy.actions.map((action, s) => (undecided(s) ? -1 : action)),
    };
    if (this.#kept.size * n_states > MOST_KEPT_STATES) this.#kept.clear();
    this.#kept.set(at, snapshot);
    return snapshot;
  }
}
