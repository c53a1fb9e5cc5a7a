"""The best actions of states whose values are too small for a double.

Far from the only reward of a large world, at a low γ, every value rounds to 0. The actions still
differ, and a wrong one may never reach the goal. So multiply all values by 10^500 and let the
sweeps go on in those states alone, as often as it takes.
"""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.solver.accuracy import Accuracy
from rlcore.exact.solver.choices import Choices
from rlcore.exact.solver.gauss_seidel import GaussSeidel
from rlcore.exact.solver.ties import Ties, find_ties
from rlcore.exact.work import WorkBudget

_TINY = 1e-250
_MOST_ROUNDS, _ROUND_WORK = 1000, 500_000_000


def resolve_tiny_values(
    choices: Choices,
    sweeps: GaussSeidel,
    values: Floats,
    gamma: float,
    standards: tuple[Accuracy, Accuracy, Accuracy],
    ties: Ties,
) -> None:
    """Correct `ties` in place. `standards` are those of the sweeps and of `find_ties`."""
    table, work = choices.table, WorkBudget()
    threshold, wide, narrow = (each._replace(absolute=np.inf) for each in standards)
    tiny = (ties.scale < _TINY) & (values >= 0)
    for _ in range(min(_MOST_ROUNDS, _ROUND_WORK // len(table.probability))):
        if not (tiny & (values > 0)).any():
            return
        values, table = _magnified(values), table._replace(reward=_magnified(table.reward))
        sweeps.rewards[:] = np.where(tiny[sweeps.states, None], _magnified(sweeps.rewards), -np.inf)
        converged, spent = sweeps.run(values, threshold, work.left)
        work.left -= spent
        if not converged:
            return
        found = find_ties(choices, table, values, gamma, wide, narrow)
        ties.best[tiny], ties.closest[tiny] = found.best[tiny], found.closest[tiny]
        tiny &= found.scale < _TINY


def _magnified(numbers: Floats) -> Floats:
    """Multiply by 10^500. Large numbers are clipped first, as no tiny value depends on them."""
    magnified: Floats = np.clip(numbers, -1e-200, 1e-200) / _TINY / _TINY
    return magnified
