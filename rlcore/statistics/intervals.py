"""Means over runs, with their 95% intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats
from rlcore.statistics.moments import moments_of
from rlcore.view import View

_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.


@dataclass(frozen=True)
class Estimate(View):
    """A mean over runs and its 95% interval. One run has no interval."""

    mean: float
    low: float | None
    high: float | None
    runs: int
    """How many runs the mean covers. It leaves out those that lack the statistic."""


def half_width(count: Floats, squares: Floats) -> Floats:
    """Half of Student's interval, from sums of squared deviations; NaN for fewer than two runs."""
    if count.max(initial=0) < 2:
        return np.full(len(count), np.nan)
    from scipy.special import stdtrit  # Here, because it is slow to import.

    freedom = np.where(count > 1, count - 1, np.nan)
    quantile = stdtrit(freedom[:1] if (freedom == freedom[:1]).all() else freedom, 0.975)
    return np.asarray(quantile * np.sqrt(squares / (freedom * count)), np.float64)


def interval(
    mean: Floats, width: Floats, least: Floats | float, most: Floats | float
) -> tuple[Floats, Floats]:
    """`mean` ± `width`, cut to what is possible. By luck, a mean itself may lie outside that."""
    low = np.maximum(mean - width, np.fmin(least, mean))
    return low, np.minimum(mean + width, np.fmax(most, mean))


def means_of(
    columns: Mapping[str, Floats], bounds: Mapping[str, tuple[float, float]]
) -> dict[str, Estimate | None]:
    """The mean of each column's finite values, if it has any. Its interval stays within bounds."""
    values = np.array(list(columns.values())).T  # (runs, columns)
    if not len(values):
        return dict.fromkeys(columns)
    counts, means, squares = moments_of(values, np.isfinite(values)).T
    least, most = np.array([bounds[name] for name in columns]).T
    lows, highs = interval(means, half_width(counts, squares), least, most)
    estimates: dict[str, Estimate | None] = dict.fromkeys(columns)
    for name, row in zip(columns, np.array([counts, means, lows, highs]).T.tolist(), strict=True):
        runs, mean, low, high = row
        if runs == 1:
            estimates[name] = Estimate(mean, None, None, 1)
        elif runs > 1:
            estimates[name] = Estimate(mean, low, high, int(runs))
    return estimates


def share_of(flags: Bools) -> Estimate | None:
    """The share that is true, with Wilson's interval, which has a width even at 0 and 1."""
    runs, hits = len(flags), int(flags.sum())
    if runs < 2:
        return Estimate(float(hits), None, None, 1) if runs else None
    centre = (hits + _Z * _Z / 2) / (runs + _Z * _Z)
    width = _Z * math.sqrt(hits * (runs - hits) / runs + _Z * _Z / 4) / (runs + _Z * _Z)
    low, high = centre - width if hits else 0.0, centre + width if hits < runs else 1.0
    return Estimate(hits / runs, low, high, runs)
