"""A world's table as columns or as arrays, for users who want to solve it themselves."""

from math import prod

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.views import DenseMdp, Mdp, Transitions
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable


def sparse_mdp(world: World) -> Mdp:
    """Every outcome, as columns."""
    table = world.table
    state, action = _owners(table)
    return Mdp(
        states=table.states.astype(np.int32),
        action_names=world.layout.actions,
        gamma=world.layout.gamma,
        start=_start(table),
        goals=np.flatnonzero(table.goal).astype(np.int32),
        max_steps=world.layout.step_cap,
        transitions=Transitions(
            state=state,
            action=action,
            probability=table.probability,
            next_state=table.next_state,
            reward=table.reward,
            terminated=table.terminated,
        ),
    )


def dense_mdp(world: World, max_entries: int) -> DenseMdp:
    """`P` and `R`, unless `P` would have more than `max_entries` numbers."""
    table = world.table
    states = table.states
    # Arrays cannot mark an outcome as terminating. Unless its next state is absorbing, such an
    # outcome leads to an added absorbing state, a sink. Failures and successes each have their own.
    sinks = table.terminated & table.acts[table.next_state]  # (outcomes,)
    sink_is_goal, which_sink = np.unique(table.goal[table.next_state[sinks]], return_inverse=True)
    added = len(states) + np.arange(len(sink_is_goal))  # The sinks' rows in `P`.
    states = np.append(states, table.n_states + np.arange(len(added)))
    size = len(states)
    if (entries := size * table.n_actions * size) > max_entries:
        raise Refusal(
            "too_large",
            f"a dense P for {size:,} states would have {entries:,} entries, and the limit is "
            f"{max_entries:,}; use the sparse form, `/mdp`",
        )
    state, action = _owners(table)
    position = np.searchsorted(states, np.arange(table.n_states))  # (states,) its row in `P`
    pair = position[state] * table.n_actions + action
    target = position[table.next_state]
    target[sinks] = added[which_sink]
    chances = _sums(pair * size + target, table.probability, (size, table.n_actions, size))
    rewards = _sums(pair, table.probability * table.reward, (size, table.n_actions))
    chances[added, :, added] = 1
    rewards[~chances.any(axis=2)] = -np.inf  # The action is not available. JSON shows `null`.
    return DenseMdp(
        states=states.astype(np.int32),
        action_names=world.layout.actions,
        gamma=world.layout.gamma,
        start=np.append(_start(table), np.zeros(len(added)))[states],
        goals=np.flatnonzero(np.append(table.goal, sink_is_goal)[states]).astype(np.int32),
        max_steps=world.layout.step_cap,
        sink=table.n_states if len(added) else None,
        P=chances,
        R=rewards,
    )


def _sums(positions: Longs, terms: Floats, shape: tuple[int, ...]) -> Floats:
    """An array of this shape, with each term added at its flat position."""
    return np.asarray(np.bincount(positions, terms, prod(shape)), np.float64).reshape(shape)


def _owners(table: TransitionTable) -> tuple[Ints, Ints]:
    """The state and the action of each outcome."""
    rows = np.arange(len(table.offsets) - 1, dtype=np.int32)
    return np.divmod(np.repeat(rows, np.diff(table.offsets)), np.int32(table.n_actions))


def _start(table: TransitionTable) -> Floats:
    start = np.zeros(table.n_states)
    start[table.starts] = table.start_probability
    return start
