"""The full report on one policy: its values, its grade, its mistakes and sampled episodes."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.best_return import BestReturn, best_return
from rlcore.exact.evaluation.grading import evaluation_of, grade_policy
from rlcore.exact.evaluation.mistakes import mistakes_of
from rlcore.exact.evaluation.policies import (
    estimates_of,
    exact_values,
    greedy_actions,
    random_policy,
    view_of,
)
from rlcore.exact.evaluation.regrets import check_optimum
from rlcore.exact.evaluation.request import EvaluationSpec, read_actions, read_probabilities, read_q
from rlcore.exact.evaluation.sampling import sample, step_limit
from rlcore.exact.evaluation.sweeps import after_sweeps, to_tolerance
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import Evaluation, Report, Samples
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

__all__ = ["EvaluationSpec", "evaluate"]


def evaluate(world: World, spec: EvaluationSpec, episodes: bool = True) -> Report:
    """Grade the policy of a request.

    Without `episodes`, all that concerns an episode is left out: its statistics, `best_return` and
    `samples`. They can take long, and a picture does not show them.
    """
    table = world.table
    gamma = world.layout.gamma if spec.gamma is None else spec.gamma
    world.layout.check_step_cap(spec.max_steps)
    cap = world.layout.step_cap if spec.max_steps is None else spec.max_steps
    policy, estimates = _policy_of(world, spec, gamma)

    exact, sweeps = exact_values(world, policy, gamma), None
    values, notes = exact.values, list(exact.notes)
    if spec.sweeps is not None:
        values, sweeps, notes = after_sweeps(table, policy, gamma, values, spec.sweeps)
    elif spec.tolerance is not None:
        values, sweeps, more = to_tolerance(table, policy, gamma, values, spec.tolerance)
        notes += more

    grade = grade_policy(world, policy, gamma, cap if episodes else None)[0]
    evaluation = evaluation_of(grade, gamma, cap)
    mistakes, mistake_count, reached_mistakes = mistakes_of(world, policy, gamma)
    solution = solve(world, gamma)
    if spec.policy == "optimal" or solution.error > DEFAULT_TOLERANCE:
        notes += [f"Of the solution: {note}" for note in solution.notes]
    best = best_return(world, cap) if episodes else BestReturn(None)
    notes += best.notes
    sampled = episodes and spec.episodes_to_play
    samples = _samples(table, policy, spec, evaluation) if sampled else None
    if sampled and samples is None:
        notes.append(
            f"`samples` is null: the episodes may take more than {step_limit(policy):,} steps. "
            "Give fewer `episodes`, or a lower `max_steps`."
        )
    return Report(
        **vars(view_of(world, policy, gamma, values, notes, estimates)),
        evaluation=evaluation,
        mistakes=mistakes,
        mistake_count=mistake_count,
        reached_mistakes=reached_mistakes,
        best_return=best.value,
        sweeps=sweeps,
        samples=samples,
    )


def _policy_of(world: World, spec: EvaluationSpec, gamma: float) -> tuple[Policy, Floats | None]:
    """The policy, and its estimates if it has any."""
    if spec.q is not None:
        q = read_q(world.table, spec.q)
        return Policy(greedy_actions(q, world.table)), estimates_of(world.table, q)
    if spec.actions is not None:
        return Policy(read_actions(world, spec.actions)), None
    if spec.probabilities is not None:
        return read_probabilities(world.table, spec.probabilities), None
    if spec.policy == "optimal":
        check_optimum(world, gamma)
        return Policy(solve(world, gamma).actions), None
    return random_policy(world.table), None


def _samples(
    table: TransitionTable, policy: Policy, spec: EvaluationSpec, evaluation: Evaluation
) -> Samples | None:
    length = evaluation.expected_length or evaluation.max_steps or np.inf
    if length * spec.episodes_to_play > step_limit(policy):
        return None
    return sample(table, policy, spec.episodes_to_play, evaluation.max_steps, spec.seed or 0)
