"""What Q-learning typically scores within a budget, so that a teacher can choose a fair one."""

from dataclasses import dataclass
from statistics import median

from app.assignments.kinds.policy import floor_gap_of
from app.assignments.marks.scores import score_of
from rlcore.learning.train import train
from rlcore.refusal import Refusal
from rlcore.view import View
from rlcore.worlds.layout import Layout

_MOST_RUNS, _FEWEST_RUNS = 20, 3
_MOST_STEPS = 30_000_000  # Over all the runs.
_MOST_STATES = 500_000  # Also over all the runs, because each run's policy must be graded.
_SLICE_STEPS = 200_000  # The work can be stopped after each slice.


@dataclass(frozen=True)
class TypicalScores(View):
    step_budget: int
    median: float
    scores: list[float]
    """The score of each run of `q_learning` with its default settings, from low to high."""
    notes: list[str]
    """Ways in which students could come to know the world."""


def typical_scores(layout: Layout, step_budget: int, notes: list[str]) -> TypicalScores:
    runs = min(_MOST_RUNS, _MOST_STEPS // step_budget)
    if runs < _FEWEST_RUNS:
        detail = f"a preview takes a budget of at most {_MOST_STEPS // _FEWEST_RUNS:,} steps"
        raise Refusal("too_large", f"{detail}; post a job with `total_steps`", "step_budget")
    runs = min(runs, max(_FEWEST_RUNS, _MOST_STATES // layout.n_states))
    floor_gap = floor_gap_of(layout)
    [trained] = train(layout, _SLICE_STEPS, total_steps=step_budget, runs=runs, seed=0)
    gaps = trained.results()["grade"]["gap"].tolist()
    scores = sorted(score_of(gap, floor_gap) for gap in gaps)
    return TypicalScores(step_budget, median(scores), scores, notes)
