"""A score: where a loss lies between the floor's (0) and none (1).

What a loss is depends on the kind of assignment. For a policy, it is the gap to the optimum.
"""

import math

from rlcore.refusal import Refusal

# A lower score is only rounding, between answers that are as good as the floor.
_LEAST_SCORE = 1e-5


def score_of(loss: float, floor_loss: float) -> float:
    """A loss that is not finite scores 0."""
    score = 1 - loss / floor_loss
    return min(score, 1.0) if math.isfinite(score) and score >= _LEAST_SCORE else 0.0


def mark_of(score: float, points: float, full_marks: float) -> float:
    return points * min(1.0, score / full_marks)


def rescored(score: float, old_floor_loss: float, floor_loss: float) -> float:
    """A score against a floor that has risen. What scored 0 before still scores 0."""
    if floor_loss == old_floor_loss:
        return score
    return score and score_of((1 - score) * old_floor_loss, floor_loss)


def unsuitable(reason: str) -> Refusal:
    return Refusal("unsuitable_layout", f"this layout cannot be marked: {reason}", "layout")
