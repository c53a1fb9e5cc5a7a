"""A Krylov method, which adds up very many steps of a large chain."""

import math
from collections.abc import Callable

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.components import DISSECTION_WORK
from rlcore.exact.chains.elimination import NEGLIGIBLE, eliminate, solve_transposed
from rlcore.exact.chains.graphs import dissect, undirected
from rlcore.kernel import kernel
from rlcore.stopping import raise_if_stopped, stop_flag

ACCURACY = 1e-10  # Of the Krylov method, relative to each sum.
MOST_KRYLOV_WORK = 1_200_000_000  # Operations for one elimination.
_MOST_VECTORS = 72
_SHIFT = 12  # Each Krylov vector looks ahead by about 1/12 of the steps.


@kernel
def _product(left: Floats, right: Floats) -> Floats:
    """A matrix product that gives the same bits on every machine, unlike the BLAS library's."""
    result = np.zeros((len(left), right.shape[1]))
    for row in range(len(left)):
        for middle in range(len(right)):
            share = left[row, middle]
            if not abs(share) <= NEGLIGIBLE:
                for column in range(right.shape[1]):
                    result[row, column] += share * right[middle, column]
    return result


def by_krylov(chain: Chain, mass: Floats, steps: int, work: int) -> Floats | None:
    """Arnoldi's method with shift and invert. Returns None if it fails, or would exceed `work`.

    It is given the probability `mass` of being in each node, and returns the expected sums of the
    columns `REWARD`, `STEPS` and `WINS` over the next `steps` steps.

    After many steps only the chain's slow modes are left, and a few dozen vectors span them. Steps
    are taken in pairs, Q = P², because on a grid the agent alternates between black and white
    cells, and such a mode is slow only for Q. The distribution must change little in two steps.
    """
    size, sources = len(mass), _sources(chain)
    if DISSECTION_WORK * size**1.5 > min(work // 4, MOST_KRYLOV_WORK):
        return None
    gains = chain.gains.copy()
    gains[:, ENDS] = np.abs(gains[:, REWARD])  # The scale of the return.
    total = np.zeros(4)
    if steps & 1:
        total, mass = _product(mass[None], gains)[0], step(chain, mass)
    ahead = [np.bincount(sources, chain.probability * g[chain.target], size) for g in gains.T]
    leak = min(_SHIFT / steps, 0.5)
    if inverse := _shifted_inverse(chain, leak, min(work, 3 * MOST_KRYLOV_WORK)):
        order, apply = inverse
        pair_gains = np.ascontiguousarray((gains.T + ahead)[:, order])
        rest = _arnoldi(apply, mass[order], pair_gains, steps // 2, leak * (2 - leak))
        if rest is not None:
            rest[WINS] = np.clip(rest[WINS], 0, mass.sum())
            rest[STEPS] = min(rest[STEPS], mass.sum() * (steps - steps % 2))
            return (total + rest)[:3]
    return None


def _shifted_inverse(
    chain: Chain, leak: float, work: int
) -> tuple[Ints, Callable[[Floats], Floats]] | None:
    """An order of the nodes, and the map v → (1 − β²) v (I − β² P²)⁻¹ in it, for β = 1 − leak."""
    size, beta = len(chain.states), 1 - leak
    order, rank = np.arange(size, dtype=np.int32), np.arange(size, dtype=np.int32)
    dissect(*undirected(chain.offsets, chain.target), order, rank, stop_flag())
    ends, both = chain.gains[:, ENDS], []
    # I − β² P² is the product of I − β P and I + β P.
    for weight, leaves in ((beta, leak + beta * ends), (-beta, 1 + beta * (1 - ends))):
        gains = np.zeros((size, 4))
        gains[:, ENDS] = leaves
        system = chain._replace(probability=weight * chain.probability, gains=gains)
        factors, _ = eliminate(system, order, rank, np.empty((size, 4)), work, keep_lower=True)
        if factors is None:
            return None
        both.append(factors)

    def apply(vector: Floats) -> Floats:
        result = np.append(vector * (leak * (2 - leak)), np.zeros(-size % 4))
        for factors in both:
            solve_transposed(factors, result.reshape(-1, 4))
            raise_if_stopped()
        return result[:size]

    return order, apply


def _arnoldi(
    apply: Callable[[Floats], Floats], mass: Floats, gains: Floats, pairs: int, leak: float
) -> Floats | None:
    """Add vectors to an orthonormal basis until three estimates in a row agree.

    `gains` is (4, nodes).
    """
    norm = math.sqrt((mass * mass).sum())
    basis = np.empty((_MOST_VECTORS + 1, len(mass)))
    hessenberg = np.zeros((_MOST_VECTORS + 1,) * 2)
    basis[0], seen, estimates = mass / norm, np.empty((_MOST_VECTORS, 4)), []
    for count in range(1, _MOST_VECTORS + 1):
        vector, seen[count - 1] = apply(basis[count - 1]), (gains * basis[count - 1]).sum(axis=1)
        for _ in range(2):  # The second pass removes what rounding left.
            overlap = np.array([(row * vector).sum() for row in basis[:count]])
            vector -= _product(overlap[None], basis[:count])[0]
            hessenberg[:count, count - 1] += overlap
        hessenberg[count, count - 1] = length = math.sqrt((vector * vector).sum())
        if length < 1e-15 or (count >= 12 and count % 2 == 0):
            with np.errstate(all="ignore"):  # An early estimate may overflow.
                change = (np.eye(count) - _inverse(hessenberg[:count, :count])) * leak / (1 - leak)
                estimates.append(norm * _product(_sum_of_powers(change, pairs), seen[:count])[0])
                scale = np.abs(estimates[-1][[ENDS, STEPS, WINS]])
                if count >= _MOST_VECTORS // 2:  # A tiny sum may never settle in relative terms.
                    scale += 1e-5 * np.abs(gains[[ENDS, STEPS, WINS]]).max(axis=1)
                agree = (np.ptp(estimates[-3:], axis=0)[:3] <= ACCURACY * scale).all()
            if length < 1e-15 or (len(estimates) >= 3 and agree):
                return estimates[-1] if np.isfinite(estimates[-1]).all() else None
        basis[count] = vector / length
    return None


def _inverse(matrix: Floats) -> Floats:
    """Gauss–Jordan elimination. Like `_product`, it gives the same bits on every machine."""
    size = len(matrix)
    both = np.hstack([matrix, np.eye(size)])
    for column in range(size):
        largest = column + np.abs(both[column:, column]).argmax()
        row = both[largest] / both[largest, column]
        both[largest] = both[column]
        both -= both[:, column, None] * row
        both[column] = row
    return both[:, size:]


def _sum_of_powers(change: Floats, count: int) -> Floats:
    """The first column, as a row, of the sum of (I + change)^k for k below `count`."""
    change = np.ascontiguousarray(change.T)
    series = np.eye(1, len(change))  # The sum of as many powers as `change` stands for.
    total = np.zeros_like(series)
    while count:
        if count & 1:
            total = series + total + _product(total, change)
        series = 2 * series + _product(series, change)
        change, count = 2 * change + _product(change, change), count >> 1
    return total


def step(chain: Chain, mass: Floats) -> Floats:
    """The probability of being in each node one step later."""
    flows = np.repeat(mass, np.diff(chain.offsets)) * chain.probability
    return np.bincount(chain.target, flows, len(mass)).astype(np.float64, copy=False)


def _sources(chain: Chain) -> Ints:
    """The node that each edge leaves."""
    return np.repeat(np.arange(len(chain.states), dtype=np.int32), np.diff(chain.offsets))
