"""What the starter script typically scores in a budget, so that a teacher can choose a fair one.

A starter's agent is a built-in learner with the same settings, so the compiled one plays its part.
"""

from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from app.assignments.exercise import Exercise, OwnWorld
from app.assignments.kinds.regret import episodes_in_rounds, timed_layout
from app.assignments.kinds.values import truth_of
from app.assignments.marks.scores import score_of
from app.assignments.specs import whole_episodes
from app.assignments.starters import ALPHA, EPSILON
from rlcore.arrays import Floats
from rlcore.learning.train import Trained, train
from rlcore.refusal import Refusal
from rlcore.view import View
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

_MOST_RUNS, _FEWEST_RUNS = 20, 3
_MOST_STEPS = 30_000_000  # Over all the runs.
_MOST_STATES = 500_000  # Also over all the runs, because each run's answer must be graded.
_MOST_WORLDS = 100  # Beyond this, several runs share the same worlds of a family.
_SLICE_STEPS = 200_000  # The work can be stopped after each slice.


@dataclass(frozen=True)
class TypicalScores(View):
    step_budget: int
    median: float
    scores: list[float]
    """The score of each run of the starter script's agent, from low to high."""
    full_marks: float
    """The score that earns all the points."""
    notes: list[str]
    """Ways in which students could earn marks without learning."""


def typical_scores(
    exercise: Exercise, step_budget: int, full_marks: float, notes: list[str]
) -> TypicalScores:
    runs = min(_MOST_RUNS, _MOST_STEPS // step_budget)
    if runs < _FEWEST_RUNS:
        detail = f"a preview takes a budget of at most {_MOST_STEPS // _FEWEST_RUNS:,} steps"
        raise Refusal("too_large", f"{detail}; post a job with `total_steps`", "step_budget")
    runs = min(runs, max(_FEWEST_RUNS, _MOST_STATES // exercise.layout.n_states))
    _, length = exercise.checked()
    if length is not None:
        step_budget = whole_episodes(step_budget, length, exercise.rounds)
    is_family, scores = exercise.layout.family is not None, []
    students = min(runs, max(1, _MOST_WORLDS // exercise.rounds)) if is_family else 1
    for student in range(students):
        worlds = exercise.own_worlds(b"preview %d" % student)
        job = {"runs": runs // students, "seed": student * _MOST_RUNS * exercise.rounds}
        if length is None:
            floor, losses = worlds[0].floor_loss, _losses(exercise, worlds[0], step_budget, job)
        else:
            floor, losses = _regrets(exercise.layout, worlds, step_budget // length, job)
        scores += [score_of(loss, floor) for loss in losses.tolist()]
    return TypicalScores(step_budget, median(scores), sorted(scores), full_marks, notes)


def _losses(exercise: Exercise, world: OwnWorld, steps: int, job: dict[str, int]) -> Floats:
    """(runs,) the loss of what each run would hand in."""
    layout = numbered_world(exercise.layout, world.number)
    if exercise.kind == "policy":
        trained = _train(layout, epsilon=EPSILON, total_steps=steps, **job)
        gaps: Floats = trained.results()["grade"]["gap"]
        return gaps
    target = exercise.target_policy
    trained = _train(layout, algorithm="td_0", policy=target, total_steps=steps, **job)
    truth = truth_of(trained.world, target)
    chunks = trained.read("values", 0, job["runs"])
    return np.array([truth.error_of(values) for chunk in chunks for values in chunk.rows])


def _regrets(
    layout: Layout, worlds: list[OwnWorld], episodes: int, job: dict[str, int]
) -> tuple[float, Floats]:
    """The random policy's regret over all the rounds, and (runs,) each run's."""
    floor, regrets = 0.0, np.zeros(job["runs"])
    for index, count in enumerate(episodes_in_rounds(episodes, len(worlds))):
        timed = timed_layout(compile_layout(layout, worlds[index].number))
        own = job | {"seed": job["seed"] + index * _MOST_RUNS, "episodes": count, "gamma": 1}
        trained = _train(timed, epsilon=EPSILON, metrics=["regrets"], **own)
        floor += count * worlds[index].floor_loss
        regrets += trained.episodes()["regrets"].sum(axis=1)
    return floor, regrets


def _train(layout: Layout, **fields: Any) -> Trained:
    return train(layout, _SLICE_STEPS, alpha=ALPHA, **fields)[0]
