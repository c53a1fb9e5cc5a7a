"""Which differences of value are too small to matter.

Each state is judged on its own scale: the discounted sum of the absolute rewards that follow it.
The scale equals |V|, unless gains and losses cancel.
"""

from typing import NamedTuple

from rlcore.kernel import bare

ROUNDING = 1e-15  # The error of one backup, relative to its scale.
TIE = 1e-12  # The rounding error of a whole solve, relative to the scale.
UNDERFLOW = 1e-290  # Smaller values count as 0, because a double soon loses its digits there.


class Accuracy(NamedTuple):
    """An absolute and a relative bound, which both hold, and a relative allowance for rounding."""

    absolute: float = 0.0
    relative: float = 0.0
    rounding: float = TIE


@bare
def allowance(accuracy: Accuracy, scale: float) -> float:
    """The largest difference that may be ignored at this scale."""
    return min(accuracy.absolute, accuracy.relative * scale) + accuracy.rounding * scale + UNDERFLOW
