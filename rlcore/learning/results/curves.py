"""A variant's curve, from the moments that its batches gathered and from its stored chunks."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from rlcore.arrays import Floats, Longs, Records
from rlcore.learning.records import RESULT, Chunk, Read, episode_series, read_all
from rlcore.learning.variants import Batch, Variant
from rlcore.refusal import Refusal
from rlcore.statistics.curves import Curve, by_name, chosen_points, curve_of, episode_moments
from rlcore.statistics.moments import (
    POINTS,
    default_window,
    gathered_windows,
    merged,
    moments_of,
    spread,
)
from rlcore.statistics.summaries import bounds_of
from rlcore.stopping import raise_if_stopped

Gathered = list[tuple[Batch, Floats | None]]  # Each batch that has begun, with its moments.

_RUNS_AT_ONCE = 1000
_WINDOW_BY_STEPS = 10


def variant_curve(
    variant: Variant,
    batches: Gathered,
    read: Read,
    points: int | None,
    window: int | None,
    has_goals: bool,
) -> Curve:
    """The curve so far, over the runs of these batches."""
    if variant.planner:
        return _residual_curve(variant, read, points, window)
    batches = sorted(batches, key=lambda pair: pair[0].first_run)
    measured = [metric.name for metric in variant.point_metrics]
    if measured and points:
        points = min(points, POINTS)  # These series were measured at those points only.
    ends, positions = chosen_points(variant.length, points)
    if variant.by_steps:
        window = window or _WINDOW_BY_STEPS
        series = _episodes_by_steps(variant, batches, read, ends, window)
    else:
        window = window or default_window(variant.length)
        series = _episodes(variant, batches, read, ends, positions, min(window, variant.length))
    for name in measured:
        series[name] = _at_points(name, variant, batches, read)[positions]
    if not has_goals:
        del series["successes"]
    some_result = next(read("results", 0, variant.runs), None)
    results = some_result.rows if some_result else np.empty(0, RESULT)
    bounds = bounds_of(("returns", "lengths", "successes"), results, variant.max_steps)
    return curve_of(series, ends, window, bounds, "steps" if variant.by_steps else "episodes")


def last_points(variant: Variant, read: Read, column: str, window: int) -> Floats:
    """(runs,) each run's own value at the last point of a finished variant's curve, or NaN."""
    total, values = variant.length, np.full(variant.runs, np.nan)
    if column in (metric.name for metric in variant.point_metrics):
        count = min(total, POINTS)
        for _, first, rows in read(column, 0, variant.runs * count):
            lasts = rows[(count - 1 - first) % count :: count]
            values[first // count : first // count + len(lasts)] = lasts
        return values
    stored = _split_by_run(read("episodes", 0, variant.runs * total), total)
    for run, chunks in groupby(stored, lambda pair: pair[0]):
        raise_if_stopped()
        if len(episodes := np.concatenate([rows[column][-window:] for _, rows in chunks])):
            values[run] = episodes[-window:].mean()
    return values


def _episodes(
    variant: Variant,
    batches: Gathered,
    read: Read,
    ends: Longs,
    positions: Longs | None,
    window: int,
) -> dict[str, Floats]:
    total, names = variant.length, episode_series(variant)
    windows, moments = gathered_windows(total), np.zeros((len(ends), 1 + 2 * len(names)))
    for batch, gathered in batches:
        if gathered is not None and positions is not None and window in windows:
            own = gathered[windows.index(window), positions]
        else:
            chunks = read(
                "episodes", batch.first_run * total, (batch.first_run + batch.runs) * total
            )
            own = episode_moments(chunks, names, total, ends, window)
        moments = merged(moments, own)
    return by_name(moments, names)


def _spans(batches: Gathered) -> Iterator[tuple[int, int]]:
    """The batches' runs, a bounded number at a time."""
    for batch, _ in batches:
        stop = batch.first_run + batch.runs
        for first in range(batch.first_run, stop, _RUNS_AT_ONCE):
            raise_if_stopped()
            yield first, min(first + _RUNS_AT_ONCE, stop)


def _at_points(name: str, variant: Variant, batches: Gathered, read: Read) -> Floats:
    count = min(variant.length, POINTS)
    moments = np.zeros((count, 3))
    for first, stop in _spans(batches):
        values, known = np.zeros((stop - first, count)), np.zeros((stop - first, count), np.bool_)
        for chunk in read(name, first * count, stop * count):
            place = slice(
                chunk.first - first * count, chunk.first - first * count + len(chunk.rows)
            )
            values.ravel()[place], known.ravel()[place] = chunk.rows, True
        moments = merged(moments, moments_of(values, known))
    return moments


def _episodes_by_steps(
    variant: Variant, batches: Gathered, read: Read, ends: Longs, window: int
) -> dict[str, Floats]:
    """At each step, the mean of the last `window` episodes that each run had finished by then."""
    measured, total = [metric.name for metric in variant.point_metrics], variant.length
    names = [name for name in episode_series(variant) if name not in measured]
    series = dict.fromkeys(names, np.zeros((len(ends), 3)))
    for first, stop in _spans(batches):
        reached = _steps_reached(variant, read, first, stop)
        means = np.zeros((len(names), stop - first, len(ends)))
        known = np.zeros((stop - first, len(ends)), np.bool_)
        stored = read("episodes", first * total, stop * total)
        for run, chunks in groupby(_split_by_run(stored, total), lambda pair: pair[0]):
            episodes = np.concatenate([rows for _, rows in chunks])
            finished = np.searchsorted(np.cumsum(episodes["lengths"]), ends, side="right")
            begun = np.maximum(finished - window, 0)
            known[run - first] = (finished > 0) & (ends <= reached[run - first])
            for own, name in zip(means, names, strict=True):
                sums = np.concatenate([[0.0], np.cumsum(episodes[name], dtype=np.float64)])
                own[run - first] = (sums[finished] - sums[begun]) / np.maximum(finished - begun, 1)
        for own, name in zip(means, names, strict=True):
            series[name] = merged(series[name], moments_of(own, known))
    return series


def _split_by_run(chunks: Iterator[Chunk], total: int) -> Iterator[tuple[int, Records]]:
    for _, first, rows in chunks:
        for run in range(first // total, -(-(first + len(rows)) // total)):
            yield run, rows[max(run * total - first, 0) : (run + 1) * total - first]


def _steps_reached(variant: Variant, read: Read, first: int, stop: int) -> Longs:
    """The last point that each of these runs has come to."""
    points = np.concatenate([[0], spread(variant.length, POINTS)])
    count, measured = len(points) - 1, np.zeros(stop - first, np.int64)
    for run, rows in _split_by_run(read("cumulative_rewards", first * count, stop * count), count):
        measured[run - first] += len(rows)
    return points[measured]


def _residual_curve(variant: Variant, read: Read, points: int | None, window: int | None) -> Curve:
    if window not in (None, 1):
        detail = "a planner's residuals are not smoothed; leave `window` out"
        raise Refusal("unused_parameter", detail, "window")
    residuals = read_all(read, "residuals", variant.settings["max_iterations"], np.dtype("<f8"))
    ends = spread(len(residuals), points or POINTS)
    moments = np.column_stack([np.ones(len(ends)), residuals[ends - 1], np.zeros(len(ends))])
    return curve_of({"residuals": moments}, ends, 1, {})
