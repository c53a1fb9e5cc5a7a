"""A grade: the record in which a policy's exact statistics are stored, and its notes."""

import math
from enum import IntFlag

import numpy as np

from rlcore.exact import notes
from rlcore.exact.views import Evaluation

# Records are stored: never change this layout, nor the meaning of a flag.
GRADE = np.dtype(
    [
        ("value", "<f8"),  # Here and below, NaN stands for any number that is not finite.
        ("optimal_value", "<f8"),
        ("gap", "<f8"),
        ("expected_return", "<f8"),
        ("expected_length", "<f8"),
        ("success_rate", "<f8"),
        ("path_length", "<f8"),
        ("flags", "<u4"),
        ("optimal", "?"),
    ]
)


class Flag(IntFlag):
    """The facts behind a grade's notes."""

    LOSES = 1
    GAINS = 2
    CANCELS = 4
    VALUE_UNKNOWN = 8
    OPTIMUM_LOSES = 16
    OPTIMUM_GAINS = 32
    OPTIMUM_UNKNOWN = 64
    EPISODE_ENDLESS = 128
    EPISODE_UNKNOWN = 256
    FAILS_TO_END = 512
    NO_GOALS = 1024
    HIDDEN_GAP = 2048
    TINY_GAP = 4096
    UNGRADED = 8192  # The policy of a snapshot is graded when it is read.


_NOTES = {
    Flag.LOSES: f"`value` is null: at γ = 1 the policy {notes.LOSES}.",
    Flag.GAINS: f"`value` is null: at γ = 1 the policy {notes.GAINS}.",
    Flag.CANCELS: f"`value` is null: at γ = 1 the policy {notes.CANCELS}.",
    Flag.VALUE_UNKNOWN: f"`value` is null: it {notes.TOO_COSTLY}.",
    Flag.OPTIMUM_LOSES: f"`optimal_value` is null: at γ = 1, {notes.NO_WAY_OUT}.",
    Flag.OPTIMUM_GAINS: f"`optimal_value` is null: at γ = 1 a policy {notes.GAINS}.",
    Flag.OPTIMUM_UNKNOWN: f"`optimal_value` is null: it {notes.TOO_COSTLY}.",
    Flag.EPISODE_ENDLESS: (
        "With no step cap, an episode may never end: `expected_length` is null, and so is "
        "`expected_return` unless the loop pays nothing. Give `max_steps`."
    ),
    Flag.EPISODE_UNKNOWN: (
        f"The statistics of an episode are null: they {notes.TOO_COSTLY}. Give a lower `max_steps`."
    ),
    Flag.FAILS_TO_END: (
        "The policy is not optimal: it can loop for ever, where the solution's ends the episode."
    ),
    Flag.HIDDEN_GAP: (
        "The policy is not optimal: its episodes return less than the solution's. The gap is 0 "
        "only because the discount hides such a distant end. A larger `gamma` would show it."
    ),
    Flag.TINY_GAP: (
        "The policy is not optimal: it can reach a state where it makes a mistake. That state is "
        "so far away, or so unlikely, that the gap rounds to 0."
    ),
    Flag.NO_GOALS: "`success_rate` is null: the layout has no goals.",
}


def evaluation_of(record: np.void, gamma: float, max_steps: int) -> Evaluation:
    """One grade, as the API shows it."""

    def number(name: str) -> float | None:
        return None if math.isnan(record[name]) else float(record[name])

    return Evaluation(
        gamma=gamma,
        max_steps=max_steps,
        value=number("value"),
        optimal_value=number("optimal_value"),
        gap=number("gap"),
        optimal=bool(record["optimal"]),
        expected_return=number("expected_return"),
        expected_length=number("expected_length"),
        success_rate=number("success_rate"),
        notes=[note for flag, note in _NOTES.items() if int(record["flags"]) & flag],
    )
