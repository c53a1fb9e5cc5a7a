"""The optimal values and policy of a world, to within a stated error."""

from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact import notes
from rlcore.exact.chains.chain import REWARD, STEPS, Policy, chain_of
from rlcore.exact.chains.linear_solve import totals_of
from rlcore.exact.solver.backups import ROUNDING, best_actions
from rlcore.exact.solver.choices import Choices, states_with
from rlcore.exact.solver.finiteness import has_cancelling_cycle, prospects_of, resting_actions
from rlcore.exact.solver.gauss_seidel import Ascent
from rlcore.exact.solver.ties import toward_goals
from rlcore.exact.solver.well_mixed import looks_well_mixed, shifted_iteration
from rlcore.exact.work import OverLimit, Work
from rlcore.memory import remember
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

DEFAULT_TOLERANCE = 1e-8
_SMALL = 5_000  # A table with fewer outcomes is solved as closely as floating point allows.
_FIRST_SWEEPS = 300  # Climbing for this long costs about as much as an exact evaluation.
_LATER_SWEEPS = 30


@dataclass(frozen=True)
class Solution:
    """The optimum. It is cached and shared, so never change one."""

    values: Floats  # (states,) ±∞ where not finite; NaN on walls, and past the work limit
    actions: Ints  # (states,) -1 where the agent never acts
    best: Bools  # (states, actions) all that tie for best; false where not available
    margin: Floats  # (states,) the largest difference of value that error or rounding explains
    error: float  # The most that a finite value may be off by.
    notes: list[str]

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.actions.nbytes + self.best.nbytes + self.margin.nbytes


def solve(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> Solution:
    """The optimal values to within `tolerance`, and a policy that heads for a goal among ties."""
    key = ("solution", world.layout.digest, gamma, tolerance)
    return remember(key, lambda: optimum(world.table, float(gamma), float(tolerance)))


def optimum(table: Table, gamma: float, tolerance: float) -> Solution:
    """`solve`, without the cache."""
    solver = _Solver(table, gamma, tolerance if len(table.probability) > _SMALL else 0.0)
    try:
        error = solver.solve_undiscounted() if gamma == 1 else solver.solve_discounted()
    except OverLimit:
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
    solver.values[~solver.choices.exists.any(axis=1)] = np.nan
    solver.actions[~table.acts] = -1
    sizes = np.abs(np.nan_to_num(solver.values, posinf=0, neginf=0))
    margin = np.minimum(4 * error, 1e-7 * sizes) + 1e-12 * sizes
    return Solution(solver.values, solver.actions, solver.best, margin, error, solver.notes)


class _Solver:
    """Values climb by sweeps and, where those are slow, jump to the greedy policy's exact values.

    They never pass the optimum. So if no backup adds more than θ, the optimum is at most θ higher
    for each step of the horizon: 1 / (1 − γ), or the length of an episode if that is less.
    """

    def __init__(self, table: Table, gamma: float, tolerance: float) -> None:
        self.table, self.gamma, self.tolerance = table, gamma, tolerance
        self.choices = Choices(table)
        self.work = Work()
        self.values = np.zeros(table.n_states)
        self.actions = np.zeros(table.n_states, np.int32)
        self.best = table.available
        self.notes: list[str] = []

    def solve_discounted(self) -> float:
        """Fill in the values and actions, and return the error bound."""
        table, choices, gamma = self.table, self.choices, self.gamma
        threshold = self._threshold(1 / (1 - gamma))
        if looks_well_mixed(table):
            values = shifted_iteration(table, gamma, threshold)
            if values is not None:
                self.values = values
                return self._choose(threshold) / (1 - gamma)
        # Taking the best reward at hand is worth at least this.
        lowest = float(choices.reward.max(axis=1)[choices.exists[:, 0]].min())
        self.values[:] = (min(lowest, 0.0) if choices.ends.any() else lowest) / (1 - gamma)
        ascent = Ascent(choices, choices.exists, gamma)
        return self._refine(ascent, threshold, self._climb(ascent, threshold, _FIRST_SWEEPS))

    def solve_undiscounted(self) -> float:
        """The same at γ = 1, where only some states may have a finite value."""
        choices = self.choices
        prospects = prospects_of(choices, self.work)
        self.actions = prospects.actions.copy()
        ascent = Ascent(choices, prospects.safe, 1.0)
        finite = ascent.states

        # No lower bound is known, so guess one. It holds if every state rises above it.
        steps = 20.0 * (ascent.depth + 10)
        guess = steps * float(choices.reward.min(initial=0)) - float(np.abs(choices.reward).max())
        resting = states_with(resting_actions(choices) & prospects.safe)
        self.values[:] = np.where(prospects.unbounded, np.inf, -np.inf)
        self.values[finite], self.values[resting] = guess, 0.0
        threshold = self._threshold(steps if choices.step_cost > 0 else np.inf)
        settled = self._climb(ascent, threshold, _FIRST_SWEEPS)
        if guess < 0 and np.any(self.values[finite] == guess):
            self.values[finite] = self._evaluate(finite)[0]
            self.values[resting] = np.maximum(self.values[resting], 0)
            settled = False
        error = self._refine(ascent, threshold, settled) if len(finite) else 0.0
        self.actions[prospects.unbounded] = prospects.actions[prospects.unbounded]

        unbounded = int(prospects.unbounded.sum())
        hopeless = len(self.table.states) - len(finite) - unbounded
        for count, cause in ((unbounded, f"a policy {notes.GAINS}"), (hopeless, notes.NO_WAY_OUT)):
            if count:
                states = notes.counted(count)
                self.notes.append(f"At γ = 1 the value of {states} is null: from there {cause}.")
        if choices.step_cost < 0:
            best = best_actions(self.table, self.values, 1.0, 2 * error)[0]
            if has_cancelling_cycle(choices, best & prospects.safe):
                self.notes.append(notes.CANCELLING_CYCLE)
        return error

    def _refine(self, ascent: Ascent, threshold: float, settled: bool) -> float:
        """Go on until the error bound is met, or rounding is all that is left."""
        finite = ascent.states
        while True:
            discounted = 1 / (1 - self.gamma) if self.gamma < 1 else np.inf
            horizon = discounted
            if self.gamma == 1:
                horizon = self.choices.steps_to_end(float(self.values[finite].min()))
            if threshold > 2 * self._threshold(horizon):
                threshold, settled = self._threshold(horizon), False
            else:
                residual = self._choose(threshold)
                if settled and horizon < np.inf:
                    return residual * horizon
                worth, steps = self._evaluate(finite)
                gained = float(np.max(worth - self.values[finite]))
                shortfall = float(np.max(self.values[finite] - worth))
                # With no bound on the horizon, the policy's own is the best estimate.
                if settled and gained <= max(self.tolerance / 4, 100 * self._rounding()):
                    return max(min(residual * steps, 1e4 * residual), shortfall, gained)
                self.values[finite] = np.maximum(self.values[finite], worth)
            settled = self._climb(ascent, threshold, _LATER_SWEEPS)

    def _threshold(self, horizon: float) -> float:
        """The rise that is too small to matter. Choosing among near ties uses the rest."""
        return self.tolerance / (4 * horizon)

    def _rounding(self) -> float:
        return ROUNDING * float(np.abs(self.values[np.isfinite(self.values)]).max(initial=0))

    def _climb(self, ascent: Ascent, threshold: float, sweeps: int) -> bool:
        work = sweeps * 3 * (len(self.table.probability) + 100)
        settled, spent = ascent.climb(self.values, threshold, min(work, self.work.left))
        self.work.spend(spent)
        return settled

    def _choose(self, threshold: float) -> float:
        """Take the greedy actions. Returns the Bellman residual, with what rounding may hide."""
        self.best, residual = best_actions(self.table, self.values, self.gamma, 2 * threshold)
        self.actions = toward_goals(self.choices, self.best, self.values, self.gamma)
        return residual + self._rounding() / 4

    def _evaluate(self, states: Ints) -> tuple[Floats, float]:
        """The exact values of the actions in these states, and their longest finite horizon."""
        chain = chain_of(self.table, Policy(self.actions), states)
        totals = totals_of(chain, self.gamma)
        self.work.spend(totals.work + 30 * len(self.table.probability))
        worth, steps = totals.sums[: len(states), REWARD], totals.sums[: len(states), STEPS]
        if not np.isfinite(worth).all():
            self.work.give_up()
        return worth, float(steps[np.isfinite(steps)].max(initial=1))
