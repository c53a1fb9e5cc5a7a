"""Estimates of the work and the bytes that a variant needs. None of them affects a result."""

import math
from typing import NamedTuple

from rlcore.learning.agent import TRACE_FLOOR, agent_bytes
from rlcore.learning.marks import snapshot_marks
from rlcore.learning.records import EPISODE, RESULT, SNAPSHOT
from rlcore.learning.variants import Variant
from rlcore.spec import MAX_REWARD
from rlcore.statistics.moments import MOST_MOMENTS_BYTES


class Size(NamedTuple):
    """How large a world is."""

    states: int
    actions: int
    outcomes: int

    @property
    def pairs(self) -> int:
        return self.states * self.actions


def grading_work(outcomes: int, max_steps: int) -> int:
    """What keeping and grading one policy is charged, in updates."""
    return 1000 + 15 * outcomes + capped_episode_work(outcomes, max_steps)


def capped_episode_work(outcomes: int, max_steps: int) -> int:
    """What following an episode's probabilities up to the cap may take; 0 if that is little."""
    return outcomes * max_steps // 20 if outcomes * max_steps > 10**7 else 0


def usual_work(variant: Variant, size: Size) -> int:
    """A guess at the updates in one run. It is in whole numbers, since batches follow from it."""
    length = min(variant.max_steps, max(size.states, 20))
    updates = 10 if variant.uses("traces") else _updates_a_step(variant, size)
    return variant.episodes * length * updates + grading_work(size.outcomes, variant.max_steps)


def most_steps(variant: Variant, size: Size) -> int:
    """An upper bound on the updates in all of a variant's runs."""
    if variant.planner:
        return _most_iterations(variant) * size.pairs
    return variant.runs * variant.episodes * variant.max_steps * _updates_a_step(variant, size)


def stored_bytes(variant: Variant, size: Size) -> int:
    """An upper estimate of what a variant stores."""
    table = 0 if variant.baseline else 8 * size.pairs
    marks = snapshot_marks(variant, size.pairs)
    if variant.planner:
        table += 12 * size.states
        iterations = _most_iterations(variant)
        marks = marks[: iterations // (variant.snapshot_every or 1)]
        curve = 8 * iterations
    else:
        curve = variant.runs * variant.episodes * EPISODE.itemsize
        curve += curve // 2  # Moments are gathered only where they weigh less than this.
    snapshots = len(marks) * table + (len(marks) + 1) * SNAPSHOT.itemsize
    return curve + snapshots + variant.runs * (table + RESULT.itemsize)


def working_bytes(variant: Variant, size: Size) -> int:
    """An upper bound on a checkpoint of the variant."""
    if variant.planner:
        return 12 * size.states + 1024
    return agent_bytes(variant, size.states, size.actions) + 2 * MOST_MOMENTS_BYTES


def _updates_a_step(variant: Variant, size: Size) -> int:
    if variant.uses("planning_steps"):
        return 1 + variant.planning_steps
    if variant.uses("n_steps"):
        return variant.n_steps
    if variant.uses("traces"):
        most = min(variant.max_steps, size.pairs)
        return _steps_to_fade(variant.gamma * variant.trace_decay, TRACE_FLOOR / most, most)
    return 1


def _most_iterations(variant: Variant) -> int:
    """Each sweep shrinks the residual by γ, and policy iteration is no slower."""
    shrinkage = max(variant.theta / (2 * MAX_REWARD), 1e-300)
    return _steps_to_fade(variant.gamma, shrinkage, variant.max_iterations)


def _steps_to_fade(ratio: float, share: float, most: int) -> int:
    """Enough multiplications by `ratio` to leave less than `share`, or else `most`."""
    if ratio == 1:
        return most
    return min(most, 2 + max(0, math.ceil(math.log(share) / math.log(max(ratio, 1e-300)))))
