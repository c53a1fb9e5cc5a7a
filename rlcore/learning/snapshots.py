"""Grading snapshots: their gaps while the job runs, and any costlier figures when one is read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Ints, Records
from rlcore.exact.evaluation.grading import Flag, grade_actions
from rlcore.learning.costs import capped_episode_work
from rlcore.learning.records import SNAPSHOT
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World


def grade_kept(world: World, variant: Variant, actions: Ints, early: int) -> Records:
    """The grades of (kept, states) actions, of which the first `early` are only snapshots.

    On a large world, following an episode to its cap takes far longer than training does, so a
    snapshot leaves an episode's figures unknown.
    """
    gamma, cap = variant.gamma, variant.max_steps
    if not early or not capped_episode_work(len(world.table.reward), cap):
        return grade_actions(world, actions, gamma, cap)
    brief = grade_actions(world, actions[:early], gamma, 1)
    brief["expected_return"] = brief["expected_length"] = brief["success_rate"] = np.nan
    brief["flags"] |= Flag.EPISODE_UNKNOWN.value
    return np.concatenate([brief, grade_actions(world, actions[early:], gamma, cap)])


def whole_grade(world: World, variant: Variant, actions: Ints, stored: np.void) -> np.void:
    """A snapshot's grade, with whatever `grade_kept` left out."""
    if not stored["flags"] & Flag.EPISODE_UNKNOWN.value:
        return stored
    grade: np.void = grade_actions(world, actions[None], variant.gamma, variant.max_steps)[0]
    return grade


def snapshot_rows(at: NDArray[Any], grades: Records) -> Records:
    rows = np.zeros(len(at), SNAPSHOT)
    rows["at"], rows["grade"] = at, grades
    return rows
