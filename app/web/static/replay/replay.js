// One run, snapshot by snapshot: its values, arrows and mistakes, under a time slider.

import { get, query } from "../base/api.js";
import { capitalised } from "../base/words.js";
import { SMALL_CELLS, layoutReader } from "../data/catalogue.js";
import { learnedFrame, policyFigure } from "../board/policy.js";
import { Timeline } from "./timeline.js";

const MOST_CACHED_STATES = 400_000; // The total over all the snapshots that are cached.

/**
 * @typedef {Object} Snapshot
 * @property {Object} policy
 * @property {number[][] | null} q
 * @property {Object} layout the one in force at that time
 */

export class Replay {
  #cache = new Map();
  #latest;
  #layoutWithId;
  #options;

  /** Whether to draw four Q-values in each cell, in place of the largest. */
  showsQ = false;

  /** Whether to mark the cells whose action is worse than the best. */
  marksWrong = false;

  /** @type {number | null} which of the drawing's `references` to show in place of the estimates */
  reference = null;

  /** @type {Snapshot | null} */
  snapshot = null;

  /**
   * @param {Object} options
   * @param {string} options.path of the record that has `/snapshots`, `/policy` and `/q`
   * @param {Object} [options.which] their query, such as the variant
   * @param {Object} options.layout
   * @param {boolean} [options.hasQ] whether there is a Q-table to read. If that is not known, a
   *   snapshot has one when it has estimates
   * @param {string} options.unit what the slider counts, such as "Episode"
   * @param {number} [options.last] where the slider will end, if that is known
   * @param {AbortSignal} options.signal
   * @param {(snapshot: Snapshot) => void} [options.onDraw]
   * @param {(moment: number) => void} [options.onRest]
   */
  constructor(options) {
    const { layout, unit, last, signal, onRest } = (this.#options = options);
    this.figure = policyFigure(layout, signal);
    this.#layoutWithId = layoutReader(layout, signal);
    const draw = async (at) => {
      this.snapshot = await this.#fetch(at);
      this.redraw();
    };
    this.timeline = new Timeline({ unit, last, draw, onRest, signal });
  }

  /** @param {number} [wanted] the snapshot to show; by default the latest */
  async refresh(wanted) {
    const { episodes } = await this.#result("snapshots");
    this.#cache.delete(this.#latest); // A session can replace its latest snapshot.
    this.#latest = episodes.at(-1);
    await this.timeline.setMoments(episodes, wanted);
  }

  redraw() {
    if (!this.snapshot) return;
    const { policy, q, layout } = this.snapshot;
    const [frame, reference] = [learnedFrame(policy), policy.drawing.references[this.reference]];
    this.figure.show({
      ...frame,
      layout,
      wrong: this.marksWrong && policy.drawing.marked_states,
      ...(reference && { name: capitalised(reference.name), values: reference.values }),
      ...(this.showsQ && q && { name: "Q", q }),
    });
    this.#options.onDraw?.(this.snapshot);
  }

  #result(name, at) {
    const { path, which, signal } = this.#options;
    return get(`${path}/${name}${query({ ...which, at })}`, signal);
  }

  async #fetch(at) {
    if (this.#cache.has(at)) return this.#cache.get(at);
    const { n_states } = this.#options.layout;
    const graded = this.#result("policy", at);
    const hasQ = this.#options.hasQ ?? (await graded).estimates;
    const [policy, table] = await Promise.all([
      graded,
      hasQ && n_states <= SMALL_CELLS && this.#result("q", at),
    ]);
    const snapshot = {
      policy,
      q: table?.q ?? null,
      layout: await this.#layoutWithId(policy.layout, policy.world),
    };
    if (this.#cache.size * n_states > MOST_CACHED_STATES) this.#cache.clear();
    this.#cache.set(at, snapshot);
    return snapshot;
  }
}
