"""A Krylov method, which adds up very many steps of a large chain.

SciPy has no such sum of powers: `expm_multiply` takes time in proportion to the number of steps.
"""

from collections.abc import Callable

import numpy as np
import scipy

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.sparse_lu import factorize, is_quick
from rlcore.exact.chains.system import SCALE, mixes_fast
from rlcore.exact.child_process import call_in_child
from rlcore.stopping import raise_if_stopped

_ACCURACY = 1e-10  # Relative to each sum.
_MOST_WORK = 1_200_000_000  # Operations for one factorisation.
_MOST_VECTORS = 72
_SHIFT = 12  # Each Krylov vector looks ahead by about 1/12 of the steps.
_SMALL_LEAK = 1e-5  # With a smaller leak, the rounding error of a solve would be noticed.


def by_krylov(chain: Chain, mass: Floats, steps: int, work: int) -> Floats | None:
    """Arnoldi's method with shift and invert. Returns None if it fails, or would exceed `work`.

    It is given the probability `mass` of being in each node, and returns the expected sums of the
    columns `REWARD`, `STEPS` and `WINS` over the next `steps` steps.

    After many steps only the chain's slow modes are left, and a few dozen vectors span them. Steps
    are taken in pairs, Q = P², because on a grid the agent alternates between black and white
    cells, and such a mode is slow only for Q. The distribution must change little in two steps.
    The modes of a longer period would be missed, so such a chain is not summed here.
    """
    if 4 * len(mass) ** 1.5 > min(work // 4, _MOST_WORK):
        return None
    if _longest_period(chain) > 2:
        return None
    if is_quick(chain.matrix()):
        return _sum_of_steps(chain, mass, steps)
    if mixes_fast(chain.offsets, chain.target):
        return None
    return call_in_child(_sum_of_steps, chain, mass, steps)


def _longest_period(chain: Chain) -> int:
    """A component's period is the greatest common divisor of the lengths of its cycles."""
    graphs, edges = scipy.sparse.csgraph, chain.matrix().tocoo()
    count, component = graphs.connected_components(edges, connection="strong")
    inside = component[edges.row] == component[edges.col]
    source, target = edges.row[inside], edges.col[inside]
    within = scipy.sparse.csr_array((np.ones(len(source)), (source, target)), edges.shape)
    roots = np.unique(component, return_index=True)[1]
    depth = graphs.dijkstra(within, indices=roots, min_only=True).astype(np.int64)
    periods = np.zeros(count, np.int64)
    np.gcd.at(periods, component[source], depth[source] + 1 - depth[target])
    return int(periods.max())


def _sum_of_steps(chain: Chain, mass: Floats, steps: int) -> Floats | None:
    moves, total = chain.matrix(), np.zeros(4)
    gains = np.column_stack([chain.gains[:, :SCALE], np.abs(chain.gains[:, REWARD])])
    if steps & 1:
        total, mass = mass @ gains, np.asarray(mass @ moves)
    leak = min(_SHIFT / steps, 0.5)
    apply = _shifted_inverse(chain, leak)
    rest = _arnoldi(apply, mass, gains + moves @ gains, steps // 2, leak * (2 - leak))
    if rest is None:
        return None
    rest[WINS] = np.clip(rest[WINS], 0, mass.sum())
    rest[STEPS] = min(rest[STEPS], mass.sum() * (steps - steps % 2))
    return (total + rest)[:SCALE]


def _shifted_inverse(chain: Chain, leak: float) -> Callable[[Floats], Floats]:
    """The map v → (1 − β²) v (I − β² P²)⁻¹, for β = 1 − leak."""
    # I − β² P² is the product of I − β P and I + β P. The first of them is nearly singular, so it
    # is kept with more digits than its factors have, to correct their answer.
    moves = (1 - leak) * chain.matrix().astype(np.longdouble)
    diagonal = leak + (1 - leak) * chain.gains[:, ENDS] + moves.sum(axis=1)
    minus = scipy.sparse.diags_array(diagonal) - moves
    of_minus = factorize(minus.T)
    raise_if_stopped()
    of_plus = factorize(scipy.sparse.eye_array(len(chain.states)) + moves.T)

    def apply(vector: Floats) -> Floats:
        raise_if_stopped()
        vector = of_plus.solve(vector * (leak * (2 - leak)))
        result: Floats = of_minus.solve(vector)
        if leak < _SMALL_LEAK:
            result += of_minus.solve((vector - result @ minus).astype(np.float64))
        return result

    return apply


def _arnoldi(
    apply: Callable[[Floats], Floats], mass: Floats, gains: Floats, pairs: int, leak: float
) -> Floats | None:
    """Add vectors to an orthonormal basis until three estimates in a row agree."""
    norm, scales = np.linalg.norm(mass), [SCALE, STEPS, WINS]
    basis = np.empty((_MOST_VECTORS + 1, len(mass)))
    hessenberg = np.zeros((_MOST_VECTORS + 1,) * 2)
    basis[0], seen, estimates = mass / norm, np.empty((_MOST_VECTORS, 4)), []
    for count in range(1, _MOST_VECTORS + 1):
        vector, seen[count - 1] = apply(basis[count - 1]), basis[count - 1] @ gains
        for _ in range(2):  # The second pass removes what rounding left.
            overlap = basis[:count] @ vector
            vector -= overlap @ basis[:count]
            hessenberg[:count, count - 1] += overlap
        hessenberg[count, count - 1] = length = np.linalg.norm(vector)
        if length < 1e-15 or (count >= 12 and count % 2 == 0):
            with np.errstate(all="ignore"):  # An early estimate may overflow.
                change = _change(hessenberg[:count, :count], leak)
                estimates.append(norm * _sum_of_powers(change, pairs) @ seen[:count])
                scale = np.abs(estimates[-1][scales])
                if count >= _MOST_VECTORS // 2:  # A tiny sum may never settle in relative terms.
                    scale += 1e-5 * np.abs(gains[:, scales]).max(axis=0)
                agree = (np.ptp(estimates[-3:], axis=0)[:SCALE] <= _ACCURACY * scale).all()
            if length < 1e-15 or (len(estimates) >= 3 and agree):
                return estimates[-1] if np.isfinite(estimates[-1]).all() else None
        basis[count] = vector / length
    return None


def _change(hessenberg: Floats, leak: float) -> Floats:
    """Q − I in the basis. With a small leak, its slowest modes need more digits than a double's."""
    identity, inverse = np.eye(len(hessenberg)), np.linalg.inv(hessenberg)
    if leak < _SMALL_LEAK:  # One step of Newton's method gives those digits.
        inverse = inverse + inverse @ (identity - hessenberg.astype(np.longdouble) @ inverse)
    change: Floats = (identity - inverse) * leak / (1 - leak)
    return change


def _sum_of_powers(change: Floats, count: int) -> Floats:
    """The first column of the sum of (I + change)^k for k below `count`."""
    series = np.eye(len(change))[0]  # The sum of as many powers as `change` stands for.
    total = np.zeros_like(series)
    while count:
        if count & 1:
            total = series + total + change @ total
        series = 2 * series + change @ series
        change, count = 2 * change + change @ change, count >> 1
    return np.asarray(total, np.float64)
