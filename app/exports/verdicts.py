"""Whether two curves differ at their ends by more than chance, in numbers and in words."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats
from rlcore.numerals import counted, number
from rlcore.statistics.intervals import Estimate, means_of
from rlcore.view import View

# 1 if more is better, and -1 if less is. Of any other column, the verdict says which is higher.
_BETTER = {
    **dict.fromkeys(["returns", "successes", "cumulative_rewards", "optimal_actions"], 1),
    **dict.fromkeys(["regrets", "cumulative_regrets", "gaps", "errors", "weighted_errors"], -1),
}


@dataclass(frozen=True)
class Verdict(View):
    """Variant a's curve minus variant b's at their last points, paired by seed."""

    difference: Estimate | None
    """`null` if no pair of runs has a finite value there."""
    sentence: str


class CurveEnd(NamedTuple):
    label: str
    place: str  # Such as "episode 500".
    values: Floats  # (runs,) NaN for a run that has no value there


def verdict_on(a: CurveEnd, b: CurveEnd, column: str, quantity: str) -> Verdict:
    """`quantity` is what the column measures, in words."""
    paired = np.isfinite(a.values) & np.isfinite(b.values)
    if not paired.any():
        return Verdict(None, f"No pair of runs ends with a finite {quantity}.")
    ours, theirs = a.values[paired], b.values[paired]
    difference = means_of({column: ours - theirs}, {column: (-math.inf, math.inf)})[column]
    place = f"At {a.place}" if a.place == b.place else f"At {a.place} and at {b.place}"
    sentences = [
        f"{place}, the {quantity} is {number(ours.mean())} for {a.label} "
        f"and {number(theirs.mean())} for {b.label}.",
        _conclusion(difference, a.label, b.label, _BETTER.get(column)),
    ]
    if missing := int((~paired).sum()):
        sentences.append(
            f"This leaves out {missing:,} of {counted(len(paired), 'seed')}, "
            "for which a run has no finite value there."
        )
    return Verdict(difference, " ".join(sentences))


def _conclusion(difference: Estimate | None, a: str, b: str, better: int | None) -> str:
    if difference is None or difference.low is None or difference.high is None:
        return "It takes more runs to tell whether that is chance."
    if difference.low == difference.high == 0:
        return "They are equal on every seed."
    interval = f"{number(difference.low)} to {number(difference.high)}"
    found = f"On the same seeds, the difference is {number(difference.mean)} ({interval})"
    if not (difference.low > 0 or difference.high < 0):
        return f"{found}, which could be chance."
    leader = a if difference.mean * (better or 1) > 0 else b
    return f"{found}, so {leader} is {'ahead' if better else 'higher'}."
