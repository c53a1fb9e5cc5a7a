"""Seeded episodes of a policy, to compare with the exact statistics."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact.chains.chain import Policy, actions_taken
from rlcore.exact.views import Samples
from rlcore.kernel import kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import TransitionTable, draw_outcome, draw_start

STEP_LIMIT = 200_000_000  # Over all episodes, for a deterministic policy.
MAX_PATH = 1_000_000


def step_limit(policy: Policy) -> int:
    """A stochastic policy with many actions gets fewer steps, since each draw takes longer."""
    return STEP_LIMIT // (1 + int(policy.weights.shape[1]) // 16)


def sample(
    table: TransitionTable, policy: Policy, episodes: int, cap: int, seed: int
) -> Samples | None:
    """Play episodes, or return None if they take more steps than the limit."""
    returns, lengths = np.zeros(episodes), np.zeros(episodes, np.int32)
    successes = np.zeros(episodes, np.bool_)
    path, visits = np.empty(MAX_PATH, np.int32), np.zeros(table.n_states, np.int32)
    rng, limit = np.random.default_rng(seed), step_limit(policy)
    results = (returns, lengths, successes, path, visits)
    finished = _play(table, policy, rng, cap, limit, *results, stop_flag())
    raise_if_stopped()
    if not finished:
        return None
    return Samples(
        seed=seed,
        max_steps=cap,
        returns=returns,
        lengths=lengths,
        successes=successes if table.has_goals else None,
        mean_return=float(returns.mean()),
        mean_length=float(lengths.mean()),
        success_rate=float(successes.mean()) if table.has_goals else None,
        path=path[: lengths[0] + 1].copy(),
        visits=visits,
    )


@kernel
def _play(
    table: TransitionTable,
    policy: Policy,
    rng: np.random.Generator,
    cap: int,
    limit: int,
    returns: Floats,
    lengths: Ints,
    successes: Bools,
    path: Ints,
    visits: Ints,
    stop: StopFlag,
) -> bool:
    n_actions, stochastic = table.n_actions, policy.weights.size > 0
    for episode in range(len(returns)):
        state = draw_start(table.starts, table.start_cumulative, rng.random())
        steps, ended = 0, False
        while True:
            if episode == 0:
                visits[state] += 1
                if steps < len(path):
                    path[steps] = state
            if ended or 0 < cap == steps:
                break
            if steps == limit or is_set(stop):
                return False
            action, last = actions_taken(table, state, policy.actions[state], stochastic)
            if last - action > 1:
                uniform = rng.random()
                for candidate in range(last):
                    if policy.weights[state, candidate] > 0 and uniform >= 0:
                        action = candidate
                        uniform -= policy.weights[state, candidate]
            row = state * n_actions + action
            outcome = draw_outcome(table.offsets, table.probability, row, rng.random())
            state, ended = table.next_state[outcome], table.terminated[outcome]
            returns[episode] += table.reward[outcome]
            steps += 1
        lengths[episode], successes[episode] = steps, ended and table.goal[state]
        limit -= steps
    return True
