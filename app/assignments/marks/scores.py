"""A policy's score: where its value lies between the floor (0) and the optimum (1)."""

import math

import numpy as np

from app.assignments.policies import among_available
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import grade_policy
from rlcore.exact.evaluation.policies import random_policy
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout

_LEAST_GAP = 1e-9  # Relative to the optimal value. Below this, rounding would decide scores.


def floor_gap_of(layout: Layout) -> float:
    """The smallest gap of the random policy, and of the policies that always take one action."""
    world = compile_layout(layout)
    table, gamma = world.table, layout.gamma
    random = grade_policy(world, random_policy(table), gamma, None)[0]
    if not math.isfinite(optimum := float(random["optimal_value"])):
        raise _unsuitable("its optimal value is not finite; give it a `gamma` below 1")
    gaps = {"acting at random": float(random["gap"])}
    for action, name in enumerate(layout.actions):
        always = among_available(np.eye(1, table.n_actions, action), table)
        gaps[f"always taking the action {name!r}"] = _gap(world, always)
    finite = {policy: gap for policy, gap in gaps.items() if math.isfinite(gap)}
    if not finite:
        raise _unsuitable("no simple policy has a finite value; give it a `gamma` below 1")
    best = min(finite, key=finite.__getitem__)
    if finite[best] <= _LEAST_GAP * abs(optimum):
        raise _unsuitable(f"{best} is already optimal at γ = {gamma:g}, so nothing can be learned")
    return finite[best]


def _unsuitable(reason: str) -> Refusal:
    return Refusal("unsuitable_layout", f"this layout cannot be marked: {reason}", "layout")


def _gap(world: World, policy: Policy) -> float:
    return float(grade_policy(world, policy, world.layout.gamma, None)[0]["gap"])


def score_of_gap(gap: float, floor_gap: float) -> float:
    """This equals (value − floor) / (optimal value − floor), and is exactly 1 at the optimum."""
    return min(max(1 - gap / floor_gap, 0.0), 1.0) if math.isfinite(gap) else 0.0


def score_of(world: World, policy: Policy, floor_gap: float) -> float:
    return score_of_gap(_gap(world, policy), floor_gap)
