"""How far a logged number may be from the one that the student's code held."""

import math
from typing import NamedTuple, Self

import numpy as np

from rlcore.arrays import Floats

FLOAT32_STEP = float(np.finfo(np.float32).eps)
FLOAT32_TINY = float(np.finfo(np.float32).tiny)
FEWEST_DECIMALS = 2  # A log of 0.5 and 1.0 is far more often exact than rounded to one decimal.
MOST_DECIMALS = 20


class Rounding(NamedTuple):
    """The coarsest rounding that could have given a log: `%.4f` or `%.6g`, say."""

    decimals: int
    digits: int  # significant ones

    @classmethod
    def shown_by(cls, values: Floats) -> Self:
        sizes = np.abs(values)
        sizes = sizes[(sizes > FLOAT32_TINY) & (sizes < 1 / FLOAT32_TINY)]
        if not len(sizes):  # A table that never changes is a bug, and no sign of rounding.
            return cls(MOST_DECIMALS, MOST_DECIMALS)
        mantissas = sizes / 10 ** np.floor(np.log10(sizes))
        return cls(_decimals(sizes), _decimals(mantissas) + 1)

    def error(self, value: float) -> float:
        """Half a unit in the value's last place."""
        magnitude = math.floor(math.log10(abs(value))) if value else -MOST_DECIMALS
        return 0.5 * 10.0 ** max(-self.decimals, magnitude + 1 - self.digits)


def _decimals(sizes: Floats) -> int:
    """The fewest decimals that write every number, even one that went through float32 since."""
    for decimals in range(FEWEST_DECIMALS, MOST_DECIMALS):
        if np.all(np.abs(sizes - sizes.round(decimals)) <= FLOAT32_STEP * sizes):
            return decimals
    return MOST_DECIMALS
