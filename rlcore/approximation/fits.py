"""The linear algebra of a projection: the best weights, TD's fixed point, and its stability.

With D = diag(μ), the best weights solve XᵀD X w = XᵀD v. TD(0) settles where A w = b, with
A = XᵀD (X − γ P X) and b = XᵀD r (section 9.4). Features may be dependent, so both are solved among
the combinations of the visited states' rows. That gives the weights of least norm.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse import diags_array

from rlcore.arrays import Floats
from rlcore.stopping import raise_if_stopped

_DEPENDENT = 1e-10  # A singular value or an eigenvalue this small, relative to the largest, is 0.
_ROUNDING = 1e-13


class Visited(NamedTuple):
    """What is known of each state that is visited. The matrices are both sparse or both dense."""

    features: Any  # (visited, features) X
    next_features: Any  # (visited, features) γ P X
    shares: Floats  # μ
    rewards: Floats  # The expected reward of one step.
    values: Floats


class Fits(NamedTuple):
    best: Floats | None  # `None` if the values are not finite.
    fixed_point: Floats | None  # `None` if A w = b has no solution.
    stable: bool


def fit(visited: Visited) -> Fits:
    x, following = visited.features, visited.next_features
    if not isinstance(
        x, np.ndarray
    ):  # Features that are 0 or 1 are clearly dependent, or clearly not.
        squares, directions = linalg.eigh((x.T @ x).toarray())
        span = directions[:, squares > _DEPENDENT * squares[-1]]
        basis, lengths = span, np.ones(span.shape[1])
    else:  # Powers are nearly dependent, so change to features that are orthogonal.
        x, lengths, directions = linalg.svd(x, full_matrices=False)
        rank = int(np.count_nonzero(lengths > _DEPENDENT * lengths[0]))
        x, lengths, span = x[:, :rank], lengths[:rank], np.eye(rank)
        basis = directions[:rank].T / lengths
        following = following @ basis

    raise_if_stopped()
    weighted = (diags_array(visited.shares) @ x).T
    gram, a = _dense(weighted @ x), _dense(weighted @ (x - following)) @ span
    # Each equation is divided by its feature's share, so that a rarely visited state is fitted too.
    sizes = np.maximum(gram.diagonal(), np.finfo(np.float64).tiny)

    best = None
    if np.isfinite(visited.values).all():
        best = basis @ _solve(gram @ span / sizes[:, None], weighted @ visited.values / sizes)
    raise_if_stopped()
    left, right = a / sizes[:, None], weighted @ visited.rewards / sizes
    solution = _solve(left, right)
    terms = abs(weighted) @ np.abs(visited.rewards) / sizes
    tolerance = 1e-8 * terms.max() + _ROUNDING * np.abs(solution).sum()
    if np.abs(left @ solution - right).max() > tolerance:
        return Fits(best, None, stable=False)

    raise_if_stopped()
    update = lengths[:, None] * (span.T @ a) * lengths  # A, in an orthonormal basis of the weights.
    rounding = _ROUNDING * (sizes.max() * lengths[0] ** 2 + np.abs(update).max())
    return Fits(best, basis @ solution, bool(linalg.eigvals(update).real.min() >= -rounding))


def _solve(left: Floats, right: Floats) -> Floats:
    """The least-squares solution of least norm. `left` is scaled so that its terms are near 1."""
    left = np.where(np.abs(left) > _ROUNDING / 100, left, 0)  # Such an entry has cancelled out.
    solution: Floats = linalg.lstsq(left, right, _ROUNDING, lapack_driver="gelsy")[0]
    return solution


def _dense(matrix: Any) -> Floats:
    dense: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return dense
