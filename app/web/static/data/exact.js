// Exact results about a layout: its transitions and its solution.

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
 * @typedef {Object} Choice an action that a policy takes in a state
 * @property {number} action
 * @property {number} [probability] given if the policy is stochastic
 */

/**
 * @param {Object} policy a policy view
 * @returns {(state: number) => Choice[]} all the actions of a stochastic policy, all that tie in
 *   a solution, and otherwise the policy's one action
 */
export function choicesOf({ actions, probabilities, best_actions }) {
  return (state) => {
    if (actions[state] < 0) return [];
    if (!probabilities)
      return (best_actions?.[state] ?? [actions[state]]).map((action) => ({ action }));
    return probabilities[state].flatMap((probability, action) =>
      probability > 0 ? { action, probability } : [],
    );
  };
}
