"""What a job stores permanently: named little-endian arrays, to which it only adds rows.

Each variant has some of these. `length` is a run's number of episodes, or of steps.

    episodes        EPISODE                 row = run * length + episode
    results         RESULT                  row = run
    q               (states, actions) f8    row = run
    probabilities   (states, actions) f8    row = run; a learner with a policy of its own
    values          (states,) f8            row = run
    actions         (states,) i4            row = run; planners
    table_counts…   as it is declared       row = run; one for each table in `keep`
    residuals       f8                      row = iteration; a planner's first run
    table_weights   as it is declared       row = run; linear learners, in place of q and values
    snapshots       SNAPSHOT                row = ordinal; the first run only
    gaps, errors…   f8                      row = run * points + point; one for each metric

`snapshot_q`, `snapshot_values` and so on have a row for each snapshot but the last, whose arrays
are the run's own. A record may gain fields in a later release: see `in_current_form`.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Records
from rlcore.exact.evaluation.grading import GRADE
from rlcore.learning.variants import Variant

EPISODE = np.dtype([("returns", "<f8"), ("lengths", "<i4"), ("successes", "?")])
REGRET_SERIES = ("regrets", "optimal_actions")  # An episode's record has those that a job asks for.

RESULT = np.dtype(
    [
        ("grade", GRADE),  # Of the final policy.
        ("final_return", "<f8"),  # Means over the final episodes; NaN for a planner.
        ("final_length", "<f8"),
        ("final_success_rate", "<f8"),
        ("mean_return", "<f8"),  # Means over the whole run.
        ("mean_error", "<f8"),
        ("episodes_to_converge", "<f8"),  # NaN if the run did not converge.
        ("estimate", "<f8"),  # The start's value as a planner found it; NaN for the others.
        ("steps", "<i8"),  # Environment steps, or a planner's backups.
        ("iterations", "<i4"),  # A planner's.
        ("converged", "?"),
        ("diverged", "?"),
        ("episodes", "<f8"),  # How many the run finished; NaN for a planner.
        # The limits of any episode, which bound the confidence intervals. NaN if not needed.
        ("possible", [("worst_return", "<f8"), ("best_return", "<f8"), ("least_length", "<f8")]),
        ("mean_weighted_error", "<f8"),
    ]
)

SNAPSHOT = np.dtype([("at", "<i4"), ("grade", GRADE), ("steps", "<i8")])


class Chunk(NamedTuple):
    """Rows `first:first + len(rows)` of one of a variant's arrays."""

    name: str
    first: int
    rows: NDArray[Any]


# `read(name, start, stop)` yields, in order, the stored chunks of those rows of a variant's array.
Read = Callable[[str, int, int], Iterator[Chunk]]

Checkpoint = dict[str, NDArray[Any]]


class Advanced(NamedTuple):
    """Where a batch stands after some work on it, and the chunks that this work has made."""

    checkpoint: Checkpoint
    chunks: list[Chunk]
    steps: int  # Environment steps or backups, of the whole batch so far.
    progress: float
    done: bool
    moments: Floats | None  # The batch's curve so far, if it has enough episodes to gather one.


def episode_record(*variants: Variant) -> np.dtype[np.void]:
    """The record that has the series of all these variants."""
    asked = [name for name in REGRET_SERIES if any(name in each.metrics for each in variants)]
    return np.dtype([*EPISODE.descr, *((name, "<f8") for name in asked)]) if asked else EPISODE


def episode_series(variant: Variant) -> tuple[str, ...]:
    return episode_record(variant).names or ()


def blank(count: int, record: np.dtype[Any]) -> Records:
    """Records in which every float is NaN, which means "unknown"."""
    return np.frombuffer(bytearray(_blank_record(record) * count), record)


@cache
def _blank_record(record: np.dtype[Any]) -> bytes:
    row = np.zeros(1, record)
    for name in record.names or ():
        if record[name].kind == "f" or name == "possible":
            row[name] = np.nan
    return row.tobytes()


def in_current_form(name: str, rows: NDArray[Any]) -> NDArray[Any]:
    """Stored rows, with any field that their release lacked left unknown."""
    record = {"results": RESULT, "snapshots": SNAPSHOT}.get(name, rows.dtype)
    if rows.dtype == record:
        return rows
    current = blank(len(rows), record)
    for field in rows.dtype.names or ():
        current[field] = rows[field]
    return current


def read_all(
    read: Read, name: str, stop: int, dtype: np.dtype[Any], start: int = 0
) -> NDArray[Any]:
    """The stored rows of a short array, joined."""
    chunks = [chunk.rows for chunk in read(name, start, stop)]
    return np.concatenate(chunks) if chunks else np.empty(0, dtype)
