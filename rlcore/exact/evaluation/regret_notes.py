"""The sentences that say why a regret is missing, or why a regret of 0 says little."""

from collections.abc import Iterable

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact import notes
from rlcore.exact.evaluation.grading import discount_hides_detours
from rlcore.exact.evaluation.regrets import why_no_optimum
from rlcore.exact.solver.optimum import solve
from rlcore.worlds.compiler import World

_HIDDEN = (
    "A regret of 0 does not show a good route here. The end is so far from the start that the "
    "discount makes a detour cost less than rounding. A larger `gamma` would show that cost."
)


def regret_notes(worlds: Iterable[World], gamma: float | None, regrets: Floats | None) -> list[str]:
    """What to read beside these regrets. If `gamma` is `None`, each world has its own.

    A world is solved only if some regret is missing or 0.
    """
    missing = regrets is None or not np.isfinite(regrets).all()
    has_zeros = regrets is not None and not regrets.all()
    found = []
    for world in worlds:
        discount = world.layout.gamma if gamma is None else gamma
        if missing and (cause := _why_missing(world, discount)):
            found.append(f"Regret is null: {cause}.")
        elif has_zeros and discount_hides_detours(world, discount):
            found.append(_HIDDEN)
    return list(dict.fromkeys(found))


def _why_missing(world: World, gamma: float) -> str | None:
    solution = solve(world, gamma)
    if solution.error == np.inf:
        return f"finding the optimum {notes.TOO_COSTLY}"
    if cause := why_no_optimum(world, gamma):
        return cause
    if np.isneginf(solution.values).any():
        return f"at γ = 1 an action can lead to a state from which {notes.NO_WAY_OUT}"
    return None
