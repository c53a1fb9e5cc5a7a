"""The moments at which the loop copies runs, so that Python can measure many of them at once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.statistics.moments import spread


class Stops(NamedTuple):
    """At a curve's point, every run is copied. For a snapshot, only the first run is."""

    at: Longs  # (stops,) in episodes or steps; the last stop is the runs' end
    first_copy: Longs  # (stops + 1,) the copies of all the stops are numbered in one sequence
    for_point: Bools  # (copies,)
    for_snapshot: Bools  # (copies,)

    def copies_in(self, count: int) -> slice:
        """The copies that the first `count` stops make."""
        return slice(self.first_copy[0], self.first_copy[count])

    def without(self, count: int) -> "Stops":
        """The stops after the first `count`. The copies keep their numbers."""
        return Stops(self.at[count:], self.first_copy[count:], self.for_point, self.for_snapshot)


class Copies(NamedTuple):
    """Copies of runs. A learner without such a table has no columns in that array."""

    cells: Floats  # (copies, columns) the variables
    estimates: Floats  # (copies, values) the Q-table, or the state values in prediction
    probabilities: Floats  # (copies, states, actions) from `final_policy`


@lru_cache(maxsize=16)
def stops_of(length: int, points: int, snapshots: Sequence[int], runs: int) -> Stops:
    """The stops of a group. `snapshots` must be hashable, because most groups have the same."""
    ends = spread(length, points)
    at = np.union1d(ends, np.array(snapshots, np.int64))
    is_point = np.isin(at, ends)
    counts = np.where(is_point, runs, 1)
    first_copy = np.concatenate([[0], counts.cumsum()])
    for_snapshot = np.zeros(first_copy[-1], np.bool_)
    for_snapshot[first_copy[:-1]] = np.isin(at, snapshots)
    return Stops(at, first_copy, is_point.repeat(counts), for_snapshot)
