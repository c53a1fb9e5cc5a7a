"""The estimates that linear weights give in every state."""

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.kernel import bare_kernel
from rlcore.worlds.features.matrix import FeatureMatrix


def estimates_from(weights: Floats, matrix: FeatureMatrix) -> Floats:
    """w·x(s), for each run and state.

    (runs, features) weights give (runs, states), and (runs, actions, features) give (runs, states,
    actions). The terms are added in the learner's own order, so ties between actions are its ties.
    """
    n_states, rows = matrix.n_states, (weights if weights.ndim == 3 else weights[:, None]).copy()
    estimates = np.empty((len(rows), n_states, rows.shape[1]))
    _multiply(rows, matrix.indices.view(np.uint32), matrix.values, estimates)
    return estimates.reshape(len(rows), n_states, *weights.shape[1:-1])


@bare_kernel
def _multiply(
    weights: Floats, indices: NDArray[np.uint32], values: Floats, estimates: Floats
) -> None:
    for run in range(len(weights)):
        for s in range(estimates.shape[1]):
            active, x = indices[min(s, len(indices) - 1)], values[min(s, len(values) - 1)]
            for a in range(weights.shape[1]):
                total = 0.0
                for k in range(len(active)):
                    total += weights[run, a, active[k]] * x[k]
                estimates[run, s, a] = total
