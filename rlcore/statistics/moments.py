"""Running means and spreads, over runs, of trailing windows of episodes: the stuff of curves."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Longs, Records
from rlcore.kernel import kernel
from rlcore.learning.records import EPISODE

POINTS = 500
_USUAL_WINDOWS = (1, 10, 50, 100)

# A point's moments: the runs counted, and for returns, lengths and successes in turn, the mean and
# the sum of squared deviations from it.
COUNT, MEANS, SQUARES = 0, slice(1, 4), slice(4, 7)
_MOMENTS = 7
MOST_MOMENTS_BYTES = (len(_USUAL_WINDOWS) + 1) * POINTS * _MOMENTS * 8


class Gatherer(NamedTuple):
    """Sums are of returns, lengths, successes, and what rounding took from the first."""

    windows: Longs  # (windows,)
    ends: Longs  # (points,) the episodes, counted from 1, at which the windows end
    sums: Floats  # (4,) over the current run so far
    opened: Floats  # (windows, points, 4) the sums where each window begins
    moments: Floats  # (windows, points, 7)


def new_gatherer(windows: list[int], ends: Longs) -> Gatherer:
    shape = (len(windows), len(ends))
    opened, moments = np.zeros((*shape, 4)), np.zeros((*shape, _MOMENTS))
    return Gatherer(np.array(windows, np.int64), ends, np.zeros(4), opened, moments)


def default_window(episodes: int) -> int:
    return max(1, episodes // 50)


def gathered_windows(episodes: int) -> list[int]:
    return sorted({min(window, episodes) for window in (*_USUAL_WINDOWS, default_window(episodes))})


def spread(total: int, points: int) -> Longs:
    """At most `points` of the numbers 1 to `total`, evenly spaced, with the last."""
    points = min(points, total)
    return -(-np.arange(1, points + 1, dtype=np.int64) * total // max(points, 1))


def batch_gatherer(runs: int, episodes: int) -> Gatherer | None:
    """A gatherer for a batch, unless its episodes are about as quick to read as its moments."""
    windows = gathered_windows(episodes)
    weight = len(windows) * min(POINTS, episodes) * _MOMENTS * 8
    if runs * episodes * EPISODE.itemsize < 2 * weight:
        return None
    return new_gatherer(windows, spread(episodes, POINTS))


@kernel
def gather(gatherer: Gatherer, rows: Records, first: int, episodes: int) -> None:
    """Take in the next rows of a stream of episodes, in which each run has `episodes`."""
    windows, ends, sums, opened, moments = gatherer
    prefix = np.empty((min(len(rows), episodes) + 1, 4))
    taken = 0
    while taken < len(rows):
        low = (first + taken) % episodes
        high = min(episodes, low + len(rows) - taken)
        _add_up(rows[taken : taken + high - low], sums, low == 0, prefix)
        taken += high - low
        for w in range(len(windows)):
            for point in range(len(ends)):
                end = ends[point]
                begin = max(end - windows[w], 0)
                if low <= begin < high:
                    for column in range(4):
                        opened[w, point, column] = prefix[begin - low, column]
                if low < end <= high:
                    moments[w, point, 0] += 1
                    share = 1 / moments[w, point, 0]
                    for column in range(3):
                        total = prefix[end - low, column] - opened[w, point, column]
                        if column == 0:
                            total += prefix[end - low, 3] - opened[w, point, 3]
                        # Welford's update, which loses nothing to cancellation.
                        value = total / (end - begin)
                        deviation = value - moments[w, point, 1 + column]
                        mean = moments[w, point, 1 + column] + deviation * share
                        moments[w, point, 1 + column] = mean
                        moments[w, point, 4 + column] += deviation * (value - mean)


@kernel
def _add_up(rows: Records, sums: Floats, afresh: bool, prefix: Floats) -> None:
    """Carry `sums` on through the rows; `prefix[i]` gets them as they stand before row i."""
    returns, lengths, successes, lost = 0.0, 0.0, 0.0, 0.0
    if not afresh:
        returns, lengths, successes, lost = sums[0], sums[1], sums[2], sums[3]
    for i in range(len(rows) + 1):
        prefix[i, 0], prefix[i, 1], prefix[i, 2], prefix[i, 3] = returns, lengths, successes, lost
        if i < len(rows):
            # Knuth's two-sum, so that one huge return does not blur every later window.
            earned = rows[i]["returns"]
            total = returns + earned
            added = total - returns
            lost += (returns - (total - added)) + (earned - added)
            returns = total
            lengths += rows[i]["lengths"]
            successes += rows[i]["successes"]
    sums[0], sums[1], sums[2], sums[3] = returns, lengths, successes, lost


def merged(a: Floats, b: Floats) -> Floats:
    """The moments, (points, 7), of two sets of runs together (Chan, Golub and LeVeque)."""
    both = a + b
    share = (b[:, COUNT] / np.maximum(both[:, COUNT], 1))[:, None]
    deviation = b[:, MEANS] - a[:, MEANS]
    both[:, MEANS] = a[:, MEANS] + deviation * share
    both[:, SQUARES] += deviation * deviation * share * a[:, COUNT, None]
    return both
