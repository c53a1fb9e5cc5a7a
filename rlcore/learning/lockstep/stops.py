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
    # (stops + 1, 2) how many copies of variables, and how many of tables, come before each stop
    before: Longs
    for_point: Bools  # (copies,)
    for_snapshot: Bools  # (copies,)
    with_tables: Bools  # (copies,)

    def copies_in(self, count: int) -> slice:
        """The copies that the first `count` stops make."""
        return slice(self.before[0, 0], self.before[count, 0])

    def without(self, count: int) -> "Stops":
        """The stops after the first `count`. The copies keep their numbers."""
        return Stops(self.at[count:], self.before[count:], *self[2:])


class Copies(NamedTuple):
    """Copies of runs. A learner without such a table has no columns in that array."""

    cells: Floats  # (copies, columns) the variables
    tables: Longs  # (copies with tables, words) the first words of the run's tables
    probabilities: Floats  # (copies with tables, states, actions) from `final_policy`


@lru_cache(maxsize=16)
def stops_of(
    length: int, points: int, tables_at_points: bool, snapshots: Sequence[int], runs: int
) -> Stops:
    """The stops of a group. Most groups have the same, so `snapshots` must be hashable."""
    ends = spread(length, points)
    at = np.union1d(ends, np.array(snapshots, np.int64))
    is_point, is_snapshot = np.isin(at, ends), np.isin(at, snapshots)
    copies = np.where(is_point, runs, 1)
    tables = np.where((is_point & tables_at_points) | (at == length), runs, is_snapshot)
    before = np.cumsum([(0, 0), *zip(copies, tables, strict=True)], axis=0, dtype=np.int64)
    stop = np.arange(len(at)).repeat(copies)  # These two say what each copy is of.
    run = np.arange(len(stop)) - before[stop, 0]
    return Stops(at, before, is_point[stop], is_snapshot[stop] & (run == 0), run < tables[stop])
