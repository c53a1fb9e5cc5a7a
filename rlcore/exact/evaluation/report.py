"""All that can be said exactly about one policy."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import Policy, sweep, whole_chain
from rlcore.exact.evaluation.best_return import best_return
from rlcore.exact.evaluation.grading import evaluation_of, grade_policy
from rlcore.exact.evaluation.mistakes import mistakes_of
from rlcore.exact.evaluation.policies import (
    estimates_of,
    exact_values,
    greedy_actions,
    random_policy,
    view_of,
)
from rlcore.exact.evaluation.request import EvaluationSpec, read_actions, read_probabilities, read_q
from rlcore.exact.evaluation.sampling import sample, step_limit
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import Evaluation, Report, Samples
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

__all__ = ["EvaluationSpec", "evaluate"]

SWEEP_WORK_LIMIT = 10_000_000_000  # Edges followed, over all sweeps.
_SWEEP_OVERHEAD = 10_000


def evaluate(world: World, spec: EvaluationSpec) -> Report:
    """Grade the policy of a request."""
    table = world.table
    gamma = world.layout.gamma if spec.gamma is None else spec.gamma
    cap = world.layout.step_cap if spec.max_steps is None else spec.max_steps
    policy, estimates = _policy_of(world, spec, gamma)

    exact, looping, notes = exact_values(table, policy, gamma)
    values, sweeps = exact, None
    if spec.sweeps is not None:
        values, sweeps, notes = _after_sweeps(table, policy, gamma, spec.sweeps), spec.sweeps, []
    elif spec.tolerance is not None:
        values, sweeps = _to_tolerance(table, policy, gamma, exact, spec.tolerance, notes)

    evaluation = evaluation_of(grade_policy(world, policy, gamma, cap)[0], gamma, cap)
    mistakes, mistake_count = mistakes_of(world, policy, exact, looping, gamma)
    solution, best = solve(world, gamma), best_return(world, cap)
    if spec.policy == "optimal" or solution.error > DEFAULT_TOLERANCE:
        notes += [f"Of the solution: {note}" for note in solution.notes]
    notes += best.notes
    samples = _samples(table, policy, spec, evaluation) if spec.episodes_to_play else None
    if spec.episodes_to_play and samples is None:
        notes.append(
            f"`samples` is null: the episodes may take more than {step_limit(policy):,} steps. "
            "Give fewer `episodes`, or a lower `max_steps`."
        )
    return Report(
        **vars(view_of(world, policy, gamma, values, notes, estimates)),
        evaluation=evaluation,
        mistakes=mistakes,
        mistake_count=mistake_count,
        best_return=best.value,
        sweeps=sweeps,
        samples=samples,
    )


def _policy_of(world: World, spec: EvaluationSpec, gamma: float) -> tuple[Policy, Floats | None]:
    """The policy, and its estimates if it has any."""
    if spec.q is not None:
        q = read_q(world.table, spec.q)
        return Policy(greedy_actions(q)), estimates_of(world.table, q)
    if spec.actions is not None:
        return Policy(read_actions(world, spec.actions)), None
    if spec.probabilities is not None:
        return read_probabilities(world.table, spec.probabilities), None
    if spec.policy == "optimal":
        return Policy(solve(world, gamma).actions), None
    return random_policy(world.table), None


class _Sweeps:
    """Iterative policy evaluation (Sutton and Barto, section 4.1), synchronous and from zero."""

    def __init__(self, table: Table, policy: Policy, gamma: float) -> None:
        self.table, self.gamma, self.chain = table, gamma, whole_chain(table, policy)
        self.values, self._spare = np.zeros((2, len(self.chain.states)))  # (nodes,)
        cost = len(self.chain.target) + 4 * len(self.values) + _SWEEP_OVERHEAD
        self.limit = SWEEP_WORK_LIMIT // cost

    def advance(self) -> bool:
        """Sweep once, and return whether anything changed."""
        self.values, self._spare = self._spare, self.values
        return sweep(self.chain, float(self.gamma), self._spare, self.values) > 0

    def by_state(self) -> Floats:
        values = np.full(self.table.n_states, np.nan)
        values[self.chain.states] = self.values
        return values


def _after_sweeps(table: Table, policy: Policy, gamma: float, count: int) -> Floats:
    sweeps = _Sweeps(table, policy, gamma)
    if count > sweeps.limit:
        detail = f"the limit for this layout and policy is {sweeps.limit:,} sweeps; ask for fewer"
        raise Refusal("too_much_work", detail, "sweeps")
    for _ in range(count):
        if not sweeps.advance():
            break
    return sweeps.by_state()


def _to_tolerance(
    table: Table, policy: Policy, gamma: float, exact: Floats, tolerance: float, notes: list[str]
) -> tuple[Floats, int]:
    sweeps = _Sweeps(table, policy, gamma)
    finite = np.flatnonzero(np.isfinite(exact[sweeps.chain.states]))
    goal, count = exact[sweeps.chain.states[finite]], 0
    while (error := np.abs(sweeps.values[finite] - goal).max(initial=0)) > tolerance:
        if count == sweeps.limit:
            notes.append(
                f"`values` is null: after {count:,} sweeps, the work limit, they are still off by "
                f"{error:.1e}. Leave out `tolerance` to get the exact values."
            )
            return np.full(table.n_states, np.nan), count
        if not sweeps.advance():
            notes.append(f"In floating point, sweeps get no nearer than {error:.1e}.")
            break
        count += 1
    return np.where(np.isfinite(exact), sweeps.by_state(), np.nan), count


def _samples(
    table: Table, policy: Policy, spec: EvaluationSpec, evaluation: Evaluation
) -> Samples | None:
    length = evaluation.expected_length or evaluation.max_steps or np.inf
    if length * spec.episodes_to_play > step_limit(policy):
        return None
    return sample(table, policy, spec.episodes_to_play, evaluation.max_steps, spec.seed or 0)
