// The truth that a policy is held against: a layout's transitions, and its best actions.

import { get, post, query } from "./api.js";
import { SMALL_CELLS } from "./catalogue.js";
import { changesOf } from "./jobs.js";

const TOLERANCE = 1e-10; // Of the solution's values.
const TIE = 1e-8; // Actions whose values are closer than this are equally good.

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

/** @returns {Float64Array} (states × actions) one step of each action, and the best play after */
function bestQ({ transitions, action_names }, { values, gamma }) {
  const { state, action, probability, next_state, reward, terminated } = transitions;
  const q = new Float64Array(values.length * action_names.length);
  state.forEach((from, row) => {
    const later = terminated[row] ? 0 : gamma * (values[next_state[row]] ?? -Infinity);
    q[from * action_names.length + action[row]] += probability[row] * (reward[row] + later);
  });
  return q;
}

/**
 * @typedef {Object} Optimum
 * @property {Object} solution the optimal policy view
 * @property {(policy: Object) => number[]} mistakes the states where a policy acts wrongly
 */

/**
 * The optimum of a variant's world. Posting the policy to /evaluate would find its mistakes too,
 * but would credit it to the student as their own work, and knows nothing of a swept layout.
 * @param {Object} layout
 * @param {Object} settings the variant's
 * @param {AbortSignal} signal
 * @returns {Promise<Optimum | null>} null for a layout too large to fetch the transitions of
 */
export async function optimumOf(layout, settings, signal) {
  if (layout.n_states * layout.n_actions > 4 * SMALL_CELLS) return null;
  const options = query({ gamma: settings.gamma, tolerance: TOLERANCE });
  const changes = changesOf(settings);
  const changed = { base: layout.id, ...changes };
  const [solution, mdp] = await Promise.all(
    changes
      ? [
          post(`/layouts/preview${options}`, changed, signal),
          post("/layouts/preview/mdp", changed, signal),
        ]
      : [
          get(`/layouts/${layout.id}/solution${options}`, signal),
          get(`/layouts/${layout.id}/mdp`, signal),
        ],
  );
  const q = bestQ(mdp, solution);
  const judged = mdp.states.filter((s) => solution.actions[s] >= 0 && solution.values[s] !== null);
  const short = (s, value) =>
    value < solution.values[s] - TIE * Math.max(1, Math.abs(solution.values[s]));

  function mistakes({ actions, values, evaluation }) {
    const worse = judged.filter((s) => short(s, q[s * layout.n_actions + actions[s]]));
    if (worse.length || evaluation.optimal) return worse;
    return judged.filter((s) => short(s, values[s] ?? -Infinity)); // Equally good moves, in a loop.
  }

  return { solution, mistakes };
}
