"""A world's table, laid out for people who want to do the mathematics themselves."""

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.views import DenseMdp, Mdp, Transitions
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table


def sparse_mdp(world: World) -> Mdp:
    """Every outcome, as columns."""
    table = world.table
    state, action = _owners(table)
    return Mdp(
        states=table.states.astype(np.int32),
        action_names=world.layout.actions,
        gamma=world.layout.gamma,
        start=_start(table),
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
    sinks = table.terminated & table.acts[table.next_state]  # (outcomes,)
    sink = table.n_states if sinks.any() else None
    if sink is not None:
        states = np.append(states, sink)
    size = len(states)
    if (entries := size * table.n_actions * size) > max_entries:
        raise Refusal(
            "too_large",
            f"a dense P for {size:,} states would have {entries:,} entries, and the limit is "
            f"{max_entries:,}; use the sparse form, `/mdp`",
        )
    state, action = _owners(table)
    source = np.searchsorted(states, state)
    target = np.where(sinks, size - 1, np.searchsorted(states, table.next_state))
    chances, rewards = np.zeros((size, table.n_actions, size)), np.zeros((size, table.n_actions))
    np.add.at(chances, (source, action, target), table.probability)
    np.add.at(rewards, (source, action), table.probability * table.reward)
    if sink is not None:
        chances[-1, :, -1] = 1
    return DenseMdp(
        states=states.astype(np.int32),
        action_names=world.layout.actions,
        gamma=world.layout.gamma,
        start=np.append(_start(table), 0.0)[states],
        sink=sink,
        P=chances,
        R=rewards,
    )


def _owners(table: Table) -> tuple[Ints, Ints]:
    """The state and the action of each outcome."""
    rows = np.arange(len(table.offsets) - 1, dtype=np.int32)
    return np.divmod(np.repeat(rows, np.diff(table.offsets)), np.int32(table.n_actions))


def _start(table: Table) -> Floats:
    start = np.zeros(table.n_states)
    start[table.starts] = table.start_probability
    return start
