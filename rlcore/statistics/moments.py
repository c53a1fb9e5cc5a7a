"""Running means and spreads, over runs, of trailing windows of episodes. Curves are made of them.

The moments of one point are the number of runs, then the mean of each series, and then each series'
sum of squared deviations from its mean.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs, Records
from rlcore.kernel import bare, bare_kernel, index

POINTS = 500
_USUAL_WINDOWS = (1, 10, 50, 100)
_QUICK_TO_READ = 5000  # Episodes.


class Gatherer(NamedTuple):
    """A sum is held as two numbers: its rounded value, and the rounding error."""

    windows: Longs  # (windows,)
    ends: Longs  # (points,) the episodes, counted from 1, at which the windows end
    sums: Floats  # (runs, series, 2) over each unfinished run so far
    opened: Floats  # (runs, series, windows, points, 2) the sums where each open window begins
    moments: Floats  # (windows, 1 + 2 * series, points)


def new_gatherer(windows: list[int], ends: Longs, series: int, runs: int = 1) -> Gatherer:
    """A gatherer for this many runs at a time."""
    return Gatherer(
        windows=np.array(windows, np.int64),
        ends=ends,
        sums=np.zeros((runs, series, 2)),
        opened=np.zeros((runs, series, len(windows), len(ends), 2)),
        moments=np.zeros((len(windows), 1 + 2 * series, len(ends))),
    )


def widened(gatherer: Gatherer, runs: int) -> Gatherer:
    """The same moments, with room for this many unfinished runs. No run may have begun."""
    windows, ends, sums, _, moments = gatherer
    wider = new_gatherer(windows.tolist(), ends, sums.shape[1], runs)
    return wider._replace(moments=moments)


def default_window(episodes: int) -> int:
    return max(1, episodes // 50)


def gathered_windows(episodes: int) -> list[int]:
    return sorted({min(window, episodes) for window in (*_USUAL_WINDOWS, default_window(episodes))})


def spread(total: int, points: int) -> Longs:
    """At most `points` of the numbers 1 to `total`, evenly spaced, and always with the last."""
    points = min(points, total)
    return -(-np.arange(1, points + 1, dtype=np.int64) * total // max(points, 1))


def batch_gatherer(runs: int, episodes: int, series: int) -> Gatherer | None:
    """A gatherer for a batch, unless its episodes are about as quick to read as its moments."""
    windows = gathered_windows(episodes)
    if runs * episodes < max(_QUICK_TO_READ, 9 * len(windows) * min(POINTS, episodes)):
        return None
    return new_gatherer(windows, spread(episodes, POINTS), series)


def gather(gatherer: Gatherer, episodes: Records, names: Sequence[str], first: int) -> None:
    """Take in these fields of (runs, count) records, which begin at episode `first` of each run."""
    runs, count = episodes.shape
    low, high = bisect_right(gatherer.ends, first), bisect_right(gatherer.ends, first + count)
    values = np.empty((runs, len(names), count))
    for series, name in enumerate(names):
        values[:, series] = episodes[name]
    prefix, totals = np.empty((2, count + 1)), np.empty(high - low)
    _gather(gatherer, values, first, low, high, prefix, totals)


@bare_kernel
def _gather(
    gatherer: Gatherer,
    values: Floats,
    first: int,
    low: int,
    high: int,
    prefix: Floats,
    totals: Floats,
) -> None:
    """The windows of points `low:high` end within these (runs, series, count) values."""
    windows, ends, sums, opened, moments = gatherer
    n_series = values.shape[1]
    for run in range(len(values)):
        for series in range(n_series):
            own_sums = run if run < len(sums) else 0  # Whole runs need no sums of their own.
            _add_up(values[run, series], sums[own_sums, series], first == 0, prefix)
            for w in range(len(windows)):
                saved, window = opened[own_sums, series, w], windows[w]
                _window_sums(prefix, saved[low:high], ends[low:high], window, first, totals)
                _save_open_windows(prefix, saved, ends, window, first, high)
                counts, mean = moments[w, 0, low:high], moments[w, 1 + series, low:high]
                squares = moments[w, 1 + n_series + series, low:high]
                own_ends = ends[low:high]
                for i in range(len(totals)):  # Welford's update avoids subtracting large sums.
                    counts[i] += series == 0
                    value = totals[i] / min(own_ends[i], window)
                    deviation = value - mean[i]
                    mean[i] += deviation * (1 / counts[i])
                    squares[i] += deviation * (value - mean[i])


@bare
def _window_sums(
    prefix: Floats, saved: Floats, ends: Longs, window: int, first: int, totals: Floats
) -> None:
    rounded, lost, count = prefix[0], prefix[1], len(totals)
    # If the points are consecutive episodes, most are done by a loop that can be vectorised.
    consecutive = count > 0 and ends[-1] - ends[0] == count - 1
    regular_from = min(max(window + first - ends[0], 0), count) if consecutive else count
    for i in range(regular_from):
        end, begin = index(ends[i] - first), index(max(ends[i] - window - first, 0))
        totals[i] = (rounded[end] - rounded[begin]) + (lost[end] - lost[begin])
    if regular_from < count:
        end = ends[regular_from] - first
        _differences(rounded[end - window :], lost[end - window :], window, totals[regular_from:])
    for i in range(count if first else 0):  # The windows that began before these episodes.
        if ends[i] - window >= first:
            break
        end = ends[i] - first
        totals[i] = (rounded[end] - saved[i, 0]) + (lost[end] - saved[i, 1])


@bare
def _differences(rounded: Floats, lost: Floats, window: int, totals: Floats) -> None:
    later_rounded, later_lost = rounded[window:], lost[window:]
    for i in range(len(totals)):
        totals[i] = (later_rounded[i] - rounded[i]) + (later_lost[i] - lost[i])


@bare
def _save_open_windows(
    prefix: Floats, saved: Floats, ends: Longs, window: int, first: int, high: int
) -> None:
    """Keep the sums at the beginning of each window that ends after these episodes."""
    for point in range(high, len(ends)):
        place = max(ends[point] - window, 0) - first
        if place >= prefix.shape[1]:
            break
        if place >= 0:
            saved[point, 0], saved[point, 1] = prefix[0, place], prefix[1, place]


@bare
def _add_up(values: Floats, sums: Floats, from_zero: bool, prefix: Floats) -> None:
    """Add the values to `sums`. `prefix[:, i]` receives the sum before value i."""
    total, lost = (0.0, 0.0) if from_zero else (sums[0], sums[1])
    prefix[0, 0], prefix[1, 0] = total, lost
    for i, value in enumerate(values):
        larger = total + value
        # Knuth's two-sum, so that one huge return does not make every later window inexact.
        added = larger - total
        lost += (total - (larger - added)) + (value - added)
        total = larger
        prefix[0, i + 1], prefix[1, i + 1] = total, lost
    sums[0], sums[1] = total, lost


def merged(a: Floats, b: Floats) -> Floats:
    """The (points, moments) of two sets of runs together (Chan, Golub and LeVeque)."""
    means, squares = slice(1, (a.shape[1] + 1) // 2), slice((a.shape[1] + 1) // 2, None)
    with np.errstate(invalid="ignore"):  # A series may be infinite.
        both = a + b
        share = b[:, :1] / np.maximum(both[:, :1], 1)
        deviation = b[:, means] - a[:, means]
        both[:, means] = a[:, means] + deviation * share
        both[:, squares] += deviation * deviation * share * a[:, :1]
    return both


def moments_of(values: Floats, known: Bools) -> Floats:
    """The (points, 3) moments of one series, from the (runs, points) values that are known."""
    counts = known.sum(axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        first = values[known.argmax(axis=0), np.arange(values.shape[1])]  # Exact if all are equal.
        mean = first + np.where(known, values - first, 0).sum(axis=0) / np.maximum(counts, 1)
        squares = np.where(known, np.square(values - mean), 0).sum(axis=0)
    return np.column_stack([counts, np.where(counts > 0, mean, 0), squares])
