"""A `regret` assignment. Its loss is the regret at γ = 1, and its floor is the random policy's."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.assignments.marks.scores import unsuitable
from rlcore.arrays import Floats
from rlcore.cache import remember
from rlcore.exact.evaluation.policies import exact_values, random_policy
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.exact.solver.optimum import solve
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import World, compile_layout, count_outcomes
from rlcore.worlds.layout import Layout

_LEAST_REGRET = 1e-9  # Relative to the largest reward. Below this, rounding would decide scores.
_MOST_OUTCOMES = 2_000_000  # Of a world with its step count. A class may hold hundreds of them.
_LONGEST_EPISODE = 10_000


class Episodes(NamedTuple):
    """What all the episodes of a world have in common."""

    length: int
    are_cut: bool  # Whether it is the step cap that ends some of them.
    n_choices: int  # How many states, whatever their t, an episode may have to choose in.


class Losses(NamedTuple):
    """What each choice loses. After t steps, the row of state `s` is `t * stride + s`."""

    stride: int  # It is 0 if the state already tells t.
    regrets: Floats  # (rows, actions)
    of_random: Floats  # (rows,) the regret that the random policy expects in the rest of an episode
    from_start: float  # The same, before the start is drawn.

    @property
    def nbytes(self) -> int:
        return self.regrets.nbytes + self.of_random.nbytes


def episodes_of(world: World) -> Episodes:
    """Follow every possible episode at once. A world where they differ in length is refused."""
    table, cap = world.table, world.layout.step_cap
    columns = (~table.terminated, table.next_state, table.offsets[:: table.n_actions])
    moves = csr_array(columns, shape=(table.n_states, table.n_states), dtype=np.float64).T
    can_end = np.zeros(table.n_states, np.bool_)
    can_end[np.repeat(np.arange(table.n_states), np.diff(columns[2]))[table.terminated]] = True

    here = np.isin(np.arange(table.n_states), table.starts)
    seen, length = here.copy(), 1
    while length != cap and not can_end[here].any():
        raise_if_stopped()
        if length == _LONGEST_EPISODE:
            raise unsuitable(
                f"for regret, give it a `max_steps` of at most {_LONGEST_EPISODE:,} steps"
            )
        here, length = moves @ here > 0, length + 1
        seen |= here
    goes_on = bool((moves @ here).any())
    if goes_on and length != cap:
        raise unsuitable(
            f"regret needs episodes that all have one length, but here some end after {length:,} "
            "steps and others go on; use a bandit, a deep sea, or a world with no terminal state"
        )
    choices = np.flatnonzero(seen & (table.available.sum(axis=1) > 1))
    return Episodes(length, goes_on, len(np.unique(choices % world.layout.base_states)))


def timed_layout(world: World) -> Layout:
    """The layout whose state tells how many steps are left, since the best action depends on it."""
    episodes = episodes_of(world)
    layout = world.layout.changed(horizon=episodes.length) if episodes.are_cut else world.layout
    if (count := count_outcomes(layout)) > _MOST_OUTCOMES:
        raise unsuitable(
            f"over the {episodes.length:,} steps of an episode it has {count:,} outcomes, and the "
            f"limit for regret is {_MOST_OUTCOMES:,}; make it smaller, or its episodes shorter"
        )
    return layout


def losses_of(world: World) -> Losses:
    def find() -> Losses:
        timed = compile_layout(timed_layout(world))
        table, best = timed.table, solve(timed, 1.0).values
        with np.errstate(invalid="ignore"):  # No episode reaches a state whose value is infinite.
            lost = best - exact_values(timed, random_policy(table), 1.0).values
        stride = 0 if table.n_states == world.table.n_states else world.table.n_states
        from_start = float(table.start_probability @ lost[table.starts])
        return Losses(stride, regret_table(timed, 1.0), lost, from_start)

    return remember(("losses", world.layout.digest), find)


def floor_regret_of(world: World) -> float:
    """The random policy's regret in one episode. A world where it is 0 is refused."""
    regret = losses_of(world).from_start
    if not regret > _LEAST_REGRET * np.abs(world.table.reward).max():
        raise unsuitable("acting at random is already optimal, so there is no regret to avoid")
    return regret


def checked_length(layout: Layout) -> int:
    """The length of every episode. A world where one lucky guess would do is refused."""
    episodes = episodes_of(compile_layout(layout))
    if layout.family is None and episodes.n_choices == 1:
        raise unsuitable(
            "on one fixed bandit, a student who happens to pull the best arm would earn full marks "
            'by luck; use a family, such as {"family": {"kind": "bandit"}}'
        )
    return episodes.length


def round_of(episode: int, episodes: int, rounds: int) -> int:
    """The round of an episode, if the episodes are divided evenly. Both count from 0."""
    return min(episode * rounds // episodes, rounds - 1)


def episodes_in_rounds(episodes: int, rounds: int) -> list[int]:
    firsts = [-(-round * episodes // rounds) for round in range(rounds + 1)]
    counts: list[int] = np.diff(firsts).tolist()
    return counts
