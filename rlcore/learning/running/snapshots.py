"""When a variant's first run keeps a snapshot of itself."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlcore.arrays import Records
from rlcore.exact.evaluation.grading import GRADE, Flag
from rlcore.learning.records import SNAPSHOT, blank
from rlcore.learning.variants import Variant

MOST_SNAPSHOTS = 10_000
_ASKED_BYTES = 256 * 2**20
_DEFAULT_BYTES = 8 * 2**20

# 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, …: round numbers at nearly equal ratios.
_LOG_SPACED = sorted({n * 10**power // 10 for power in range(10) for n in (10, 15, 20, 30, 50, 70)})


def most_snapshots(pairs: int) -> int:
    """How many snapshots `snapshot_every` may ask for, on a world with this many Q-values."""
    return max(1, min(MOST_SNAPSHOTS, _ASKED_BYTES // (8 * pairs)))


def snapshot_schedule(variant: Variant, pairs: int) -> Sequence[int]:
    """The episodes, steps or iterations that get a snapshot. The run's end always gets one."""
    if not variant.uses("snapshot_every"):
        return ()
    last = variant.settings["max_iterations"] if variant.planner else variant.length
    if every := variant.snapshot_every:
        return range(every, last, every)[: most_snapshots(pairs) - 1]
    schedule = tuple(_LOG_SPACED[: bisect_left(_LOG_SPACED, last)])
    room = _DEFAULT_BYTES // (8 * pairs)
    if room >= len(schedule):
        return schedule
    return tuple(schedule[(i + 1) * len(schedule) // (room + 1)] for i in range(room))


def ungraded(count: int) -> Records:
    """The grades of snapshots that will be graded when they are read."""
    grades = blank(count, GRADE)
    grades["flags"] = Flag.UNGRADED | Flag.EPISODE_UNKNOWN
    return grades


def snapshot_rows(at: ArrayLike, grades: Records, steps: Any = 0) -> Records:
    rows = np.zeros(len(grades), SNAPSHOT)
    rows["at"], rows["grade"], rows["steps"] = at, grades, steps
    return rows
