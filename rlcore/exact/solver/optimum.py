"""The optimal values and policy of a world, to within a stated error."""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.cache import remember
from rlcore.exact import notes
from rlcore.exact.chains.chain import Policy, chain_of
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.solver.accuracy import ROUNDING, TIE, UNDERFLOW, Accuracy
from rlcore.exact.solver.choices import Choices, first_of, states_with
from rlcore.exact.solver.finiteness import finiteness_of, has_cancelling_cycle
from rlcore.exact.solver.gauss_seidel import GaussSeidel
from rlcore.exact.solver.ties import find_ties, toward_goals
from rlcore.exact.solver.underflow import resolve_tiny_values
from rlcore.exact.solver.well_mixed import looks_well_mixed, shifted_iteration
from rlcore.exact.work import OverLimit, WorkBudget
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

DEFAULT_TOLERANCE = 1e-8
_SMALL = 5_000  # A table with fewer outcomes is solved as closely as floating point allows.
_FIRST_SWEEPS = 1000  # These cost about as much as a few rounds of policy iteration.
_LATER_SWEEPS = 100
_LONGEST_HORIZON = 1e6  # At γ = 1, a larger bound on an episode's length is of no use.


@dataclass(frozen=True)
class Solution:
    """The optimum. It is cached and shared, so never change one."""

    values: Floats  # (states,) ±∞ where not finite; NaN on walls, and if over the work limit
    actions: Ints  # (states,) -1 where the agent never acts
    best: Bools  # (states, actions) all that tie for best; false where not available
    margin: Floats  # (states,) the largest difference of value that error or rounding explains
    error: float  # The most that any finite value may be off by.
    notes: list[str]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.values, self.actions, self.best, self.margin))


def solve(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> Solution:
    """The optimal values, and a policy that heads for a goal where actions tie.

    Each value is within `tolerance`. If its state's scale is below 1, it is also within
    `tolerance` times that scale (see accuracy.py).
    """
    key = ("solution", world.layout.digest, gamma, tolerance)
    return remember(key, lambda: optimum(world.table, float(gamma), float(tolerance), world.count))


def optimum(table: TransitionTable, gamma: float, tolerance: float, worlds: int = 1) -> Solution:
    """`solve`, without the cache. The table may hold several `worlds` side by side."""
    solver = _Solver(table, gamma, tolerance if len(table.probability) > worlds * _SMALL else 0.0)
    try:
        error = solver.solve_undiscounted() if gamma == 1 else solver.solve_discounted()
    except OverLimit:
        solver.choose()
        solver.values[:], error = np.nan, np.inf
        solver.notes = [
            f"The values are null: finding them to within {tolerance:g} {notes.TOO_COSTLY}. The "
            "actions are the best found so far. Use a lower `gamma` or a larger `tolerance`."
        ]
    if tolerance < error < np.inf:
        solver.notes.append(
            f"Floating point cannot assure the tolerance of {tolerance:g} here: the values may be "
            f"off by {error:.1e}."
        )
    solver.values[np.flatnonzero(solver.choices.best_reward == -np.inf)] = np.nan
    ties = solver.ties
    return Solution(solver.values, solver.actions, ties.best, ties.margin, error, solver.notes)


class _Solver:
    """Values rise by sweeps and, where those are slow, jump to the greedy policy's exact values.

    They never exceed the optimum. So if no backup adds more than θ, the optimum is at most θ higher
    for each step of the horizon: 1 / (1 − γ), or at γ = 1 the length of an episode.
    """

    def __init__(self, table: TransitionTable, gamma: float, tolerance: float) -> None:
        self.table, self.gamma, self.tolerance = table, gamma, tolerance
        self.choices = Choices(table)
        self.work = WorkBudget()
        self.values = np.zeros(table.n_states)
        self.horizon = 1 / (1 - gamma) if gamma < 1 else np.inf
        self.depth = 0  # The most steps that a state is from an end.
        self.notes: list[str] = []

    def solve_discounted(self) -> float:
        """Fill in the values, the ties and the actions, and return the error bound."""
        if looks_well_mixed(self.table):
            values = shifted_iteration(self.choices, self.gamma, self._threshold().absolute)
            if values is not None:
                self.values = values
                return self.choose() * self.horizon
        self.values = _lower_bound(self.choices, self.gamma)
        sweeps = GaussSeidel(self.choices, self.choices.exists, self.gamma, self.choices.reward)
        self.depth = sweeps.depth
        return self._refine(sweeps, self._sweep(sweeps, _FIRST_SWEEPS))

    def solve_undiscounted(self) -> float:
        """The same at γ = 1, where only some states may have a finite value."""
        choices = self.choices
        finiteness = finiteness_of(choices, self.work)
        sweeps = GaussSeidel(choices, finiteness.safe, 1.0, choices.reward)
        finite, self.depth = sweeps.states, sweeps.depth

        # No lower bound is known, so guess one. It holds if every state rises above it.
        steps = 20.0 * (sweeps.depth + 10)
        guess = steps * float(choices.reward.min(initial=0, where=finiteness.safe))
        resting = states_with(choices.resting() & finiteness.safe)
        self.values[:] = np.where(finiteness.unbounded, np.inf, -np.inf)
        self.values[finite], self.values[resting] = guess, 0.0
        self.horizon = steps if choices.step_cost > 0 else np.inf
        converged = self._sweep(sweeps, _FIRST_SWEEPS)
        if guess < 0 and np.any(self.values[finite] == guess):
            self.values[finite] = self._evaluate(finiteness.actions, finite)[0]
            self.values[resting] = np.maximum(self.values[resting], 0)
            converged = False
        needed = choices.steps_to_end(float(self.values[finite].min(initial=0)))
        converged &= needed <= 2 * self.horizon or self.tolerance == 0
        self.horizon = needed if needed < _LONGEST_HORIZON else np.inf
        error = self._refine(sweeps, converged)
        self.actions[finiteness.unbounded] = finiteness.actions[finiteness.unbounded]

        unbounded = int(finiteness.unbounded.sum())
        hopeless = len(self.table.states) - len(finite) - unbounded
        for count, cause in ((unbounded, f"a policy {notes.GAINS}"), (hopeless, notes.NO_WAY_OUT)):
            if count:
                states = notes.counted(count)
                self.notes.append(f"At γ = 1 the value of {states} is null: from there {cause}.")
        best = self.ties.best & finiteness.safe
        if choices.step_cost < 0 and has_cancelling_cycle(choices, best, self.work):
            self.notes.append(notes.CANCELLING_CYCLE)
        return error

    def choose(self, sweeps: GaussSeidel | None = None) -> float:
        """Find the ties and the actions. Returns the residual, with what rounding may hide.

        Pass the sweeps once they have converged, to look closer at values that underflow.
        """
        threshold, tolerance = self._threshold(), self.tolerance
        wide = Accuracy(tolerance, tolerance, TIE + 4 * ROUNDING * min(self.horizon, 1e4))
        narrow = Accuracy(2 * threshold.absolute, 2 * threshold.relative, 8 * ROUNDING)
        choices, values, gamma = self.choices, self.values, self.gamma
        self.ties = ties = find_ties(choices, self.table, values, gamma, wide, narrow)
        if sweeps:
            resolve_tiny_values(choices, sweeps, values, gamma, (threshold, wide, narrow), ties)
        self.actions = toward_goals(choices, ties.closest, values, gamma)
        return float(ties.residual.max() + ROUNDING * ties.scale.max() / 4)

    def _refine(self, sweeps: GaussSeidel, converged: bool) -> float:
        """Go on until the error bound is met, or only rounding is left. Returns the bound."""
        finite = sweeps.states
        while not (converged and self.horizon < np.inf):
            residual = self.choose()
            worth, steps = self._evaluate(self.actions, finite)
            gain, scale = worth - self.values[finite], self.ties.scale[finite]
            enough = self.tolerance / 4 * np.minimum(scale, 1) + TIE / 10 * scale + UNDERFLOW
            if converged and np.all(gain <= enough):
                # With no bound on the horizon, that of the policy is the best estimate.
                return max(residual * min(steps, 1e4), float(np.abs(gain).max(initial=0)))
            self.values[finite] = np.maximum(self.values[finite], worth)
            converged = self._sweep(sweeps, _LATER_SWEEPS)
        return self.choose(sweeps) * self.horizon

    def _threshold(self) -> Accuracy:
        """The increase in value that is small enough to ignore.

        It uses a quarter of the tolerance. The rest is left for choosing among near ties.

        Relative errors add up over the whole way to a far reward, however strong the discount is.
        """
        share = self.tolerance / 4
        return Accuracy(share / self.horizon, share / (self.horizon + 4 * self.depth), ROUNDING)

    def _sweep(self, sweeps: GaussSeidel, count: int) -> bool:
        work = min(count * sweeps.sweep_cost, self.work.left)
        converged, spent = sweeps.run(self.values, self._threshold(), work)
        self.work.spend(spent)
        return converged

    def _evaluate(self, actions: Ints, states: Longs) -> tuple[Floats, float]:
        """The exact values of the actions in these states, and their longest finite horizon."""
        chain = chain_of(self.table, Policy(actions), states.astype(np.int32))
        solved = linear_solve(chain, self.gamma, self.work.left)
        self.work.spend(solved.work + 30 * len(self.table.probability))
        worth, steps = solved.values[: len(states)], solved.steps[: len(states)]
        if not np.isfinite(worth).all():
            self.work.give_up()
        return worth, float(steps[np.isfinite(steps)].max(initial=1))


def _lower_bound(choices: Choices, gamma: float) -> Floats:
    """(states,) a lower bound on the optimal values. A tighter bound saves sweeps."""
    best_rewards = choices.best_reward[choices.best_reward > -np.inf]
    lowest = min(best_rewards.min(), 0.0 if choices.ends.any() else np.inf)
    rewards = np.full(choices.table.n_states, lowest)
    # Most states of a grid can collect its usual step reward for ever.
    sample = np.sort(best_rewards[:: len(best_rewards) // 64 + 1])
    usual = sample[len(sample) // 2]
    usual -= 8 * ROUNDING * abs(usual)
    if usual > lowest:
        lasting = (choices.reward >= usual) & (~choices.ends | (usual <= 0))
        rewards[first_of(choices.confined(lasting)) >= 0] = usual
    values: Floats = rewards / (1 - gamma)
    return values
