"""Drawing the worlds of the families that are tables: bandits, garnets and deep seas."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.kernel import kernel
from rlcore.worlds.families.generator import (
    PARTS,
    WorldNumbers,
    below,
    choose,
    generator_of,
    normal,
)
from rlcore.worlds.families.kinds import Bandit, DeepSea, Garnet, TableFamily
from rlcore.worlds.outcomes import Outcomes


class _Columns(NamedTuple):
    """Each can be broadcast to (worlds, states, actions, branches)."""

    probability: Floats | float
    next_state: Longs | int  # In the world's own numbering.
    reward: Floats
    terminated: Bools | bool


def draw_tables(family: TableFamily, numbers: WorldNumbers) -> Outcomes:
    """The worlds side by side: state `s` of the `i`-th is `i * n_states + s`."""
    if isinstance(family, Bandit):
        drawn = _bandits(family, numbers)
    elif isinstance(family, Garnet):
        drawn = _garnets(family, numbers)
    else:
        drawn = _deep_seas(family, numbers)
    shape = len(numbers), family.n_states, family.n_actions, family.branching
    first_states = family.n_states * np.arange(len(numbers))[:, None, None, None]
    return Outcomes(
        counts=np.full((len(numbers) * family.n_states, family.n_actions), family.branching),
        probability=np.full(shape, drawn.probability).ravel(),
        next_state=np.full(shape, first_states + drawn.next_state, np.int32).ravel(),
        reward=np.full(shape, drawn.reward).ravel(),
        terminated=np.full(shape, drawn.terminated).ravel(),
    )


def _rounded(values: Floats) -> Floats:
    return np.rint(values * PARTS) / PARTS + 0.0  # Adding 0 turns −0 into 0.


def _bandits(family: Bandit, numbers: WorldNumbers) -> _Columns:
    shape = len(numbers), 1, family.arms, 1
    if family.bernoulli:
        chance = (1.0 + _whole_numbers(numbers, family.arms, PARTS - 1).reshape(shape)) / PARTS
        return _Columns(np.concatenate([1 - chance, chance], axis=3), 0, np.array([0.0, 1.0]), True)
    means = family.mean + _normals(numbers, family.arms).reshape(shape)
    return _Columns(1.0, 0, _rounded(means), True)


def _garnets(family: Garnet, numbers: WorldNumbers) -> _Columns:
    """The probabilities are the pieces of 0…1 between random cuts. No piece is empty."""
    shape, spare = (len(numbers), family.states, family.actions), PARTS - family.branching
    targets = np.empty((*shape, family.branching), np.int64)
    cuts, rewards = np.empty((*shape, family.branching - 1), np.int64), np.empty((*shape, 1))
    _draw_garnets(numbers, spare, targets, cuts, rewards)
    pieces = np.diff(np.sort(cuts), prepend=0, append=spare).astype(np.float64) + 1
    return _Columns(pieces / PARTS, targets, _rounded(rewards), False)


def _deep_seas(family: DeepSea, numbers: WorldNumbers) -> _Columns:
    size, last = family.size, family.size - 1
    row, column = np.divmod(np.arange(size**2)[:, None, None], size)
    goes_right = _whole_numbers(numbers, size**2, 2)[:, :, None, None] == np.arange(2)[:, None]
    # In the last row, going right stays in place, so that only the treasure ends at the goal.
    next_column = np.clip(column + np.where(goes_right, row < last, -1), 0, last)
    reward = np.where(goes_right, ((row == last) & (column == last)) - 0.01 / size, 0.0)
    return _Columns(1.0, np.minimum(row + 1, last) * size + next_column, reward, row == last)


@kernel
def _whole_numbers(numbers: WorldNumbers, count: int, limit: int) -> Longs:
    """(worlds, count) numbers below `limit`."""
    drawn = np.empty((len(numbers), count), np.int64)
    for world in range(len(numbers)):
        generator = generator_of(numbers[world])
        for place in range(count):
            drawn[world, place] = below(generator, limit)
    return drawn


@kernel
def _normals(numbers: WorldNumbers, count: int) -> Floats:
    """(worlds, count) standard normal numbers."""
    drawn = np.empty((len(numbers), count))
    for world in range(len(numbers)):
        generator = generator_of(numbers[world])
        for place in range(count):
            drawn[world, place] = normal(generator)
    return drawn


@kernel
def _draw_garnets(
    numbers: WorldNumbers, last_cut: int, targets: Longs, cuts: Longs, rewards: Floats
) -> None:
    n_worlds, n_states, n_actions, branching = targets.shape
    for world in range(n_worlds):
        generator, states = generator_of(numbers[world]), np.arange(n_states)
        for state in range(n_states):
            for action in range(n_actions):
                choose(generator, states, branching)
                for branch in range(branching):
                    targets[world, state, action, branch] = states[branch]
                for branch in range(branching - 1):
                    cuts[world, state, action, branch] = below(generator, last_cut + 1)
                rewards[world, state, action, 0] = normal(generator)
