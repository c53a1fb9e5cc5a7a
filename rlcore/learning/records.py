"""What a job stores for good: little-endian records, in append-only streams.

Each variant has these streams.

    episodes    EPISODE                row = run * episodes + episode
    results     RESULT                 row = run
    q           (states, actions) f8   row = run; `random` has none
    values      (states,) f8           row 0; planners
    actions     (states,) i4           row 0; planners
    residuals   f8                     row = iteration; planners
    snapshots   SNAPSHOT               row = ordinal; the first run only

`snapshot_q`, `snapshot_values` and `snapshot_actions` have a row for each snapshot but the last,
whose arrays are the run's own.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.exact.evaluation.grading import GRADE

EPISODE = np.dtype([("returns", "<f8"), ("lengths", "<i4"), ("successes", "?")])

RESULT = np.dtype(
    [
        ("grade", GRADE),  # Of the final greedy policy.
        ("final_return", "<f8"),  # Means over the final episodes; NaN for a planner.
        ("final_length", "<f8"),
        ("final_success_rate", "<f8"),
        ("episodes_to_converge", "<f8"),  # NaN if the run did not.
        ("estimate", "<f8"),  # The start's value as a planner found it; NaN for the others.
        ("steps", "<i8"),  # Environment steps, or a planner's backups.
        ("iterations", "<i4"),  # A planner's.
        ("converged", "?"),
        ("diverged", "?"),
    ]
)

SNAPSHOT = np.dtype([("at", "<i4"), ("grade", GRADE)])


class Block(NamedTuple):
    """Rows `first:first + len(rows)` of one of a variant's streams."""

    kind: str
    first: int
    rows: NDArray[Any]


# `read(kind, start, stop)` yields, in order, the stored parts of that range of a variant's stream.
Read = Callable[[str, int, int], Iterator[Block]]

Checkpoint = dict[str, NDArray[Any]]


class Slice(NamedTuple):
    """What one bounded piece of a batch's work leaves behind."""

    checkpoint: Checkpoint
    blocks: list[Block]
    steps: int  # Environment steps or backups, of the whole batch so far.
    progress: float
    done: bool
    moments: Floats | None  # The batch's curve so far, if it has enough episodes to gather one.


def blank_results(runs: int) -> NDArray[np.void]:
    """Results whose figures are all unknown."""
    results = np.zeros(runs, RESULT)
    for name in RESULT.names or ():
        if RESULT[name].kind == "f":
            results[name] = np.nan
    return results


def read_all(read: Read, kind: str, stop: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The stored rows of a short stream, joined."""
    return np.concatenate([np.empty(0, dtype), *(block.rows for block in read(kind, 0, stop))])
