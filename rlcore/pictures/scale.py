"""The ranges of axes and colour bars, chosen so that a few huge values do not flatten the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rlcore.arrays import Bools, Floats
from rlcore.numerals import number
from rlcore.refusal import Refusal

LARGEST = 1e200  # Larger numbers are drawn as this, so that no calculation overflows.
_FAR = 8  # Early points are cut off only if they are this many times larger than later ones.
_FEWEST_POINTS = 8  # A curve with fewer points is always shown whole.


@dataclass(frozen=True)
class Series:
    """One line, and the band around it if there is one. All arrays are (points,)."""

    label: str
    x: ArrayLike
    mean: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None


def drawable(values: ArrayLike | None) -> Floats:
    """The values as a flat array, with NaN for each that is missing or not finite."""
    array = np.asarray(values, np.float64).ravel()
    return np.where(np.isfinite(array), array.clip(-LARGEST, LARGEST), np.nan)


def grows_by_ratios(series: Sequence[Series]) -> bool:
    """Whether most of the values of x would crowd the left of a linear axis."""
    xs = np.concatenate([np.empty(0), *(drawable(one.x) for one in series)])
    return bool(len(xs) and 0 < 100 * xs.min() <= xs.max() and 4 * np.median(xs) < xs.max())


def y_range(
    series: Sequence[Series],
    *,
    baseline: float | None = None,
    optimum: float | None = None,
    log: bool = False,
    ymin: float | None = None,
    ymax: float | None = None,
    whole: bool = False,
) -> tuple[float, float]:
    """The limits of the vertical axis: `ymin` and `ymax` where given, and otherwise chosen.

    The chosen range holds the optimum, the second half of each curve (or all of it, with
    `whole`), and whatever else lies near those.
    """
    check_limits("y", ymin, ymax, log)
    curves = [_finite(one.mean) for one in series]
    points = _finite(*curves, optimum)
    extras = _finite(baseline, *(edge for one in series for edge in (one.low, one.high)))
    if log:
        powers = np.log10(points[points > 1 / LARGEST] if np.any(points > 1 / LARGEST) else [1])
        low, high = 10 ** np.array(padded(np.floor(powers.min()), np.floor(powers.max()) + 1, 0.02))
    elif whole or not len(points):
        everything = _finite(points, extras)
        low, high = padded(everything.min(), everything.max(), 0.04) if len(everything) else (0, 1)
    else:
        later = _finite(*map(_later_range, curves), optimum)
        low, high = padded(*_range_around(later, points, extras), 0.04)
    # A given limit may lie beyond the other, chosen one. The chosen one then moves.
    if ymin is not None and ymin >= high:
        high = 10 * ymin if log else ymin + max(high - low, abs(ymin))
    if ymax is not None and ymax <= low:
        low = ymax / 10 if log else ymax - max(high - low, abs(ymax))
    return float(low if ymin is None else ymin), float(high if ymax is None else ymax)


def colour_range(values: Floats) -> tuple[float, float]:
    """The range of a colour bar. It leaves out a few values that lie far below the others."""
    finite = _finite(values)
    usual, high = np.quantile(finite, [0.1, 1], method="lower").tolist()
    if usual < high:
        finite = finite[finite >= usual - 3 * (high - usual)]
    return padded(float(finite.min()), high, 0)


def padded(low: float, high: float, share: float) -> tuple[float, float]:
    """The range with a margin on each side. It is never empty."""
    size = max(abs(low), abs(high))
    flat = high - low <= 1e-9 * size + 1 / LARGEST  # Any difference is only rounding.
    margin = (0.1 * size if size > 1 / LARGEST else 1.0) if flat else share * (high - low)
    return low - margin, high + margin


def check_limits(axis: str, low: float | None, high: float | None, log: bool = False) -> None:
    """`axis` is "x" or "y"."""
    lower, upper = f"{axis}min", f"{axis}max"
    for name, limit in ((lower, low), (upper, high)):
        if limit is not None and not abs(limit) <= LARGEST:
            raise Refusal("invalid_field", f"`{name}` must lie between -1e200 and 1e200", name)
        if limit is not None and log and limit < 1 / LARGEST:
            raise Refusal("invalid_field", f"on a log scale, `{name}` must be above 0", name)
    if low is not None and high is not None and low >= high:
        raise Refusal("invalid_field", f"`{lower}` must be less than `{upper}`", lower)


def off_scale_notes(series: Sequence[Series], low: float, high: float, log: bool) -> list[str]:
    """Sentences about the points that these limits leave out."""
    if not len(means := _finite(*(one.mean for one in series))):
        return ["There is nothing to show yet."]
    notes = []
    if log and means.min() <= 0:
        notes.append("▼ A log scale cannot show values of 0 or less.")
    elif means.min() < low:
        notes.append(f"▼ Off the scale, down to {number(means.min(), 4)}.")
    if means.max() > high:
        notes.append(f"▲ Off the scale, up to {number(means.max(), 4)}.")
    return notes


def between(series: Series, xmin: float | None, xmax: float | None) -> Series:
    """The points whose x lies within the limits."""
    low, high = -np.inf if xmin is None else xmin, np.inf if xmax is None else xmax
    return only(series, (drawable(series.x) >= low) & (drawable(series.x) <= high))


def only(series: Series, kept: Bools) -> Series:
    columns = (series.x, series.mean, series.low, series.high)
    x, mean, low, high = (None if each is None else drawable(each)[kept] for each in columns)
    return Series(series.label, np.asarray(x), np.asarray(mean), low, high)


def _finite(*parts: ArrayLike | None) -> Floats:
    joined = np.concatenate([np.empty(0), *map(drawable, parts)])
    return np.extract(~np.isnan(joined), joined)


def _later_range(curve: Floats) -> Floats:
    if len(curve) < _FEWEST_POINTS:
        return curve
    later = curve[(len(curve) + 1) // 2 :]
    return np.append(np.quantile(later, [0.02, 0.98]), later[-1])


def _range_around(core: Floats, points: Floats, extras: Floats) -> tuple[float, float]:
    """A range that holds `core`, the `points` unless they are far off, and the nearby `extras`."""
    low, high = core.min(), core.max()
    reach = max(high - low, abs(low), abs(high)) or np.abs(points).max() or np.inf
    bottom = points.min() if points.min() >= low - _FAR * reach else low - reach
    top = points.max() if points.max() <= high + _FAR * reach else high + reach
    room = max(top - bottom, reach)
    near = extras[(extras >= min(bottom, low - room)) & (extras <= max(top, high + room))]
    return float(near.min(initial=bottom)), float(near.max(initial=top))
