"""How far a logged number may be from the one that the student's code held."""

from typing import NamedTuple, Self

import numpy as np

from rlcore.arrays import Floats
from rlcore.checker.student_table import FirstTable
from rlcore.checker.trajectory import Trajectory

FLOAT32_STEP = float(np.finfo(np.float32).eps)
FLOAT32_TINY = float(np.finfo(np.float32).tiny)
FEWEST_DECIMALS = 2  # A log of 0.5 and 1.0 is far more often exact than rounded to one decimal.
MOST_DECIMALS = 20


class Rounding(NamedTuple):
    """The coarsest rounding that could have given a log, such as `%.4f` or `%.6g`."""

    decimals: int
    digits: int = MOST_DECIMALS  # Significant digits.

    @classmethod
    def shown_by(cls, path: Trajectory, first: FirstTable, gamma: float) -> Self:
        sizes = np.abs(path.q)
        sizes = sizes[(sizes > FLOAT32_TINY) & (sizes < 1 / FLOAT32_TINY)]
        if not len(sizes):
            rounded = _may_round_to_zeros(path, first, gamma)
            return cls(FEWEST_DECIMALS if rounded else MOST_DECIMALS)
        mantissas = sizes / 10 ** np.floor(np.log10(sizes))
        return cls(_decimals(sizes), _decimals(mantissas) + 1)

    def error(self, values: Floats) -> Floats:
        """Half a unit in each value's last place."""
        magnitude = np.floor(np.log10(np.fmax(np.abs(values), 10.0**-MOST_DECIMALS)))
        return np.asarray(0.5 * 10.0 ** np.maximum(-self.decimals, magnitude + 1 - self.digits))


def _decimals(sizes: Floats) -> int:
    """The fewest decimals that write every number, even if it was stored as a float32 later."""
    for decimals in range(FEWEST_DECIMALS, MOST_DECIMALS):
        if np.all(np.abs(sizes - sizes.round(decimals)) <= FLOAT32_STEP * sizes):
            return decimals
    return MOST_DECIMALS


def _may_round_to_zeros(path: Trajectory, first: FirstTable, gamma: float) -> bool:
    """Whether right updates could keep every value so small that it is logged as 0.00.

    If the rewards must move some entry further than that, the zeros are not due to rounding.
    """
    hidden = 0.5 * 10.0**-FEWEST_DECIMALS
    largest_next = gamma * max(hidden, float(np.fmax.reduce(np.abs(first.values), axis=None)))
    ranges: dict[tuple[int, int], tuple[float, float]] = {}
    columns = (path.state, path.action, path.reward, path.alpha)
    for state, action, reward, alpha in zip(*(column.tolist() for column in columns), strict=True):
        low, high = ranges.get((state, action)) or (first.values.item(state, action),) * 2
        low += alpha * (reward - largest_next - low)
        high += alpha * (reward + largest_next - high)
        if low > hidden or high < -hidden:
            return False
        ranges[state, action] = low, high
    return True
