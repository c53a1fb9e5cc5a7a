// The server's exact answers about a layout: its transitions and its solution.

import { get, post, query } from "./api.js";
import { SMALL_CELLS } from "./catalogue.js";
import { changesOf } from "./jobs.js";

/**
 * @param {Object} mdp
 * @param {number} state
 * @returns {Object[][]} for each action its outcomes, with equal ones merged
 */
export function outcomesFrom({ transitions: columns, action_names }, state) {
  const outcomes = action_names.map(() => new Map());
  for (let row = columns.state.indexOf(state); columns.state[row] === state; row++) {
    const [next, reward, ends] = [
      columns.next_state[row],
      columns.reward[row],
      columns.terminated[row],
    ];
    const [own, key] = [outcomes[columns.action[row]], `${next} ${reward} ${ends}`];
    const probability = (own.get(key)?.probability ?? 0) + columns.probability[row];
    own.set(key, { probability, next, reward, ends });
  }
  return outcomes.map((own) => [...own.values()]);
}

/**
 * @param {Object} layout
 * @param {Object} settings a variant's, which may change the layout
 * @param {AbortSignal} signal
 * @returns {Promise<Object | null>} the optimal policy view, unless the layout is too large
 */
export async function solutionOf(layout, settings, signal) {
  if (layout.n_states * layout.n_actions > 4 * SMALL_CELLS) return null;
  const [options, changes] = [query({ gamma: settings.gamma }), changesOf(settings)];
  return changes
    ? post(`/layouts/preview${options}`, { base: layout.id, ...changes }, signal)
    : get(`/layouts/${layout.id}/solution${options}`, signal);
}
