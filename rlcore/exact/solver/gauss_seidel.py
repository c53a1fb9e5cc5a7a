"""Gauss–Seidel value iteration that rises from a lower bound, outward from the goals.

Value flows outward from the goals, and only a little of it flows back. So the sweeps follow a
front that moves slowly outward, and finish the states behind it while these are still in the
processor's cache. A state is backed up only after a state that it leads to has risen.
"""

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.exact.solver.accuracy import Accuracy, allowance
from rlcore.exact.solver.choices import Choices, states_with
from rlcore.exact.solver.packing import Packed, best_value, mark_sources, packed_table
from rlcore.exact.solver.search import Search
from rlcore.kernel import bare_kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

# The front's speed, in levels of the search for each sweep. A front that runs ahead of the flow of
# value leaves ever more states unfinished, so it slows down when many levels are active.
_SLOWEST, _FASTEST, _ACTIVE_LEVELS = 0.1, 3.0, 30.0


class GaussSeidel:
    """Sweeps over the states that have an allowed action. `rewards` is like `Choices.reward`."""

    def __init__(self, choices: Choices, allowed: Bools, gamma: float, rewards: Floats) -> None:
        table, search = choices.table, Search(choices, allowed)
        search.reach_ends()
        if len(cut_off := np.flatnonzero(~search.reached & table.acts)):
            # With no end in reach, value flows from the best rewards.
            best_rewards = choices.best_reward[cut_off]
            search.reach(
                cut_off[(best_rewards == best_rewards.max()) & allowed[cut_off].any(axis=1)]
            )
            search.reach(states_with(allowed))
        self.states, self.depth = search.order.astype(np.int64), search.depth
        self._level_ends = np.cumsum(np.bincount(search.distance[self.states]), dtype=np.int64)
        self._packed = packed_table(table, rewards, allowed, gamma, self.states)

    @property
    def sweep_cost(self) -> int:
        """The operations of one sweep over all the states."""
        return int(2 * self._packed.offsets[-1] + 8 * len(self.states) + 200)

    @property
    def rewards(self) -> Floats:
        """(nodes, at least actions) the rewards that the sweeps use. They may be changed."""
        return self._packed.reward.reshape(len(self.states), -1)

    def run(self, values: Floats, threshold: Accuracy, work: int) -> tuple[bool, int]:
        """Raise `values` until no backup adds more than `threshold` allows, or `work` is spent.

        Returns whether they converged, and the work done.
        """
        if not len(self.states):
            return True, 0
        ordered, stale = values[self.states], np.ones(len(self.states) + 1, np.bool_)
        done = _sweep(self._packed, self._level_ends, ordered, stale, threshold, work, stop_flag())
        raise_if_stopped()
        values[self.states] = ordered
        return done


@bare_kernel
def _sweep(
    packed: Packed,
    level_ends: Longs,
    values: Floats,
    stale: Bools,
    threshold: Accuracy,
    work: int,
    stop: StopFlag,
) -> tuple[bool, int]:
    size = len(values)
    groups = np.uint64((len(packed.offsets) - 1) // size)
    low = front = level = spent = active = 0
    while low < size:
        if spent > work or is_set(stop):
            return False, spent
        while level_ends[level] <= min(front, size - 1):
            level += 1
        width = level_ends[level] - level_ends[level - 1]
        speed = min(max(_ACTIVE_LEVELS * width / (active + 1), _SLOWEST), _FASTEST)
        # Passing over finished states is cheap, but must not outweigh the progress of the front.
        front = min(front + int(speed * width) + (front - low) // 256 + 1, size)
        first, low, active = low, front, 0
        spent += 8 + (front - first) // 4
        for node in range(np.uint64(first), np.uint64(front)):
            if not stale[node]:
                continue
            stale[node] = False
            best, entries = best_value(packed, groups, np.uint64(node), values)
            spent, active = spent + 2 * entries + 8, active + 1
            if best - values[node] > allowance(threshold, abs(best)):
                values[node] = best
                low = min(low, mark_sources(packed, np.uint64(node), stale))
    return True, spent
