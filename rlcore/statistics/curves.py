"""Learning curves: smoothed, thinned, and averaged over runs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.learning.records import Block, Read, read_all
from rlcore.learning.variants import Batch, Variant
from rlcore.refusal import Refusal
from rlcore.statistics.intervals import half_width
from rlcore.statistics.moments import (
    COUNT,
    MEANS,
    POINTS,
    SQUARES,
    default_window,
    gather,
    gathered_windows,
    merged,
    new_gatherer,
    spread,
)
from rlcore.view import FloatColumn, IntColumn, View

_CHUNK = 2**16  # Episodes gathered at a time, which bounds the kernel's scratch space.
_LEAST = np.array([[-np.inf], [1], [0]])  # What a return, a length and a success can be.
_MOST = np.array([[np.inf], [np.inf], [1]])


@dataclass(frozen=True)
class Band(View):
    """A mean over runs at each point, and its 95% interval. One run has no interval."""

    mean: FloatColumn
    low: FloatColumn | None
    high: FloatColumn | None


@dataclass(frozen=True)
class Curve(View):
    """At each point, the mean of the `window` episodes that end there."""

    episodes: IntColumn
    """Where the points stand, counted from 1. For a planner, these are iterations."""
    window: int
    runs: int
    """The runs that have reached the first point."""
    returns: Band | None
    lengths: Band | None
    successes: Band | None
    """`null` where the layout has no goal."""
    residuals: Band | None
    """A planner's largest change of value in each iteration."""


def variant_curve(
    variant: Variant,
    batches: list[tuple[Batch, Floats | None]],
    read: Read,
    points: int | None,
    window: int | None,
    has_goals: bool,
) -> Curve:
    """A variant's curve so far, from each batch's moments or, failing those, its episodes."""
    if variant.planner:
        return _residual_curve(variant, read, points, window)
    total = variant.episodes
    window = window or default_window(total)
    ends, among_gathered = _ends(total, points)
    reach, windows = min(window, total), gathered_windows(total)
    moments = _streamed([], total, ends, reach)
    for batch, gathered in sorted(batches, key=lambda pair: pair[0].first_run):
        if gathered is not None and among_gathered is not None and reach in windows:
            own = gathered[windows.index(reach), among_gathered]
        else:
            start, stop = batch.first_run * total, (batch.first_run + batch.runs) * total
            own = _streamed(read("episodes", start, stop), total, ends, reach)
        moments = merged(moments, own)
    return _curve(moments, ends, window, has_goals)


def episodes_curve(
    blocks: Iterable[Block], total: int, points: int | None, window: int | None, has_goals: bool
) -> Curve:
    """The curve of one run of `total` episodes. Any later ones in the blocks are left out."""
    window = window or default_window(total)
    ends, _ = _ends(total, points)
    counted = (block._replace(rows=block.rows[: max(total - block.first, 0)]) for block in blocks)
    return _curve(_streamed(counted, total, ends, min(window, total)), ends, window, has_goals)


def _ends(total: int, points: int | None) -> tuple[Longs, Longs | None]:
    """The points' episodes, and their positions among the gathered points if they are there."""
    usual = spread(total, POINTS)
    if points and min(points, total) > POINTS:
        return spread(total, points), None
    chosen = spread(len(usual), min(points or POINTS, POINTS)) - 1
    return usual[chosen], chosen


def _streamed(blocks: Iterable[Block], total: int, ends: Longs, window: int) -> Floats:
    gatherer = new_gatherer([window], ends)
    for block in blocks:
        for start in range(0, len(block.rows), _CHUNK):
            # Kernels are compiled for writable arrays, and stored bytes are read-only.
            rows = np.require(block.rows[start : start + _CHUNK], requirements=["C", "W"])
            gather(gatherer, rows, block.first + start, total)
    moments: Floats = gatherer.moments[0]
    return moments


def _curve(moments: Floats, ends: Longs, window: int, has_goals: bool) -> Curve:
    reached = moments[:, COUNT] > 0
    moments = moments[reached]
    runs = int(moments[:, COUNT].max(initial=0))
    means = moments[:, MEANS].T.copy()  # (3, points)
    if runs > 1:
        width = half_width(moments[:, COUNT], moments[:, SQUARES].T.copy())
        low = np.maximum(means - width, _LEAST)
        high = np.minimum(means + width, _MOST)
        returns, lengths, successes = map(Band, means, low, high)
    else:
        returns, lengths, successes = (Band(mean, None, None) for mean in means)
    episodes = ends[reached].astype(np.int32)
    return Curve(episodes, window, runs, returns, lengths, successes if has_goals else None, None)


def _residual_curve(variant: Variant, read: Read, points: int | None, window: int | None) -> Curve:
    if window not in (None, 1):
        detail = "a planner's residuals are not smoothed; leave `window` out"
        raise Refusal("unused_parameter", detail, "window")
    residuals = read_all(read, "residuals", variant.max_iterations, np.dtype("<f8"))
    ends = spread(len(residuals), min(points or POINTS, len(residuals)))
    band = Band(residuals[ends - 1], None, None)
    return Curve(ends.astype(np.int32), 1, min(len(ends), 1), None, None, None, band)
