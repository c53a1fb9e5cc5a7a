"""The on-policy distribution μ: each state's share of an episode's expected steps."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import ENDS, Chain, Policy, chain_of
from rlcore.exact.chains.episodes import SURELY_OVER, WORK_LIMIT
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.chains.sparse_lu import factorize, is_quick
from rlcore.exact.child_process import call_in_child
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import TransitionTable

_MOST_SQUARED = 1024  # Nodes.
_STEP_OVERHEAD = 5000  # The Python code of one step costs as much as this many edges.
_ENDED = 1e-18  # An episode that still runs with this probability counts as over.
_NEGLIGIBLE = 1e-150  # Smaller probabilities are dropped, because subnormal floats are very slow.


def distribution_of(table: TransitionTable, policy: Policy, max_steps: int) -> Floats:
    """(states,) μ under this step cap. With no cap, it is the limit as the cap grows."""
    chain = chain_of(table, policy, table.starts)
    start = np.zeros(len(chain.states))
    start[: len(table.starts)] = table.start_probability
    visits = _capped_visits(chain, start, max_steps) if max_steps else _long_run(chain, start)
    distribution = np.zeros(table.n_states)
    distribution[chain.states] = visits / visits.sum()
    return distribution


def _capped_visits(chain: Chain, start: Floats, cap: int) -> Floats:
    """The sum of start Pᵗ, for t from 0 to cap − 1."""
    size, step_work = len(start), len(chain.target) + 3 * len(start) + _STEP_OVERHEAD
    is_long = size > _MOST_SQUARED // 8 and cap * step_work > WORK_LIMIT // 100
    if is_long and cap >= SURELY_OVER * linear_solve(chain, 1.0).steps.max():
        return _long_run(chain, start)
    if size <= _MOST_SQUARED and cap * step_work > size**3 * cap.bit_length() // 16:
        return _by_squaring(chain.matrix().toarray(), start, cap)
    backward: Any = chain.matrix().T.tocsr()
    mass, visits = start, np.zeros(size)
    for t in range(cap):
        visits += mass
        mass = backward @ mass
        if t % 16 == 15:
            raise_if_stopped()
            mass[mass < _NEGLIGIBLE] = 0
            if mass.sum() < _ENDED:
                break
            if t * step_work > WORK_LIMIT:
                raise _too_much_work("give a lower `max_steps`, or 0 for no cap")
    return visits


def _by_squaring(moves: Floats, start: Floats, cap: int) -> Floats:
    """`block` holds the visits of the first 2ᵏ steps, and `moves` is P to the power 2ᵏ."""
    visits, block = np.zeros(len(start)), start
    for k in range(cap.bit_length()):
        raise_if_stopped()
        if cap >> k & 1:
            visits = block + visits @ moves
        block, moves = block + block @ moves, moves @ moves
        moves[moves < _NEGLIGIBLE] = 0
    return visits


def _long_run(chain: Chain, start: Floats) -> Floats:
    """The expected visits. If an episode may never end, only the loops that hold it count."""
    moves, ends = chain.matrix().copy(), chain.gains[:, ENDS]
    count, component = connected_components(moves, connection="strong")
    sources, targets = moves.tocoo().coords
    is_left = np.zeros(count, np.bool_)
    is_left[component[ends > 0]] = True
    is_left[component[sources[component[sources] != component[targets]]]] = True
    in_loop = ~is_left[component]
    if not in_loop.any():
        return _expected_visits(moves, ends, start)

    # A loop's shares are those of one round trip from its first node. So let an arrival at that
    # node end the walk. Then each loop counts as much as the chance that the start leads to it.
    is_first = np.zeros(len(start), np.bool_)
    is_first[np.unique(component, return_index=True)[1]] = True
    is_first &= in_loop
    cut, cut_ends = moves @ diags_array(1.0 - is_first), ends + moves @ (1.0 * is_first)
    round_trip = _expected_visits(cut, cut_ends, is_first.astype(np.float64)) * in_loop
    arrivals = is_first * (start + _expected_visits(cut, cut_ends, start * ~is_first) @ moves)
    chances, lengths = np.bincount(component, arrivals), np.bincount(component, round_trip)
    shares: Floats = round_trip * (chances / np.where(is_left, 1, lengths))[component]
    return shares


def _expected_visits(moves: Any, ends: Floats, start: Floats) -> Floats:
    """Solve visits = start + visits P, for a walk that surely ends."""
    others = csr_array(moves - diags_array(moves.diagonal()))
    system = others, ends, start
    visits = _solve(*system) if is_quick(others) else call_in_child(_solve, *system)
    if visits is None:
        raise _too_much_work("give a `max_steps`")
    return visits


def _solve(others: Any, ends: Floats, start: Floats) -> Floats:
    # The diagonal of I − P is not found by subtracting from 1, which would lose a tiny chance to
    # end. The factor keeps the matrix invertible where rounding hides that chance all the same.
    leaves = (ends + others.sum(axis=1)) * (1 + 2**-50)
    factors: Any = factorize(diags_array(leaves) - others)
    visits: Floats = np.maximum(factors.solve(start, "T"), 0)
    return visits


def _too_much_work(fix: str) -> Refusal:
    detail = f"finding how often each state is visited would take too much work; {fix}"
    return Refusal("too_much_work", detail, "max_steps")
