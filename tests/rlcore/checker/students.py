"""Learners as students write them, with and without the usual bugs. Each returns its log."""

import random

from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.environment import Environment
from rlcore.worlds.layout import Layout

LAYOUTS = {
    "open": Layout(grid=["S..", "..G"], step_reward=-0.04, max_steps=12),
    "cliff": Layout(grid=["...", "SCG"], step_reward=-1, max_steps=12),
    "slippery": Layout(grid=["S.G", ".X."], step_reward=-0.1, slip=0.2, max_steps=12),
}


def learn(layout, bugs=(), algorithm="q_learning", seed=0, steps=150, start=0.0, alpha=0.3):
    rng, gamma, epsilon = random.Random(seed), 0.9, 0.5
    env = Environment(compile_layout(LAYOUTS[layout]))

    def new_table():
        return [[start] * 4] * 6 if "shared_rows" in bugs else [[start] * 4 for _ in range(6)]

    def choose(state):
        greedy = [a for a in range(4) if q[state][a] == max(q[state])]
        return rng.randrange(4) if rng.random() < epsilon else rng.choice(greedy)

    q, rows = new_table(), []
    s = env.reset(seed)
    a = choose(s)
    for _ in range(steps):
        s2, r, terminated, truncated, _ = env.step(a)
        a2, old, row = choose(s2), q[s][a], q[s2]
        values = {
            "other_algorithm": row[a2] if algorithm == "q_learning" else max(row),
            "max_in_old_state": max(q[s]),
            "argmax_for_max": row.index(max(row)),
            "min_for_max": min(row),
            "max_from_zero": max(0, *row),
            "same_action": row[a],
            "epsilon_not_divided": (1 - epsilon) * max(row) + epsilon * sum(row),
            "q_learning": max(row),
            "sarsa": row[a2],
            "expected_sarsa": (1 - epsilon) * max(row) + epsilon * sum(row) / 4,
        }
        v = next(values[name] for name in (*bugs, algorithm) if name in values)
        if terminated and "bootstraps_past_terminal" not in bugs:
            v = 0
        if truncated and "truncation_as_terminal" in bugs:
            v = 0
        g = 1 if "missing_gamma" in bugs else gamma
        updates = {
            "missing_old_value": old + alpha * (r + g * v),
            "missing_alpha": old + (r + g * v - old),
            "swapped_alpha": alpha * old + (1 - alpha) * (r + g * v),
            "assigns_the_change": alpha * (r + g * v - old),
            "flipped_sign": old + alpha * (old - r - g * v),
            "misplaced_bracket": old + alpha * (r + g * (v - old)),
            "missing_reward": old + alpha * (g * v - old),
            "never_stored": old,
            algorithm: (1 - alpha) * old + alpha * (r + g * v),
        }
        new = next(updates[name] for name in (*bugs, algorithm) if name in updates)
        q[s][a] = int(new) if "integer_table" in bugs else new
        rows.append(step(s, a, r, s2, q[s][a], terminated=terminated, truncated=truncated))
        if terminated or truncated:
            q = new_table() if "table_reset" in bugs else q
            s = env.reset()
            a = choose(s)
        else:
            s = s if "state_not_advanced" in bugs else s2
            a = choose(s) if "next_action_not_taken" in bugs else a2
    rates = {"alpha": alpha, "gamma": gamma, "epsilon": epsilon}
    return {"algorithm": algorithm, "initial_q": start, "n_actions": 4, "transitions": rows} | rates


def step(state, action, reward, next_state, q, **more):
    return dict(state=state, action=action, reward=reward, next_state=next_state, q=q, **more)
