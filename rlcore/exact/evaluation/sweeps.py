"""Iterative policy evaluation (Sutton and Barto, section 4.1), synchronous and from zero.

After enough sweeps, the error shrinks by the same factor in every state. From then on, the result
of any later sweep is known without doing it.
"""

import math
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import REWARD, Chain, Policy, whole_chain
from rlcore.kernel import kernel
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import TransitionTable

WORK_LIMIT = 10_000_000_000  # Edges followed, over all sweeps.
_SWEEP_OVERHEAD = 10_000
_ROUND_WORK = 20_000_000  # Edges followed between two checks of the error and the stop flag.
_ROUNDING = 1e-12  # An error this small, relative to a state's value, is only rounding.


class Swept(NamedTuple):
    values: Floats  # (states,)
    sweeps: int
    notes: list[str]


class _Sweeps:
    def __init__(self, table: TransitionTable, policy: Policy, gamma: float, exact: Floats) -> None:
        self.table, self.gamma, self.chain = table, float(gamma), whole_chain(table, policy)
        self.exact = exact[self.chain.states]  # (nodes,)
        self.values, self.count = np.zeros(len(self.exact)), 0
        cost = len(self.chain.target) + 4 * len(self.values) + _SWEEP_OVERHEAD
        self.limit, self.round = WORK_LIMIT // cost, 2 + _ROUND_WORK // cost // 2 * 2
        # Bounds on the factor by which each later sweep multiplies every state's error.
        self.low, self.high = 0.0, math.inf

    @property
    def error(self) -> Floats:
        return np.where(np.isfinite(self.exact), self.exact - self.values, 0.0)

    def advance(self, most: int, tolerance: float) -> bool:
        """Do one round of at most `most` sweeps. Return whether the values are still changing."""
        before, wanted = self.error, min(most, self.round)
        done = _sweep_until(self.chain, self.gamma, self.values, self.exact, tolerance, wanted)
        raise_if_stopped()
        self.count += done
        self.low, self.high = 0.0, math.inf
        seen = np.abs(before) > _ROUNDING * np.abs(self.values)
        if done == self.round and seen.any() and abs(np.sign(before[seen]).mean()) == 1:
            ratios = np.maximum(self.error[seen] / before[seen], 0) ** (1 / done)
            self.low, self.high = float(ratios.min()), float(ratios.max())
        return done == wanted

    def can_skip(self, sweeps: int, accuracy: float) -> bool:
        """Whether the error after this many more sweeps is known to this share of itself."""
        return self.low > 0 and self.high < 1 and (self.high / self.low - 1) * sweeps < accuracy

    def skip(self, sweeps: int) -> None:
        self.values = self.exact - self.error * ((self.low + self.high) / 2) ** sweeps
        self.count += sweeps

    def by_state(self) -> Floats:
        values = np.full(self.table.n_states, np.nan)
        values[self.chain.states] = self.values
        return values


@kernel
def _sweep_until(
    chain: Chain, gamma: float, values: Floats, exact: Floats, tolerance: float, most: int
) -> int:
    """Sweep in place until the values are within `tolerance` of `exact`, or stop changing."""
    updated = np.empty(len(values), np.float64)
    for count in range(most):
        near = 0
        while near < len(values) and not tolerance < abs(exact[near] - values[near]) < np.inf:
            near += 1
        if near == len(values) and tolerance > 0:
            return count
        changed = False
        for node in range(len(values)):
            ahead = 0.0
            for edge in range(np.uint64(chain.offsets[node]), np.uint64(chain.offsets[node + 1])):
                ahead += chain.probability[edge] * values[np.uint32(chain.target[edge])]
            updated[node] = chain.gains[node, REWARD] + gamma * ahead
            changed |= updated[node] != values[node]
        if not changed:
            return count
        for node in range(len(values)):
            values[node] = updated[node]
    return most


def after_sweeps(
    table: TransitionTable, policy: Policy, gamma: float, exact: Floats, count: int
) -> Swept:
    """The values after `count` sweeps, of a policy whose exact values are known."""
    sweeps = _Sweeps(table, policy, gamma, exact)
    if count > sweeps.limit:
        detail = f"the limit for this layout and policy is {sweeps.limit:,} sweeps; ask for fewer"
        raise Refusal("too_much_work", detail, "sweeps")
    while sweeps.count < count and sweeps.advance(count - sweeps.count, 0.0):
        if np.isfinite(sweeps.exact).all() and sweeps.can_skip(count - sweeps.count, 1e-10):
            sweeps.skip(count - sweeps.count)
    return Swept(sweeps.by_state(), count, [])


def to_tolerance(
    table: TransitionTable, policy: Policy, gamma: float, exact: Floats, tolerance: float
) -> Swept:
    """The values of the first sweep that is within `tolerance` of the exact ones."""
    sweeps, notes, changing = _Sweeps(table, policy, gamma, exact), [], True
    while (error := float(np.abs(sweeps.error).max(initial=0))) > tolerance:
        if not changing:
            notes.append(f"In floating point, sweeps get no nearer than {error:.1e}.")
            break
        fewest = 1  # The fewest sweeps that can still be needed.
        if 0 < sweeps.low < 1:
            fewest = math.ceil((math.log(tolerance) - math.log(error)) / math.log(sweeps.low))
        above_rounding = tolerance > _ROUNDING * np.abs(sweeps.values).max()
        if above_rounding and sweeps.can_skip(fewest, (1 - sweeps.high) / 10):
            sweeps.skip(fewest)
        elif sweeps.count >= sweeps.limit or (
            fewest > sweeps.limit and sweeps.count > sweeps.limit // 4 and above_rounding
        ):
            note = (
                f"`values` is null: after {sweeps.count:,} sweeps they are still off by "
                f"{error:.1e}, and the rest would exceed the work limit. Leave out `tolerance` to "
                "get the exact values."
            )
            return Swept(np.full(table.n_states, np.nan), sweeps.count, [note])
        else:
            changing = sweeps.advance(sweeps.limit - sweeps.count, tolerance)
    return Swept(np.where(np.isfinite(exact), sweeps.by_state(), np.nan), sweeps.count, notes)
