"""Curves: named series that are smoothed, thinned, and averaged over runs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rlcore.arrays import Floats, Longs, Records
from rlcore.statistics.intervals import half_width, interval
from rlcore.statistics.metrics import METRICS
from rlcore.statistics.moments import POINTS, default_window, gather, new_gatherer, spread
from rlcore.view import FloatColumn, IntColumn, View

Bounds = Mapping[str, tuple[float, float]]  # The least and the most that a series can be.

_AT_ONCE = 2**16  # Episodes gathered at a time, which bounds the scratch space.
_USUAL_BOUNDS: Bounds = {
    name: (metric.least, metric.most) for name, metric in METRICS.items()
} | dict.fromkeys(("lengths", "successes", "residuals"), (0, math.inf))


@dataclass(frozen=True)
class Band(View):
    """A mean over runs at each point, and its 95% interval. One run has no interval."""

    mean: FloatColumn
    low: FloatColumn | None
    high: FloatColumn | None
    runs: IntColumn
    """How many runs each mean covers. They differ while a job runs, or if it was cancelled."""


@dataclass(frozen=True, kw_only=True)
class _PlainCurve(View):
    episodes: IntColumn | None = None
    """The episode of each point, counted from 1. For a planner, these are iterations."""
    steps: IntColumn | None = None
    """The same, for a job with `total_steps`."""
    window: int
    """Returns, lengths, successes and regrets are means over this many episodes up to a point."""
    runs: int
    """The runs that have reached the first point."""
    returns: Band | None = None
    lengths: Band | None = None
    successes: Band | None = None
    """`null` where the layout has no goal."""
    residuals: Band | None = None
    """A planner's largest change of value in each iteration."""
    notes: list[str] = field(default_factory=list)
    """Why a regret is `null`, or why a regret of 0 says little."""


_MetricFields: Any = make_dataclass(
    "_MetricFields",
    [
        (name, Annotated[Band | None, Field(description=metric.description)], None)
        for name, metric in METRICS.items()
    ],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True, kw_only=True)
class Curve(_MetricFields, _PlainCurve):  # type: ignore[misc]
    """Series at the same points. One that was not measured is `null`."""

    @property
    def bands(self) -> dict[str, Band]:
        """The series that it has, by name."""
        return {name: band for name, band in vars(self).items() if isinstance(band, Band)}


def with_bands(curve_class: Any, names: Iterable[str]) -> Any:
    """The class, or a subclass that also has a field for each of a learner's variables."""
    known = curve_class.__dataclass_fields__
    return _with_fields(curve_class, *(name for name in names if name not in known))


@lru_cache(maxsize=256)
def _with_fields(curve_class: type, *names: str) -> type:
    if not names:
        return curve_class
    fields = [(name, Band) for name in names]
    return make_dataclass("Curve", fields, bases=(curve_class,), frozen=True, kw_only=True)


def chosen_points(total: int, points: int | None) -> tuple[Longs, Longs | None]:
    """The episodes of a curve's points and, if all are among the usual 500, their positions."""
    usual = spread(total, POINTS)
    if points and min(points, total) > POINTS:
        return spread(total, points), None
    chosen = spread(len(usual), min(points or POINTS, POINTS)) - 1
    return usual[chosen], chosen


def episode_moments(
    chunks: Iterable[tuple[Any, int, Records]],
    names: Sequence[str],
    total: int,
    ends: Longs,
    window: int,
) -> Floats:
    """The (points, moments) of some chunks of episodes, of which each run has `total`."""
    gatherer = new_gatherer([window], ends, len(names))
    for _, first, rows in chunks:
        while len(rows):
            start = first % total
            whole_runs = 0 if start else min(len(rows), _AT_ONCE) // total
            count = total if whole_runs else min(len(rows), total - start, _AT_ONCE)
            part, rows = np.split(rows, [max(whole_runs, 1) * count])
            gather(gatherer, part.reshape(-1, count), names, start)
            first += len(part)
    return np.ascontiguousarray(gatherer.moments[0].T)


def by_name(moments: Floats, names: Sequence[str]) -> dict[str, Floats]:
    """The (points, 3) moments of each series."""
    return {name: moments[:, [0, 1 + i, 1 + len(names) + i]] for i, name in enumerate(names)}


def curve_of(
    series: Mapping[str, Floats], ends: Longs, window: int, bounds: Bounds, axis: str = "episodes"
) -> Curve:
    """The curve of each series' (points, 3) moments, as far as any run has come."""
    reached = np.max([moments[:, 0] for moments in series.values()], axis=0) > 0
    bands: dict[str, Any] = {axis: ends[reached].astype(np.int32)}
    runs = int(max(moments[:, 0].max(initial=0) for moments in series.values()))
    for name, moments in series.items():
        counts, mean, squares = moments[reached].T.copy()
        mean[counts == 0] = np.nan
        least, most = bounds.get(name) or _USUAL_BOUNDS.get(name, (-math.inf, math.inf))
        low, high = (
            interval(mean, half_width(counts, squares), least, most) if runs > 1 else (None, None)
        )
        bands[name] = Band(mean, low, high, counts.astype(np.int32))
    curve: Curve = with_bands(Curve, bands)(window=window, runs=runs, **bands)
    return curve


def episodes_curve(
    chunks: Iterable[tuple[Any, int, Records]],
    total: int,
    points: int | None,
    window: int | None,
    names: Sequence[str],
) -> Curve:
    """The curve of one run of `total` episodes, for these fields. Later episodes are left out."""
    window, ends = window or default_window(total), chosen_points(total, points)[0]
    counted = ((name, first, rows[: max(total - first, 0)]) for name, first, rows in chunks)
    moments = episode_moments(counted, names, total, ends, min(window, total))
    return curve_of(by_name(moments, names), ends, window, {})
