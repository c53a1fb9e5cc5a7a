"""The range of a curve's vertical axis, chosen so that a few huge values do not flatten it."""

import numpy as np

from rlcore.arrays import Floats

EARLY_SHARE = 0.5  # of a curve: the part that may run off the scale
FAR = 8  # times the later part's size. Cutting off less would hide more than it shows.
FEWEST_POINTS = 8  # A shorter curve is always shown whole.


def telling_range(curves: list[Floats], kept: list[float], extras: Floats) -> tuple[float, float]:
    """A range for the curves' later parts and `kept`, and for as much else as lies near them.

    Every number is finite, and there is at least one in `curves` or `kept`.
    """
    core = np.concatenate([*map(_later_range, curves), kept])
    low, high = core.min(), core.max()
    reach = max(high - low, abs(low), abs(high))
    points = np.concatenate([*curves, kept])
    if reach == 0:
        reach = np.abs(points).max() or np.inf
    bottom = points.min() if points.min() >= low - FAR * reach else low - reach
    top = points.max() if points.max() <= high + FAR * reach else high + reach
    room = max(top - bottom, reach)
    near = extras[(extras >= min(bottom, low - room)) & (extras <= max(top, high + room))]
    return float(near.min(initial=bottom)), float(near.max(initial=top))


def _later_range(curve: Floats) -> Floats:
    if len(curve) < FEWEST_POINTS:
        return curve
    later = curve[int(np.ceil(EARLY_SHARE * len(curve))) :]
    return np.append(np.quantile(later, [0.02, 0.98]), later[-1])


def padded(low: float, high: float, share: float) -> tuple[float, float]:
    """The range with a margin, and never empty."""
    size = max(abs(low), abs(high))
    flat = high - low <= 1e-9 * size + 1e-300
    margin = max(0.1 * size, 1.0 if size < 1e-290 else 0.0) if flat else share * (high - low)
    return low - margin, high + margin
