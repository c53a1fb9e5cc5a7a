"""Comparing speeds on a machine whose own speed drifts.

The sides take turns, so the two figures of a round were measured within moments of each other.
Each round gives one ratio. A table shows the median ratio, and the lowest and highest.
"""

import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.harness import duration, rate

ROUNDS = 7
Side = Callable[[], float]  # Does the task once, and gives its rate or its seconds.


class Comparison(NamedTuple):
    """A figure for each round and side."""

    theirs: Sequence[float]
    ours: Sequence[float]
    rates: bool  # Whether the figures are rates. If not, they are seconds.

    @property
    def ratios(self) -> list[float]:
        """How many times as fast our side was, in each round."""
        pairs = zip(self.ours, self.theirs, strict=True)
        return [ours / theirs if self.rates else theirs / ours for ours, theirs in pairs]

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)

    def cells(self) -> list[str]:
        """Their median, our median, and the ratio with its spread."""
        show = rate if self.rates else duration
        medians = [show(statistics.median(side)) for side in (self.theirs, self.ours)]
        return [*medians, with_spread(self.ratios)]

    def row(self, task: str, peer: str, target: float) -> list[str]:
        """A row below `HEADER`."""
        return [task, peer, *self.cells(), verdict(self.ratio, target)]


HEADER = ["Task", "Peer", "Its median", "gridlab's median", "Ratio (lowest to highest)", "Target"]


def compare(theirs: Side, ours: Side, *, rates: bool = True, rounds: int = ROUNDS) -> Comparison:
    """Each side first has one turn that does not count, since it may have to compile."""
    figures: dict[Side, list[float]] = {theirs: [], ours: []}
    for number in range(rounds + 1):
        for side in (theirs, ours) if number % 2 else (ours, theirs):
            figures[side].append(side())
    return Comparison(figures[theirs][1:], figures[ours][1:], rates)


def with_spread(ratios: Sequence[float]) -> str:
    median, lowest, highest = (_times(pick(ratios)) for pick in (statistics.median, min, max))
    return f"{median}× ({lowest} to {highest})"


def verdict(ratio: float, target: float) -> str:
    return f"{target:.3g}×" + (", **missed**" if ratio < target else "")


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
